"""Parse JSON that a person may have edited."""

from __future__ import annotations

import os

from sessionwatch.core import startup
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.text import MAX_NESTING, read_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_STRING = r'"(?:[^"\\\n]|\\.)*"'


def parse_json(text: str, name: object, *, check_depth: bool = True) -> Any:
    """The value in `text`, or None if there is none. Comments and trailing commas are allowed."""
    if not text.strip():
        return None
    try:
        value = startup.loads(text)
    except ValueError:
        value = _parse_leniently(text, name)
    except RecursionError:
        raise _too_deep(name) from None
    if check_depth and text.count("[") + text.count("{") > MAX_NESTING and _is_too_deep(value):
        raise _too_deep(name)
    return value


def parse_object(text: str, name: object, remedy: str) -> dict[str, Any]:
    """Like `parse_json`, for a file that must hold an object, or nothing."""
    value = parse_json(text, name)
    if not isinstance(value, (dict, type(None))):
        raise BadFileError(Problem(name, 1, "is not a JSON object", remedy))
    return value or {}


def read_object(*path: str) -> dict[str, Any]:
    """The object in a file. It is empty if the file is missing or holds another kind of value."""
    file = os.path.join(*path)
    value = parse_json(read_text(file), file)
    return value if isinstance(value, dict) else {}


def line_of(text: str, key: object) -> int:
    """The first line on which `key` is a key, or 1."""
    return text.count("\n", 0, max(text.find(f'"{key}"'), 0)) + 1


def _parse_leniently(text: str, name: object) -> Any:
    import json
    import re

    from sessionwatch.core.conflicts import refuse_conflicts

    def blank(match: re.Match[str]) -> str:
        if match[0].startswith('"'):
            return match[0]
        return re.sub(r".", " ", match[0])

    refuse_conflicts(text, name)
    text = re.sub(rf"{_STRING}|(?://|#)[^\n]*|/\*(?s:.*?)(?:\*/|\Z)", blank, text)
    text = re.sub(rf"{_STRING}|,(?=\s*[\]}}])", blank, text)
    if not text.strip():
        return None
    try:
        return json.loads(text)
    except RecursionError:
        raise _too_deep(name) from None
    except ValueError as error:
        cause = f"is not valid JSON ({getattr(error, 'msg', error)})"
        raise BadFileError(Problem(name, getattr(error, "lineno", 1), cause, "Correct that line.")) from None


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        children: list[object] = []
        for item in level:
            if isinstance(item, dict):
                children += item.values()
            elif isinstance(item, list):
                children += item
        if not children:
            return False
        level = children
    return True


def _too_deep(name: object) -> BadFileError:
    return BadFileError(Problem(name, 1, f"is nested deeper than the limit of {MAX_NESTING} levels", "Flatten it."))
