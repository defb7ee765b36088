"""Briefs of past sessions: what a model needs in order to judge them, redacted, and within a fixed size."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from sessionwatch.core import local_state
from sessionwatch.core.candidates import Candidate
from sessionwatch.core.config import require_config
from sessionwatch.core.events import timestamp
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.formats.dates import parse_day, today
from sessionwatch.lessons.library import Library
from sessionwatch.records.log import safe_name
from sessionwatch.review.backlog import Backlog, Pending
from sessionwatch.review.brief import FRAME_CHARS, Brief, CoveredSpan, Limits, Occurrence, Shown
from sessionwatch.review.brief_text import session_lines
from sessionwatch.review.context import ProjectContext
from sessionwatch.review.judged import Judged
from sessionwatch.review.known_lessons import lesson_rows, room_wanted
from sessionwatch.review.layout import layout_lines, project_layout
from sessionwatch.review.rows import CandidateRow, PromptRow, size
from sessionwatch.review.selection import Selection, select
from sessionwatch.sessions.index import load_text
from sessionwatch.sessions.sessions import Progress

ALL = "all"  # this conversation and the named sessions first, then the rest
CURRENT = "current"  # this conversation alone
PAST = "past"  # for a model that has seen no session, and judges none twice

_LAYOUT_CHARS = 4_000
_HABIT_BYTES = 6_000_000  # these are read anew for every review


class SessionBriefs:
    def __init__(
        self, project: Project, named: Sequence[Path] = (), on_progress: Progress | None = None, scope: str = ALL
    ) -> None:
        config = require_config(project)
        local_state.prepare(project)
        self.backlog = Backlog(project, config, named, on_progress)
        self.context = ProjectContext(project)
        self.scope = scope
        self.layout = project_layout(project, _LAYOUT_CHARS, _HABIT_BYTES)
        if scope == PAST:
            for session in self.backlog.sessions.values():
                session.is_current = False
                session.is_named = False

    def next(self, library: Library, judged: Judged, limits: Limits) -> Brief:
        held_back = FRAME_CHARS + size(self.layout) + limits.context + min(limits.lessons, room_wanted(library))
        selection = select(self.backlog, judged, limits.whole - held_back, only_current=self.scope == CURRENT)
        subjects = [_subject(row) for row in selection.rows]
        skills = list(dict.fromkeys(skill for row in selection.rows for skill in _skills_in(row)))
        warnings = self.context.warnings[:3]
        context = self.context.bearing_on(subjects, skills, limits.context - size(warnings))
        candidates = [row for row in selection.rows if isinstance(row, CandidateRow)]
        parts = {
            "sessions": selection.sessions,
            "candidates": sorted(candidates, key=lambda row: row.reviewed),
            "prompts": [row for row in selection.rows if not isinstance(row, CandidateRow)],
            "context": context,
            "layout": self.layout,
            "remaining": selection.remaining,
        }
        lessons = lesson_rows(library, subjects, limits.whole - FRAME_CHARS - size([parts, warnings]))
        shown = _shown(selection, self.backlog)
        lines = session_lines(selection, shown, lessons, context) + layout_lines(self.layout)
        return Brief(shown, parts | {"lessons": lessons}, lines, len(selection.rows), warnings)


def _subject(row: PromptRow) -> str:
    return " ".join([row.excerpt, *(text for _, text in row.context)])


def _skills_in(row: PromptRow) -> list[str]:
    """Returns the skill that was active, and the slash command that was typed."""
    skills = [row.skill] if row.skill else []
    if row.excerpt.startswith("/"):
        skills.append(row.excerpt.split()[0].removeprefix("/"))
    return skills


def _shown(selection: Selection, backlog: Backlog) -> Shown:
    shown = Shown()
    for session in selection.covered:
        load_text(session.moments, session.files)
        key = digest(session.id)
        programs = sorted({program for file in session.files for program in file.programs})
        started = session.main_file.started or session.ended
        shown.sessions[key] = CoveredSpan(_time(started), _time(session.ended), programs)
        shown.anchors[key] = Occurrence(key, _origin(session), _day(session.ended))
        for moment in session.moments:
            shown.anchors[digest(moment.anchor)] = _occurrence(moment, session)
    for group in selection.groups.values():
        shown.groups[digest(group.anchor)] = [digest(member.anchor) for member in group.members]
        for member in group.members:
            session = backlog.sessions.get(member.session) or Pending(member.session)
            shown.members[digest(member.anchor)] = _occurrence(member, session)
    return shown


def _occurrence(moment: Candidate, session: Pending) -> Occurrence:
    skill = moment.skill if safe_name(moment.skill) == moment.skill else ""
    day = _day(moment.timestamp)
    return Occurrence(digest(session.id), _origin(session), day, skill, moment.signature, moment.programs)


def _origin(session: Pending) -> str:
    file = session.main_file
    if file.is_side_chain or not file.origin:
        return ""
    return digest(file.origin)


def _day(moment: str) -> str:
    return str(min(parse_day(moment) or today(), today()))


def _time(moment: str) -> str:
    return moment[:32] if parse_day(moment) else timestamp()
