"""Add what the readers found to the store. A lesson that the project already knows, in any state, is left as it is."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sessionwatch.core.candidates import FAMILIES
from sessionwatch.core.errors import Problem
from sessionwatch.core.project import Project
from sessionwatch.formats.spelling import today
from sessionwatch.importers.found import Found, Omission
from sessionwatch.importers.sources import Sources
from sessionwatch.lessons.lesson import Lesson, derive_id
from sessionwatch.lessons.matching import find_twin, index_lessons, restates, wording
from sessionwatch.lessons.store import Store, editing, load_archive, load_store


class Match(NamedTuple):
    """A place in a source, and the project's lesson for it."""

    source: Found
    lesson: Lesson
    dropped: Sequence[str] = ()  # what a new lesson lacks of its source

    def as_json(self) -> dict[str, Any]:
        source, lesson, _ = self
        return {
            "id": lesson.id,
            "title": lesson.title,
            "status": lesson.status,
            "file": source.file,
            "line": source.line,
        }


@dataclass
class Intake:
    imported: list[Match] = field(default_factory=list)
    known: list[Match] = field(default_factory=list)
    left_out: list[Omission] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        return {
            "imported": [match.as_json() for match in self.imported],
            "known": [match.as_json() for match in self.known],
            "left_out": [omission._asdict() for omission in self.left_out],
            "problems": [problem.as_json() for problem in self.problems],
            "warnings": self.warnings,
        }


def import_lessons(project: Project, paths: Sequence[str], *, write: bool = True) -> Intake:
    sources = Sources(paths)
    intake = Intake(problems=sources.problems, warnings=sources.warnings)
    offers = []
    for item in sources.reading:
        if isinstance(item, Omission):
            intake.left_out.append(item)
        elif item.is_complete:
            offers.append(Match(item, *item.as_lesson(today(), project.root)))
        else:
            intake.left_out.append(Omission(item.file, item.line, "it does not say both what to do and when"))
    with editing(project) if write and offers else nullcontext():
        store = load_store(project)
        _admit(offers, store, load_archive(project), intake)
        if write:
            store.save()
    intake.left_out.sort(key=lambda omission: (omission.file, omission.line))
    return intake


def _admit(offers: list[Match], store: Store, archive: Store, intake: Intake) -> None:
    lessons = [*archive, *store]
    by_id = {alias: lesson for lesson in lessons for alias in lesson.aliases}
    by_id |= {lesson.id: lesson for lesson in lessons}
    earlier = set(by_id)
    index = index_lessons(lessons)
    # A lesson may since have been reworded or erased. Its words in the source still stand for it, and find its twins.
    for offer in offers:
        same = _same(offer, by_id)
        if same and wording(same) != wording(offer.lesson):
            index.add(Lesson(same.id, same.family, offer.lesson.fields), wording(offer.lesson))
    for offer in offers:
        known = _same(offer, by_id) or find_twin(index, offer.lesson)
        if not known and offer.source.is_prose:
            nearest = index.nearest(wording(offer.lesson), 5)
            known = next((old for old in nearest if old.id in earlier and restates(offer.lesson, old)), None)
        if known:
            intake.known.append(Match(offer.source, by_id[known.id]))
            continue
        source, lesson, dropped = offer
        by_id[lesson.id] = store.put(lesson)
        index.add(lesson, wording(lesson))
        intake.imported.append(offer)
        if dropped:
            intake.left_out.append(Omission(source.file, source.line, f"{lesson.id} lacks {', '.join(dropped)}"))


def _same(offer: Match, by_id: dict[str, Lesson]) -> Lesson | None:
    """An id starts with its family, on which two tools need not agree."""
    ids = [offer.lesson.id, *offer.source.former_ids, *(derive_id(family, offer.lesson.fields) for family in FAMILIES)]
    return next((by_id[lesson_id] for lesson_id in ids if lesson_id in by_id), None)
