"""What the first release generated from a lesson. Do not change what these functions return.

Its approvals record no wording, so its files are the only record of what was approved. And it makes a skill anew
unless the stamp holds its own digest of the lesson, so our skills carry that digest too.
"""

from __future__ import annotations

import json
import re

from sessionwatch.core.redaction import excerpt
from sessionwatch.deliver.wording import heading, sentence, situation, statement, symptom
from sessionwatch.lessons.lesson import Lesson


def rule_line(lesson: Lesson) -> str:
    return f"- {escaped(statement(lesson))}"


def skill_inputs(lesson: Lesson, name: str) -> str:
    error = symptom(lesson)
    description = f"Use {situation(lesson)}."
    if error:
        description = f'Use {situation(lesson)}, or on the error "{error}".'
    longer = f"{description} {sentence(lesson.action)}"
    if len(longer) <= 300:
        description = longer
    title = lesson.title if lesson.has_own_title else heading(lesson)
    reason = "" if lesson.pattern in (lesson.trigger, lesson.action) else lesson.pattern
    answers = {
        "name": name,
        "description": escaped(excerpt(description, 600)),
        "title": escaped(title),
        "situation": escaped(heading(lesson)),
        "symptom": escaped(error),
        "action": escaped(sentence(lesson.action)),
        "steps": [escaped(step) for step in lesson.steps[:12]],
        "reason": escaped(sentence(reason)),
    }
    return json.dumps(answers, sort_keys=True)


def escaped(text: str) -> str:
    line = excerpt(text, 2000).replace("<!--", "<! --")
    line = re.sub(r"(```+|~~~+)!", r"\1 !", line).replace("!`", "! `")
    line = re.sub(r"\\*\$(?=ARGUMENTS|\d)", r"\\$", line)
    line = re.sub(r"\$\{(?=CLAUDE|ARGUMENTS|user_config|\d)", r"$\\{", line)
    pieces = re.split(r"((?<![`\\])`[^`]+`(?!`))", line)
    pieces[::2] = [re.sub(r"(?<![A-Za-z0-9\\])(?:\\\\)*@", r"\\@", piece) for piece in pieces[::2]]
    pieces[1::2] = [piece.replace(" @", " \\@") for piece in pieces[1::2]]
    return "".join(pieces)
