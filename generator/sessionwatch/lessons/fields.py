"""Text on its way into the store: redacted, on one line, and of bounded length."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from sessionwatch.core.redaction import excerpt

MAX_FIELD_CHARS = 500
MAX_STEPS = 12


def clean_fields(given: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """Those of `keys` that have a value."""
    cleaned = {key: _clean(given[key]) for key in keys if given.get(key)}
    return {key: value for key, value in cleaned.items() if value}


def _clean(value: Any) -> Any:
    if isinstance(value, str):
        printable = "".join(char if char.isprintable() or char in "\n\u200c\u200d" else " " for char in value)
        return excerpt(printable, MAX_FIELD_CHARS)
    return [text for item in value[:MAX_STEPS] if (text := _clean(item))] if isinstance(value, list) else value
