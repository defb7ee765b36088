"""Move lessons that nobody has seen for long enough to the archive."""

from __future__ import annotations

from datetime import date

from sessionwatch.core import local_state
from sessionwatch.formats.dates import parse_day
from sessionwatch.lessons.confidence import has_decayed
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.library import Library

_FIRST_MET = "first-met.json"  # kept out of the store, so that merely meeting another tool's entry leaves it as it is


def archive_decayed(library: Library, today: date) -> list[Lesson]:
    """A lesson that a person decided on never decays: one that works goes quiet, and a tombstone must stay."""
    known = local_state.load(library.project, _FIRST_MET)
    undecided = [lesson for lesson in library.store if lesson.is_open]
    first_met = {item.id: known.get(item.id, str(today)) for item in undecided if not item.text("reviewedOn")}
    decayed = []
    for lesson in undecided:
        touched = parse_day(lesson.text("reviewedOn") or first_met[lesson.id]) or today
        is_idle = touched < today and (lesson.last_seen or touched) < today
        if is_idle and has_decayed(lesson.confidence, max(touched, lesson.last_seen or touched), today):
            library.shelve(lesson)
            decayed.append(lesson)
    if first_met != known:
        local_state.save(library.project, _FIRST_MET, first_met)
    return decayed
