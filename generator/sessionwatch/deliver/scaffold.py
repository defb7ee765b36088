"""Make a learned skill from the copier template. Lesson text is the template's data, never its source."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import NamedTuple

from sessionwatch.core.project import plugin_root
from sessionwatch.core.redaction import excerpt
from sessionwatch.deliver.escapes import in_skill, is_fragile
from sessionwatch.deliver.wording import sentence, situation, symptom
from sessionwatch.lessons.fields import MAX_FIELD_CHARS, MAX_STEPS
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.matching import terms


class SkillParts(NamedTuple):
    """What a skill says. A part that would only repeat another is empty."""

    description: str  # when to use it, which is all that the agent sees until it loads the skill
    title: str
    action: str
    steps: list[str]
    verify: str
    reason: str  # the failure that it prevents

    def body_lines(self) -> list[str]:
        return [line for line in (self.title, self.action, *self.steps, self.verify, self.reason) if line]


def skill_parts(lesson: Lesson) -> SkillParts:
    description = f"Use {situation(lesson)}."
    if error := symptom(lesson):
        description = f'Use {situation(lesson)}, or on the error "{error}".'
    steps = [_line(step) for step in lesson.steps[:MAX_STEPS]]
    action = _unless_said(lesson.action, steps)
    said = [lesson.trigger, lesson.action, *steps]
    return SkillParts(
        description=description,
        title=_unless_said(lesson.text("title"), said).rstrip("."),
        action=action,
        steps=steps,
        verify=_line(lesson.verify),
        reason=_unless_said(lesson.pattern, said),
    )


def render_skill(lesson: Lesson, name: str, root: str) -> str:
    from copier import run_copy

    parts = skill_parts(lesson)
    answers = {
        "name": name,
        "description": parts.description,
        "title": in_skill(parts.title, root),
        "action": in_skill(parts.action, root),
        "steps": [in_skill(step, root) for step in parts.steps],
        "verify": in_skill(parts.verify, root),
        "reason": in_skill(parts.reason, root),
        "is_fragile": any(is_fragile(in_skill(line, root)) for line in parts.body_lines()),
    }
    template = Path(plugin_root(), "templates", "skill")
    with tempfile.TemporaryDirectory() as folder:
        run_copy(str(template), folder, data=answers, defaults=True, quiet=True)
        return Path(folder, "SKILL.md").read_text(encoding="utf-8")


def _line(text: str) -> str:
    """Return the text on one line. It gets no full stop, which could pass for part of a command that ends it."""
    return excerpt(text, MAX_FIELD_CHARS)


def _unless_said(text: str, said: list[str]) -> str:
    if any(terms(text) == terms(other) for other in said):
        return ""
    return sentence(text)
