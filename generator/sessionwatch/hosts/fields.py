"""Read a field of a host's JSON. Every field is optional, and any may have another type in another version."""

from __future__ import annotations

from sessionwatch.core import startup

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def text_at(mapping: object, key: str) -> str:
    """Returns a string field, or an empty one."""
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value if isinstance(value, str) else ""


def first_text(mapping: object, *keys: str) -> str:
    """Returns the first of these string fields that is not empty."""
    for key in keys:
        if text := text_at(mapping, key):
            return text
    return ""


def object_at(mapping: object, key: str) -> dict[str, Any]:
    """Returns an object field, or an empty one."""
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value if isinstance(value, dict) else {}


def objects_in(value: object) -> list[dict[str, Any]]:
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def texts_in(value: object) -> list[str]:
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, str)]


def joined_text(content: object) -> str:
    """Returns a message's text, whether it is a string or a list of parts."""
    if isinstance(content, str):
        return content
    parts = [text_at(part, "text") for part in objects_in(content)]
    return "\n".join(part for part in parts if part)


def decoded(value: object) -> dict[str, Any]:
    """Returns an object that may come as JSON text. Free text, such as a patch, is given as `input`."""
    if isinstance(value, dict):
        return value
    if not isinstance(value, str):
        return {}
    if value.startswith("{"):
        try:
            parsed: dict[str, Any] = startup.loads(value)
        except (ValueError, RecursionError):
            pass
        else:
            return parsed
    return {"input": value}


def exit_number(value: object) -> int | None:
    """Returns an exit code, from a number or its digits."""
    if type(value) is int:
        return value
    if isinstance(value, str) and len(value) < 12 and value.removeprefix("-").isdecimal():
        return int(value)
    return None
