"""Turn the lessons that have passed the threshold into proposals, once each."""

from __future__ import annotations

from sessionwatch.lessons.lesson import OBSERVED, PROPOSED, Lesson
from sessionwatch.lessons.lessons_md import WrittenLessons
from sessionwatch.lessons.matching import terms
from sessionwatch.lessons.proposals import Proposals, draft
from sessionwatch.lessons.store import Store


def evaluate(store: Store, proposals: Proposals, written: WrittenLessons) -> list[Lesson]:
    """Return the lessons that are newly proposed. The store and the proposals change only in memory.

    Save the proposals first: a crash in between then heals.
    """
    proposed = []
    ours = {proposal.lesson: proposal for proposal in proposals}
    theirs = {tuple(terms(proposal.get("Pattern"))): proposal for proposal in proposals if not proposal.lesson}
    theirs.pop((), None)
    number = max([proposals.highest_number(), *(_number(lesson.proposal) for lesson in store)])
    for lesson in store:
        if lesson.status != OBSERVED or not lesson.qualifies:
            continue
        proposal = ours.get(lesson.id)
        if proposal is None:
            if taken_over := theirs.pop(tuple(terms(lesson.pattern)), None):
                store.put(lesson.changed(status=PROPOSED, proposal=taken_over.label))
                continue
            if written.heading_for(lesson):
                continue
            number += 1
            proposal = proposals.append(draft(lesson, number))
        proposed.append(store.put(lesson.changed(status=PROPOSED, proposal=proposal.label)))
    return proposed


def _number(label: str) -> int:
    digits = label.removeprefix("PROP-")
    return int(digits) if digits.isdecimal() else 0
