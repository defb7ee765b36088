"""Join the evidence of two lessons that are about one thing."""

from __future__ import annotations

from sessionwatch.lessons.keys import Role, keys_with
from sessionwatch.lessons.lesson import APPROVED, OBSERVED, PROPOSED, REJECTED, RETIRED, Lesson
from sessionwatch.lessons.proposals import Proposals
from sessionwatch.lessons.store import Store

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


def join(one: Lesson, other: Lesson) -> Lesson:
    kept, gone = in_order_of_decision(one, other)
    if gone.deliveries:
        more = [item for item in gone.deliveries if item.form not in ("skill", "rule") or item.form not in kept.forms]
        kept = kept.with_deliveries([*kept.deliveries, *(item for item in more if item not in kept.deliveries)])
    return absorb(kept, gone)


def combine(store: Store, proposals: Proposals, one: Lesson, other: Lesson) -> Lesson:
    """Join two lessons in the store, and point the proposal of the one that goes to the one that stays."""
    joined = store.put(join(one, other))
    gone = other if joined.id == one.id else one
    store.remove(gone.id)
    if proposal := proposals.of(gone):
        if proposal.label == joined.proposal:
            proposal.set("Lesson", joined.id)
            proposal.set("Status", proposal.status if joined.is_open else joined.status)
        else:
            proposal.set("Status", f"combined with {joined.proposal or joined.id}")
    return joined
