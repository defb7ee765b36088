"""The manual gives a command for each figure, and none of them sets a path."""

import subprocess
import sys

import pytest

from support.machine import REPOSITORY

BENCHMARKS = REPOSITORY / "benchmarks"


@pytest.mark.parametrize("name", sorted(path.stem for path in BENCHMARKS.glob("*.py")))
def test_a_benchmark_finds_what_it_imports(name):
    done = subprocess.run(
        [sys.executable, "-E", "-c", f"import {name}"], cwd=BENCHMARKS, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
