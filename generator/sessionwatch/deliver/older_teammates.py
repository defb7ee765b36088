"""Finish what a release that knows no checks left undone when it withdrew or combined lessons."""

from __future__ import annotations

from sessionwatch.deliver.compiled import Compiled
from sessionwatch.deliver.kinds.check import Check
from sessionwatch.lessons.lesson import APPROVED, REJECTED, RETIRED
from sessionwatch.lessons.store import Store


def catch_up(store: Store, compiled: Compiled) -> list[str]:
    """Change the store in memory, and return what was due, in words."""
    return _withdraw(store) + _carry_over(store, compiled)


def _withdraw(store: Store) -> list[str]:
    """Drop what is left of a withdrawn approval, or approving the lesson again there would bring it back unseen."""
    due = []
    for lesson in store:
        if lesson.status in (RETIRED, REJECTED) and lesson.has_stored_checks:
            due.append(f"the checks of {lesson.id}, which is {lesson.status}, are to be withdrawn")
            store.put(lesson.without_approval())
    return due


def _carry_over(store: Store, compiled: Compiled) -> list[str]:
    """Give a lesson the checks of those that were combined into it. Only checks.json still has them."""
    heirs = {alias: lesson.id for lesson in store if lesson.status == APPROVED for alias in lesson.aliases}
    due = []
    for entry in compiled.checks.entries:
        heir = store.get(heirs.get(entry["lesson"], ""))
        if heir is None or store.get(entry["lesson"]) or not isinstance(entry.get("check"), dict):
            continue
        delivery = Check((entry["check"],)).stored()
        if delivery not in heir.deliveries:
            store.put(heir.with_deliveries([*heir.deliveries, delivery]))
            due.append(f"the checks of {entry['lesson']} are to be carried over to {heir.id}")
    return list(dict.fromkeys(due))
