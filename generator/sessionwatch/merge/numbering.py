"""One proposal for each lesson and one number for each proposal, in step with the store."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

from sessionwatch.lessons.lesson import OBSERVED, PROPOSED, Lesson
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.matching import terms
from sessionwatch.lessons.proposals import WORK_ITEM_CREATED, Proposal, proposal_fields
from sessionwatch.merge.lesson import is_forgotten
from sessionwatch.merge.proposals import COMBINED, is_our_status, merge_sections
from sessionwatch.merge.sides import Merge

_OUR_SOURCE = re.compile(r"\w+ instinct, confidence [\d.]+, evidence \d+")


class Renumbered(NamedTuple):
    old: str
    new: str
    title: str


def put_in_order(library: Library, merge: Merge) -> list[Renumbered]:
    """The outcome depends on the proposals alone, never on which side merged."""
    own = _one_for_each_lesson(library, merge)
    own = _taken_over(library, own) | own
    renumbered = _renumber(library)
    _point_lessons_at(own, library)
    for proposal in library.proposals:
        owner = library.get(proposal.lesson)
        if owner:
            _follow(proposal, owner, proposal is own[owner.id], merge)
    for lesson_id, proposal in own.items():
        owner = library.get(lesson_id)
        if owner and not proposal.lesson:
            _follow_decision(proposal, owner)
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
        lesson = library.get(proposal.lesson)
        if lesson:
            groups.setdefault(lesson.id, []).append(proposal)
    own = {}
    for lesson_id, group in groups.items():
        group.sort(key=lambda item: (item.lesson != lesson_id, item.number, item.text))
        live = [item for item in group if item.lesson == lesson_id or not item.status.startswith(COMBINED)]
        first, *rest = live or group[:1]
        for other in rest:
            first.text = merge_sections(None, first, other, library, merge).text
        _take_out(library, rest)
        own[lesson_id] = first
    return own


def _take_out(library: Library, gone: list[Proposal]) -> None:
    if gone:
        identities = set(map(id, gone))
        library.proposals.sections = [item for item in library.proposals if id(item) not in identities]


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
    _take_out(library, moved)
    renumbered = []
    for item in moved:
        old = item.label
        item.renumber(proposals.highest_number() + 1)
        renumbered.append(Renumbered(old, proposals.append(item).label, item.title))
    return renumbered


def _follow(proposal: Proposal, lesson: Lesson, is_its_own: bool, merge: Merge) -> None:
    """What a person wrote in it stays."""
    if not is_its_own:
        _set(proposal, "Status", f"{COMBINED} {lesson.proposal}")
    else:
        _set(proposal, "Lesson", lesson.id)
        versions = merge.versions_of(lesson)
        was_ours = proposal.status.startswith(COMBINED) or any(old.status == proposal.status for old in versions)
        if lesson.is_open and was_ours:
            _set(proposal, "Status", WORK_ITEM_CREATED if proposal.work_item else PROPOSED)
        if not is_forgotten(lesson):
            for old in versions:
                proposal.follow(old.title, lesson.title, proposal_fields(old), proposal_fields(lesson))
        if _OUR_SOURCE.fullmatch(proposal.get("Source")):
            _set(proposal, "Source", proposal_fields(lesson)["Source"])
    _follow_decision(proposal, lesson, is_its_own)


def _follow_decision(proposal: Proposal, lesson: Lesson, is_its_own: bool = True) -> None:
    if is_its_own and not lesson.is_open and is_our_status(proposal.status):
        _set(proposal, "Status", lesson.status)
    if is_forgotten(lesson) and (proposal.title != lesson.title or any(map(proposal.get, proposal_fields(lesson)))):
        proposal.erase_text()


def _set(proposal: Proposal, name: str, value: str) -> None:
    if proposal.get(name).lower() != value.lower():
        proposal.set(name, value)
