"""Merge the versions of proposals.md, section by section. The lessons are merged by now."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial

from sessionwatch.core.conflicts import Versions, conflict_line, split
from sessionwatch.core.errors import BadFileError
from sessionwatch.lessons.lesson import PROPOSED, STATUSES, Lesson
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.proposals import WORK_ITEM_CREATED, Proposal, Proposals, inert, proposal_fields
from sessionwatch.merge.merging.lesson import is_forgotten
from sessionwatch.merge.merging.sections import TITLE, merge_lines
from sessionwatch.merge.merging.sides import Merge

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
