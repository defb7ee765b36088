"""Join two lessons that are about one thing."""

from __future__ import annotations

from sessionwatch.lessons.delivery import GUARD, RECALL
from sessionwatch.lessons.lesson import APPROVED, OBSERVED, PROPOSED, REJECTED, RETIRED, Lesson
from sessionwatch.lessons.proposals import Proposals
from sessionwatch.lessons.store import Store

_WEIGHT = {APPROVED: 4, RETIRED: 3, REJECTED: 2, PROPOSED: 1, OBSERVED: 0}


def join(one: Lesson, other: Lesson) -> Lesson:
    """The text and id come from the one on which more was decided, else from the first. No evidence is lost."""
    kept, gone = (other, one) if _WEIGHT[other.status] > _WEIGHT[one.status] else (one, other)
    lists = {key: sorted({*kept.texts(key), *gone.texts(key)}) for key in ("signatures", "programs", "aliases")}
    lists["aliases"] = sorted({*lists["aliases"], gone.id} - {kept.id})
    if gone.deliveries:  # both are approved: no guard or recall may fall away
        forms = {delivery.form for delivery in kept.deliveries}
        more = [item for item in gone.deliveries if item.form in (GUARD, RECALL) or item.form not in forms]
        kept = kept.changed(deliveries=[item.stored() for item in dict.fromkeys([*kept.deliveries, *more])])
    joined = kept.with_evidence(gone.evidence, gone.contradictions).changed(
        **{key: values for key, values in lists.items() if values},
        # Counts from before we met the entries may stand for the same sessions, so they are not added up.
        priorCount=max(kept.prior_count, gone.prior_count) or None,
        proposal=kept.proposal or gone.proposal or None,
        reviewedOn=max(kept.text("reviewedOn"), gone.text("reviewedOn")) or None,
    )
    return joined.with_evidence()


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
