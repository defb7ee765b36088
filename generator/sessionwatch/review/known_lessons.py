"""The existing lessons in a brief. All are listed if they fit, since a repeat may share no word with its lesson."""

from __future__ import annotations

import msgspec

from sessionwatch.core.redaction import for_sharing
from sessionwatch.core.text import counted, shorten
from sessionwatch.lessons.lesson import OBSERVED, PROPOSED, Lesson
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.matching import index_lessons
from sessionwatch.review.rows import size

_TRIGGER_CHARS = 120
_ACTION_CHARS = 240
_LEAST_ROW_CHARS = 40
_NEAREST = 4  # these are given in full, however many lessons there are


class LessonRow(msgspec.Struct, omit_defaults=True, rename="camel", kw_only=True):
    id: str
    trigger: str = ""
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
    """Returns the fullest list that fits, nearest to `subjects` first. Far ones lose facts, then triggers."""
    rows = [_row(lesson, library) for lesson in _ranked(_with_text(library), subjects, room)]
    if size(rows) > room:
        rows[_NEAREST:] = [LessonRow(id=row.id, trigger=row.trigger, action=row.action) for row in rows[_NEAREST:]]
    if size(rows) > room:
        rows[_NEAREST:] = [LessonRow(id=row.id, action=row.action) for row in rows[_NEAREST:]]
    for number, row in enumerate(rows):
        room -= size(row)
        if room < 0:
            return rows[:number]
    return rows


def left_out(library: Library, rows: list[LessonRow]) -> int:
    return len(_with_text(library)) - len(rows)


def lesson_lines(library: Library, rows: list[LessonRow]) -> list[str]:
    lines = [_line(row, is_near=number < _NEAREST) for number, row in enumerate(rows)]
    if missing := left_out(library, rows):
        lines.append(
            f"{counted(missing, 'more lesson')} did not fit; those nearest in words are above. Before you add one, "
            "look for it with `sessionwatch list --search WORD`, if you can run commands."
        )
    return ["", "## Existing lessons", *(lines or ["None yet."])]


def _with_text(library: Library) -> list[Lesson]:
    return [lesson for lesson in library if lesson.action]


def _ranked(lessons: list[Lesson], subjects: list[str], room: int) -> list[Lesson]:
    """Returns each subject's nearest lesson, then the others that are near, then the rest, last seen first."""
    near = index_lessons(lessons).nearest_to_any(subjects, 10)
    newest = sorted(lessons, key=lambda lesson: str(lesson.last_seen or ""), reverse=True)
    return list({lesson.id: lesson for lesson in [*near, *newest]}.values())[: max(room, 0) // _LEAST_ROW_CHARS]


def _row(lesson: Lesson, library: Library) -> LessonRow:
    row = LessonRow(
        id=lesson.id,
        trigger=shorten(for_sharing(lesson.trigger, library.project.root), _TRIGGER_CHARS),
        action=shorten(for_sharing(lesson.action, library.project.root), _ACTION_CHARS),
        evidence_count=lesson.count,
        last_seen=str(lesson.last_seen or ""),
        forms=lesson.forms,
    )
    if lesson.is_open and lesson.suggestion:
        row.suggested = lesson.suggestion.form
    if not library.store.get(lesson.id):
        row.status = "archived"
    elif lesson.status != OBSERVED:
        row.status = lesson.status
    return row


def _line(row: LessonRow, *, is_near: bool) -> str:
    wording = " -> ".join(filter(None, [row.trigger, row.action]))
    if row.evidence_count is None or (row.status in ("", PROPOSED) and not is_near):
        return f"{row.id} {wording}"
    status = row.status
    if row.forms:
        status += f" as {'+'.join(row.forms)}"
    facts = [counted(row.evidence_count, "session"), row.last_seen, status]
    if row.suggested:
        facts.append(f"{row.suggested}?")
    return f"{row.id} ({', '.join(filter(None, facts))}) {wording}"
