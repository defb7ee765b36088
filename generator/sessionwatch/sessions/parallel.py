"""Spread work over several cores, or do it in this process where that is not allowed."""

from __future__ import annotations

import gc
import os
import signal
from collections.abc import Callable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_WORKERS = 4
_BATCHES_PER_WORKER = 16  # more cost time in passing them, and fewer leave a worker idle at the end


def spread(work: Callable[[Item], Result], items: list[Item], *, is_large: bool) -> Iterator[Result]:
    """Yield what `map` would. Only a large job gets workers, since starting them takes longer than a small one."""
    workers = min(os.cpu_count() or 1, MAX_WORKERS, len(items))
    done = 0
    if is_large and workers > 1:
        from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

        batch = max(1, len(items) // (workers * _BATCHES_PER_WORKER))
        try:
            with ProcessPoolExecutor(workers, initializer=_start_worker) as pool:
                for result in pool.map(work, items, chunksize=batch):
                    done += 1
                    yield result
        except (OSError, NotImplementedError, BrokenExecutor):  # a sandbox may allow no processes or semaphores
            pass
    yield from map(work, items[done:])


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # on Ctrl-C, end without a traceback
    gc.freeze()  # the collector would otherwise walk, and so copy, everything that the parent has imported
    gc.set_threshold(100_000)  # rows and events form no cycles
