"""Whether a lesson is about a skill that exists. A second skill on the same matter would only contradict it."""

from __future__ import annotations

import os
import re
from pathlib import Path

from sessionwatch.core.project import Project
from sessionwatch.lessons.lesson import Lesson

_NAME = re.compile(r"(?:(?P<plugin>[\w.-]+):)?(?P<skill>\w[\w.:-]*)")
_OURS = ("ai-session-watch", "continuous-learning")
_PLACES = ("skills/{name}/SKILL.md", "commands/{name}.md")


def skill_in_question(project: Project, lesson: Lesson) -> str:
    """Return the name of the lesson's skill or slash command, or "" if it names none that exists."""
    named = _NAME.fullmatch(lesson.related_skill.removeprefix("/"))
    if named is None or named["skill"] in _OURS or named["skill"].startswith("learned-"):
        return ""
    if named["plugin"]:  # only a host gives a name in this form
        return named[0]
    personal = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    for folder in (Path(project.root, ".claude"), Path(project.root, ".agents"), personal):
        if any(Path(folder, place.format(name=named[0])).is_file() for place in _PLACES):
            return named[0]
    return ""
