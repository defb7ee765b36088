"""Which sessions and candidates are still to be reviewed, and in what order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sessionwatch.core.candidates import Candidate
from sessionwatch.core.config import Config
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.history.scan import Session, scan
from sessionwatch.history.sessions import current_sessions, named_sessions, past_sessions
from sessionwatch.lessons.library import Library
from sessionwatch.observe.reviews import load_reviews


@dataclass
class Pending:
    """One session, which may lie in several files or, once its transcript is gone, in none."""

    id: str
    files: list[Session] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)  # best first
    is_current: bool = False
    is_named: bool = False
    judged: dict[str, list[str]] = field(default_factory=dict)  # reviewed anchors, with the lessons they counted for

    @property
    def main_file(self) -> Session:
        return min(self.files, key=lambda file: file.is_side_chain, default=Session(self.id, "", ""))

    @property
    def ended(self) -> str:
        return max([file.ended for file in self.files] + [item.timestamp for item in self.candidates], default="")

    @property
    def is_asked_for(self) -> bool:
        return self.is_current or self.is_named


class Backlog:
    """The transcripts are read once; what is still pending is worked out anew after each review."""

    def __init__(
        self, project: Project, config: Config, named: Sequence[Path], on_progress: Callable[[int, int], None] | None
    ) -> None:
        self.project = project
        transcripts = named_sessions(named) if named else past_sessions(project)
        # Oldest first, so that what a fork shares with its parent goes to the parent.
        found = scan(project, transcripts[::-1], config, on_progress, use_history=not named)
        current = current_sessions()
        sessions: dict[str, Pending] = {}
        for file in found.sessions:
            sessions.setdefault(file.id, Pending(file.id, is_named=bool(named))).files.append(file)
        for candidate in found.candidates:
            sessions.setdefault(candidate.session, Pending(candidate.session)).candidates.append(candidate)
        for session in current if not named else ():  # its transcript may lag behind, but the model has seen it all
            sessions.setdefault(session, Pending(session)).is_current = True
        self.sessions = sorted(sessions.values(), key=lambda item: (item.is_current, item.ended), reverse=True)

    def pending(self, library: Library) -> list[Pending]:
        """The current session, then the others, newest first. A named one keeps its judged candidates, at the end."""
        reviews = load_reviews(self.project)
        reached = {
            key
            for lesson in library
            for sighting in (*lesson.evidence, *lesson.contradictions)
            for key in (sighting.session, *sighting.anchors)
        }
        # Evidence that is not in this checkout's store, as from a discarded branch, was lost: judge it again.
        judged = {
            anchor: lessons
            for session, review in reviews.items()
            for anchor, lessons in review.anchors.items()
            if not lessons or ((anchor in reached or session in reached) and all(map(library.get, lessons)))
        }
        pending = []
        for session in self.sessions:
            done = {item.anchor: judged[key] for item in session.candidates if (key := digest(item.anchor)) in judged}
            candidates = [item for item in session.candidates if item.anchor not in done]
            candidates += [item for item in session.candidates if item.anchor in done and session.is_named]
            was_reviewed = digest(session.id) in reviews
            if candidates or session.is_asked_for or not was_reviewed:
                pending.append(replace(session, candidates=candidates, judged=done))
        return pending
