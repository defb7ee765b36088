"""Read one transcript for a scan: its counts, and every moment that the detectors find in it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from sessionwatch.core.candidates import Candidate, Line, programs_in
from sessionwatch.core.events import Event
from sessionwatch.detect.detector import Detection
from sessionwatch.hosts.transcripts import Transcript

BATCH_EVENTS = 200  # reading and detecting in turns of this size keeps each one's code in the processor's cache


@dataclass
class Session:
    """What one transcript file held."""

    id: str
    path: str
    host: str
    prompts: int = 0
    tool_calls: int = 0
    failures: int = 0
    hidden_failures: int = 0
    skipped_lines: int = 0
    origin: str = ""  # what a fork shares with its parent
    started: str = ""
    ended: str = ""
    is_side_chain: bool = False
    problem: str = ""  # why the file could not be read to its end
    program_notes: tuple[Line, ...] = field(default=(), compare=False)

    @property
    def programs(self) -> set[str]:
        """All that it ran, as the log spells it."""
        return set(programs_in(self.program_notes))

    def as_json(self) -> dict[str, object]:
        names = ("id", "path", "host", "prompts", "tool_calls", "failures", "hidden_failures", "skipped_lines")
        return {name: getattr(self, name) for name in names}


@dataclass
class Reading:
    session: Session
    moments: list[Candidate]  # whatever their scores

    def lines(self) -> list[Line]:
        """Return all of its text, always in the same order."""
        found = list(self.session.program_notes)
        for moment in self.moments:
            found += moment.subject + moment.surroundings + moment.notes
        return found


def read_transcript(transcript: Transcript, stream: Iterator[Event] | None = None, for_review: bool = True) -> Reading:
    """Return what the transcript holds. A caller that watches its events go by passes them as `stream`."""
    session = Session("", transcript.path, transcript.host)
    detection = Detection(for_review=for_review)
    try:
        stream = stream or transcript.events()
        while batch := list(islice(stream, BATCH_EVENTS)):
            _note_times(session, batch)
            detection.read(batch)
    except OSError as error:  # the host may delete an old session at any moment
        session.problem = f"cannot be read ({error.strerror})"
    session.id = transcript.id
    session.origin = transcript.origin
    session.is_side_chain = transcript.is_side_chain
    session.prompts = transcript.prompts
    session.tool_calls = transcript.tool_calls
    session.failures = transcript.failures
    session.skipped_lines = transcript.skipped_lines
    # Some hosts do not count a command that exits with an error as a failure, though its event says so.
    session.hidden_failures = detection.hidden_failures + max(detection.failures - transcript.failures, 0)
    session.program_notes = tuple(detection.programs)
    moments = detection.candidates()
    for moment in moments:
        moment.session = session.id
    return Reading(session, moments)


def _note_times(session: Session, batch: list[Event]) -> None:
    session.started = session.started or batch[0].timestamp
    session.ended = next((event.timestamp for event in reversed(batch) if event.timestamp), session.ended)
