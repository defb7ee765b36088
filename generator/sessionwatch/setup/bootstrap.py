"""Build the launcher's private environment, and run a command in it. No package is installed yet when this runs."""

from __future__ import annotations

import importlib.util
import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.files import Lock, write_bytes
from sessionwatch.core.project import plugin_root
from sessionwatch.core.startup import digest

LOCK_PATIENCE_SECONDS = 600

_LAUNCH = Path(__file__).parents[1] / "cli" / "launch.py"


def run_in_environment(name: str, arguments: Sequence[str]) -> None:
    """Runs the command line in the environment of this name, which is built first if need be, and exits."""
    lock_file = Path(plugin_root(), "requirements.lock")
    if sys.platform == "win32":  # cmd.exe has no checksum, and an environment there is tied to one Python's folder
        name = "env-" + digest(f"{lock_file.read_text('utf-8')}{_base_python()}{sys.version}")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "sessionwatch"
    if not _is_sound(cache / name):
        if os.environ.get("SESSIONWATCH_PREVIEW"):  # a hook is asking, and no hook installs anything
            sys.exit(1)
        try:
            _build(lock_file, cache / name)
        except SessionwatchError as error:
            sys.exit(f"error: {error}")
    python = _python_in(cache / name)
    command = [python, "-I", str(_LAUNCH), "ready", name, *arguments]
    if sys.platform == "win32":  # there `exec` does not wait
        signal.signal(signal.SIGINT, lambda *_: None)  # the command gets Ctrl-C too, and ends in its own way
        sys.exit(subprocess.call(command))
    os.execv(python, command)


def _build(lock_file: Path, environment: Path) -> None:
    try:
        environment.parent.mkdir(parents=True, exist_ok=True)
        Path(f"{environment}.lock").touch()
    except OSError as error:
        raise SessionwatchError(
            f"sessionwatch keeps its packages in {environment.parent}, which cannot be written ({error.strerror}). "
            f"Set XDG_CACHE_HOME to a folder that can. If this is an agent's sandbox, {_in_terminal()}"
        ) from None
    base_python = _base_python()  # now, while the environment that we may be running in still exists
    with Lock(f"{environment}.lock", LOCK_PATIENCE_SECONDS):
        if _is_sound(environment):  # another call has built it meanwhile
            return
        print("sessionwatch: installing its packages (first use only)...", file=sys.stderr)
        shutil.rmtree(environment, ignore_errors=True)
        for command in _commands(lock_file, environment, base_python):
            _run(command, environment.parent)
        (environment / "ready").touch()
        write_bytes(environment.parent / "launcher-python", os.fsencode(base_python) + b"\n")  # see hooks/search.sh


def _is_sound(environment: Path) -> bool:
    """Returns whether it was built to the end, and its Python still runs and sees the packages."""
    if not (environment / "ready").exists():
        return False
    probe = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('typer'))"
    try:
        done = subprocess.run([_python_in(environment), "-I", "-c", probe], input=b"", capture_output=True)
    except OSError:
        return False
    return done.returncode == 0


def _commands(lock_file: Path, environment: Path, base_python: str) -> list[list[str]]:
    python = _python_in(environment)
    if uv := shutil.which("uv"):
        return [
            [uv, "venv", "--quiet", "--python", base_python, str(environment)],
            [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", python, "-r", str(lock_file)],
        ]
    if not all(importlib.util.find_spec(name) for name in ("venv", "ensurepip")):
        raise SessionwatchError(
            f"{base_python} lacks the venv module, which sessionwatch needs for its packages. On Debian or Ubuntu "
            "run `sudo apt install python3-venv`; elsewhere, install uv. Then run this command again."
        )
    return [
        [base_python, "-m", "venv", str(environment)],
        [python, "-m", "pip", "install", "--quiet", "--retries", "1", "--no-deps", "-r", str(lock_file)],
    ]


def _run(command: list[str], folder: Path) -> None:
    # The empty input keeps it from reading verdicts that were piped to the command.
    result = subprocess.run(command, input="", capture_output=True, text=True, errors="replace", cwd=folder)
    if result.returncode:
        lines = (result.stderr or result.stdout).strip().splitlines()
        last_lines = "".join(f"    {line.strip()[:200]}\n" for line in lines[-2:])
        raise SessionwatchError(
            f"sessionwatch could not install its packages, most likely for lack of a network:\n{last_lines}"
            f"When you are online, and outside any agent's sandbox, {_in_terminal()}"
        )


def _in_terminal() -> str:
    launcher = os.path.join(plugin_root(), "bin", "sessionwatch")
    if sys.platform == "win32":
        quoted = launcher.replace("'", "''")
        return f"run this once in your own PowerShell:\n    & '{quoted}.cmd' --version"
    return f"run this once in your own terminal:\n    {shlex.quote(launcher)} --version"


def _python_in(environment: Path) -> str:
    if sys.platform == "win32":
        return str(environment / "Scripts" / "python.exe")
    return str(environment / "bin" / "python")


def _base_python() -> str:
    """Returns the Python behind this one, which may be a virtual environment's."""
    if sys.prefix == sys.base_prefix:
        return sys.executable
    if sys.platform == "win32":
        return os.path.join(sys.base_prefix, "python.exe")
    return os.path.realpath(sys.executable)
