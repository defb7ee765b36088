"""The brief: what a model needs in order to judge past sessions, redacted, and within a fixed size."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from sessionwatch.core.candidates import Candidate
from sessionwatch.core.events import timestamp
from sessionwatch.core.startup import digest
from sessionwatch.formats.dates import parse_day, today
from sessionwatch.lessons.library import Library
from sessionwatch.records.log import safe_name
from sessionwatch.review.backlog import Backlog, Pending
from sessionwatch.review.context import ProjectContext
from sessionwatch.review.known_lessons import LessonRow, lesson_rows, room_wanted
from sessionwatch.review.marks import Marks
from sessionwatch.review.notes import BriefNote, CoveredSpan, Seen
from sessionwatch.review.rows import CandidateRow, PromptRow, size
from sessionwatch.review.selection import Selection, select

FRAME_CHARS = 500  # headings, keys and the draft's path


class Limits(NamedTuple):
    """A brief's size, and what it holds back for its last two parts. Lessons also get whatever is left over."""

    whole: int
    context: int
    lessons: int


IN_A_SHELL = Limits(24_000, 1_200, 4_500)  # a host cuts a longer output short
SENT_WHOLE = Limits(200_000, 8_000, 45_000)


@dataclass
class Brief:
    selection: Selection
    note: BriefNote
    lessons: list[LessonRow]
    context: dict[str, list[str]]
    warnings: list[str]

    @cached_property
    def id(self) -> str:
        return "b" + digest("\n".join([*self.note.anchors, *self.note.members]), 8)

    @property
    def candidates(self) -> list[CandidateRow]:
        rows = [row for row in self.selection.rows if isinstance(row, CandidateRow)]
        return sorted(rows, key=lambda row: row.reviewed)

    @property
    def prompts(self) -> list[PromptRow]:
        return [row for row in self.selection.rows if not isinstance(row, CandidateRow)]

    def as_json(self) -> dict[str, Any]:
        parts = {
            "sessions": self.selection.sessions,
            "candidates": self.candidates,
            "prompts": self.prompts,
            "lessons": self.lessons,
            "context": self.context,
            "remaining": self.selection.remaining,
            "warnings": self.warnings,
        }
        return {"brief": self.id, **msgspec.to_builtins(parts)}


def build_brief(library: Library, backlog: Backlog, marks: Marks, limits: Limits, context: ProjectContext) -> Brief:
    held_back = FRAME_CHARS + limits.context + min(limits.lessons, room_wanted(library))
    selection = select(backlog, marks, limits.whole - held_back)
    subjects = [_subject(row) for row in selection.rows]
    skills = list(dict.fromkeys(skill for row in selection.rows for skill in _skills_in(row)))
    warnings = context.warnings[:3]
    passages = context.bearing_on(subjects, skills, limits.context - size(warnings))
    brief = Brief(selection, _note(selection, backlog), [], passages, warnings)
    brief.lessons = lesson_rows(library, subjects, limits.whole - FRAME_CHARS - size(brief.as_json()))
    return brief


def _subject(row: PromptRow) -> str:
    return " ".join([row.excerpt, *(text for _, text in row.context)])


def _skills_in(row: PromptRow) -> list[str]:
    """Returns the skill that was active, and the slash command that was typed."""
    skills = [row.skill] if row.skill else []
    if row.excerpt.startswith("/"):
        skills.append(row.excerpt.split()[0].removeprefix("/"))
    return skills


def _note(selection: Selection, backlog: Backlog) -> BriefNote:
    note = BriefNote({})
    for session in selection.covered:
        key = digest(session.id)
        programs = sorted({program for file in session.files for program in file.programs})
        started = session.main_file.started or session.ended
        note.sessions[key] = CoveredSpan(_time(started), _time(session.ended), programs)
        note.anchors[key] = Seen(key, _origin(session), _day(session.ended))
        for moment in session.moments:
            note.anchors[digest(moment.anchor)] = _seen(moment, session)
    for group in selection.groups.values():
        note.groups[digest(group.anchor)] = [digest(member.anchor) for member in group.members]
        for member in group.members:
            session = backlog.sessions.get(member.session) or Pending(member.session)
            note.members[digest(member.anchor)] = _seen(member, session)
    return note


def _seen(moment: Candidate, session: Pending) -> Seen:
    skill = moment.skill if safe_name(moment.skill) == moment.skill else ""
    day = _day(moment.timestamp)
    return Seen(digest(session.id), _origin(session), day, skill, moment.signature, moment.programs)


def _origin(session: Pending) -> str:
    file = session.main_file
    if file.is_side_chain or not file.origin:
        return ""
    return digest(file.origin)


def _day(moment: str) -> str:
    return str(min(parse_day(moment) or today(), today()))


def _time(moment: str) -> str:
    return moment[:32] if parse_day(moment) else timestamp()
