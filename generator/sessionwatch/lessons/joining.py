"""Join the evidence of two lessons that are about one thing."""

from __future__ import annotations

from sessionwatch.lessons.keys import Role, keys_with
from sessionwatch.lessons.lesson import APPROVED, OBSERVED, PROPOSED, REJECTED, RETIRED, Lesson

_WEIGHT = {APPROVED: 4, RETIRED: 3, REJECTED: 2, PROPOSED: 1, OBSERVED: 0}


def in_order_of_decision(one: Lesson, other: Lesson) -> tuple[Lesson, Lesson]:
    """Return first the one on which more was decided, else the first."""
    if _WEIGHT[other.status] > _WEIGHT[one.status]:
        return other, one
    return one, other


def absorb(kept: Lesson, gone: Lesson) -> Lesson:
    """Return `kept` with all the evidence of `gone`. `deliver.joining` also carries its deliveries over."""
    lists = {key: {*kept.texts(key), *gone.texts(key)} for key in keys_with(Role.SET)}
    lists["aliases"] = (lists["aliases"] | {gone.id}) - {kept.id}
    joined = kept.with_evidence(gone.evidence, gone.contradictions).changed(
        **{key: sorted(values) for key, values in lists.items() if values},
        # Counts from before we met the entries may stand for the same sessions, so they are not added up.
        priorCount=max(kept.prior_count, gone.prior_count) or None,
        proposal=kept.proposal or gone.proposal or None,
        reviewedOn=max(kept.reviewed_on, gone.reviewed_on) or None,
    )
    return joined.with_evidence()
