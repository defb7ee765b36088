"""Merge two versions of a proposal line by line. Prose from both sides is kept; a field can have only one value."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable

from sessionwatch.team.merging.sides import merge_keys

TITLE = "title"

_HEADING = re.compile(r"\s*#+\s+PROP-\d+\b[ \t]*[:—–-]?(.*)", re.IGNORECASE)
_FIELD = re.compile(r"\s*[-*+][ \t]+\*\*([^*\n]+?)(?:\*\*[ \t]*:|:\*\*)(.*)")

Key = tuple[str, str, int]  # a field's name, or else a line's text, and which of its kind it is
Settle = Callable[[str, str, str], str]  # from a field's name and its two values to the one that stays


def merge_lines(base: str, ours: str, theirs: str, settle: Settle) -> str:
    """Our lines in their order, and each that only they have after the line that it followed there."""
    old, mine, yours = (_lines(text) for text in (base, ours, theirs))

    def values(lines: dict[Key, tuple[str, str]]) -> dict[Key, str]:
        return {key: value for key, (value, _) in lines.items()}

    def both_changed(key: Key, one: str | None, other: str | None) -> str | None:
        return one or other if one is None or other is None else settle(key[0], one, other)

    merged = merge_keys(values(old), values(mine), values(yours), both_changed)
    order, place = list(mine), 0
    for key in yours:
        if key not in mine:
            # What both sides added in one place stays in two runs, with the fields ahead of the prose.
            while not key[0] and place < len(order) and order[place] not in yours:
                place += 1
            order.insert(place, key)
        place = order.index(key) + 1
    lines = [
        (mine[key] if key in mine and mine[key][0] == merged[key] else yours[key])[1] for key in order if key in merged
    ]
    return "".join(lines) + "\n" * (bool(lines) and (ours.endswith("\n\n") or theirs.endswith("\n\n")))


def _lines(text: str) -> dict[Key, tuple[str, str]]:
    """Each line's value, and its text with the blank lines above it."""
    lines: dict[Key, tuple[str, str]] = {}
    counts: Counter[tuple[str, str]] = Counter()
    for line in re.findall(r"(?:[ \t]*\n)*[^\n]*\S[^\n]*\n", text + "\n"):
        if not lines and (heading := _HEADING.match(line)):
            kind, value = (TITLE, ""), heading[1]
        elif field := _FIELD.match(line):
            kind, value = (field[1].strip().lower(), ""), field[2]
        else:
            kind, value = ("", line.strip()), line
        counts[kind] += 1
        lines[(*kind, counts[kind])] = (value.strip(), line)
    return lines
