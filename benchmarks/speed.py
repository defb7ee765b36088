"""Print every speed figure beside its target. Run it on an idle machine, after `tests/run --setup-only`:

.venv/bin/python benchmarks/speed.py [hooks] [git] [start-up] [sync] [apply] [check] [scan]
"""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import checkout  # noqa: F401, it makes the source importable
import command_speed
import hook_speed
import measure
import peers
import scan_speed
from support.machine import loopback_only


def scan(_: Path, samples: int) -> Iterator[measure.Row]:
    speedup = scan_speed.many_files(samples=samples)["speedup"]
    yield measure.at_least("`scan`, 200 MB in 200 files", speedup, 1.5, "as fast as a `json.loads` loop")
    peak = scan_speed.one_large_file()["peak_megabytes"]
    yield measure.Row("`scan`, one file of 600 MB", f"{peak:.0f} MB of memory", "under 150", peak < 150)


# Each group, and how many samples it takes of each case.
GROUPS = {
    "hooks": (hook_speed.measure, 100),
    "git": (hook_speed.with_git, 15),
    "start-up": (command_speed.start_up, 100),
    "sync": (command_speed.sync, 15),
    "apply": (command_speed.review_apply, 5),
    "check": (command_speed.check_diff, 5),
    "scan": (scan, 15),
}


def main(names: list[str]) -> int:
    if set(names) - set(GROUPS):
        sys.exit(__doc__)
    peers.fetch()
    missed = 0
    print("| Work | Measured | Target | Met |\n|---|---|---|---|")
    for name in names or GROUPS:
        group, samples = GROUPS[name]
        with tempfile.TemporaryDirectory() as scratch, loopback_only():
            for row in group(Path(scratch).resolve(), samples):
                verdict = {True: "yes", False: "**no**", None: ""}[row.is_met]
                print(f"| {row.work} | {row.figure} | {row.target} | {verdict} |", flush=True)
                missed += row.is_met is False
    return min(missed, 1)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
