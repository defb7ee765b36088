"""Turn the lessons that have passed the threshold into proposals, once each."""

from __future__ import annotations

from typing import NamedTuple

from sessionwatch.lessons.lesson import OBSERVED, PROPOSED, Lesson
from sessionwatch.lessons.matching import terms
from sessionwatch.lessons.proposals import Proposal, Proposals, draft
from sessionwatch.lessons.store import Store
from sessionwatch.lessons.written import WrittenLessons


class Evaluation(NamedTuple):
    proposed: list[tuple[Lesson, Proposal]]
    written_down: dict[str, str]  # lessons that qualify but stand in LESSONS.md, each with its heading there


def evaluate(store: Store, proposals: Proposals, written: WrittenLessons) -> Evaluation:
    """Changes the store and the proposals in memory. Save the proposals first: a crash in between then heals."""
    result = Evaluation([], {})
    ours = {proposal.lesson: proposal for proposal in proposals}
    theirs = {tuple(terms(proposal.get("Pattern"))): proposal for proposal in proposals if not proposal.lesson}
    number = max([proposals.highest_number(), *(_number(lesson.proposal) for lesson in store)])
    for lesson in store:
        if lesson.status != OBSERVED or not lesson.qualifies:
            continue
        if lesson.id not in ours and (known := theirs.pop(tuple(terms(lesson.pattern)) or ("",), None)):
            store.put(lesson.changed(status=PROPOSED, proposal=known.label))
            continue
        if lesson.id not in ours and (heading := written.heading_for(lesson)):
            result.written_down[lesson.id] = heading
            continue
        if lesson.id not in ours:
            number += 1
            ours[lesson.id] = proposals.append(draft(lesson, number))
        proposal = ours[lesson.id]
        result.proposed.append((store.put(lesson.changed(status=PROPOSED, proposal=proposal.label)), proposal))
    return result


def _number(label: str) -> int:
    digits = label.removeprefix("PROP-")
    return int(digits) if digits.isdecimal() else 0
