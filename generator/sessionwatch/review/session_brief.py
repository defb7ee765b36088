"""Briefs of past sessions: what a model needs in order to judge them, redacted, and within a fixed size."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sessionwatch.core import local_state
from sessionwatch.core.candidates import CORRECTIONS, RECOVERIES, WORKFLOWS, Candidate, programs_in
from sessionwatch.core.config import require_config
from sessionwatch.core.events import timestamp
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.core.text import counted
from sessionwatch.formats.spelling import parse_day, today
from sessionwatch.lessons.library import Library
from sessionwatch.records.log import safe_name
from sessionwatch.review.brief import FRAME_CHARS, Brief, CoveredSpan, Limits, Occurrence, ShortNames, Shown
from sessionwatch.review.context import ProjectContext
from sessionwatch.review.judged import Judged
from sessionwatch.review.layout import layout_lines, project_layout
from sessionwatch.review.rows import (
    CAME_BEFORE,
    CandidateRow,
    PromptRow,
    left_out,
    lesson_lines,
    lesson_rows,
    room_wanted,
    size,
)
from sessionwatch.review.selection import Backlog, Pending, Selection, select
from sessionwatch.sessions.index import load_text
from sessionwatch.sessions.sessions import Progress

ALL = "all"  # this conversation and the named sessions first, then the rest
CURRENT = "current"  # this conversation alone
PAST = "past"  # for a model that has seen no session, and judges none twice

_EXCERPT_LABELS = {CORRECTIONS: "user", RECOVERIES: "error", WORKFLOWS: "sequence"}
_SHORT_CHARS = 30  # such a prompt is as short to repeat as to refer to
_HOW_TO_CITE = (
    "Anchors of earlier briefs still work. A group's anchor counts all its members: "
    "if some do not show the lesson, cite the others' own anchors."
)

_FEW_ROWS = 12  # so few words may miss the lesson that is meant, so the list then gets all the room that is left
_LAYOUT_CHARS = 4_000
_HABIT_BYTES = 6_000_000  # only for a model outside the project. In it, they would be said again in every brief.


class SessionBriefs:
    def __init__(
        self, project: Project, named: Sequence[Path] = (), on_progress: Progress | None = None, scope: str = ALL
    ) -> None:
        config = require_config(project)
        local_state.prepare(project)
        self.backlog = Backlog(project, config, named, on_progress, puts_first=scope != PAST)
        self.context = ProjectContext(project)
        self.only_current = scope == CURRENT
        self.layout = project_layout(project, _LAYOUT_CHARS, _HABIT_BYTES if scope == PAST else 0)

    def next(self, library: Library, judged: Judged, limits: Limits) -> Brief:
        held_back = FRAME_CHARS + size(self.layout) + limits.context + min(limits.lessons, room_wanted(library))
        selection = select(self.backlog, judged, limits.whole - held_back, only_current=self.only_current)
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
        room = limits.whole - FRAME_CHARS - size([parts, warnings])
        if len(subjects) > _FEW_ROWS:
            room = min(room, limits.lessons)
        lessons = lesson_rows(library, subjects, room)
        shown = _shown(selection, self.backlog)
        lines = [
            *_session_lines(selection, ShortNames(shown)),
            *lesson_lines(library, lessons),
            *_context_lines(context),
            *layout_lines(self.layout),
        ]
        if missing := left_out(library, lessons):
            parts["lessons_left_out"] = missing
        return Brief(shown, parts | {"lessons": lessons}, lines, len(selection.rows), warnings)


def _subject(row: PromptRow) -> str:
    """Returns what was said or went wrong, and the calls that it is about. The agent's prose would match anything."""
    calls = [text for label, text in row.context if label in ("command", "fix", "user stopped")]
    return "\n".join([row.excerpt, *calls])


def _skills_in(row: PromptRow) -> list[str]:
    """Returns the skill that was active, and the slash command that was typed."""
    skills = [row.skill] if row.skill else []
    if row.excerpt.startswith("/"):
        skills.append(row.excerpt.split()[0].removeprefix("/"))
    return skills


def _shown(selection: Selection, backlog: Backlog) -> Shown:
    shown = Shown()
    for session in selection.covered:
        load_text(session.candidates, session.files)
        key = digest(session.id)
        programs = sorted({program for file in session.files for program in programs_in(file.program_lines)})
        times = (session.main_file.started or session.ended, session.ended)
        started, ended = (time[:32] if parse_day(time) else timestamp() for time in times)
        shown.sessions[key] = CoveredSpan(started, ended, programs)
        shown.anchors[key] = _occurrence(session, session.ended)
        for each in session.candidates:
            shown.anchors[digest(each.anchor)] = _occurrence(session, each.timestamp, each)
    for anchor, members in selection.groups.items():
        shown.groups[digest(anchor)] = [digest(member.anchor) for member in members]
        for member in members:
            session = backlog.sessions.get(member.session) or Pending(member.session)
            shown.members[digest(member.anchor)] = _occurrence(session, member.timestamp, member)
    return shown


def _occurrence(session: Pending, time: str, candidate: Candidate | None = None) -> Occurrence:
    file = session.main_file
    fork_root = digest(file.origin) if file.origin and not file.is_side_chain else ""
    day = str(min(parse_day(time) or today(), today()))
    if candidate is None:
        return Occurrence(digest(session.id), fork_root, day)
    skill = candidate.skill if safe_name(candidate.skill) == candidate.skill else ""
    return Occurrence(digest(session.id), fork_root, day, skill, candidate.signature, candidate.programs)


def _context_lines(context: dict[str, list[str]]) -> Iterator[str]:
    if context:
        yield "\n## What the project already says"
    for source, passages in context.items():
        yield from [f"{source}:", *(f"  {passage}" for passage in passages)]


def _session_lines(selection: Selection, names: ShortNames) -> Iterator[str]:
    """Quoted text is always one line after a label or an anchor, so it cannot pose as the brief."""
    yield "## What was said, and what went wrong"
    yield _HOW_TO_CITE if selection.rows else "Nothing new was said or went wrong. Answer with an empty list, and stop."
    sessions = {row["id"]: row for row in selection.sessions}
    with_rows = {session_id for session_id, _ in selection.sections}
    for session in selection.covered:
        if session.is_asked_for and session.id in sessions and session.id not in with_rows:
            yield _heading(sessions[session.id])
    with_own_row = {row.anchor for row in selection.rows if not row.group}
    first_said: dict[str, str] = {}
    for session_id, rows in selection.sections:
        yield _heading(sessions[session_id]) if session_id else "\n### Repeated across sessions"
        skill = ""
        for row in rows:
            name = names.single(row.anchor)
            family = row.family if isinstance(row, CandidateRow) else CORRECTIONS
            text = row.excerpt
            if family == CORRECTIONS and first_said.setdefault(text, name) != name and len(text) > _SHORT_CHARS:
                text = f"(the same words as {first_said[text]})"
            if row.group:
                yield from _group_lines(row, family, names, with_own_row)
            elif isinstance(row, CandidateRow):
                yield f"anchor {name} ({', '.join([family, *_facts(row)])})"
                yield from _labelled([(_EXCERPT_LABELS[family], text), *row.context])
            else:
                facts = ", ".join(_facts(row, known_skill=skill))
                yield " ".join(filter(None, [name, facts and f"({facts})", row.before and f"[{row.before}]", text]))
            skill = row.skill
    if selection.remaining:
        yield f"\n{counted(selection.remaining, 'more session')} did not fit, and will come up in the next brief."


def _group_lines(row: PromptRow, family: str, names: ShortNames, with_own_row: set[str]) -> Iterator[str]:
    facts = [family, f"seen in {row.sessions} sessions", *_facts(row)]
    yield f"anchor {names.group(row.group)} ({', '.join(facts)})"
    if row.shared:
        yield f"  all have: {row.shared}"
    text = f"[{row.before}] {row.excerpt}" if row.before else row.excerpt
    yield from _labelled([(_EXCERPT_LABELS[family], text), *row.context])
    if (row.shared or row.counted_for) and not row.parts:
        yield f"  {names.single(row.anchor)}: only the one above"
    for part in row.parts:
        text = part.excerpt or "the rest"
        if part is row.parts[0]:
            text = "as above"
        elif part.anchor in with_own_row:
            text = "see its own line"
        if part.members == 1:
            yield f"  {names.single(part.anchor)}: {text}"
        else:
            yield f"  {names.group(part.anchor)} ({part.members} times): {text}"


def _heading(session: dict[str, Any]) -> str:
    facts = ["this conversation" if session["current"] else "", session["host"], session["date"]]
    return f"\n### Session {session['id']} ({', '.join(filter(None, facts))})"


def _labelled(lines: list[tuple[str, str]]) -> list[str]:
    return [f"  {label}: {text}" for label, text in sorted(lines, key=lambda line: line[0] not in CAME_BEFORE)]


def _facts(row: PromptRow, known_skill: str = "") -> list[str]:
    facts = []
    if row.skill and row.skill != known_skill:
        facts.append(f"skill {row.skill}")
    if row.reviewed:
        facts.append("already reviewed")
    if row.counted_for:
        facts.append(f"counted for {' '.join(row.counted_for)}")
    return facts
