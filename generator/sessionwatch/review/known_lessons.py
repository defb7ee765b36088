"""The existing lessons in a brief. All are listed if they fit, since a repeat may share no word with its lesson."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain, repeat

import msgspec

from sessionwatch.core.redaction import excerpt
from sessionwatch.lessons.lesson import OBSERVED, Lesson
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.matching import index_lessons
from sessionwatch.review.rows import size

# Characters of the trigger and of the action.
_WIDE, _NARROW, _BARE = (110, 200), (44, 64), (26, 34)
_NEAREST = 4  # these keep their date, however many lessons there are
_SUBJECTS_FOR_ONE_MORE = 8  # the larger the brief, the more lessons are worth giving in full


class LessonRow(msgspec.Struct, omit_defaults=True, rename="camel"):
    id: str
    trigger: str
    action: str
    evidence_count: int | None = None
    last_seen: str = ""
    status: str = ""  # empty while it is only observed
    forms: list[str] = msgspec.field(name="as", default_factory=list)
    suggested: str = ""


def room_wanted(library: Library) -> int:
    """Returns about how many characters it takes to list every lesson."""
    return 240 * len(_with_text(library))


def lesson_rows(library: Library, subjects: list[str], room: int) -> list[LessonRow]:
    """Returns the fullest list that fits, with the lessons nearest to `subjects` first."""
    ranked = _ranked(_with_text(library), subjects)
    in_full = max(_NEAREST, len(subjects) // _SUBJECTS_FOR_ONE_MORE)
    rows = []
    for wide in (in_full, 0):
        widths = chain(repeat(_WIDE, wide), repeat(_NARROW))
        rows = _fitting((_row(lesson, library, width) for lesson, width in zip(ranked, widths)), room)
        if len(rows) == len(ranked):
            return rows
    nearest = rows[:_NEAREST]
    rest = _fitting(map(_bare_row, ranked[len(nearest) :]), room - size(nearest))
    if len(nearest) + len(rest) == len(ranked):
        return nearest + rest
    return rows


def _with_text(library: Library) -> list[Lesson]:
    return [lesson for lesson in library if lesson.action]


def _ranked(lessons: list[Lesson], subjects: list[str]) -> list[Lesson]:
    """Returns each subject's nearest lesson, then the others that are near, then the rest, last seen first."""
    near = index_lessons(lessons).nearest_to_any(subjects, 10)
    newest = sorted(lessons, key=lambda lesson: str(lesson.last_seen or ""), reverse=True)
    return list({lesson.id: lesson for lesson in [*near, *newest]}.values())


def _row(lesson: Lesson, library: Library, widths: tuple[int, int]) -> LessonRow:
    row = LessonRow(lesson.id, excerpt(lesson.trigger, widths[0]), excerpt(lesson.action, widths[1]), lesson.count)
    row.last_seen = str(lesson.last_seen or "")
    row.forms = lesson.forms
    if lesson.is_open and lesson.suggestion:
        row.suggested = lesson.suggestion.form
    if not library.store.get(lesson.id):
        row.status = "archived"
    elif lesson.status != OBSERVED:
        row.status = lesson.status
    return row


def _bare_row(lesson: Lesson) -> LessonRow:
    return LessonRow(lesson.id, excerpt(lesson.trigger, _BARE[0]), excerpt(lesson.action, _BARE[1]))


def _fitting(rows: Iterable[LessonRow], room: int) -> list[LessonRow]:
    taken = []
    for row in rows:
        room -= size(row)
        if room < 0:
            break
        taken.append(row)
    return taken
