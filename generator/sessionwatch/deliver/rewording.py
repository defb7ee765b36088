"""Find the approved lessons whose words have changed since, as by a merge. They wait for a person again.

Until then what they delivered stays as it is, so a guard goes on guarding, with the words that were approved.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from sessionwatch.checks.triggers import is_newer
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.core.text import read_lossy
from sessionwatch.deliver.agents_md import BEGIN, END, agents_file, checksums_of, items_in
from sessionwatch.deliver.catalog import typed
from sessionwatch.deliver.compiled import Compiled
from sessionwatch.deliver.kinds.base import FileKind
from sessionwatch.deliver.kinds.rule import Rule
from sessionwatch.deliver.stamp import inputs_in
from sessionwatch.deliver.wording import plain_id, with_steps
from sessionwatch.lessons.approval import has_approved_wording
from sessionwatch.lessons.lesson import APPROVED, Lesson, derive_id
from sessionwatch.lessons.store import Store


def reworded_lessons(project: Project, lessons: Iterable[Lesson]) -> list[Lesson]:
    reworded = []
    copies = None
    for lesson in lessons:
        if lesson.status != APPROVED:
            continue
        if lesson.approved_wording:
            with_details = any(delivery.shows_details for delivery in typed(lesson.deliveries))
            is_approved = has_approved_wording(lesson, with_details=with_details)
        else:
            copies = copies or _DeliveredCopies(project)
            is_approved = copies.agree_with(lesson)
        if not is_approved:
            reworded.append(lesson)
    return reworded


def waiting_lessons(project: Project, store: Store) -> list[Lesson]:
    """Return all that wait for a decision: the reworded ones, and then those that were seen most."""
    undecided = sorted((lesson for lesson in store if lesson.is_waiting), key=lambda lesson: -lesson.count)
    return reworded_lessons(project, store) + undecided


def rewording_notice(lesson: Lesson) -> str:
    return (
        f"{lesson.id} was reworded after it was approved, so its new words are not delivered. "
        f"Read them with `sessionwatch show {lesson.id}`, then run `sessionwatch approve {lesson.id}`."
    )


class _DeliveredCopies:
    """An approval by the first release records no wording. It stands for the text that is in its files."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.texts = defaultdict(set)
        for file in Compiled(project).files:
            for entry in file.entries:
                if "text" in entry and not is_newer(entry, file.name):
                    self.texts[entry["lesson"]].add(str(entry["text"]))
        self.checksums = defaultdict(set)
        if agents := agents_file(project):
            block = read_lossy(agents).partition(BEGIN)[2].rpartition(END)[0]
            for item in items_in(block):
                self.checksums[item.lesson].add(item.checksum)

    def agree_with(self, lesson: Lesson) -> bool:
        """Say whether a copy has the lesson's words, or there is none. One outside git may lag behind the others."""
        comparisons = []
        # An id is a hash of the first wording. While it fits, a compiled text that differs was itself edited.
        if lesson.steps or derive_id(lesson.family, lesson.fields) != lesson.id:
            comparisons.append((self.texts[lesson.id], {with_steps(lesson)}))
        deliveries = typed(lesson.deliveries)
        for rule in Rule.among(deliveries):
            comparisons.append((self.checksums[plain_id(lesson)], checksums_of(lesson, rule)))
        for delivery in deliveries:
            if isinstance(delivery, FileKind):
                delivered, present = self._inputs(lesson, delivery)
                if delivery.shows_details and delivered and not delivery.is_external:
                    return bool(delivered & present)  # no other copy holds all of these words
                comparisons.append((delivered, present))
        agreements = [bool(delivered & present) for delivered, present in comparisons if delivered]
        return any(agreements) or not agreements

    def _inputs(self, lesson: Lesson, delivery: FileKind) -> tuple[set[str], set[str]]:
        """Return the digests of what its file was made from, and of what it would be made from now."""
        path = delivery.path(self.project, lesson)
        if path is None or not path.is_file():
            return set(), set()
        return inputs_in(read_lossy(path), plain_id(lesson)), set(map(digest, delivery.inputs(self.project, lesson)))
