"""The skills and slash commands that exist already. A lesson neither replaces one nor sets a second beside it."""

from __future__ import annotations

import os
import re
from pathlib import Path

from sessionwatch.core.errors import SessionwatchError, UsageError
from sessionwatch.core.project import Project
from sessionwatch.deliver.learned import SHORTCUT_NAME, is_stamped_for
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.mirrors.hosts import HOSTS
from sessionwatch.mirrors.seal import holds_our_mirror
from sessionwatch.mirrors.sources import portable_name, source_folders

_NAME = re.compile(r"(?:(?P<plugin>[\w.-]+):)?(?P<skill>\w[\w.:-]*)")
_OURS = ("ai-session-watch", "continuous-learning")
_CLAUDES_OWN = """
    add-dir agents batch branch btw bug cd clear code-review color compact config context continue copy cost debug
    desktop diff doctor effort exit export fast feedback fork goal help hooks ide init insights keybindings login logout
    loop mcp memory model new permissions plan plugin quit recap release-notes reload-plugins rename reset resume review
    rewind run sandbox schedule security-review settings simplify skills stats status statusline tasks terminal-setup
    theme undo upgrade usage verify vim
""".split()


def skill_in_question(project: Project, lesson: Lesson) -> str:
    """Return the name of the lesson's skill or slash command, or "" if it names none that exists."""
    named = _NAME.fullmatch(lesson.related_skill.removeprefix("/"))
    if named is None or named["skill"] in _OURS or named["skill"].startswith("learned-"):
        return ""
    if named["plugin"] or _holder(project, lesson, named[0]):  # only a host gives a name with a plugin's
        return named[0]
    return ""


def shortcut_name(project: Project, lesson: Lesson, given: str) -> str:
    """Return the name as it is typed after the slash, or raise why a shortcut cannot have it."""
    name = given.strip().removeprefix("/").lower()
    if not SHORTCUT_NAME.fullmatch(name):
        raise UsageError(
            "A shortcut needs --name NAME, as in --name pr: at most 64 letters, digits and single hyphens, "
            "not starting with learned-."
        )
    holder = _holder(project, lesson, name)
    if name in _OURS or name in _CLAUDES_OWN:
        holder = "sessionwatch" if name in _OURS else "Claude Code"
    if holder:
        raise SessionwatchError(f"/{name} exists already, in {holder}, and stays as it is. Give another --name.")
    return name


def _holder(project: Project, lesson: Lesson, name: str) -> str:
    """Return the skill or command of that name, the project's or this person's, unless it is the lesson's own."""
    root = Path(project.root)
    personal = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    folders = [*source_folders(project), str(personal / "skills"), *(host.folder for host in HOSTS.values())]
    found = [skill for folder in folders for skill in Path(root, folder).glob("*")]
    for folder in (root / ".claude", root / ".agents", root / ".gemini", root / ".opencode", personal):
        found += [command for command in folder.glob("commands/**/*") if command.suffix in (".md", ".toml")]
    for path in found:
        its_name = path.stem if path.is_file() else path.name
        if name not in (its_name, portable_name(its_name)) or holds_our_mirror(str(path)):
            continue
        if not is_stamped_for(lesson, path / "SKILL.md"):
            return project.relative(path)
    return ""
