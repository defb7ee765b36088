"""Time `sessionwatch scan` beside a plain `json.loads` loop, and measure its memory on one very large file."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from invented_sessions import CORRECTION, write_sessions

GENERATOR = Path(__file__).resolve().parents[1] / "generator"
PLAIN_LOOP = """
import json, pathlib, sys
rows = 0
for path in pathlib.Path(sys.argv[1]).iterdir():
    with path.open("rb") as file:
        for line in file:
            json.loads(line)
            rows += 1
print(rows)
"""


@dataclass
class Run:
    output: bytes
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def many_files(megabytes: float = 200, files: int = 200, samples: int = 7) -> dict[str, float]:
    """Medians of interleaved runs, each a whole process. `speedup` is by the clock; the target is 1.5."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "sessions")
        counts = write_sessions(folder, megabytes, files)
        pairs = [(_scan(folder, counts, files), _run("-c", PLAIN_LOOP, folder)) for _ in range(samples)]
    assert all(int(loop.output) > counts["tool_calls"] * 2 for _, loop in pairs), "the loop did not read every row"
    scan_seconds, loop_seconds = (median(run.seconds for run in runs) for runs in zip(*pairs))
    scan_cpu, loop_cpu = (median(run.cpu_seconds for run in runs) for runs in zip(*pairs))
    return {
        "speedup": loop_seconds / scan_seconds,
        "scan_seconds": scan_seconds,
        "loop_seconds": loop_seconds,
        "scan_cpu_seconds": scan_cpu,
        "loop_cpu_seconds": loop_cpu,
    }


def one_large_file(megabytes: float = 600) -> dict[str, float]:
    """The target is a peak under 150 MB."""
    # A child's peak starts from its parent's size, so it is measured from a new, small process.
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh, tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "sessions")
        run = fresh.submit(_scan, folder, write_sessions(folder, megabytes, 1), 1).result()
    return {"peak_megabytes": run.peak_megabytes, "seconds": run.seconds}


def _scan(folder: Path, counts: Counter[str], files: int) -> Run:
    run = _run("-m", "sessionwatch", "scan", "--json", folder)
    result = json.loads(run.output)
    assert {name: sum(row[name] for row in result["sessions"]) for name in counts} == counts, "rows were missed"
    assert sum(each["excerpt"] == CORRECTION for each in result["candidates"]) == files, "a last line was missed"
    assert any(each["family"] == "recoveries" for each in result["candidates"]), "no recovery was found"
    return run


def _run(*arguments: str | Path) -> Run:
    """The last argument is the folder of sessions. Its parent stands in for the home folder."""
    scratch = Path(arguments[-1]).parent
    env = {"PYTHONPATH": str(GENERATOR), "HOME": str(scratch)}
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, env=env, cwd=scratch) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{arguments[0]} failed"
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Run(output, time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak)
