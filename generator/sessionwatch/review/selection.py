"""Choose what a brief shows: the sessions that were asked for, what recurs most, then other sessions, newest first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sessionwatch.core.candidates import CORRECTIONS, Candidate
from sessionwatch.core.config import Config
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.review.judged import Judged
from sessionwatch.review.rows import PromptRow, RowMaker, first_that_fit, size
from sessionwatch.sessions.groups import Group
from sessionwatch.sessions.index import Session, load_text
from sessionwatch.sessions.scan import scan
from sessionwatch.sessions.sessions import Progress, current_sessions, named_sessions, past_sessions

_LISTING_CHARS = 14_500  # for the sessions that were asked for, which others' candidates must not crowd out
_LEAST_ROWS_CHARS = 4_000
_WORTH_SPLITTING_CHARS = 2_500  # with less room than this, a session waits whole for the next brief


@dataclass
class Pending:
    """One session, which may lie in several files or, once its transcript is gone, in none."""

    id: str
    files: list[Session] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)  # in the order of events
    ended: str = ""
    is_current: bool = False
    is_named: bool = False

    @property
    def main_file(self) -> Session:
        return min(self.files, key=lambda file: file.is_side_chain, default=Session(self.id, "", ""))

    @property
    def is_asked_for(self) -> bool:
        return self.is_current or self.is_named


class Backlog:
    """The transcripts are read once; what is still pending is worked out anew after each review."""

    def __init__(
        self, project: Project, config: Config, named: Sequence[Path], on_progress: Progress | None, *, puts_first: bool
    ) -> None:
        """`puts_first` says that this conversation, or the named sessions, come before all others."""
        self.project = project
        transcripts = named_sessions(named) if named else past_sessions(project)
        # Oldest first, so that what a fork shares with its parent goes to the parent.
        found = scan(project, transcripts[::-1], config, on_progress, use_history=not named, keep_index=not named)
        candidates = list(found.candidates)
        if config.extraction_threshold != "high":
            candidates += found.prompts
        self.singled_out = {candidate.anchor for candidate in found.candidates}
        self.groups = found.groups
        self.sessions = _by_session(found.sessions, candidates, is_named=bool(named) and puts_first)
        if puts_first and not named:
            for current in current_sessions():  # its transcript may lag behind, but the model has seen it all
                self.sessions.setdefault(current, Pending(current)).is_current = True
        self._offered = {candidate.anchor for candidate in candidates}
        self.group_of = {member.anchor: group for group in found.groups for member in group.members}

    def pending(self, judged: Judged) -> list[Pending]:
        """Returns this session, then the others, newest first, each with what nobody has judged."""
        pending = []
        for session in self.sessions.values():
            candidates = [candidate for candidate in session.candidates if digest(candidate.anchor) not in judged.alone]
            if candidates or session.is_asked_for or not judged.is_reviewed(digest(session.id), session.ended):
                pending.append(replace(session, candidates=candidates))
        return sorted(pending, key=lambda session: (session.is_current, session.ended), reverse=True)

    def new_members(self, group: Group, judged: Judged) -> list[Candidate]:
        """Returns the members that make it worth showing a group, or showing it again."""
        offered = (member for member in group.members if member.anchor in self._offered)
        return [member for member in offered if not judged.is_counted(digest(member.anchor))]


@dataclass
class Selection:
    sessions: list[dict[str, Any]] = field(default_factory=list)
    sections: list[tuple[str, list[PromptRow]]] = field(default_factory=list)  # by session; "" for the groups
    covered: list[Pending] = field(default_factory=list)  # an answer reviews these, with these candidates
    groups: dict[str, list[Candidate]] = field(default_factory=dict)  # the members of each group and part
    remaining: int = 0  # sessions with something that did not fit

    @property
    def rows(self) -> list[PromptRow]:
        return [row for _, rows in self.sections for row in rows]


def select(backlog: Backlog, judged: Judged, room: int, *, only_current: bool = False) -> Selection:
    """Returns as much as fits in `room` characters of JSON."""
    selector = _Selector(backlog, judged, room)
    pending = backlog.pending(judged)
    asked = [session for session in pending if session.is_asked_for]
    others = [session for session in pending if not session.is_asked_for]
    if only_current:
        asked = asked or others[:1]  # some hosts do not say which session runs a command
        others = []
    selector.list_first(asked)
    for session in asked:
        selector.add_asked_for(session)
    if not only_current:
        selector.add_groups()
    for session in others:
        selector.add_session(session)
    selector.list_the_rest()
    return selector.chosen


class _Selector:
    def __init__(self, backlog: Backlog, judged: Judged, room: int) -> None:
        self.backlog = backlog
        self.judged = judged
        self.room = room
        self.rows = RowMaker(backlog.project.root)
        self.chosen = Selection()
        self.listed: set[str] = set()
        self.lined: set[str] = set()  # the anchors of the candidates that have a row
        self.is_full = False
        self._members_by_row: dict[str, dict[str, list[Candidate]]] = {}
        # In the groups' own order: most sessions first.
        self.due = {group.anchor: new for group in backlog.groups if (new := backlog.new_members(group, judged))}

    def list_first(self, sessions: list[Pending]) -> None:
        for session in sessions:
            if size(self.chosen.sessions + _listing(session)) <= _LISTING_CHARS:
                self._list(session)
        self.room = max(self.room, _LEAST_ROWS_CHARS)

    def list_the_rest(self) -> None:
        """Lists, while there is room, the sessions that are seen only through groups."""
        for session in self.chosen.covered:
            if session.candidates and session.id not in self.listed and size(_listing(session)) <= self.room:
                self._list(session)

    def add_asked_for(self, session: Pending) -> None:
        """A named session shows its judged candidates again, unless they would crowd out the others."""
        if session.is_named and not self.is_full:
            whole = self.backlog.sessions[session.id]
            if not session.candidates or len(self._rows_that_fit(whole)) == len(whole.candidates):
                session = whole
        self.add_session(session)

    def add_groups(self) -> None:
        rows = []
        for group in self.backlog.groups:
            if self.is_full or not self._is_due(group):
                continue
            load_text(group.members)
            row = self._row(self._speaker(group), group)
            self.is_full = size(row) > self.room
            if not self.is_full:
                self._take(row)
                rows.append(row)
        if rows:
            self.chosen.sections.append(("", rows))

    def add_session(self, session: Pending) -> None:
        """Of a session that does not fit, the beginning is taken, and the next brief goes on from there."""
        if not any(self._has_row(candidate, session) for candidate in session.candidates):
            self.chosen.covered.append(session)
            return
        fitting = [] if self.is_full else self._rows_that_fit(session)
        if len(fitting) < len(session.candidates):
            self.is_full = True
            left = session.candidates[len(fitting) :]
            self.chosen.remaining += any(digest(candidate.anchor) not in self.judged.alone for candidate in left)
            if not any(fitting) or (self.room < _WORTH_SPLITTING_CHARS and not session.is_asked_for):
                if session.id in self.listed:  # its id must be an anchor all the same
                    self.chosen.covered.append(replace(session, candidates=[], ended=session.main_file.started))
                return
            taken = session.candidates[: len(fitting)]
            session = replace(session, candidates=taken, ended=taken[-1].timestamp)
        self._list(session)
        rows = [row for row in fitting if row]
        for row in rows:
            self._take(row)
        self.chosen.sections.append((session.id, rows))
        self.chosen.covered.append(session)

    def _rows_that_fit(self, session: Pending) -> list[PromptRow | None]:
        """Returns a row for each of the session's first candidates, or None where its group has said it all."""
        load_text(session.candidates)
        room = self.room if session.id in self.listed else self.room - size(_listing(session))
        return first_that_fit(self._rows_of(session), room, lambda row: size(row) if row else 0)

    def _rows_of(self, session: Pending) -> Iterator[PromptRow | None]:
        met: set[str] = set()
        for candidate in session.candidates:
            group = self.backlog.group_of.get(candidate.anchor)
            if group and self._is_due(group) and group.anchor not in met:
                met.add(group.anchor)
                yield self._row(candidate, group)
            else:
                yield self._row(candidate) if self._needs_own_row(candidate, session) else None

    def _has_row(self, candidate: Candidate, session: Pending) -> bool:
        group = self.backlog.group_of.get(candidate.anchor)
        return bool(group and self._is_due(group)) or self._needs_own_row(candidate, session)

    def _needs_own_row(self, candidate: Candidate, session: Pending) -> bool:
        if candidate.anchor in self.lined:
            return False
        group = self.backlog.group_of.get(candidate.anchor)
        if group:
            return not group.is_whole(candidate) or (session.is_named and group.anchor not in self.due)
        return session.is_named or digest(candidate.anchor) not in self.judged.grouped

    def _is_due(self, group: Group) -> bool:
        return group.anchor in self.due and group.anchor not in self.chosen.groups

    def _speaker(self, group: Group) -> Candidate:
        """Returns the new member that shows a group best: its lead, or one that says no more than the rest."""
        new = self.due[group.anchor]
        if group.lead in new:
            return group.lead
        return max(new, key=lambda member: (group.is_whole(member), member.score, member.timestamp))

    def _row(self, candidate: Candidate, group: Group | None = None) -> PromptRow:
        load_text(group.members if group else ())
        is_prompt = candidate.family == CORRECTIONS and candidate.anchor not in self.backlog.singled_out
        row = self.rows.prompt(candidate) if is_prompt else self.rows.candidate(candidate)
        members = group.members if group else [candidate]
        lessons = [lesson for member in members for lesson in self.judged.lessons_of(digest(member.anchor))]
        row.counted_for = list(dict.fromkeys(lessons))[-3:]
        if group:
            in_doubt = self.due[group.anchor] if lessons else members  # what was passed over may count once it recurs
            self._members_by_row[candidate.anchor] = self.rows.widen_to_group(row, candidate, group, in_doubt)
        else:
            row.reviewed = digest(candidate.anchor) in self.judged.alone
        return row

    def _take(self, row: PromptRow) -> None:
        self.room -= size(row)
        self.lined.add(row.anchor)
        if row.group:
            self.chosen.groups |= self._members_by_row[row.anchor]

    def _list(self, session: Pending) -> None:
        if session.id not in self.listed:
            self.listed.add(session.id)
            self.chosen.sessions += _listing(session)
            self.room -= size(_listing(session))


def _listing(session: Pending) -> list[dict[str, Any]]:
    files = session.files if session.is_named and session.files else [session.main_file]
    return [{**file.as_json(), "date": session.ended[:10], "current": session.is_current} for file in files]


def _by_session(files: list[Session], candidates: list[Candidate], *, is_named: bool) -> dict[str, Pending]:
    sessions: dict[str, Pending] = {}
    for file in files:
        session = sessions.setdefault(file.id, Pending(file.id, is_named=is_named))
        session.files.append(file)
        session.ended = max(session.ended, file.ended)
    for candidate in sorted(candidates, key=lambda candidate: candidate.timestamp):
        session = sessions.setdefault(candidate.session, Pending(candidate.session))
        session.candidates.append(candidate)
        session.ended = max(session.ended, candidate.timestamp)
    return sessions
