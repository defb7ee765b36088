"""The brief as the model reads it. Quoted text is always one line after a label, so it cannot pose as the brief."""

from __future__ import annotations

from collections.abc import Iterator

from sessionwatch.core.candidates import CORRECTIONS, RECOVERIES, WORKFLOWS
from sessionwatch.core.text import counted
from sessionwatch.review.brief import ShortNames, Shown
from sessionwatch.review.known_lessons import LessonRow
from sessionwatch.review.rows import CAME_BEFORE, CandidateRow, PromptRow, SessionRow
from sessionwatch.review.selection import Selection

_EXCERPT_LABELS = {CORRECTIONS: "user", RECOVERIES: "error", WORKFLOWS: "sequence"}


def session_lines(
    selection: Selection, shown: Shown, lessons: list[LessonRow], context: dict[str, list[str]]
) -> list[str]:
    lines = ["## Moments", *_moments(selection, ShortNames(shown))]
    if not selection.rows:
        lines += ["", "Nothing new was said or went wrong."]
    if selection.remaining:
        more = counted(selection.remaining, "more session")
        lines += ["", f"{more} did not fit, and will come up in the next brief."]
    lines += lesson_lines(lessons)
    if context:
        lines += ["", "## What the project already says"]
    for source, passages in context.items():
        lines += [f"{source}:", *(f"  {passage}" for passage in passages)]
    return lines


def lesson_lines(rows: list[LessonRow]) -> list[str]:
    lines = [_lesson(row) for row in rows] or ["None yet."]
    return ["", "## Existing lessons", *lines]


def _moments(selection: Selection, names: ShortNames) -> Iterator[str]:
    sessions = {row.id: row for row in selection.sessions}
    with_rows = {session_id for session_id, _ in selection.parts}
    for session in selection.covered:
        if session.is_asked_for and session.id in sessions and session.id not in with_rows:
            yield _heading(sessions[session.id])
    said: set[str] = set()
    for session_id, rows in selection.parts:
        yield _heading(sessions[session_id]) if session_id else "\n### Repeated across sessions"
        previous = None
        for row in rows:
            if row.excerpt.casefold() in said and not (row.group or row.reviewed or isinstance(row, CandidateRow)):
                yield f"{names.single(row.anchor)} {row.excerpt}"  # a go-ahead, which needs no surroundings twice
            else:
                yield from _row(row, names, previous)
            said.add(row.excerpt.casefold())
            previous = row


def _heading(session: SessionRow) -> str:
    facts = [session.host, session.date]
    if session.current:
        facts.insert(0, "this conversation")
    return f"\n### Session {session.id} ({', '.join(filter(None, facts))})"


def _row(row: PromptRow, names: ShortNames, previous: PromptRow | None) -> Iterator[str]:
    family = row.family if isinstance(row, CandidateRow) else CORRECTIONS
    if row.group:
        yield _opening(names.group(row.group), [family, f"seen in {row.sessions} sessions", *_facts(row)])
        if row.shared:
            yield from _labelled([("user", row.shared), *row.context])
            yield _one_line(row, names, [])
        elif row.before:
            yield from _labelled([("user", f"[{row.before}] {row.excerpt}"), *row.context])
        else:
            yield from _labelled([(_EXCERPT_LABELS[family], row.excerpt), *row.context])
    elif not isinstance(row, CandidateRow):
        yield _one_line(row, names, _facts(row, previous))
    else:
        yield _opening(names.single(row.anchor), [family, *_facts(row)])
        if family == CORRECTIONS and previous and previous.excerpt == row.excerpt:
            yield "  user: (the same again)"
        else:
            yield from _labelled([(_EXCERPT_LABELS[family], row.excerpt), *row.context])


def _opening(name: str, facts: list[str]) -> str:
    return f"anchor {name} ({', '.join(facts)})"


def _labelled(lines: list[tuple[str, str]]) -> Iterator[str]:
    for label, text in sorted(lines, key=lambda line: line[0] not in CAME_BEFORE):
        yield f"  {label}: {text}"


def _one_line(row: PromptRow, names: ShortNames, facts: list[str]) -> str:
    pieces = [names.single(row.anchor)]
    if facts:
        pieces.append(f"({', '.join(facts)})")
    if row.before:
        pieces.append(f"[{row.before}]")
    return " ".join([*pieces, row.excerpt])


def _facts(row: PromptRow, previous: PromptRow | None = None) -> list[str]:
    facts = []
    if row.skill and not (previous and previous.skill == row.skill):
        facts.append(f"skill {row.skill}")
    if row.reviewed:
        facts.append("already reviewed")
    if row.counted_for:
        facts.append(f"counted for {' '.join(row.counted_for)}")
    return facts


def _lesson(row: LessonRow) -> str:
    wording = f"{row.trigger} -> {row.action}"
    if row.evidence_count is None:
        return f"{row.id} {wording}"
    status = row.status
    if row.forms:
        status += f" as {'+'.join(row.forms)}"
    facts = [counted(row.evidence_count, "session"), row.last_seen, status]
    if row.suggested:
        facts.append(f"{row.suggested}?")
    return f"{row.id} ({', '.join(filter(None, facts))}) {wording}"
