"""Merge the versions of proposals.md, section by section and line by line. The lessons are merged by now."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple

from sessionwatch.core.conflicts import Versions, conflict_line, split
from sessionwatch.core.errors import BadFileError
from sessionwatch.lessons.lesson import PROPOSED, STATUSES, Lesson
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.proposals import (
    WORK_ITEM_CREATED,
    Proposal,
    Proposals,
    field_in,
    inert,
    proposal_fields,
    title_in,
)
from sessionwatch.merge.lesson import is_forgotten
from sessionwatch.merge.sides import Merge, merge_keys

COMBINED = "combined with"

_SAME_PROPOSAL: tuple[Callable[[Proposal], Hashable], ...] = (
    lambda item: item.lesson and (item.lesson, item.number),
    lambda item: item.lesson,
    lambda item: (item.number, item.title, item.get("Pattern")),
    lambda item: not item.lesson and (item.title, item.get("Pattern")),
)
# Against the base there is more to go by: a side has seldom put another proposal under an old number.
_SAME_AS_BEFORE = (
    *_SAME_PROPOSAL,
    lambda item: (item.number, item.title),
    lambda item: not item.lesson and (item.number,),
)

TITLE = "title"


Key = tuple[str, str, int]  # a field's name, or else a line's text, and which of its kind it is
Settle = Callable[[str, str, str], str]  # from a field's name and its two values to the one that stays


def merge_proposals(path: str, versions: Versions, library: Library, merge: Merge) -> Proposals:
    if versions.ours == versions.theirs:
        return _open(path, versions.ours, library, merge)
    ours, theirs = (_open(path, text, library, merge) for text in (versions.ours, versions.theirs))
    try:
        base = _open(path, versions.base or "", library, Merge(seen=merge.seen))
    except BadFileError:
        base = Proposals(path, "")
    merged = Proposals(path, "")
    merged.preamble = merge_lines(base.preamble, ours.preamble, theirs.preamble, partial(merge.settle, "proposals.md"))
    mine, yours = list(ours), list(theirs)
    mine_of_old = _take(list(base), mine, _SAME_AS_BEFORE)
    yours_of_old = _take(list(base), yours, _SAME_AS_BEFORE)
    for old, one, other in zip(base, mine_of_old, yours_of_old):
        only = one or other
        if one and other:
            merged.append(merge_sections(old, one, other, library, merge))
        elif only and only.text.rstrip() != old.text.rstrip():
            merged.append(only)
    for one, other in zip(mine, _take(mine, yours, _SAME_PROPOSAL)):
        if other:
            merged.append(merge_sections(None, one, other, library, merge))
        else:
            merged.append(one)
    for other in yours:
        merged.append(other)
    return merged


def merge_sections(base: Proposal | None, ours: Proposal, theirs: Proposal, library: Library, merge: Merge) -> Proposal:
    lesson = library.get(ours.lesson) or library.get(theirs.lesson)
    moved = [side for side in (ours, theirs) if not base or side.number != base.number] or [ours]
    number = min(moved, key=lambda side: (not side.work_item, side.number)).number

    def settle(name: str, one: str, other: str) -> str:
        if name == "work item":
            return min(one, other, key=lambda value: (value.lower() in ("", "none", "-"), len(value), value))
        if name == "lesson":
            return min(one, other)
        written = [value for value in (one, other) if not _is_generated(name, value, lesson, merge)]
        if len(written) == 2:
            return str(merge.settle(ours.label, name, one, other))
        # Any other status says more than "proposed".
        return min(written or (one, other), key=lambda value: (value.lower() == PROPOSED, value))

    merged = Proposal(merge_lines(base.text if base else "", ours.text, theirs.text, settle))
    merged.renumber(number)
    known = {"", merged.work_item, base.work_item if base else ""}
    for ref in {ours.work_item, theirs.work_item} - known:
        merged.set("Also filed as", ", ".join(filter(None, [merged.get("Also filed as"), ref])))
        merge.warnings.append(f"One proposal was filed twice, as {merged.work_item} and {ref}. Close {ref}.")
    return merged


def is_our_status(status: str) -> bool:
    return status.lower() in (*STATUSES, WORK_ITEM_CREATED) or status.lower().startswith(COMBINED)


def _open(path: str, text: str, library: Library, merge: Merge) -> Proposals:
    if conflict_line(text):
        return merge_proposals(path, split(text, path), library, merge)
    return Proposals(path, text)


def _take(
    wanted: list[Proposal], pool: list[Proposal], keys: tuple[Callable[[Proposal], Hashable], ...]
) -> list[Proposal | None]:
    """For each of `wanted`, its counterpart, which leaves `pool`. The surest keys go first."""
    found: dict[int, Proposal] = {}
    for key in keys:
        free = {key(item): item for item in reversed(pool)}
        for place, item in enumerate(wanted):
            value = key(item)
            if value and value in free and place not in found:
                found[place] = free.pop(value)
        taken = set(map(id, found.values()))
        pool[:] = [item for item in pool if id(item) not in taken]
    return [found.get(place) for place in range(len(wanted))]


def _is_generated(name: str, value: str, lesson: Lesson | None, merge: Merge) -> bool:
    """Whether we could have written this value, for any version of the lesson. Anything else, a person wrote."""
    if lesson is None:
        return name == "status" and value.lower() in (PROPOSED, WORK_ITEM_CREATED)
    if name == "status":
        return is_our_status(value)
    drafts = ({**proposal_fields(old), TITLE: inert(old.title)} for old in merge.versions_of(lesson))
    written = {text for draft in drafts for key, text in draft.items() if key.lower() == name}
    return name == "source" or is_forgotten(lesson) or value in written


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
