"""The instructions for a model that judges outside a conversation. They are the review skill's own words."""

from __future__ import annotations

from pathlib import Path

from sessionwatch.core.project import plugin_root
from sessionwatch.core.text import read_text
from sessionwatch.formats.markdown import sections

_ANSWER = "The user's message is the brief. Answer with verdicts only."


def review_instructions() -> str:
    opening = f"You review past coding sessions for lessons. {_ANSWER}"
    return _from_the_skill(opening, "What deserves a lesson", "Verdicts", "Wording", "Deliveries", "Checks")


def audit_instructions() -> str:
    opening = f"You turn the rules that a project has written for its coding agents into checks. {_ANSWER}"
    return _from_the_skill(opening, "Written rules", "Wording", "Checks")


def _from_the_skill(opening: str, *headings: str) -> str:
    bodies = dict(sections(read_text(Path(plugin_root(), "skills", "ai-session-watch", "SKILL.md"))))
    return "\n\n".join([opening, *(f"## {heading}\n\n{bodies[heading]}" for heading in headings)])
