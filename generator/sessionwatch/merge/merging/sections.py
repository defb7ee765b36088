"""Merge two versions of a proposal line by line. Prose from both sides is kept; a field can have only one value."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from sessionwatch.lessons.proposals import field_in, title_in
from sessionwatch.merge.merging.sides import merge_keys

TITLE = "title"


Key = tuple[str, str, int]  # a field's name, or else a line's text, and which of its kind it is
Settle = Callable[[str, str, str], str]  # from a field's name and its two values to the one that stays


class _Line(NamedTuple):
    value: str
    text: str  # with the blank lines above it


def merge_lines(base: str, ours: str, theirs: str, settle: Settle) -> str:
    """Our lines in their order, and each that only they have after the line that it followed there."""

    def both_changed(key: Key, one: str | None, other: str | None) -> str | None:
        if one is None or other is None:
            return one or other
        return settle(key[0], one, other)

    mine, yours = _lines(ours), _lines(theirs)
    merged = merge_keys(_values(_lines(base)), _values(mine), _values(yours), both_changed)
    text = ""
    for key in _order(mine, yours):
        if key not in merged:
            continue
        if key in mine and mine[key].value == merged[key]:
            text += mine[key].text
        else:
            text += yours[key].text
    if text and (ours.endswith("\n\n") or theirs.endswith("\n\n")):
        text += "\n"
    return text


def _order(mine: dict[Key, _Line], yours: dict[Key, _Line]) -> list[Key]:
    order = list(mine)
    place = 0
    for key in yours:
        if key not in mine:
            # What both sides added in one place stays in two runs, with the fields ahead of the prose.
            while not key[0] and place < len(order) and order[place] not in yours:
                place += 1
            order.insert(place, key)
        place = order.index(key) + 1
    return order


def _values(lines: dict[Key, _Line]) -> dict[Key, str]:
    return {key: line.value for key, line in lines.items()}


def _lines(text: str) -> dict[Key, _Line]:
    lines: dict[Key, _Line] = {}
    counts: Counter[tuple[str, str]] = Counter()
    for line in re.findall(r"(?:[ \t]*\n)*[^\n]*\S[^\n]*\n", text + "\n"):
        title = title_in(line)
        field = field_in(line)
        if title is not None and not lines:
            kind, value = (TITLE, ""), title
        elif field:
            kind, value = (field[0], ""), field[1]
        else:
            kind, value = ("", line.strip()), line.strip()
        counts[kind] += 1
        lines[(*kind, counts[kind])] = _Line(value, line)
    return lines
