"""Time whole processes in shuffled, interleaved rounds, so that a ratio within one run survives a noisy machine."""

from __future__ import annotations

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import NamedTuple

PYTHON = os.path.realpath(sys.executable)


class Row(NamedTuple):
    work: str
    figure: str
    target: str
    is_met: bool | None  # None: there is no target, or it could not be measured


@dataclass
class Case:
    """`before` sets up each call and returns its input; `check` proves from its output that it did its work."""

    command: Sequence[str | Path]
    cwd: Path
    env: dict[str, str]
    check: Callable[[str], bool]
    before: Callable[[], bytes | None] = lambda: None
    cpu_samples: list[float] = field(default_factory=list)
    wall_samples: list[float] = field(default_factory=list)

    @property
    def cpu(self) -> float:
        return median(self.cpu_samples)

    @property
    def wall(self) -> float:
        return median(self.wall_samples)

    def run(self) -> None:
        stdin = self.before() or b""
        with tempfile.TemporaryFile() as output:
            start = time.perf_counter()
            pipes = {"stdin": subprocess.PIPE, "stdout": output, "stderr": output}
            with subprocess.Popen(self.command, cwd=self.cwd, env=self.env, **pipes) as process:
                process.stdin.write(stdin)
                process.stdin.close()
                _, status, usage = os.wait4(process.pid, 0)
            self.wall_samples.append(time.perf_counter() - start)
            self.cpu_samples.append(usage.ru_utime + usage.ru_stime)
            output.seek(0)
            text = output.read().decode(errors="replace")
        if status or not self.check(text):
            raise SystemExit(f"A timed call did not do its work: {self.command}\n{text[-2000:]}")


def interleave(cases: Sequence[Case], samples: int) -> None:
    """The first round fills caches, and is left out."""
    shuffler = random.Random(0)
    for _ in range(samples + 1):
        for case in shuffler.sample(cases, len(cases)):
            case.run()
    for case in cases:
        del case.cpu_samples[0], case.wall_samples[0]


def at_most(work: str, ratio: float, target: float, unit: str) -> Row:
    return Row(work, f"{ratio:.2f} x {unit}", f"at most {target:g}", ratio <= target)


def at_least(work: str, ratio: float, target: float, unit: str) -> Row:
    return Row(work, f"{ratio:.2f} x {unit}", f"at least {target:g}", ratio >= target)
