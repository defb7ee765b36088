"""Choose what a brief shows: the sessions that were asked for, what recurs most, then other sessions, newest first."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from sessionwatch.core.candidates import CORRECTIONS, Candidate
from sessionwatch.core.startup import digest
from sessionwatch.review.backlog import Backlog, Pending
from sessionwatch.review.judged import Judged
from sessionwatch.review.rows import (
    PromptRow,
    RowMaker,
    SessionRow,
    session_row,
    size,
)
from sessionwatch.sessions.groups import Group
from sessionwatch.sessions.index import load_text

_LISTING_CHARS = 14_500  # for the sessions that were asked for, which others' moments must not crowd out
_LEAST_MOMENT_CHARS = 4_000
_WORTH_SPLITTING_CHARS = 2_500  # with less room than this, a session waits whole for the next brief


@dataclass
class Selection:
    sessions: list[SessionRow] = field(default_factory=list)
    parts: list[tuple[str, list[PromptRow]]] = field(default_factory=list)  # by session; "" for the repeated moments
    covered: list[Pending] = field(default_factory=list)  # an answer reviews these, with these moments
    groups: dict[str, Group] = field(default_factory=dict)
    remaining: int = 0  # sessions with something that did not fit

    @property
    def rows(self) -> list[PromptRow]:
        return [row for _, rows in self.parts for row in rows]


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
        self.lined: set[str] = set()  # the anchors of the moments that have a row
        self.is_full = False
        # In the groups' own order: most sessions first.
        self.due = {group.anchor: new for group in backlog.groups if (new := backlog.new_members(group, judged))}

    def list_first(self, sessions: list[Pending]) -> None:
        for session in sessions:
            if size(self.chosen.sessions + _listing(session)) <= _LISTING_CHARS:
                self._list(session)
        self.room = max(self.room, _LEAST_MOMENT_CHARS)

    def list_the_rest(self) -> None:
        """Lists, while there is room, the sessions that are seen only through groups."""
        for session in self.chosen.covered:
            if session.moments and session.id not in self.listed and size(_listing(session)) <= self.room:
                self._list(session)

    def add_asked_for(self, session: Pending) -> None:
        """A named session shows its judged moments again, unless they would crowd out the others."""
        if session.is_named and not self.is_full:
            whole = self.backlog.sessions[session.id]
            if not session.moments or len(self._rows_that_fit(whole)) == len(whole.moments):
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
                self._take(row, group)
                rows.append(row)
        if rows:
            self.chosen.parts.append(("", rows))

    def add_session(self, session: Pending) -> None:
        """Of a session that does not fit, the beginning is taken, and the next brief goes on from there."""
        if not any(self._has_row(moment, session) for moment in session.moments):
            self.chosen.covered.append(session)
            return
        fitting = [] if self.is_full else self._rows_that_fit(session)
        if len(fitting) < len(session.moments):
            self.is_full = True
            left = session.moments[len(fitting) :]
            self.chosen.remaining += any(digest(moment.anchor) not in self.judged.alone for moment in left)
            if not any(fitting) or (self.room < _WORTH_SPLITTING_CHARS and not session.is_asked_for):
                if session.id in self.listed:  # its id must be an anchor all the same
                    self.chosen.covered.append(replace(session, moments=[], ended=session.main_file.started))
                return
            taken = session.moments[: len(fitting)]
            session = replace(session, moments=taken, ended=taken[-1].timestamp)
        self._list(session)
        rows = []
        for moment, row in zip(session.moments, fitting):
            if row:
                self._take(row, self.backlog.group_of(moment))
                rows.append(row)
        self.chosen.parts.append((session.id, rows))
        self.chosen.covered.append(session)

    def _rows_that_fit(self, session: Pending) -> list[PromptRow | None]:
        """Returns a row for each of the session's first moments, or None where its group has said it all."""
        room = self.room
        if session.id not in self.listed:
            room -= size(_listing(session))
        rows: list[PromptRow | None] = []
        met: set[str] = set()
        for moment in session.moments:
            group = self.backlog.group_of(moment)
            row = None
            if group and self._is_due(group) and group.anchor not in met:
                met.add(group.anchor)
                row = self._row(moment, group)
            elif self._needs_own_row(moment, session):
                row = self._row(moment)
            if row:
                room -= size(row)
            if room < 0:
                break
            rows.append(row)
        return rows

    def _has_row(self, moment: Candidate, session: Pending) -> bool:
        group = self.backlog.group_of(moment)
        return bool(group and self._is_due(group)) or self._needs_own_row(moment, session)

    def _needs_own_row(self, moment: Candidate, session: Pending) -> bool:
        if moment.anchor in self.lined:
            return False
        group = self.backlog.group_of(moment)
        if group and session.is_named and group.anchor not in self.due:
            return True
        if group:
            return not group.is_whole(moment)
        return session.is_named or digest(moment.anchor) not in self.judged.grouped

    def _is_due(self, group: Group) -> bool:
        return group.anchor in self.due and group.anchor not in self.chosen.groups

    def _speaker(self, group: Group) -> Candidate:
        """Returns the new member that shows a group best: its lead, or one that says no more than the rest."""
        new = self.due[group.anchor]
        if group.lead in new:
            return group.lead
        return max(new, key=lambda member: (group.is_whole(member), member.score, member.timestamp))

    def _row(self, moment: Candidate, group: Group | None = None) -> PromptRow:
        load_text(group.members if group else [moment])
        row: PromptRow
        if moment.anchor in self.backlog.candidates or moment.family != CORRECTIONS:
            row = self.rows.candidate(moment)
        else:
            row = self.rows.prompt(moment)
        members = [moment]
        if group:
            self.rows.widen_to_group(row, moment, group)
            members = group.members
        else:
            row.reviewed = digest(moment.anchor) in self.judged.alone
        lessons = [lesson for member in members for lesson in self.judged.lessons_of(digest(member.anchor))]
        row.counted_for = list(dict.fromkeys(lessons))[-3:]
        return row

    def _take(self, row: PromptRow, group: Group | None) -> None:
        self.room -= size(row)
        self.lined.add(row.anchor)
        if group and row.group:
            self.chosen.groups[group.anchor] = group

    def _list(self, session: Pending) -> None:
        if session.id not in self.listed:
            self.listed.add(session.id)
            self.chosen.sessions += _listing(session)
            self.room -= size(_listing(session))


def _listing(session: Pending) -> list[SessionRow]:
    files = [session.main_file]
    if session.is_named and session.files:
        files = session.files
    return [session_row(file, session.ended, session.is_current) for file in files]
