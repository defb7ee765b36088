"""Where a command began. Once it has run, Claude Code's payload gives the folder that it ended in."""

from __future__ import annotations

import os

from sessionwatch.shell import syntax

_MOVERS = ("cd", "pushd", "set-location")
_UNKNOWN_FOLDER = "_"


def before_line(line: str, language: str, after: str) -> str:
    """Returns a folder from which the line's own `cd` commands lead to `after`.

    If they could not have, as in a subshell, the shell never moved. After `cd ..`, the folder's name is made up.
    """
    way = ""
    for command in syntax.parse(line, language):
        if command.program.lower() in _MOVERS:
            operands = [word for word in command.words[1:] if not word.startswith("-")]
            if len(operands) != 1:
                return after
            way = os.path.join(way, operands[0])
    if not way or os.path.isabs(way):
        return after
    folder = after
    for step in reversed(os.path.normpath(way).split(os.sep)):
        if step == os.pardir:
            folder = os.path.join(folder, _UNKNOWN_FOLDER)
        elif step == os.path.basename(folder):
            folder = os.path.dirname(folder)
        elif step != os.curdir:
            return after
    return folder
