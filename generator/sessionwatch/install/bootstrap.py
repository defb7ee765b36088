"""Build the launcher's private environment. `bin/sessionwatch` runs this file before any package is installed."""

from __future__ import annotations

import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.files import Lock

LOCK_PATIENCE_SECONDS = 600


def build(lock_file: Path, environment: Path, launcher: str) -> None:
    in_terminal = f"run this once in your own terminal:\n    {shlex.quote(launcher)} --version"
    try:
        environment.parent.mkdir(parents=True, exist_ok=True)
        Path(f"{environment}.lock").touch()
    except OSError as error:
        raise SessionwatchError(
            f"sessionwatch keeps its packages in {environment.parent}, which cannot be written ({error.strerror}). "
            f"Set XDG_CACHE_HOME to a folder that can. If this is an agent's sandbox, {in_terminal}"
        ) from None
    python = environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    with Lock(f"{environment}.lock", LOCK_PATIENCE_SECONDS):
        if (environment / "ready").exists() and python.exists():
            return
        print("sessionwatch: installing its packages (first use only)...", file=sys.stderr)
        shutil.rmtree(environment, ignore_errors=True)
        for command in _commands(lock_file, environment, python):
            result = subprocess.run(command, capture_output=True, text=True, errors="replace", cwd=environment.parent)
            if result.returncode:
                raise SessionwatchError(
                    "sessionwatch could not install its packages, most likely for lack of a network:\n"
                    f"{_last_lines(result.stderr or result.stdout)}\n"
                    f"When you are online, and outside any agent's sandbox, {in_terminal}"
                )
        (environment / "ready").touch()


def _commands(lock_file: Path, environment: Path, python: Path) -> list[list[str]]:
    if uv := shutil.which("uv"):
        return [
            [uv, "venv", "--quiet", "--python", sys.executable, str(environment)],
            [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", str(python), "-r", str(lock_file)],
        ]
    if not all(importlib.util.find_spec(name) for name in ("venv", "ensurepip")):
        raise SessionwatchError(
            f"{sys.executable} lacks the venv module, which sessionwatch needs for its packages. On Debian or Ubuntu "
            "run `sudo apt install python3-venv`; elsewhere, install uv. Then run this command again."
        )
    return [
        [sys.executable, "-m", "venv", str(environment)],
        [str(python), "-m", "pip", "install", "--quiet", "--retries", "1", "--no-deps", "-r", str(lock_file)],
    ]


def _last_lines(output: str) -> str:
    return "\n".join(f"    {line.strip()[:200]}" for line in output.strip().splitlines()[-2:])


if __name__ == "__main__":
    try:
        build(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
    except SessionwatchError as error:
        sys.exit(f"error: {error}")
