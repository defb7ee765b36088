"""Work through transcripts on several cores when there is enough to repay starting them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import TypeVar

from sessionwatch.hosts.transcripts import Transcript

T = TypeVar("T")

MIN_PARALLEL_BYTES = 16 * 1024 * 1024
MAX_WORKERS = 4


def map_files(
    work: Callable[[Transcript], T], transcripts: list[Transcript], on_progress: Callable[[int, int], None] | None
) -> list[T]:
    """`work`'s results, in the order given. Progress is counted in bytes."""
    sizes = [_size(transcript.path) for transcript in transcripts]
    total, done = sum(sizes), 0
    workers = min(os.cpu_count() or 1, MAX_WORKERS, len(transcripts)) if total >= MIN_PARALLEL_BYTES else 1
    results = []
    for size, result in zip(sizes, _results(work, transcripts, workers)):
        results.append(result)
        done += size
        if on_progress:
            on_progress(done, total)
    return results


def _results(work: Callable[[Transcript], T], transcripts: list[Transcript], workers: int) -> Iterator[T]:
    done = 0
    if workers > 1:
        from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

        try:
            with ProcessPoolExecutor(workers) as pool:
                for result in pool.map(work, transcripts, chunksize=max(1, len(transcripts) // (workers * 16))):
                    done += 1
                    yield result
        except (OSError, NotImplementedError, BrokenExecutor):  # a sandbox may allow no processes or semaphores
            pass
    yield from map(work, transcripts[done:])


def _size(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0
