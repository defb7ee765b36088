"""The shells that hosts hand a hook's command to. Each function returns the words that go before the command."""

from __future__ import annotations

import os
import shutil

from sessionwatch.core.errors import SessionwatchError


def posix_shell(name: str) -> list[str]:
    """Returns a shell that is given by its name or its path."""
    path = shutil.which(name) or shutil.which(name, path=os.defpath)
    if path is None:
        raise SessionwatchError(f"Hooks are run by `{name}`, which is not on PATH. Install it.")
    return [path, "-c"]


def powershell() -> list[str]:
    """Returns PowerShell 7 if it is installed, else the one that comes with Windows."""
    path = shutil.which("pwsh") or shutil.which("powershell")
    if path is None:
        raise SessionwatchError("Hooks are run by PowerShell, but neither `pwsh` nor `powershell` is on PATH. Add one.")
    return [path, "-NoProfile", "-NonInteractive", "-Command"]


def git_bash() -> list[str] | None:
    """Returns the bash of Git for Windows, if there is one. A `bash` on PATH could be WSL's."""
    candidates = [os.environ.get("CLAUDE_CODE_GIT_BASH_PATH", "")]
    if git := shutil.which("git"):
        candidates.append(os.path.join(os.path.dirname(os.path.dirname(git)), "bin", "bash.exe"))
    for path in candidates:
        if os.path.isfile(path):
            return [path, "-c"]
    return None
