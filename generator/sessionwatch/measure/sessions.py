"""All that this machine knows of the project's sessions: tallies, the live log, transcripts and reviews."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, time, timezone

from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.events import Event
from sessionwatch.core.project import Project
from sessionwatch.formats.dates import parse_day
from sessionwatch.history.baseline import tally_transcripts
from sessionwatch.history.sessions import Progress
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.observe import tallies
from sessionwatch.observe.reviews import Review, load_reviews
from sessionwatch.observe.tally import Tally

LONG_AGO = datetime(1970, 1, 1, tzinfo=timezone.utc)


@dataclass
class Session:
    """A session together with its forks, which repeat its calls and must not count them twice."""

    hashes: set[str] = field(default_factory=set)
    tally: Tally = field(default_factory=Tally)
    is_reviewed: bool = False
    reviewed_until: str = ""  # a session can go on after its review
    reviewed_programs: set[str] = field(default_factory=set)

    @property
    def names(self) -> set[str]:
        """The hashes by which a lesson's evidence may know it."""
        return {*self.hashes, self.tally.origin} - {""}

    def add_review(self, review: Review) -> None:
        self.is_reviewed = True
        self.reviewed_until = max(self.reviewed_until, review.ended)
        self.reviewed_programs.update(review.programs)
        self.tally.extend(review.started, review.ended)
        for label in review.programs:
            self.tally.programs.setdefault(label, review.started)


def load_sessions(
    project: Project, lessons: list[Lesson], logged: list[Event], on_progress: Progress | None = None
) -> list[Session]:
    found = tally_transcripts(project, lessons, tallies.load_tallies(project), on_progress)
    with suppress(SessionwatchError, OSError):  # a read-only checkout gets the same report
        tallies.keep_found(project, found)
        tallies.keep_log(project)
    known, _ = tallies.current_tallies(project, found)
    reviews = load_reviews(project)
    sessions: dict[str, Session] = {}
    for session_hash in sorted({*known, *reviews}):
        tally = known.get(session_hash) or Tally()
        session = sessions.setdefault(tally.origin or session_hash, Session())
        session.hashes.add(session_hash)
        session.tally.absorb(tally)
        if session_hash in reviews:
            session.add_review(reviews[session_hash])
    return list(sessions.values())


def moment(text: str) -> datetime:
    """A timestamp as hosts, hooks and people spell it. A bare day is its start, and nonsense is long ago."""
    try:
        parsed = datetime.fromisoformat(text.replace("Z", "+00:00"))
        return max(parsed.astimezone(timezone.utc) if parsed.tzinfo else parsed.replace(tzinfo=timezone.utc), LONG_AGO)
    except (ValueError, OverflowError):
        day = parse_day(text)
        return datetime.combine(day, time(), timezone.utc) if day else LONG_AGO
