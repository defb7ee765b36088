"""Read a field of a host's JSON. Every field is optional, and any may have another type in another version."""

from __future__ import annotations

from sessionwatch.core import startup

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

JsonObject = dict[str, "Any"]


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


def object_at(mapping: object, key: str) -> JsonObject:
    """Returns an object field, or an empty one."""
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value if isinstance(value, dict) else {}


def list_at(mapping: object, key: str) -> list[object]:
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value if isinstance(value, list) else []


def objects_in(value: object) -> list[JsonObject]:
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
    return "\n".join(filter(None, (text_at(part, "text") for part in objects_in(content))))


def decoded(value: object) -> JsonObject:
    """Returns an object that may come as JSON text. Free text, such as a patch, is given as `input`."""
    if isinstance(value, dict):
        return value
    if not isinstance(value, str):
        return {}
    if value.startswith("{"):
        try:
            return dict(startup.loads(value))
        except (ValueError, RecursionError):
            pass
    return {"input": value}


def exit_number(value: object) -> int | None:
    """Returns an exit code, from a number or its digits."""
    if type(value) is int:
        return value
    if isinstance(value, str) and len(value) < 12 and value.removeprefix("-").isdecimal():
        return int(value)
    return None
