"""Read sessions through the index, so that a transcript is read whole only when it is new or has changed.

An entry holds a reading with each line of text replaced by where it lies and how long it is.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from sessionwatch.core.candidates import CORRECTIONS, Candidate, Line
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.records import index
from sessionwatch.sessions.places import NOWHERE, LineSource, PlacedLine, PlacingTranscript
from sessionwatch.sessions.reading import Reading, Session, read_transcript
from sessionwatch.sessions.sessions import Progress, Transcript, map_sessions

FOLDER = "sessions"

_READING_PACKAGES = ("core", "detect", "hosts", "sessions", "shell")
_SESSION_FIELDS = (
    *("id", "prompts", "tool_calls", "failures", "hidden_failures", "skipped_lines", "origin", "started", "ended"),
    "is_side_chain",
)


def read_sessions(
    project: Project | None,
    transcripts: Sequence[Transcript],
    on_progress: Progress | None = None,
    *,
    keep: bool = False,
    for_review: bool = True,
) -> list[Reading]:
    """Return a reading of each transcript, in order. `keep` adds those that had to be read to the index."""
    readings: dict[str, Reading | None] = dict.fromkeys(transcript.path for transcript in transcripts)
    if project and os.path.isdir(os.path.join(index.folder(project), FOLDER)):
        readings = {transcript.path: _load(project, transcript) for transcript in transcripts}
    unread = [transcript for transcript in transcripts if readings[transcript.path] is None]
    read = partial(read_transcript, for_review=for_review)
    if project and keep:
        read = partial(_read_and_save, project, _code_stamp())
    for reading in map_sessions(read, unread, on_progress):
        readings[reading.session.path] = reading
    return [reading for reading in readings.values() if reading]


def settle(project: Project, sessions: Sequence[Session]) -> None:
    """Note whose transcript each of the project's files is, and delete the entries of all other files."""
    owners = index.FileFacts(project, index.OWNERS)
    for session in sessions:
        if session.started and not session.problem:
            owners.get(session.path, partial(digest, session.id))
    owners.save()
    folder = os.path.join(index.folder(project), FOLDER)
    with suppress(OSError):
        for name in set(os.listdir(folder)) - {_name(session.path) for session in sessions}:
            os.remove(os.path.join(folder, name))


def _name(path: str) -> str:
    return digest(os.path.abspath(path), 24)


def _stamp(transcript: Transcript, code_stamp: str) -> str:
    return f"{code_stamp} {transcript.host} {index.file_stamp(os.path.abspath(transcript.path))}"


@cache
def _code_stamp() -> str:
    """Return a hash of the code that makes a reading, so that no other version's entries are ever used."""
    package = Path(__file__).parents[1]
    paths = [path for name in _READING_PACKAGES for path in sorted((package / name).rglob("*.py"))]
    return digest(b"".join(path.read_bytes() for path in paths))


def _read_and_save(project: Project, code_stamp: str, named: Transcript) -> Reading:
    stamp = _stamp(named, code_stamp)  # taken first, so that a file which grows meanwhile is stale at once
    transcript = PlacingTranscript(named.path, named.host)
    reading = read_transcript(transcript, transcript.placed_events())
    if not reading.session.problem:
        index.save_entry(project, f"{FOLDER}/{_name(named.path)}", stamp, _entry(reading, transcript))
    return reading


def _entry(reading: Reading, transcript: PlacingTranscript) -> dict[str, Any]:
    def places(lines: tuple[Line, ...]) -> list[object]:
        found: list[object] = []
        for line in lines:
            span = transcript.spans.get((line.event_kind, line.event_id), NOWHERE)
            found.append([line.label, line.view, line.event_kind, line.event_id, *span, len(line.text)])
        return found

    moments = []
    for each in reading.moments:
        facts = [each.anchor, each.kind, each.score, each.timestamp, each.noise, each.plain_signature]
        lines = [places(each.subject), places(each.surroundings), places(each.notes)]
        moments.append([*facts, each.fixed_by, each.keys, *lines])
    return {
        "session": {name: getattr(reading.session, name) for name in _SESSION_FIELDS},
        "opening": transcript.opening,
        "programs": places(reading.session.program_notes),
        "moments": moments,
    }


def _load(project: Project, transcript: Transcript) -> Reading | None:
    entry = index.load_entry(project, f"{FOLDER}/{_name(transcript.path)}", _stamp(transcript, _code_stamp()))
    if entry is None:
        return None
    source = LineSource(transcript.path, transcript.host, (0, entry["opening"][1]))
    session = Session(path=transcript.path, host=transcript.host, **entry["session"])
    session.program_notes = _lines(source, entry["programs"])
    reading = Reading(session, [_moment(source, session, stored) for stored in entry["moments"]])
    source.lines = reading.lines()
    prompts = [moment.subject[0] for moment in reading.moments if moment.family == CORRECTIONS]
    if prompts:  # read in one pass, since grouping needs them all
        source.fill([line for line in prompts if isinstance(line, PlacedLine)])
        session.origin = source.origin or session.origin
    return reading


def _moment(source: LineSource, session: Session, stored: list[Any]) -> Candidate:
    anchor, kind, score, timestamp, noise, signature, fixed_by, keys, subject, surroundings, notes = stored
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
        subject=_lines(source, subject),
        surroundings=_lines(source, surroundings),
        notes=_lines(source, notes),
    )


def _lines(source: LineSource, stored: list[Any]) -> tuple[Line, ...]:
    found = []
    for label, view, kind, id, start, end, length in stored:
        found.append(PlacedLine(source, label, view, kind, id, (start, end), length))
    return tuple(found)
