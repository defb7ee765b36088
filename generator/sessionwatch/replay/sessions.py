"""Give a past session's events as the hook saw them: the conversation and its subagents, in order of time."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from sessionwatch.core.events import Event
from sessionwatch.sessions.sessions import Progress, Transcript, map_sessions, reopened

Result = TypeVar("Result")


def by_session(transcripts: Sequence[Transcript]) -> list[list[Transcript]]:
    """Return each session's files, its own first and then its subagents'. Those that hold no event are left out."""
    sessions: dict[tuple[str, str], list[Transcript]] = {}
    for transcript in transcripts:
        opened = _opened(transcript)
        if opened:
            sessions.setdefault((opened.host, opened.id or opened.path), []).append(opened)
    return [sorted(files, key=lambda file: file.is_side_chain) for files in sessions.values()]


def session_events(files: Sequence[Transcript]) -> Iterator[Event]:
    """Yield the events of one session's files."""
    streams = [reopened(file).live_events() for file in files]
    if len(streams) == 1:
        return streams[0]
    return heapq.merge(*streams, key=lambda event: event.timestamp)


def map_whole_sessions(
    read: Callable[[list[Transcript]], Result],
    sessions: Sequence[list[Transcript]],
    on_progress: Progress | None = None,
) -> Iterator[Result]:
    """Yield `read(files)` for each of the sessions, on the terms of `map_sessions`."""
    by_path = {files[0].path: files for files in sessions}
    return map_sessions(partial(_read_whole, read, by_path), [files[0] for files in sessions], on_progress)


def _read_whole(
    read: Callable[[list[Transcript]], Result], sessions: dict[str, list[Transcript]], first: Transcript
) -> Result:
    return read(sessions[first.path])


def _opened(transcript: Transcript) -> Transcript | None:
    """Return a light copy that knows its session and origin, which the first event tells."""
    reader = reopened(transcript)
    try:
        if next(reader.events(), None) is None:
            return None
    except OSError:
        return None
    known = Transcript(reader.path, reader.host)
    known.id, known.cwd, known.origin, known.is_side_chain = reader.id, reader.cwd, reader.origin, reader.is_side_chain
    return known
