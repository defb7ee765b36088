"""Find a project's past sessions and read them. Commands reach transcripts through this module alone."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import TypeVar

from sessionwatch.core.errors import BadFileError, Problem, UsageError
from sessionwatch.core.project import Project
from sessionwatch.hosts.transcripts import (
    Transcript,
    compressed_transcripts,
    current_sessions,
    launch_folder,
    open_transcript,
    project_transcripts,
)
from sessionwatch.records.index import LaunchFolders
from sessionwatch.sessions.fast_rows import QuickTranscript, line_parser
from sessionwatch.sessions.parallel import spread

__all__ = [
    "Progress",
    "Transcript",
    "compressed_transcripts",
    "current_sessions",
    "map_sessions",
    "named_sessions",
    "past_sessions",
    "reopened",
]

Result = TypeVar("Result")
Progress = Callable[[int, int], None]  # bytes read, and bytes in all

MIN_PARALLEL_BYTES = 16 * 1024 * 1024

_SUFFIXES = (".jsonl", ".json")


def past_sessions(project: Project) -> list[Transcript]:
    """Return the transcripts of the project's sessions and their subagents, unread and newest first."""
    return project_transcripts(project, launch_of=LaunchFolders(project, launch_folder).of)


def named_sessions(paths: Iterable[str | os.PathLike[str]]) -> list[Transcript]:
    """Return the transcripts at these paths. A named file must be one; in a named folder, others are passed over."""
    found: dict[str, Transcript] = {}
    for path in paths:
        for transcript in _at(os.fspath(path)):
            found.setdefault(os.path.realpath(transcript.path), transcript)
    return list(found.values())


def map_sessions(
    read: Callable[[Transcript], Result], transcripts: Sequence[Transcript], on_progress: Progress | None = None
) -> Iterator[Result]:
    """Yield `read(transcript)` for each transcript, in order, using several cores if there is much to read.

    `read` and its result must be picklable. A host may delete an old session at any moment, so a transcript for
    which `read` raises `OSError` yields nothing.
    """
    sizes = [transcript.size() for transcript in transcripts]
    total = sum(sizes)
    if transcripts:
        line_parser(transcripts[0].host)  # loaded here, it need not be loaded again in each worker
    outcomes = spread(partial(_read_if_there, read), list(transcripts), is_large=total >= MIN_PARALLEL_BYTES)
    for done, results in zip(accumulate(sizes), outcomes):
        if on_progress:
            on_progress(done, total)
        yield from results


def reopened(transcript: Transcript) -> Transcript:
    """Return a fresh reader of the same file, with the quick parser."""
    return QuickTranscript(transcript.path, transcript.host)


def _read_if_there(read: Callable[[Transcript], Result], transcript: Transcript) -> list[Result]:
    try:
        return [read(reopened(transcript))]
    except OSError:
        return []


def _at(path: str) -> list[Transcript]:
    if not os.path.exists(path):
        raise UsageError(f"{path} does not exist. Check the path.")
    if os.path.isdir(path):
        return _in_folder(path)
    return [open_transcript(path)]


def _in_folder(top: str) -> list[Transcript]:
    found = []
    for folder, _, names in sorted(os.walk(top)):
        for name in sorted(names):
            try:
                if name.lower().endswith(_SUFFIXES):
                    found.append(open_transcript(os.path.join(folder, name)))
            except BadFileError:
                continue
    if not found:
        raise BadFileError(Problem(top, 0, "holds no transcripts", "Name a folder such as ~/.claude/projects."))
    return found
