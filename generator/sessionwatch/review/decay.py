"""Move lessons that nobody has seen for long enough to the archive."""

from __future__ import annotations

from datetime import date

from sessionwatch.core import private
from sessionwatch.lessons.books import Books
from sessionwatch.lessons.confidence import has_decayed
from sessionwatch.lessons.dates import parse_day
from sessionwatch.lessons.lesson import Lesson

_FIRST_MET = "first-met.json"  # kept out of the store, so that merely meeting another tool's entry leaves it as it is


def archive_decayed(books: Books, today: date) -> list[Lesson]:
    """A lesson that a person decided on never decays: one that works goes quiet, and a tombstone must stay."""
    known = private.load(books.project, _FIRST_MET)
    undecided = [lesson for lesson in books.store if lesson.is_open]
    first_met = {item.id: known.get(item.id, str(today)) for item in undecided if not item.text("reviewedOn")}
    decayed = []
    for lesson in undecided:
        touched = parse_day(lesson.text("reviewedOn") or first_met[lesson.id]) or today
        is_idle = touched < today and (lesson.last_seen or touched) < today
        if is_idle and has_decayed(lesson.confidence, max(touched, lesson.last_seen or touched), today):
            books.shelve(lesson)
            decayed.append(lesson)
    if first_met != known:
        private.save(books.project, _FIRST_MET, first_met)
    return decayed
