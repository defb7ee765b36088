"""The two sides of a merge, and who settles what both of them changed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sessionwatch.lessons.lesson import Lesson

THEIRS = "theirs"
EVERY_SUBJECT = ""


class Conflict(NamedTuple):
    subject: str  # a lesson's id, a PROP-NNN or a file's name
    ours: dict[str, Any]
    theirs: dict[str, Any]
    title: str = ""  # of the lesson, if it is about one


@dataclass
class Merge:
    """What one run knows and finds. A merge with open conflicts runs to its end to find them all, and is not saved."""

    choices: Mapping[str, str] = field(default_factory=dict)  # a side for each subject, in lower case
    conflicts: dict[str, Conflict] = field(default_factory=dict)
    asked: set[str] = field(default_factory=set)  # every subject that needed a choice, in lower case
    warnings: list[str] = field(default_factory=list)
    seen: dict[str, list[Lesson]] = field(default_factory=dict)  # every version of each lesson
    removed: dict[str, Lesson] = field(default_factory=dict)  # the base of those that one side removed and one changed

    def versions_of(self, lesson: Lesson) -> list[Lesson]:
        """The lesson as it is, as each side had it, and those that were joined into it."""
        versions = [lesson]
        for name in (lesson.id, *lesson.aliases):
            versions += self.seen.get(name, ())
        return versions

    def keeps_ours(self, subject: str, ours: dict[str, Any], theirs: dict[str, Any]) -> bool:
        choice = self.choices.get(subject.lower()) or self.choices.get(EVERY_SUBJECT)
        self.asked.add(subject.lower())
        if not choice:
            title = next((lesson.title for lesson in self.seen.get(subject, ())), "")
            conflict = self.conflicts.setdefault(subject, Conflict(subject, {}, {}, title))
            conflict.ours.update(ours)
            conflict.theirs.update(theirs)
        return choice != THEIRS

    def settle(self, subject: str, key: str, ours: Any, theirs: Any) -> Any:
        return ours if self.keeps_ours(subject, {key: ours}, {key: theirs}) else theirs


def merge_keys(
    base: Mapping[Any, Any], ours: Mapping[Any, Any], theirs: Mapping[Any, Any], settle: Callable[[Any, Any, Any], Any]
) -> dict[Any, Any]:
    """Each key as the side that changed it has it. Where both did, `settle(key, ours, theirs)`; None removes it."""
    merged = {}
    for key in {**ours, **theirs}:
        old, one, other = base.get(key), ours.get(key), theirs.get(key)
        if other in (one, old):
            value = one
        elif one == old:
            value = other
        else:
            value = settle(key, one, other)
        if value is not None or (one is None and other is None):
            merged[key] = value
    return merged
