"""Join two lessons that are about one thing, with what was approved for each."""

from __future__ import annotations

from sessionwatch.deliver.learned import FILES
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.library import absorb, in_order_of_decision
from sessionwatch.lessons.proposals import Proposals
from sessionwatch.lessons.store import Store


def join(one: Lesson, other: Lesson) -> Lesson:
    """Return one lesson with the text and id of that on which more was decided, else of the first.

    No evidence is lost, and no delivery but a second file of one kind.
    """
    kept, gone = in_order_of_decision(one, other)
    deliveries = kept.deliveries
    for delivery in gone.deliveries:
        if delivery not in deliveries and not (delivery.form in FILES and delivery.form in kept.forms):
            deliveries.append(delivery)
    if deliveries != kept.deliveries:
        kept = kept.with_deliveries(deliveries)
    return absorb(kept, gone)


def combine(store: Store, proposals: Proposals, one: Lesson, other: Lesson) -> Lesson:
    """Join two lessons in the store, and point the proposal of the one that goes to the one that stays."""
    joined = store.put(join(one, other))
    gone = other if joined.id == one.id else one
    store.remove(gone.id)
    proposal = proposals.of(gone)
    if proposal is None:
        return joined
    if proposal.label == joined.proposal:
        proposal.set("Lesson", joined.id)
        proposal.set("Status", proposal.status if joined.is_open else joined.status)
    else:
        proposal.set("Status", f"combined with {joined.proposal or joined.id}")
    return joined
