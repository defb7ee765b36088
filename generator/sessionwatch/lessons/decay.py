"""Move lessons that nobody has seen for long enough to the archive."""

from __future__ import annotations

from datetime import date

from sessionwatch.core import local_state
from sessionwatch.core.project import Project
from sessionwatch.formats.dates import parse_day
from sessionwatch.lessons.confidence import has_decayed
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.library import Library

_FIRST_MET = "first-met.json"  # kept out of the store, so that merely meeting another tool's entry leaves it as it is


def archive_decayed(library: Library, today: date) -> list[Lesson]:
    """Archive and return the lessons that have faded.

    One that a person decided on never fades: a lesson that works goes quiet, and a tombstone must stay.
    """
    undecided = [lesson for lesson in library.store if lesson.is_open]
    first_met = _first_met(library.project, [lesson for lesson in undecided if not lesson.reviewed_on], today)
    decayed = []
    for lesson in undecided:
        touched = parse_day(lesson.reviewed_on or first_met[lesson.id]) or today
        if lesson.last_seen:
            touched = max(touched, lesson.last_seen)
        if touched < today and has_decayed(lesson.confidence, touched, today):
            library.shelve(lesson)
            decayed.append(lesson)
    return decayed


def _first_met(project: Project, lessons: list[Lesson], today: date) -> dict[str, str]:
    """Return the day on which this machine first met each of these entries, and note those that are new."""
    known = local_state.load(project, _FIRST_MET)
    days = {lesson.id: known.get(lesson.id, str(today)) for lesson in lessons}
    if days != known:
        local_state.save(project, _FIRST_MET, days)
    return days
