"""Find a project's past sessions and read them quickly. Commands reach transcripts through this module alone."""

import errno
import gc
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import accumulate
from typing import IO, Any, TypedDict, TypeVar, cast

from msgspec.json import Decoder

from sessionwatch.core.errors import BadFileError, Problem, UsageError
from sessionwatch.core.project import Project
from sessionwatch.hosts.claude.transcripts import LIVE_FIELDS, ROW_FIELDS
from sessionwatch.hosts.membership import current_sessions, launch_folder, project_transcripts
from sessionwatch.hosts.transcripts import COMPRESSED, Transcript, open_transcript
from sessionwatch.records.index import LaunchFolders

__all__ = ["Progress", "Transcript", "current_sessions", "map_sessions", "named_sessions", "past_sessions"]

Result = TypeVar("Result")
Progress = Callable[[int, int], None]  # bytes read, and bytes in all

MIN_PARALLEL_BYTES = 16 * 1024 * 1024  # for less, starting the workers takes longer than the work
MAX_WORKERS = 4

_BATCHES_PER_WORKER = 16  # more cost time in passing them, and fewer leave a worker idle at the end
_SUFFIXES = (".jsonl", ".json", f".jsonl{COMPRESSED}")


class PastTranscript(Transcript):
    """It may be compressed, and is parsed with msgspec, which steps over the fields that we do not read.

    Most of a Claude Code row is such fields: a second copy of each tool's output, token counts, thinking.
    """

    READS_COMPRESSED = True

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if not self.path.endswith(COMPRESSED):
            with super().open() as file:
                yield file
            return
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        try:
            with zstd.open(self.path) as unpacked:
                yield cast(IO[bytes], unpacked)
        except (zstd.ZstdError, EOFError):
            raise OSError(errno.EIO, "its compressed data is damaged") from None

    def parse(self, line: bytes) -> Any:
        """A line with a field of an unexpected type, or with bytes that are not UTF-8, goes to the plain parser."""
        try:
            return _decoder(self.host, self.is_live).decode(line)
        except ValueError:
            return super().parse(line)


def past_sessions(project: Project) -> list[Transcript]:
    """Return the transcripts of the project's sessions and their subagents, unread and newest first."""
    launches = LaunchFolders(project, partial(launch_folder, kind=PastTranscript))
    return project_transcripts(project, launches.of, PastTranscript)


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

    `read` and its result must be picklable. A host may delete an old session at any time, so a transcript for
    which `read` raises `OSError` yields nothing.
    """
    sizes = [transcript.size() for transcript in transcripts]
    total = sum(sizes)
    workers = min(os.cpu_count() or 1, MAX_WORKERS, len(sizes)) if total >= MIN_PARALLEL_BYTES else 1
    outcomes = _spread(partial(_read_if_there, read), transcripts, workers)
    for done, results in zip(accumulate(sizes), outcomes):
        if on_progress:
            on_progress(done, total)
        yield from results


def _spread(work: Callable[[Transcript], Result], items: Sequence[Transcript], workers: int) -> Iterator[Result]:
    """Yield what `map` would, with the help of other processes where that is allowed."""
    done = 0
    if workers > 1:
        from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

        batch = max(1, len(items) // (workers * _BATCHES_PER_WORKER))
        with (
            suppress(OSError, NotImplementedError, BrokenExecutor),  # a sandbox may allow no processes or semaphores
            ProcessPoolExecutor(workers, initializer=_start_worker) as pool,
        ):
            for result in pool.map(work, items, chunksize=batch):
                done += 1
                yield result
    yield from map(work, items[done:])


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # on Ctrl-C, end without a traceback
    gc.freeze()  # the collector would otherwise walk, and so copy, everything that the parent has imported
    gc.set_threshold(100_000)  # rows and events form no cycles


def _read_if_there(read: Callable[[Transcript], Result], transcript: Transcript) -> list[Result]:
    try:
        return [read(transcript.reopened())]
    except OSError:
        return []


def _at(path: str) -> list[Transcript]:
    if not os.path.exists(path):
        raise UsageError(f"{path} does not exist. Check the path.")
    if not os.path.isdir(path):
        return [open_transcript(path, PastTranscript)]
    found = []
    for folder, _, names in sorted(os.walk(path)):
        for name in sorted(names):
            if name.lower().endswith(_SUFFIXES):
                with suppress(BadFileError):
                    found.append(open_transcript(os.path.join(folder, name), PastTranscript))
    if not found:
        raise BadFileError(Problem(path, 0, "holds no transcripts", "Name a folder such as ~/.claude/projects."))
    return found


@cache
def _decoder(host: str, is_live: bool) -> Decoder[Any]:
    if host != "claude":
        return Decoder(dict)
    return Decoder(_row_type((ROW_FIELDS + LIVE_FIELDS if is_live else ROW_FIELDS).split()))


def _row_type(paths: list[str]) -> Any:
    """Return the type of an object with only these fields. In place of an inner one may stand text, or a list."""
    fields: dict[str, Any] = {}
    for name in {path.partition(".")[0] for path in paths}:
        fields[name] = Any
        if inner := [path.partition(".")[2] for path in paths if path.startswith(f"{name}.")]:
            part = _row_type(inner)
            fields[name] = part | list[part] | str | None  # type: ignore[valid-type]
    return TypedDict("Row", fields, total=False)  # type: ignore[operator]
