"""Choose what `replay` tries: the checks and guards of some lessons, and checks that belong to no lesson yet."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from sessionwatch.checks.triggers import CHECK, GUARD, Trigger
from sessionwatch.core.project import Project
from sessionwatch.deliver.catalog import triggers_of, unknown_part
from sessionwatch.deliver.kinds.check import normal_checks
from sessionwatch.deliver.request import parse_checks
from sessionwatch.lessons.delivery import Delivery
from sessionwatch.lessons.lesson import APPROVED, REJECTED, RETIRED, Lesson
from sessionwatch.lessons.library import Library

SUGGESTED, TRIED = "suggested", "tried"


@dataclass
class ReplaySubject:
    """Triggers that act as one lesson, and so share its one hold. Each says the same as exactly one check."""

    standing: str  # APPROVED, SUGGESTED or TRIED
    triggers: list[Trigger]
    lesson: Lesson | None  # whose evidence they should catch


def chosen_subjects(
    project: Project, references: Sequence[str], written: Sequence[str], warn: Callable[[str], None]
) -> list[ReplaySubject]:
    """Return the named lessons' subjects and then the written checks', or with neither those of all lessons."""
    checks = normal_checks(parse_checks(written))
    named: dict[str, Lesson] = {}
    subjects = []
    if references:
        library = Library(project)
        named = {lesson.id: lesson for lesson in map(library.require, references)}
    elif not checks:
        for lesson in Library(project).store:
            if lesson.status not in (REJECTED, RETIRED):
                subjects += _subjects_of(lesson, warn)
    for lesson in named.values():
        own = _subjects_of(lesson, warn)
        if not own and not checks:
            warn(f"{lesson.id} has no check or guard. Try one with `sessionwatch replay {lesson.id} --check CHECK`.")
        subjects += own
    only = None
    if len(named) == 1:
        (only,) = named.values()
    for number, check in enumerate(checks):
        subjects.append(ReplaySubject(TRIED, [{"lesson": f"{TRIED} {number}", "as": CHECK, "check": check}], only))
    return subjects


def _subjects_of(lesson: Lesson, warn: Callable[[str], None]) -> list[ReplaySubject]:
    suggestions = [lesson.suggestion] if lesson.suggestion else []
    for delivery in (*lesson.deliveries, *suggestions):
        if part := unknown_part(delivery):
            warn(f"{lesson.id} has {part}, which needs a newer sessionwatch and is not replayed.")
    approved = _replayable(lesson, lesson.deliveries)
    suggested = _replayable(lesson, suggestions)
    subjects = []
    if approved:
        subjects.append(ReplaySubject(APPROVED, approved, lesson))
    if any(trigger not in approved for trigger in suggested):
        for trigger in suggested:  # it would replace what is approved, so the two share no hold
            trigger["lesson"] = f"{SUGGESTED} {lesson.id}"
        subjects.append(ReplaySubject(SUGGESTED, suggested, lesson))
    return subjects


def _replayable(lesson: Lesson, deliveries: Iterable[Delivery]) -> list[Trigger]:
    """Return the checks, and each guard as one trigger for its commands and one for its paths."""
    found: list[Trigger] = []
    triggers: list[Trigger] = triggers_of(lesson, deliveries)
    for trigger in triggers:
        if trigger["as"] == CHECK:
            found.append(trigger)
        elif trigger["as"] == GUARD:
            if trigger.get("commands"):
                found.append({**trigger, "paths": []})
            if trigger.get("paths"):
                found.append({**trigger, "commands": []})
    return found
