"""Read sessions through the index, so that a transcript is read whole only when it is new or has changed.

An entry holds a session with each line of text replaced by where it lies and how long it is. Such a line has no text
until `load_text` has read its rows again.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any

from sessionwatch.core import events
from sessionwatch.core.candidates import Candidate, Line
from sessionwatch.core.events import Event
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.detect.detector import Detection
from sessionwatch.detect.lines import event_name, text_of
from sessionwatch.records import index
from sessionwatch.sessions.groups import lists_by
from sessionwatch.sessions.sessions import PastTranscript, Progress, Transcript, map_sessions

FOLDER = "sessions"
BATCH_EVENTS = 200  # reading and detecting in turns of this size keeps each one's code in the processor's cache

Span = tuple[int, int]  # of bytes, from the start of one row to the end of another
NOWHERE = (0, 0)

_READING_PACKAGES = ("core", "detect", "hosts", "migrate", "sessions", "shell")
_TRANSCRIPT_FIELDS = (
    "id",
    "origin",
    "is_side_chain",
    "is_script",
    "prompts",
    "tool_calls",
    "failures",
    "skipped_lines",
)
_SESSION_FIELDS = (*_TRANSCRIPT_FIELDS, "hidden_failures", "started", "ended", "opening_bytes")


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
    is_script: bool = False
    problem: str = ""  # why the file could not be read to its end
    program_lines: tuple[Line, ...] = field(default=(), compare=False)
    candidates: list[Candidate] = field(default_factory=list, compare=False)  # whatever their scores
    opening_bytes: int = field(default=0, compare=False)  # of the rows up to the first event, which say where it began

    def as_json(self) -> dict[str, object]:
        names = ("id", "path", "host", "prompts", "tool_calls", "failures", "hidden_failures", "skipped_lines")
        return {name: getattr(self, name) for name in names}


def read_sessions(
    project: Project | None,
    transcripts: Sequence[Transcript],
    on_progress: Progress | None = None,
    *,
    keep: bool = False,
    for_review: bool = True,
) -> list[Session]:
    """Return what each transcript holds, in order. `keep` adds those that had to be read to the index."""
    sessions: dict[str, Session | None] = dict.fromkeys(transcript.path for transcript in transcripts)
    if project and os.path.isdir(os.path.join(index.folder(project), FOLDER)):
        sessions = {transcript.path: _load(project, transcript) for transcript in transcripts}
    unread = [transcript for transcript in transcripts if sessions[transcript.path] is None]
    read = partial(read_transcript, for_review=for_review)
    if project and keep:
        read = partial(_read_and_save, project, _code_stamp())
    sessions |= {session.path: session for session in map_sessions(read, unread, on_progress)}
    return list(filter(None, sessions.values()))


def load_text(candidates: Iterable[Candidate], sessions: Iterable[Session] = ()) -> None:
    """Give these candidates and the programs of these sessions their text, where they came from the index."""
    load_lines(_lines(candidates, sessions))


def load_lines(lines: Iterable[Line]) -> None:
    unread = [line for line in lines if isinstance(line, _IndexedLine) and not hasattr(line, "text")]
    for wanted in lists_by(unread, lambda line: line.session.path).values():
        if not _load_from_rows(wanted[0].session, wanted):
            _load_from_whole_file(wanted[0].session)


def settle(project: Project, sessions: Sequence[Session]) -> None:
    """Record whose transcript each of the project's files is, and delete the entries of all other files."""
    owners = index.FileFacts(project, index.OWNERS)
    for session in sessions:
        if session.started and not session.problem:
            owners.get(session.path, partial(digest, session.id))
    owners.save()
    folder = os.path.join(index.folder(project), FOLDER)
    with suppress(OSError):
        for name in set(os.listdir(folder)) - {_name(session.path) for session in sessions}:
            os.remove(os.path.join(folder, name))


def read_transcript(transcript: Transcript, for_review: bool = True) -> Session:
    session = Session("", transcript.path, transcript.host)
    detection = Detection(for_review=for_review)
    try:
        stream = transcript.events()
        while batch := list(islice(stream, BATCH_EVENTS)):
            session.started = session.started or batch[0].timestamp
            session.ended = next((event.timestamp for event in reversed(batch) if event.timestamp), session.ended)
            detection.read(batch)
    except OSError as error:  # the host may delete an old session at any time
        session.problem = f"cannot be read ({error.strerror})"
    for name in _TRANSCRIPT_FIELDS:
        setattr(session, name, getattr(transcript, name))
    # Some hosts do not count a command that exits with an error as a failure, though its event says so.
    session.hidden_failures = detection.hidden_failures + max(detection.failures - transcript.failures, 0)
    session.program_lines = tuple(detection.programs)
    session.candidates = detection.candidates()
    for candidate in session.candidates:
        candidate.session = session.id
    return session


def _lines(candidates: Iterable[Candidate], sessions: Iterable[Session]) -> list[Line]:
    lines = [line for each in candidates for line in each.subject + each.surroundings + each.facts]
    return lines + [line for session in sessions for line in session.program_lines]


def _name(path: str) -> str:
    return digest(os.path.abspath(path), 24)


def _stamp(transcript: Transcript, code_stamp: str) -> str:
    return f"{code_stamp} {transcript.host} {index.file_stamp(os.path.abspath(transcript.path))}"


@cache
def _code_stamp() -> str:
    """Return a hash of the code that makes an entry, so that no other version's entries are ever used."""
    package = Path(__file__).parents[1]
    paths = [path for name in _READING_PACKAGES for path in sorted((package / name).rglob("*.py"))]
    return digest(b"".join(path.read_bytes() for path in paths))


def _read_and_save(project: Project, code_stamp: str, named: Transcript) -> Session:
    stamp = _stamp(named, code_stamp)  # taken first, so that a file which grows meanwhile is stale at once
    transcript = _PlacingTranscript(named.path, named.host)
    session = read_transcript(transcript)
    if not session.problem:
        session.opening_bytes = transcript.opening_bytes
        entry = {
            "session": {name: getattr(session, name) for name in _SESSION_FIELDS},
            "programs": transcript.places(session.program_lines),
            "candidates": [_stored(candidate, transcript) for candidate in session.candidates],
        }
        index.save_entry(project, f"{FOLDER}/{_name(named.path)}", stamp, entry)
    return session


def _load(project: Project, transcript: Transcript) -> Session | None:
    entry = index.load_entry(project, f"{FOLDER}/{_name(transcript.path)}", _stamp(transcript, _code_stamp()))
    if entry is None:
        return None
    session = Session(path=transcript.path, host=transcript.host, **entry["session"])
    session.program_lines = _indexed(session, entry["programs"])
    session.candidates = [_candidate(session, stored) for stored in entry["candidates"]]
    return session


def _stored(each: Candidate, transcript: _PlacingTranscript) -> list[object]:
    facts = [each.anchor, each.kind, each.score, each.timestamp, each.noise, each.plain_signature, each.fixed_by]
    return [*facts, each.keys, *map(transcript.places, (each.subject, each.surroundings, each.facts))]


def _candidate(session: Session, stored: list[Any]) -> Candidate:
    anchor, kind, score, timestamp, noise, signature, fixed_by, keys, subject, surroundings, facts = stored
    return Candidate(
        anchor,
        kind,
        score,
        session=session.id,
        host=session.host,
        timestamp=timestamp,
        noise=noise,
        fixed_by=tuple(fixed_by),
        signature=signature,
        keys=tuple(keys),
        subject=_indexed(session, subject),
        surroundings=_indexed(session, surroundings),
        facts=_indexed(session, facts),
    )


class _PlacingTranscript(PastTranscript):
    """Reads a row at a time, and keeps the rows that each event was made from."""

    def __init__(self, path: str, host: str) -> None:
        super().__init__(path, host)
        self.opening_bytes = self._row_start = 0
        self.spans: dict[tuple[str, str], Span] = defaultdict(lambda: NOWHERE)  # by an event's kind and id

    def rows(self) -> Iterator[dict[str, Any]]:
        for row in super().rows():
            yield row
            self._row_start = self.offset

    def places(self, lines: Iterable[Line]) -> list[object]:
        """Return the lines as an entry holds them."""
        return [
            [
                line.label,
                line.view,
                line.event_kind,
                line.event_id,
                self.spans[line.event_kind, line.event_id],
                len(line.text),
            ]
            for line in lines
        ]

    def events(self) -> Iterator[Event]:
        """Yield the events. A call begins somewhere after the last event that was not issued together with it."""
        span = NOWHERE
        settled = batch_start = 0
        batch = ""
        for event in super().events():
            if event.tool:
                if not batch or event.batch != batch:
                    batch, batch_start = event.batch, settled
                span = (batch_start, self.offset)
            elif span[1] != self.offset:  # else it came in the same row as the last, like a refusal's reason
                span = (self._row_start, self.offset)
            if event.channel != events.QUEUED:  # that may come between a call and its result
                settled = self.offset
            key = (event.kind, event_name(event))
            self.spans[key] = NOWHERE if key in self.spans else span
            self.opening_bytes = self.opening_bytes or self.offset
            yield event


class _IndexedLine(Line):
    __slots__ = ("length", "session", "span")

    def __init__(self, session: Session, stored: list[Any]) -> None:
        self.session = session
        self.label, self.view, self.event_kind, self.event_id, (start, end), self.length = stored
        self.span = (start, end)


def _indexed(session: Session, places: list[Any]) -> tuple[Line, ...]:
    return tuple([_IndexedLine(session, place) for place in places])


def _load_from_rows(session: Session, wanted: list[_IndexedLine]) -> bool:
    """Give these lines their text, and say whether their rows alone were enough."""
    rows = _SomeRows(session.path, session.host)
    rows.spans = sorted({(0, session.opening_bytes), *(line.span for line in wanted)})
    try:
        found = lists_by(rows.events(), lambda event: (event.kind, rows.offset))  # the end of its last row
    except OSError:
        return False
    session.origin = rows.origin or session.origin  # it can depend on the files of other sessions
    for line in wanted:
        event = _the_one(line, found[line.event_kind, line.span[1]])
        line.text = text_of(line.view, event) if event else ""
        if not event or len(line.text) != line.length:
            return False
    return True


def _load_from_whole_file(session: Session) -> None:
    """The file may have grown or gone since it was indexed, so all its lines are matched by their events, in order."""
    key = attrgetter("event_kind", "event_id", "view")
    fresh = read_transcript(PastTranscript(session.path, session.host))
    found = lists_by(_lines(fresh.candidates, [fresh]), key)
    for line in _lines(session.candidates, [session]):
        waiting = found[key(line)]
        line.text = waiting.pop(0).text if waiting else ""


def _the_one(line: Line, ending_there: list[Event]) -> Event | None:
    """An id that a host derives from earlier rows may differ now, so it is asked only to tell several apart."""
    if len(ending_there) == 1:
        return ending_there[0]
    return next((event for event in ending_there if event_name(event) == line.event_id), None)


class _SomeRows(PastTranscript):
    """A transcript as if it held only the rows in these spans, which are sorted and may overlap."""

    spans: Sequence[Span] = ()

    def rows(self) -> Iterator[dict[str, Any]]:
        with self.open() as file:
            for start, end in self.spans:
                self.offset = file.seek(max(start, self.offset))
                while self.offset < end and (line := file.readline(end - self.offset)):
                    self.offset += len(line)
                    if row := self.row_in(line):
                        yield row
