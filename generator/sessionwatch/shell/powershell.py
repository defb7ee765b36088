"""Read a line of PowerShell or cmd.exe. Both join commands much as a POSIX shell does, but a backslash is a letter."""

from __future__ import annotations

from sessionwatch.core.events import POSIX
from sessionwatch.shell.command import Command
from sessionwatch.shell.syntax import read_steps


def read_windows_steps(text: str, syntax: str, depth: int) -> list[Command | str]:
    return read_steps(text.replace("\\", "/"), POSIX, depth)
