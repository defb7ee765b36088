"""Merge the versions of proposals.md, by section and by line, and bring it in step with the merged lessons."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from sessionwatch.core.conflicts import Versions, conflict_line, split
from sessionwatch.core.errors import BadFileError
from sessionwatch.lessons.lesson import OBSERVED, PROPOSED, STATUSES, Lesson
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.matching import terms
from sessionwatch.lessons.proposals import (
    COMBINED,
    TITLE,
    WORK_ITEM_CREATED,
    Proposal,
    Proposals,
    inert,
    proposal_fields,
    read_line,
)
from sessionwatch.merge.lesson import is_forgotten
from sessionwatch.merge.sides import Merge, merge_keys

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

Key = tuple[str, str, int]  # a field's name, or else a line's text, and which of its kind it is
Settle = Callable[[str, str, str], str]  # from a field's name and its two values to the one that stays

_OUR_SOURCE = re.compile(r"\w+ instinct, confidence [\d.]+, evidence \d+")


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
    mine_of_old, yours_of_old = (_take(base, side, _SAME_AS_BEFORE) for side in (mine, yours))
    for old in base:
        one, other = mine_of_old.get(old), yours_of_old.get(old)
        only = one or other
        if one and other:
            merged.append(merge_sections(old, one, other, library, merge))
        elif only and only.text.rstrip() != old.text.rstrip():
            merged.append(only)
    twins = _take(mine, yours, _SAME_PROPOSAL)
    for one in mine:
        merged.append(merge_sections(None, one, twins[one], library, merge) if one in twins else one)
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
    wanted: Iterable[Proposal], pool: list[Proposal], keys: tuple[Callable[[Proposal], Hashable], ...]
) -> dict[Proposal, Proposal]:
    """The counterparts of `wanted`, which leave `pool`. The surest keys go first."""
    found = {}
    for key in keys:
        free = {key(item): item for item in reversed(pool)}
        for item in wanted:
            if item not in found and (value := key(item)) and value in free:
                found[item] = free.pop(value)
                pool.remove(found[item])
    return found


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
        if key in merged:
            side = mine if key in mine and mine[key].value == merged[key] else yours
            text += side[key].text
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
        name, value = read_line(line, is_first=not lines)
        kind = (name, "" if name else value)
        counts[kind] += 1
        lines[(*kind, counts[kind])] = _Line(value, line)
    return lines


class Renumbered(NamedTuple):
    old: str
    new: str
    title: str


def put_in_order(library: Library, merge: Merge) -> list[Renumbered]:
    """Leave one proposal for each lesson and one number for each proposal, the same whichever side merged."""
    own = _one_for_each_lesson(library, merge)
    own = _taken_over(library, own) | own
    renumbered = _renumber(library)
    _point_lessons_at(own, library)
    owners = [(proposal, proposal.lesson) for proposal in library.proposals]
    owners += [(proposal, lesson_id) for lesson_id, proposal in own.items() if not proposal.lesson]
    for proposal, lesson_id in owners:
        if owner := library.get(lesson_id):
            _follow(proposal, owner, proposal is own[owner.id], merge)
    return renumbered


def _point_lessons_at(own: dict[str, Proposal], library: Library) -> None:
    labels = {proposal.label for proposal in library.proposals}
    for shelf in (library.store, library.archive):
        for lesson in shelf:
            proposal = own.get(lesson.id)
            if proposal is None:
                if lesson.proposal in labels:  # the number is another lesson's now
                    shelf.put(lesson.changed(proposal=None))
            elif lesson.status == OBSERVED:
                shelf.put(lesson.changed(status=PROPOSED, proposal=proposal.label))
            elif lesson.proposal != proposal.label:
                shelf.put(lesson.changed(proposal=proposal.label))


def _one_for_each_lesson(library: Library, merge: Merge) -> dict[str, Proposal]:
    """Fold a lesson's proposals into one. Those that `combine` closed stay as they are."""
    groups: dict[str, list[Proposal]] = {}
    for proposal in library.proposals:
        if lesson := library.get(proposal.lesson):
            groups.setdefault(lesson.id, []).append(proposal)
    own = {}
    for lesson_id, group in groups.items():
        group.sort(key=lambda item: (item.lesson != lesson_id, item.number, item.text))
        live = [item for item in group if item.lesson == lesson_id or not item.status.startswith(COMBINED)]
        first, *rest = live or group[:1]
        for other in rest:
            first.text = merge_sections(None, first, other, library, merge).text
            library.proposals.sections.remove(other)
        own[lesson_id] = first
    return own


def _taken_over(library: Library, own: dict[str, Proposal]) -> dict[str, Proposal]:
    """Another tool's proposals that lessons point to. Under a number that is used twice, the pattern tells which."""
    foreign = [item for item in library.proposals if not item.lesson]
    found = {}
    for lesson in library:
        if not lesson.proposal or lesson.id in own:
            continue
        labelled = [item for item in foreign if item.label == lesson.proposal]
        pattern = terms(lesson.pattern)
        alike = [item for item in labelled + foreign if pattern and terms(item.get("Pattern")) == pattern]
        if alike or labelled:
            found[lesson.id] = (alike or labelled)[0]
    return found


def _renumber(library: Library) -> list[Renumbered]:
    """A number stays with the proposal that is known by it elsewhere: in a tracker, or to another tool."""
    proposals = library.proposals
    ranked = sorted(proposals, key=lambda item: (item.number, not item.work_item, item.lesson, item.text.rstrip()))
    moved = [item for before, item in pairwise(ranked) if item.number == before.number]
    proposals.sections = [item for item in proposals if item not in moved]
    renumbered = []
    for item in moved:
        old = item.label
        item.renumber(proposals.highest_number() + 1)
        renumbered.append(Renumbered(old, proposals.append(item).label, item.title))
    return renumbered


def _follow(proposal: Proposal, lesson: Lesson, is_its_own: bool, merge: Merge) -> None:
    """What a person wrote in it stays. Another tool's proposal takes only the decision."""
    if not is_its_own:
        _set(proposal, "Status", f"{COMBINED} {lesson.proposal}")
    elif proposal.lesson:
        _set(proposal, "Lesson", lesson.id)
        versions = merge.versions_of(lesson)
        was_ours = proposal.status.startswith(COMBINED) or any(old.status == proposal.status for old in versions)
        if lesson.is_open and was_ours:
            _set(proposal, "Status", WORK_ITEM_CREATED if proposal.work_item else PROPOSED)
        if not is_forgotten(lesson):
            for old in versions:
                proposal.follow(old, lesson)
        if _OUR_SOURCE.fullmatch(proposal.get("Source")):
            _set(proposal, "Source", proposal_fields(lesson)["Source"])
    if is_its_own and not lesson.is_open and is_our_status(proposal.status):
        _set(proposal, "Status", lesson.status)
    if is_forgotten(lesson) and (proposal.title != lesson.title or any(map(proposal.get, proposal_fields(lesson)))):
        proposal.erase_text()


def _set(proposal: Proposal, name: str, value: str) -> None:
    if proposal.get(name).lower() != value.lower():
        proposal.set(name, value)
