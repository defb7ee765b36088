"""What the tool calls of Codex, Copilot and Gemini have in common, in hooks and transcripts alike."""

from __future__ import annotations

import os

from sessionwatch.core import events, startup
from sessionwatch.core.events import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PATCH_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def cannot_ask(reason: str) -> str:
    """The denial that stands in for a question, on a host that cannot be relied on to put one."""
    return f"{reason} This needs the user's confirmation, so it was not run. Ask the user to do it themselves."


def object_at(mapping: object, key: str) -> dict[str, Any]:
    """An object field, or an empty one."""
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value if isinstance(value, dict) else {}


def objects_in(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def decoded(arguments: object) -> dict[str, Any]:
    """A call's arguments, which may come as JSON text. Free text, such as a patch, is given as `input`."""
    if isinstance(arguments, str):
        try:
            value = startup.loads(arguments) if arguments.startswith("{") else None
        except (ValueError, RecursionError):
            value = None
        return value if isinstance(value, dict) else {"input": arguments}
    return arguments if isinstance(arguments, dict) else {}


def exit_number(value: object) -> int | None:
    """An exit code, from a number or its digits."""
    if isinstance(value, str):
        return int(value) if len(value) < 12 and value.removeprefix("-").isdecimal() else None
    return value if type(value) is int else None


def set_exit_code(event: Event, code: int | None) -> None:
    """These hosts report a command that ran as a success, whatever its exit code."""
    if code:
        event.outcome, event.exit_code = events.FAILED, code


def set_paths(event: Event, cwd: str, *paths: str) -> None:
    whole = (os.path.normpath(os.path.join(cwd, path)) if cwd else path for path in paths if path)
    event.paths = tuple(dict.fromkeys(whole))


def read_patch(event: Event, cwd: str, patch: str) -> None:
    """Make `event` the edit that an apply_patch text describes."""
    lines = patch.split("\n")
    event.action = events.EDIT
    headers = (line for line in map(str.strip, lines) if line.startswith(_PATCH_HEADERS))
    set_paths(event, cwd, *(header.partition(": ")[2] for header in headers))
    event.change = changed_lines(lines)


def changed_lines(diff: list[str]) -> tuple[str, str]:
    """What a diff takes out, and what it puts in."""
    removed, added = ("\n".join(line[1:] for line in diff if line.startswith(sign)) for sign in "-+")
    return removed, added


def derived_id(moment: str, subject: object) -> str:
    """An id where the host gives none. Two hook configs are sent the same moment; two runs of a command are not."""
    return startup.digest(f"{moment}\n{startup.dumps(subject)}", 24)


def last_row(path: str, marker: str, window: int = 1 << 16) -> dict[str, Any]:
    """The last row near the end of a transcript that holds `marker`, or an empty one."""
    try:
        with open(path, "rb") as file:
            start = file.seek(max(file.seek(0, os.SEEK_END) - window, 0))
            tail = file.read()
        at = tail.rfind(marker.encode())
        opening = tail.rfind(b"\n", 0, max(at, 0)) + 1
        if start and not opening and window < 1 << 24:  # the row may be longer than what was read
            return last_row(path, marker, window << 4)
        row = startup.loads(tail[opening:].partition(b"\n")[0].decode("utf-8", "replace")) if at >= 0 else None
    except (OSError, ValueError, RecursionError):
        return {}
    return row if isinstance(row, dict) else {}
