"""Text on its way into the store: fit to be committed, on one line, and of bounded length."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from sessionwatch.core.redaction import MARK, for_sharing
from sessionwatch.core.text import MAX_FIELD_CHARS, shorten, without_colours

MAX_STEPS = 12

_SEARCHED_CHARS = 4000  # far enough past the cut that a secret which straddles it is still recognised


def clean_fields(given: Mapping[str, Any], keys: Iterable[str], root: str = "") -> dict[str, Any]:
    """Return those of `keys` that have a value. Paths inside the project's `root` are written from there."""
    cleaned = {key: _clean(given[key], root) for key in keys if given.get(key)}
    return {key: value for key, value in cleaned.items() if value}


def redaction_notes(given: Mapping[str, Any], keys: Iterable[str], root: str = "") -> list[str]:
    """Return a sentence for each text that `clean_fields` stores with a part left out."""
    notes = []
    for key in keys:
        value = given.get(key)
        texts = value if isinstance(value, list) else [value]
        for text in texts:
            if not isinstance(text, str):
                continue
            original = _printable(text)
            shared = for_sharing(original, root)
            if shared.count(MARK) > original.count(MARK):
                cause = "what looks like a secret or an e-mail address, which is masked"
            elif shared != original:
                cause = "a path of one machine, which is shortened"
            else:
                continue
            notes.append(f"The lesson's {key} held {cause}. It is stored as: {shorten(shared, MAX_FIELD_CHARS)}")
    return notes


def _clean(value: Any, root: str) -> Any:
    if isinstance(value, str):
        return shorten(for_sharing(_printable(value), root), MAX_FIELD_CHARS)
    if isinstance(value, list):
        return list(filter(None, (_clean(item, root) for item in value[:MAX_STEPS])))
    return value


def _printable(text: str) -> str:
    uncoloured = without_colours(text[:_SEARCHED_CHARS])
    return "".join(char if char.isprintable() or char in "\n\u200c\u200d" else " " for char in uncoloured)
