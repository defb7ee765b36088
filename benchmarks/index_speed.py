"""Measure what the index saves, as ratios of CPU time within one run.

python benchmarks/index_speed.py [--history NAME | --megabytes 35 [--times 10]]

It uses a public history as it was published, unless `--megabytes` asks for invented sessions. `--times` also measures
a history so many times as large.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from checkout import REPOSITORY
from histories import ScratchProject
from invented_sessions import write_sessions

MEGABYTES_PER_SESSION = 1.28
GENERATOR = REPOSITORY / "generator"


@dataclass
class Cost:
    cpu_seconds: float
    peak_megabytes: float


class Bench:
    """A project with a long history."""

    def __init__(self, folder: Path, megabytes: float | None, history: str = "") -> None:
        self.home = folder / "home"
        self.root = self.home / "project"
        self.transcripts = self.home / ".claude" / "projects" / "invented"
        self.added = 0
        if megabytes is None:
            project = ScratchProject(history, folder)
            project.add(project.sessions)
        else:
            (self.root / ".git").mkdir(parents=True)
            files = max(2, round(megabytes / MEGABYTES_PER_SESSION))
            write_sessions(self.transcripts, megabytes, files, str(self.root))

    def add_session(self) -> None:
        self.added += 1
        write_sessions(self.transcripts, MEGABYTES_PER_SESSION, 1, str(self.root), seed=1 + self.added)

    def forget(self) -> None:
        shutil.rmtree(self.root / ".ai-engineering", ignore_errors=True)

    def cost(self, *arguments: str) -> Cost:
        """Run a command that prints candidates. Its workers count too."""
        env = {"PYTHONPATH": str(GENERATOR), "HOME": str(self.home), "PYTHONPYCACHEPREFIX": str(self.home / "bytecode")}
        command = [sys.executable, "-m", "sessionwatch", *arguments, "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=env, cwd=self.root) as process:
            assert process.stdout
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, f"{arguments[0]} failed"
        assert b'"anchor"' in output, f"{arguments[0]} found nothing"
        kilobytes = usage.ru_maxrss / 1024 if sys.platform == "darwin" else usage.ru_maxrss
        return Cost(usage.ru_utime + usage.ru_stime, kilobytes / 1024)

    def reviews(self, samples: int) -> tuple[Cost, Cost]:
        """Return the median costs of a first `review prepare`, and of one after a new session."""
        first, later = [], []
        self.cost("review", "prepare")  # to compile the code
        for _ in range(samples):
            self.forget()
            first.append(self.cost("review", "prepare"))
            self.add_session()
            later.append(self.cost("review", "prepare"))
        return _median(first), _median(later)


def _median(costs: list[Cost]) -> Cost:
    return Cost(median(cost.cpu_seconds for cost in costs), median(cost.peak_megabytes for cost in costs))


def _compare(title: str, ours: Cost, base: Cost) -> None:
    cpu = f"{ours.cpu_seconds:.2f} s / {base.cpu_seconds:.2f} s = {ours.cpu_seconds / base.cpu_seconds:.2f}"
    print(f"{title}: CPU {cpu}; memory {ours.peak_megabytes:.0f} MB / {base.peak_megabytes:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--history", default="cli")
    parser.add_argument("--megabytes", type=float)
    parser.add_argument("--times", type=int)
    parser.add_argument("--samples", type=int, default=3)
    options = parser.parse_args()
    if options.times and not options.megabytes:
        parser.error("--times needs --megabytes")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch).resolve(), options.megabytes, options.history)
        first, later = bench.reviews(options.samples)
        _compare("A review after one new session, against the first", later, first)
    if options.times:
        with tempfile.TemporaryDirectory() as scratch:
            large = Bench(Path(scratch).resolve(), options.megabytes * options.times).reviews(1)
        _compare(f"The first review, at {options.times} times the history", large[0], first)
        _compare(f"The later review, at {options.times} times the history", large[1], later)
        _compare("There, the later review against the first", large[1], large[0])


if __name__ == "__main__":
    main()
