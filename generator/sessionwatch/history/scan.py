"""Read many sessions, and rank what is worth a look in them. Nothing is written."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from sessionwatch.core import events
from sessionwatch.core.candidates import Candidate, programs_in
from sessionwatch.core.config import Config
from sessionwatch.core.project import Project
from sessionwatch.detect.detector import Detection, shortlist
from sessionwatch.detect.recurrence import apply_recurrence
from sessionwatch.history.sessions import Transcript, map_sessions, named_sessions
from sessionwatch.observe.log_reader import framework_skills, read_history

BATCH_EVENTS = 200  # reading and detecting in turns of this size keeps each one's code in the processor's cache
MIN_PARALLEL_BYTES = 16 * 1024 * 1024

named_transcripts = named_sessions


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
    origin: str = ""  # the first event's id and time, which a fork shares
    started: str = ""
    ended: str = ""
    is_side_chain: bool = False
    programs: set[str] = field(default_factory=set)
    problem: str = ""  # why the file could not be read to its end

    def as_json(self) -> dict[str, object]:
        names = ("id", "path", "host", "prompts", "tool_calls", "failures", "hidden_failures", "skipped_lines")
        return {name: getattr(self, name) for name in names}


@dataclass
class Scan:
    sessions: list[Session]
    candidates: list[Candidate]


def scan(
    project: Project | None,
    transcripts: list[Transcript],
    config: Config,
    on_progress: Callable[[int, int], None] | None = None,
    *,
    use_history: bool = True,
) -> Scan:
    """A candidate that forks share goes to the first of them in `transcripts`."""
    results = list(map_sessions(_scan_file, transcripts, on_progress))
    sessions = [session for session, _ in results]
    found = [candidate for _, candidates in results for candidate in candidates]
    if project and use_history:
        found += _from_history(project, {session.id for session in sessions})
    unique: dict[str, Candidate] = {}
    for candidate in found:
        unique.setdefault(candidate.anchor, candidate)
    origins = {session.id: session.origin for session in sessions if session.origin and not session.is_side_chain}
    newest_first = sorted(apply_recurrence(list(unique.values()), origins), key=lambda c: c.timestamp, reverse=True)
    return Scan(sessions, shortlist(newest_first, config))


def _scan_file(transcript: Transcript) -> tuple[Session, list[Candidate]]:
    session = Session("", transcript.path, transcript.host)
    detection = Detection()
    try:
        stream = transcript.events()
        while batch := list(islice(stream, BATCH_EVENTS)):
            _note_times(session, batch)
            detection.read(batch)
    except OSError as error:  # the host may delete an old session at any moment
        session.problem = f"cannot be read ({error.strerror})"
    session.id, session.is_side_chain = transcript.id, transcript.is_side_chain
    session.prompts, session.tool_calls = transcript.prompts, transcript.tool_calls
    session.failures, session.skipped_lines = transcript.failures, transcript.skipped_lines
    # Some hosts do not count a command that exits with an error as a failure, though its event says so.
    session.hidden_failures = detection.hidden_failures + max(detection.failures - transcript.failures, 0)
    session.programs = set(programs_in(detection.programs))
    candidates = detection.candidates()
    for candidate in candidates:
        candidate.session = session.id
    return session, candidates


def _note_times(session: Session, batch: list[events.Event]) -> None:
    if not session.origin:
        session.origin, session.started = f"{batch[0].id} {batch[0].timestamp}", batch[0].timestamp
    session.ended = next((event.timestamp for event in reversed(batch) if event.timestamp), session.ended)


def _from_history(project: Project, with_transcript: set[str]) -> Iterator[Candidate]:
    """Skill sequences from both logs, and all that ours can tell of the sessions whose transcript is gone."""
    framework: dict[str, list[events.Event]] = {}
    for event in framework_skills(project):
        framework.setdefault(event.session, []).append(event)
    for session, stream in [*read_history(project).by_session().items(), *framework.items()]:
        detection = Detection()
        detection.read(event for event in stream if session not in with_transcript or event.kind == events.SKILL)
        yield from detection.candidates()
