"""An audit: briefs of the project's written rules, and a replay of their checks that shows which are broken most."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import msgspec

from sessionwatch.core.project import Project
from sessionwatch.core.redaction import excerpt, for_sharing, line_for_sharing
from sessionwatch.core.startup import digest
from sessionwatch.core.text import counted
from sessionwatch.deliver.deliveries import entries_of
from sessionwatch.formats.spelling import parse_day
from sessionwatch.hosts.claude.transcripts import kept_days
from sessionwatch.lessons.lesson import APPROVED, Lesson
from sessionwatch.lessons.library import Library
from sessionwatch.replay.trials import Trial, fill_in
from sessionwatch.review.brief import FRAME_CHARS, Brief, Limits, RuleSource, Shown
from sessionwatch.review.judged import Judged
from sessionwatch.review.layout import layout_lines, project_layout
from sessionwatch.review.rows import first_that_fit, lesson_lines, lesson_rows, room_wanted, size
from sessionwatch.review.written_rules import Passage, changed_rules, written_passages
from sessionwatch.sessions.sessions import Progress

_LARGEST_BRIEF = 100_000  # each rule takes a long verdict, and one answer must hold them all
_QUOTE_CHARS = 200
_LAYOUT_CHARS = 7_000
_HABIT_BYTES = 100_000_000
_MOST_WARNINGS = 15
_WARNING_CHARS = 3_000  # in a brief; the result has them whole
_ENOUGH_SESSIONS = 10  # with fewer, a rule that is broken in one session of five often shows no breach


class RuleRow(msgspec.Struct, omit_defaults=True):
    anchor: str
    file: str
    line: int
    text: str
    heading: str = ""  # given where it changes
    scope: str = ""
    reviewed: bool = False
    counted_for: list[str] = []


class RuleBriefs:
    """With `in_context`, judged passages come too if all fit, since one passage explains another."""

    def __init__(self, project: Project, *, in_context: bool = False) -> None:
        self.project = project
        self.in_context = in_context
        self.warnings: list[str] = []
        self.passages = written_passages(project, self.warnings.append)

    def next(self, library: Library, judged: Judged, limits: Limits) -> Brief:
        lessons = _lessons_by_passage(self.passages, library, judged)
        passages = [passage for passage in self.passages if passage not in lessons]
        warnings = self._short_warnings()
        layout = self._layout if passages or (self.in_context and self.passages) else {}
        room = min(limits.whole, _LARGEST_BRIEF) - FRAME_CHARS - size([warnings, layout])
        for_rules = room - min(limits.lessons, room_wanted(library))
        rows = self._rows(passages, lessons, for_rules)
        remaining = len(passages) - len(rows)
        if self.in_context and len(everything := self._rows(self.passages, lessons, for_rules)) == len(self.passages):
            passages, rows = self.passages, everything
        known = lesson_rows(library, [row.text for row in rows], room - size(rows))
        sources = {digest(each.anchor): RuleSource(each.file, each.digest) for each in passages[: len(rows)]}
        parts = {"rules": rows, "layout": layout, "lessons": known, "remaining": remaining}
        lines = [*self._rule_lines(rows, remaining), *layout_lines(layout), *lesson_lines(library, known)]
        return Brief(Shown(rules=sources), parts, lines, len(rows), warnings)

    @property
    def why_empty(self) -> str:
        if self.warnings:
            return "No instruction file was read, so there is nothing to audit. The warnings name those left out."
        return "This project has no CLAUDE.md, AGENTS.md or .claude/rules with text of its own."

    @cached_property
    def _layout(self) -> dict[str, str]:
        return project_layout(self.project, _LAYOUT_CHARS, _HABIT_BYTES)

    def _rule_lines(self, rows: list[RuleRow], remaining: int) -> list[str]:
        lines = ["## Written rules"]
        for row in rows:
            if row.heading:
                scope = f" (applies to {row.scope})" if row.scope else ""
                lines += ["", f"### {row.file}:{row.line} {row.heading}{scope}"]
            lines.append(f"{row.anchor}{_status(row)} {row.text}")
        if not rows:
            reason = "Every passage has been judged." if self.passages else self.why_empty
            lines += ["", f"{reason} There is nothing to answer."]
        if remaining:
            lines += ["", f"{counted(remaining, 'more passage')} did not fit, and will come up in the next brief."]
        return lines

    def _short_warnings(self) -> list[str]:
        first = self.warnings[:_MOST_WARNINGS]
        if len(first) < len(self.warnings):
            first.append(f"`sessionwatch audit` gives {len(self.warnings) - len(first)} more.")
        return [line_for_sharing(warning, self.project.root, _WARNING_CHARS // len(first)) for warning in first]

    def _rows(self, passages: list[Passage], lessons: dict[Passage, list[Lesson]], room: int) -> list[RuleRow]:
        """Returns a row for as many of the passages as fit, and for the first even if it does not."""
        return first_that_fit(self._every_row(passages, lessons), room) or list(self._every_row(passages[:1], lessons))

    def _every_row(self, passages: list[Passage], lessons: dict[Passage, list[Lesson]]) -> Iterator[RuleRow]:
        for passage, previous in zip(passages, [None, *passages]):
            text = re.sub(r"\s*\n\s*", " ⏎ ", for_sharing(passage.text, self.project.root))
            row = RuleRow(passage.anchor, excerpt(passage.file, 200), passage.line, text)
            if previous is None or (previous.file, previous.heading) != (passage.file, passage.heading):
                row.heading = line_for_sharing(passage.heading, self.project.root, 1_000) or "(no heading)"
                row.scope = line_for_sharing(passage.scope, self.project.root, 1_000)
            row.reviewed = passage in lessons
            row.counted_for = [lesson.id for lesson in lessons.get(passage, ())]
            yield row


def _lessons_by_passage(passages: list[Passage], library: Library, judged: Judged) -> dict[Passage, list[Lesson]]:
    """Returns the passages that need no second look, each with the lessons that any teammate's audit made of it."""
    made_from: dict[str, list[str]] = {}
    for lesson in library:
        if lesson.written_rule:
            made_from.setdefault(lesson.written_rule.digest, []).append(lesson.id)
    found = {}
    for passage in passages:
        key = digest(passage.anchor)
        if passage.digest in made_from or key in judged.alone:
            lessons = map(library.require, [*made_from.get(passage.digest, ()), *judged.lessons_of(key)])
            found[passage] = list({lesson.id: lesson for lesson in lessons}.values())
    return found


def _status(row: RuleRow) -> str:
    if row.counted_for:
        return f" (already lesson {' '.join(row.counted_for)})"
    return " (already reviewed)" if row.reviewed else ""


@dataclass
class AuditResult:
    checked: list[tuple[Passage, Trial]] = field(default_factory=list)  # broken most often first
    unchecked: list[tuple[Passage, str]] = field(default_factory=list)  # each with the model's reason
    passed_over: int = 0  # passages that state no rule, or only repeat one
    unjudged: int = 0
    warnings: list[str] = field(default_factory=list)
    sessions: int = 0  # on this machine, whether they are older than a rule or not
    first_and_last_day: tuple[str, str] = ("", "")
    kept_days: int = 0

    @property
    def days(self) -> int:
        first, last = map(parse_day, self.first_and_last_day)
        return (last - first).days + 1 if first and last else 0

    def as_json(self) -> dict[str, object]:
        return {
            "rules": [_place(passage) | trial.as_json() | _age(trial) for passage, trial in self.checked],
            "unchecked": [_place(passage) | {"reason": reason} for passage, reason in self.unchecked],
            "passed_over": self.passed_over,
            "remaining": self.unjudged,
            "history": {"sessions": self.sessions, "days": self.days, "cleanupPeriodDays": self.kept_days},
            "warnings": self.warnings,
        }


def audit_result(project: Project, on_progress: Progress | None = None) -> AuditResult:
    """Returns what the audits so far have found. It asks no model, and writes nothing."""
    library = Library(project)
    judged = Judged(library)
    result = AuditResult(kept_days=kept_days(project.root))
    passages = written_passages(project, result.warnings.append)
    result.warnings += changed_rules(project, library.store).values()
    by_passage = _lessons_by_passage(passages, library, judged)
    result.unjudged = len(passages) - len(by_passage)
    sources: dict[str, Passage] = {}
    for passage, lessons in by_passage.items():
        for lesson in lessons:
            if lesson.id not in sources or (lesson.written_rule and lesson.written_rule.digest == passage.digest):
                sources[lesson.id] = passage
        reason = judged.reasons.get(digest(passage.anchor))
        if reason and not lessons:
            result.unchecked.append((passage, reason))
        elif not lessons:
            result.passed_over += 1
    for lesson_id, passage in sources.items():
        trial = _trial(library.require(lesson_id))
        if trial.checks:
            result.checked.append((passage, trial))
        else:
            result.unchecked.append((passage, judged.reasons.get(digest(passage.anchor)) or _why_not(trial.lesson)))
    if result.checked:
        whole = Trial(None, [])  # no rule's age narrows this one
        result.sessions = fill_in(project, [whole, *(trial for _, trial in result.checked)], on_progress)
        result.first_and_last_day = whole.days
    result.unchecked.sort(key=lambda pair: passages.index(pair[0]))
    result.checked.sort(key=lambda pair: (-len(pair[1].broken_sessions), pair[0].file, pair[0].line))
    return result


def has_too_few(trial: Trial) -> bool:
    """Says whether so few sessions came after the rule that finding no breach in them means nothing."""
    return trial.sessions < _ENOUGH_SESSIONS


def _age(trial: Trial) -> dict[str, object]:
    return {"written": trial.since or None, "too_few_sessions": has_too_few(trial)}


def _trial(lesson: Lesson) -> Trial:
    """Returns a trial of the checks and guards that a lesson has, or else of those suggested for it."""
    trial = Trial(lesson, entries_of(lesson, lesson.deliveries))
    if not trial.checks and lesson.suggestion and (lesson.is_open or lesson.status == APPROVED):
        return Trial(lesson, entries_of(lesson, [lesson.suggestion]))
    return trial


def _why_not(lesson: Lesson) -> str:
    if lesson.is_open or lesson.status == APPROVED:
        return f"no check was suggested for its lesson, {lesson.id}"
    return f"its lesson, {lesson.id}, was {lesson.status}"


def _place(passage: Passage) -> dict[str, object]:
    return {"file": passage.file, "line": passage.line, "text": excerpt(passage.text, _QUOTE_CHARS)}
