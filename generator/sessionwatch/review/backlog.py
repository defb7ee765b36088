"""Which sessions, moments and groups are still to be reviewed, and in what order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sessionwatch.core.candidates import Candidate
from sessionwatch.core.config import Config
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.review.judged import Judged
from sessionwatch.sessions.groups import Group
from sessionwatch.sessions.scan import Session, scan
from sessionwatch.sessions.sessions import Progress, current_sessions, named_sessions, past_sessions


@dataclass
class Pending:
    """One session, which may lie in several files or, once its transcript is gone, in none."""

    id: str
    files: list[Session] = field(default_factory=list)
    moments: list[Candidate] = field(default_factory=list)  # in the order of events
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

    def __init__(self, project: Project, config: Config, named: Sequence[Path], on_progress: Progress | None) -> None:
        self.project = project
        transcripts = named_sessions(named) if named else past_sessions(project)
        # Oldest first, so that what a fork shares with its parent goes to the parent.
        found = scan(project, transcripts[::-1], config, on_progress, use_history=not named, keep_index=not named)
        moments = list(found.candidates)
        if _wants_every_prompt(config):
            moments += found.prompts
        self.candidates = {candidate.anchor for candidate in found.candidates}
        self.groups = found.groups
        self.sessions = _by_session(found.sessions, moments, is_named=bool(named))
        self._offered = {moment.anchor for moment in moments}
        self._group_of = {member.anchor: group for group in found.groups for member in group.members}

    def group_of(self, moment: Candidate) -> Group | None:
        return self._group_of.get(moment.anchor)

    def pending(self, judged: Judged) -> list[Pending]:
        """Returns the current session, then the others, newest first, each with the moments that nobody has judged."""
        pending = []
        for session in self.sessions.values():
            moments = [moment for moment in session.moments if digest(moment.anchor) not in judged.alone]
            reviewed_until = judged.reviewed_until.get(digest(session.id))
            if moments or session.is_asked_for or reviewed_until is None or reviewed_until < session.ended:
                pending.append(replace(session, moments=moments))
        return sorted(pending, key=lambda session: (session.is_current, session.ended), reverse=True)

    def new_members(self, group: Group, judged: Judged) -> list[Candidate]:
        """Returns the members that make it worth showing a group, or showing it again."""
        offered = (member for member in group.members if member.anchor in self._offered)
        return [member for member in offered if not judged.is_counted(digest(member.anchor))]


def _wants_every_prompt(config: Config) -> bool:
    kinds = {"user_corrections", "project_specific"}
    return config.extraction_threshold != "high" and not kinds.isdisjoint(config.patterns_to_detect)


def _by_session(files: list[Session], moments: list[Candidate], *, is_named: bool) -> dict[str, Pending]:
    sessions: dict[str, Pending] = {}
    for file in files:
        session = sessions.setdefault(file.id, Pending(file.id, is_named=is_named))
        session.files.append(file)
        session.ended = max(session.ended, file.ended)
    for moment in sorted(moments, key=lambda moment: moment.timestamp):
        session = sessions.setdefault(moment.session, Pending(moment.session))
        session.moments.append(moment)
        session.ended = max(session.ended, moment.timestamp)
    if not is_named:
        for current in current_sessions():  # its transcript may lag behind, but the model has seen it all
            sessions.setdefault(current, Pending(current)).is_current = True
    return sessions
