"""What `doctor` should say about the approved lessons."""

from __future__ import annotations

from datetime import timedelta

from sessionwatch.core.project import Project
from sessionwatch.deliver.generated import regenerate
from sessionwatch.deliver.reach import reach_warnings
from sessionwatch.formats.dates import parse_day, today
from sessionwatch.lessons.lesson import APPROVED, Lesson
from sessionwatch.lessons.store import Store


def delivery_findings(project: Project, store: Store) -> list[tuple[bool, str]]:
    """Return each finding, after whether it is a problem and not just a warning."""
    planned = regenerate(project, store, write=False)
    findings = []
    if planned.due:
        findings.append((True, f"After an older release's change, {'; '.join(planned.due)}. Run `sessionwatch sync`."))
    elif planned.changes:
        paths = ", ".join(change.path for change in planned.changes[:3])
        findings.append((True, f"Out of step with the store: {paths}. Run `sessionwatch sync`."))
    warnings = planned.warnings + reach_warnings(project, store)
    for lesson in filter(is_approved_in_the_future, store):
        warnings.append(
            f"{lesson.id} was approved on {lesson.approved_at[:10]}, which has not come yet: a clock was wrong. "
            f"Run `sessionwatch approve {lesson.id}` to date it today."
        )
    return findings + [(False, warning) for warning in warnings]


def is_approved_in_the_future(lesson: Lesson) -> bool:
    """Say whether its approval has a date that is still to come in every time zone."""
    days = [parse_day(lesson.approved_at), parse_day(lesson.checks_approved_at)]
    return lesson.status == APPROVED and any(day and day > today() + timedelta(days=1) for day in days)
