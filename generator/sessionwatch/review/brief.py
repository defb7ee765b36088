"""The brief: what a model needs in order to judge the candidates, redacted, and within a fixed size."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from sessionwatch.core.candidates import Candidate
from sessionwatch.core.redaction import excerpt, redact
from sessionwatch.core.startup import digest
from sessionwatch.core.text import shorten
from sessionwatch.lessons.lesson import OBSERVED, Lesson
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.matching import index_lessons
from sessionwatch.review.backlog import Pending
from sessionwatch.review.context import project_context

MAX_BRIEF_CHARS = 24_000

# Shares of the brief. Whatever one part leaves over goes to the next: candidates, context, lessons.
_FRAME_CHARS = 600
_SESSION_CHARS = 14_500
_LEAST_CANDIDATE_CHARS = 4_000
_CONTEXT_CHARS = 4_000
_LESSON_CHARS = 10_000

_EXCERPT_CHARS = 500
_DETAIL_CHARS = 360
_NEAREST_EACH = 4
_NEAREST_IN_ALL = 20


@dataclass
class Brief:
    covered: list[Pending] = field(default_factory=list)  # answering it reviews these, with these candidates
    sessions: list[dict[str, Any]] = field(default_factory=list)
    candidates: list[dict[str, Any]] = field(default_factory=list)
    lessons: list[dict[str, Any]] = field(default_factory=list)
    context: dict[str, list[str]] = field(default_factory=dict)
    remaining: int = 0
    warnings: list[str] = field(default_factory=list)

    @property
    def id(self) -> str:
        anchors = (anchor for item in self.covered for anchor in (item.id, *(each.anchor for each in item.candidates)))
        return "b" + digest("\n".join(anchors), 8)

    def as_json(self) -> dict[str, Any]:
        return {"brief": self.id, **{name: value for name, value in vars(self).items() if name != "covered"}}


def build_brief(library: Library, pending: list[Pending]) -> Brief:
    """Sizes are counted in JSON, which is always longer than the text form."""
    brief = Brief()
    lessons = [lesson for lesson in library if lesson.action]
    reserved = _CONTEXT_CHARS + min(_LESSON_CHARS, 400 * len(lessons))
    _add_sessions(brief, pending, MAX_BRIEF_CHARS - _FRAME_CHARS - reserved)
    candidates = [candidate for session in brief.covered for candidate in session.candidates]
    subjects = [" ".join([item.excerpt, *(text[:_DETAIL_CHARS] for _, text in item.context)]) for item in candidates]
    skills = dict.fromkeys(candidate.skill for candidate in candidates if candidate.skill)
    context, warnings = project_context(library.project, subjects, skills)
    brief.warnings = warnings[:3]
    brief.context = _fit_context(context, _CONTEXT_CHARS - _size(brief.warnings))
    _add_lessons(brief, library, lessons, subjects, MAX_BRIEF_CHARS - _FRAME_CHARS - _size(brief.as_json()))
    return brief


def _add_sessions(brief: Brief, pending: list[Pending], room: int) -> None:
    """Sessions that were asked for are listed first, so that another's many candidates cannot crowd them out."""
    listed = set()
    for session in pending:
        rows = _session_rows(session)
        if session.is_asked_for and _size(brief.sessions + rows) <= _SESSION_CHARS:
            brief.sessions += rows
            listed.add(session.id)
    room = max(room - _size(brief.sessions), _LEAST_CANDIDATE_CHARS)
    is_full = False
    for session in pending:
        rows = [] if session.id in listed else _session_rows(session)
        taken = []
        for candidate in () if is_full else session.candidates:
            row = _candidate_row(candidate, session)
            if is_full := _size(rows) + _size(row) > room:
                break
            room -= _size(rows) + _size(row)
            brief.sessions += rows
            brief.candidates.append(row)
            taken.append(candidate)
            rows = []
        brief.remaining += any(item.anchor not in session.judged for item in session.candidates[len(taken) :])
        if taken or session.id in listed or not session.candidates:
            brief.covered.append(replace(session, candidates=taken))


def _session_rows(session: Pending) -> list[dict[str, Any]]:
    files = session.files if session.is_named and session.files else [session.main_file]
    return [{**file.as_json(), "date": session.ended[:10], "current": session.is_current} for file in files]


def _candidate_row(candidate: Candidate, session: Pending) -> dict[str, Any]:
    row = {
        "anchor": candidate.anchor,
        "session": session.id,
        "family": candidate.family,
        "score": round(candidate.score, 2),
        "timestamp": candidate.timestamp[:32],
        "excerpt": excerpt(candidate.excerpt, _EXCERPT_CHARS),
    }
    optional = {
        "fixed_by": candidate.fixed_by,
        "context": [[label, _detail(text)] for label, text in candidate.context[:6] if text.strip()],
        "skill": excerpt(candidate.skill, 80),
        "sessions": candidate.sessions if candidate.sessions > 1 else 0,
        "reviewed": candidate.anchor in session.judged,
        "counted_for": session.judged.get(candidate.anchor),
    }
    return row | {name: value for name, value in optional.items() if value}


def _detail(text: str) -> str:
    """Line breaks stay visible, since in a command they matter."""
    return shorten(re.sub(r"\s*\n\s*", " ⏎ ", redact(text[: 10 * _DETAIL_CHARS]).strip()), _DETAIL_CHARS)


def _fit_context(context: dict[str, list[str]], room: int) -> dict[str, list[str]]:
    """The longest source gives up its least relevant passage until all fit."""
    while context and _size(context) > room:
        longest = max(context, key=lambda name: _size(context[name]))
        context[longest].pop()
        context = {name: passages for name, passages in context.items() if passages}
    return context


def _add_lessons(brief: Brief, library: Library, lessons: list[Lesson], subjects: list[str], room: int) -> None:
    """The nearest in full, then a few words of every other that fits: a repeat may share no word with its lesson."""
    index = index_lessons(lessons)
    nearest = index.nearest_to_any(subjects, _NEAREST_EACH)
    newest = sorted(lessons, key=lambda lesson: str(lesson.last_seen), reverse=True)
    ranked = list({lesson.id: lesson for lesson in [*nearest, *index.nearest_to_any(subjects, 50), *newest]}.values())
    in_full = len(ranked) if len(ranked) <= _NEAREST_IN_ALL else min(len(nearest), _NEAREST_IN_ALL)
    brief.lessons = _fitting((_lesson_row(lesson, library) for lesson in ranked[:in_full]), room * 0.7)
    room -= _size(brief.lessons)
    rest = ranked[len(brief.lessons) :]
    width = max(40, min(120, room // max(len(rest), 1) - 34))
    brief.lessons += _fitting(({"id": lesson.id, "action": excerpt(lesson.action, width)} for lesson in rest), room)


def _lesson_row(lesson: Lesson, library: Library) -> dict[str, Any]:
    status = lesson.status if library.store.get(lesson.id) else "archived"
    row = {"id": lesson.id, "trigger": excerpt(lesson.trigger, 110), "action": excerpt(lesson.action, 160)}
    optional = {"status": "" if status == OBSERVED else status, "as": [item.form for item in lesson.deliveries]}
    return {**row, "evidenceCount": lesson.count} | {name: value for name, value in optional.items() if value}


def _fitting(rows: Iterable[dict[str, Any]], room: float) -> list[dict[str, Any]]:
    taken = []
    for row in rows:
        room -= _size(row)
        if room < 0:
            break
        taken.append(row)
    return taken


def _size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":"))) + 1
