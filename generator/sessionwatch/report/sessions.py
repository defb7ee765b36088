"""All that this machine knows of the project's sessions: tallies, the live log, transcripts and reviews."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from sessionwatch.checks.triggers import Trigger
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.project import Project
from sessionwatch.records import tallies
from sessionwatch.records.reviews import Review, load_reviews
from sessionwatch.records.tally import Tally
from sessionwatch.replay.baseline import tally_transcripts
from sessionwatch.report.moments import moment
from sessionwatch.sessions.sessions import Progress


@dataclass(eq=False)
class KnownSession:
    """A session together with its forks, which repeat its calls and must not count them twice."""

    tally: Tally
    hashes: set[str] = field(default_factory=set)
    is_reviewed: bool = False
    reviewed_until: str = ""  # a session can go on after its review
    reviewed_programs: set[str] = field(default_factory=set)

    @cached_property
    def names(self) -> set[str]:
        """Return the hashes by which a lesson's evidence may know it."""
        return {*self.hashes, self.tally.origin} - {""}

    @cached_property
    def started(self) -> datetime:
        return moment(self.tally.started)

    @cached_property
    def is_heard_out(self) -> bool:
        """Say whether a review has seen all that the person said, and so any correction."""
        if not self.is_reviewed:
            return False
        if not self.reviewed_until or not self.tally.prompted:
            return True
        return moment(self.tally.prompted) <= moment(self.reviewed_until)

    @property
    def has_content(self) -> bool:
        """Say whether it was more than opened and closed."""
        return bool(self.is_reviewed or self.tally.programs or self.tally.origin)

    def was_reviewed_at(self, when: datetime) -> bool:
        """Say whether a review could have seen a correction of what happened then."""
        if not self.is_heard_out:
            return False
        return not self.reviewed_until or when <= moment(self.reviewed_until)

    def was_reviewed_with(self, label: str) -> bool:
        """Like `was_reviewed_at`, for the first run of a program."""
        if label in self.reviewed_programs:
            return self.is_heard_out
        return self.was_reviewed_at(moment(self.tally.programs[label]))

    def add_review(self, review: Review) -> None:
        self.is_reviewed = True
        self.reviewed_until = max(self.reviewed_until, review.ended)
        self.reviewed_programs.update(review.programs)
        self.tally.extend(review.started, review.ended)
        for label in review.programs:
            self.tally.programs.setdefault(label, review.started)


def load_sessions(
    project: Project, triggers: list[Trigger], on_progress: Progress | None = None
) -> tuple[list[KnownSession], int]:
    """Return the sessions, having brought the tallies up to date, and how many lines of the log could not be read."""
    found = tally_transcripts(project, triggers, on_progress)
    try:
        tallies.keep_found(project, found)
        skipped = tallies.keep_log(project)
        known = tallies.load_tallies(project)
    except (SessionwatchError, OSError):  # a read-only checkout gets the same report
        known, skipped = tallies.current_tallies(project, found)
    reviews = load_reviews(project)
    sessions: dict[str, KnownSession] = {}
    for session_hash in sorted({*known, *reviews}):
        tally = known.get(session_hash) or Tally()
        session = sessions.setdefault(tally.origin or session_hash, KnownSession(tally))
        session.hashes.add(session_hash)
        if session.tally is not tally:
            session.tally.absorb(tally)
        if session_hash in reviews:
            session.add_review(reviews[session_hash])
    return list(sessions.values()), skipped
