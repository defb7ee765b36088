"""Make a learned skill from the copier template. Lesson text is the template's data, never its source."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import Any

from sessionwatch.core.project import plugin_root
from sessionwatch.core.redaction import excerpt
from sessionwatch.deliver.stamp import stamped
from sessionwatch.deliver.wording import heading, inert, plain_id, sentence, situation
from sessionwatch.lessons.fields import MAX_STEPS
from sessionwatch.lessons.lesson import Lesson

MAX_DESCRIPTION_CHARS = 300  # hosts share a small budget between all descriptions


def skill_inputs(lesson: Lesson, name: str) -> str:
    return json.dumps(_answers(lesson, name), sort_keys=True)


def render_skill(lesson: Lesson, name: str) -> str:
    from copier import run_copy

    template = Path(plugin_root(), "templates", "skill")
    with tempfile.TemporaryDirectory() as folder:
        run_copy(str(template), folder, data=_answers(lesson, name), defaults=True, quiet=True)
        text = Path(folder, "SKILL.md").read_text(encoding="utf-8")
    return stamped(text, plain_id(lesson), skill_inputs(lesson, name))


def _answers(lesson: Lesson, name: str) -> dict[str, Any]:
    symptom = excerpt(lesson.text("diagnostic"), 120) if lesson.family == "recoveries" else ""
    is_news = symptom and symptom != lesson.pattern and symptom.casefold() not in lesson.trigger.casefold()
    description = f"Use {situation(lesson)}" + (f', or on the error "{symptom}".' if is_news else ".")
    if len(longer := f"{description} {sentence(lesson.action)}") <= MAX_DESCRIPTION_CHARS:
        description = longer
    return {
        "name": name,
        "description": inert(excerpt(description, 2 * MAX_DESCRIPTION_CHARS)),
        "title": inert(lesson.title if lesson.text("title") else heading(lesson)),
        "situation": inert(heading(lesson)),
        "symptom": inert(symptom) if is_news else "",
        "action": inert(sentence(lesson.action)),
        "steps": [inert(step) for step in lesson.texts("steps")[:MAX_STEPS]],
        "reason": inert(sentence(lesson.pattern)) if lesson.pattern not in (lesson.trigger, lesson.action) else "",
    }
