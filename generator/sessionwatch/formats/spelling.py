"""Forgive the ways in which people spell a key: `evidence_count`, `Evidence Count` and `evidenceCount` are one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any


class Spellings:
    def __init__(self, keys: Iterable[str]) -> None:
        self._by_letters = {_letters(key): key for key in keys}

    def __contains__(self, key: object) -> bool:
        return _letters(key) in self._by_letters

    def of(self, key: object) -> str:
        """Our spelling of `key`. One that we do not know stays as it is."""
        return self._by_letters.get(_letters(key), str(key))

    def respelt(self, fields: Mapping[Any, Any]) -> dict[str, Any]:
        return {self.of(key): value for key, value in fields.items()}


def _letters(key: object) -> str:
    return re.sub(r"[\s_-]", "", str(key).lower())
