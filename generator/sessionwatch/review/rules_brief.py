"""`review prepare --rules`: a brief of what the project has written down for its agents, in place of sessions."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from sessionwatch.core import local_state
from sessionwatch.core.project import Project
from sessionwatch.core.redaction import excerpt, redact
from sessionwatch.core.startup import digest
from sessionwatch.core.text import counted, shorten
from sessionwatch.lessons.library import Library
from sessionwatch.review.audited import load_judgements
from sessionwatch.review.brief import FRAME_CHARS, IN_A_SHELL, Limits
from sessionwatch.review.brief_text import DATA_ONLY, lesson_lines
from sessionwatch.review.known_lessons import LessonRow, lesson_rows, room_wanted
from sessionwatch.review.layout import project_layout
from sessionwatch.review.notes import BriefNote, RuleSource, save_notes
from sessionwatch.review.rows import size
from sessionwatch.review.written_rules import Passage, written_passages

_RULE_CHARS = 1_500
_LAYOUT_LABELS = {
    "folders": "Largest folders, with their commonest kinds of file",
    "commands": "Commands most run, with the number of recent sessions",
    "branches": "Branches most used, likewise",
}


class RuleRow(msgspec.Struct, omit_defaults=True):
    anchor: str
    file: str
    line: int
    text: str
    heading: str = ""  # given where it changes
    scope: str = ""
    reviewed: bool = False
    counted_for: list[str] = []


@dataclass
class RulesBrief:
    rules: list[RuleRow]
    note: BriefNote
    lessons: list[LessonRow]
    layout: dict[str, str]
    remaining: int  # passages that nobody has judged and that did not fit
    warnings: list[str]

    @cached_property
    def id(self) -> str:
        return "b" + digest("\n".join(["rules", *self.note.rules]), 8)

    def as_json(self) -> dict[str, Any]:
        parts = {
            "rules": self.rules,
            "layout": self.layout,
            "lessons": self.lessons,
            "remaining": self.remaining,
            "warnings": self.warnings,
        }
        return {"brief": self.id, **msgspec.to_builtins(parts)}


class WrittenRules:
    """The project's passages, and what is known of each."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.warnings: list[str] = []
        self.passages = written_passages(library.project, self.warnings.append)
        self.judgements = load_judgements(library.project)
        self._made_from: dict[str, list[str]] = {}
        for lesson in library:
            if lesson.written_rule:
                self._made_from.setdefault(lesson.written_rule.digest, []).append(lesson.id)

    def lessons_of(self, passage: Passage) -> list[str]:
        """Returns the lessons that an audit made of a passage, here or on a teammate's machine."""
        judgement = self.judgements.get(digest(passage.anchor))
        noted = [self.library.get(lesson_id) for lesson_id in judgement.lessons] if judgement else []
        ids = [*self._made_from.get(passage.digest, ()), *(lesson.id for lesson in noted if lesson)]
        return list(dict.fromkeys(ids))

    def is_judged(self, passage: Passage) -> bool:
        """Says whether it needs no second look. One whose lesson never reached this checkout does."""
        judgement = self.judgements.get(digest(passage.anchor))
        return bool(self.lessons_of(passage)) or (judgement is not None and not judgement.lessons)

    def unjudged(self) -> list[Passage]:
        return [passage for passage in self.passages if not self.is_judged(passage)]

    def brief(self, passages: list[Passage], limits: Limits) -> RulesBrief:
        """Returns a brief of as many of these passages as fit, from the first."""
        warnings = [excerpt(warning, 400) for warning in self.warnings[:3]]
        layout = self._layout if passages else {}
        room = limits.whole - FRAME_CHARS - size([warnings, layout]) - min(limits.lessons, room_wanted(self.library))
        rows = []
        note = BriefNote({})
        for passage, previous in zip(passages, [None, *passages]):
            row = self._row(passage, previous)
            room -= size(row)
            if room < 0:
                break
            rows.append(row)
            note.rules[digest(passage.anchor)] = RuleSource(passage.file, passage.digest)
        remaining = sum(not self.is_judged(passage) for passage in passages[len(rows) :])
        brief = RulesBrief(rows, note, [], layout, remaining, warnings)
        room = limits.whole - FRAME_CHARS - size(brief.as_json())
        brief.lessons = lesson_rows(self.library, [row.text for row in rows], room)
        return brief

    @cached_property
    def _layout(self) -> dict[str, str]:
        return project_layout(self.library.project)

    def _row(self, passage: Passage, previous: Passage | None) -> RuleRow:
        text = re.sub(r"\s*\n\s*", " ⏎ ", redact(passage.text[: 4 * _RULE_CHARS]))
        row = RuleRow(passage.anchor, excerpt(passage.file, 200), passage.line, shorten(text, _RULE_CHARS))
        if previous is None or (previous.file, previous.heading) != (passage.file, passage.heading):
            row.heading = excerpt(passage.heading, 160) or "(no heading)"
            row.scope = excerpt(passage.scope, 200)
        row.reviewed = self.is_judged(passage)
        row.counted_for = self.lessons_of(passage)
        return row


def prepare_rules(project: Project) -> RulesBrief:
    """Returns all the passages if they fit, since one explains another, and else those that nobody has judged."""
    rules = WrittenRules(Library(project))
    brief = rules.brief(rules.passages, IN_A_SHELL)
    if brief.remaining:
        brief = rules.brief(rules.unjudged(), IN_A_SHELL)
    local_state.prepare(project)
    save_notes(project, [(brief.id, brief.note)])
    return brief


def render_rules(brief: RulesBrief) -> str:
    lines = [f"# Brief {brief.id}", DATA_ONLY, "", "## Written rules"]
    for row in brief.rules:
        if row.heading:
            scope = f" (applies to {row.scope})" if row.scope else ""
            lines += ["", f"### {row.file}:{row.line} {row.heading}{scope}"]
        lines.append(f"{row.anchor}{_status(row)} {row.text}")
    if not brief.rules:
        lines += ["", "The project has no CLAUDE.md, AGENTS.md or .claude/rules with text of its own."]
    if brief.remaining:
        lines += ["", f"{counted(brief.remaining, 'more passage')} did not fit, and will come up in the next brief."]
    if brief.layout:
        lines += ["", "## The project"]
    lines += [f"{_LAYOUT_LABELS[name]}: {text}" for name, text in brief.layout.items()]
    return "\n".join(lines + lesson_lines(brief.lessons))


def _status(row: RuleRow) -> str:
    if row.counted_for:
        return f" (already lesson {' '.join(row.counted_for)})"
    return " (already reviewed)" if row.reviewed else ""
