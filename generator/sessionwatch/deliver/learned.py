"""The deliveries that are files of their own: skills, shortcuts and rules. Their names, places and text."""

import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from sessionwatch.core import local_state
from sessionwatch.core.errors import BadFileError, SessionwatchError, UsageError
from sessionwatch.core.project import Project, plugin_root
from sessionwatch.core.redaction import excerpt
from sessionwatch.core.text import MAX_FIELD_CHARS, read_lossy
from sessionwatch.deliver import RULE, SHORTCUT, SKILL
from sessionwatch.deliver.deliveries import known
from sessionwatch.deliver.wording import (
    in_skill,
    is_fragile,
    list_item,
    plain_id,
    sentence,
    situation,
    slug,
    statement,
    symptom,
)
from sessionwatch.generated.edits import Stamp, stamp_in
from sessionwatch.lessons.fields import MAX_STEPS
from sessionwatch.lessons.lesson import Delivery, Lesson
from sessionwatch.lessons.matching import terms
from sessionwatch.mirrors.hosts import HOSTS
from sessionwatch.mirrors.seal import holds_our_mirror
from sessionwatch.mirrors.sources import portable_name, source_folders

FILES = {SKILL: ".claude/skills/{}/SKILL.md", SHORTCUT: ".claude/skills/{}/SKILL.md", RULE: ".claude/rules/{}.md"}
LEARNED_GLOBS = (FILES[SKILL].format("*"), FILES[RULE].format("learned-*"))
SHORTCUT_NAME = re.compile(r"(?!learned-)(?=.{1,64}$)[a-z0-9]+(?:-[a-z0-9]+)*")
DESTINATIONS = "destinations.json"  # where --dest put skills: a path of one machine does not belong in the store

_NAME = re.compile(r"(?:(?P<plugin>[\w.-]+):)?(?P<skill>\w[\w.:-]*)")
_OURS = ("ai-session-watch", "continuous-learning")
_CLAUDES_OWN = """
    add-dir agents batch branch btw bug cd clear code-review color compact config context continue copy cost debug
    desktop diff doctor effort exit export fast feedback fork goal help hooks ide init insights keybindings login logout
    loop mcp memory model new permissions plan plugin quit recap release-notes reload-plugins rename reset resume review
    rewind run sandbox schedule security-review settings simplify skills stats status statusline tasks terminal-setup
    theme undo upgrade usage verify vim
""".split()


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


def name_of(lesson: Lesson, delivery: Delivery) -> str:
    """Return its name. The store comes through git, so a name in it must not be able to lead anywhere else."""
    name = str(delivery.options.get("name"))
    if delivery.form == SHORTCUT and "name" in delivery.options and SHORTCUT_NAME.fullmatch(name):
        return name
    return name if re.fullmatch(r"learned-[a-z0-9-]+", name) else f"learned-{slug(lesson)}"


def place_of(lesson: Lesson, delivery: Delivery) -> str:
    return FILES[delivery.form].format(name_of(lesson, delivery))


def file_of(project: Project, lesson: Lesson, delivery: Delivery) -> Path | None:
    """Return where its file is, or None if it has none or that is on another machine."""
    if delivery.form == SKILL and delivery.options.get("external"):
        chosen = local_state.load(project, DESTINATIONS)
        ids = (*lesson.aliases, lesson.id)  # the skill may have come with a lesson that was joined into this one
        paths = [path for each in ids for path in chosen.get(each, ())]
        return Path(paths[-1]) if paths else None
    return Path(project.root, place_of(lesson, delivery)) if delivery.form in FILES else None


def names_of_others(lessons: Iterable[Lesson], lesson: Lesson, form: str) -> set[str]:
    others = [delivery for other in lessons if other.id != lesson.id for delivery in other.deliveries]
    return {str(delivery.options.get("name")) for delivery in others if delivery.form == form}


def free_name(
    project: Project, lessons: Iterable[Lesson], lesson: Lesson, wanted: Delivery, dest: Path | None = None
) -> str:
    """Return its name or a numbered one: not that of another lesson's file, nor of a person's own."""
    taken = names_of_others(lessons, lesson, wanted.form)
    base = name_of(lesson, wanted)
    for number in count(1):
        name = base if number == 1 else f"{base}-{number}"
        path = dest / name / "SKILL.md" if dest else Path(project.root, FILES[wanted.form].format(name))
        if name not in taken and (not path.exists() or is_stamped_for(lesson, path)):
            break
    return name


def is_stamped_for(lesson: Lesson, path: Path) -> bool:
    stamp = stamp_in(read_lossy(path)) if path.is_file() else None
    return stamp is not None and stamp.lesson == plain_id(lesson)


def stamped_files(project: Project) -> Iterator[tuple[Path, Stamp]]:
    """Yield the files that we wrote, edited or not. A skill that was copied to a folder of another name is not one."""
    inside = [path for glob in LEARNED_GLOBS for path in sorted(Path(project.root).glob(glob))]
    for path in inside + destinations(project):
        try:
            text = read_lossy(path)
        except BadFileError:  # a person's own skill may be anything
            continue
        folder = path.parent.name
        is_in_place = folder == "rules" or folder.startswith("learned-") or f"\nname: {folder}\n" in text
        if is_in_place and (stamp := stamp_in(text)):
            yield path, stamp


def destinations(project: Project) -> list[Path]:
    """Return every file that --dest ever chose, so that one which is no longer wanted can be removed."""
    return [Path(path) for paths in local_state.load(project, DESTINATIONS).values() for path in paths]


def add_destination(project: Project, lesson: Lesson, dest: Path) -> None:
    path = str(dest.absolute() / name_of(lesson, known(lesson.deliveries, SKILL)[0]) / "SKILL.md")
    chosen = local_state.load(project, DESTINATIONS)
    earlier = [other for other in chosen.get(lesson.id, []) if other != path]
    local_state.save(project, DESTINATIONS, {**chosen, lesson.id: [*earlier, path]})


def inputs_of(project: Project, lesson: Lesson, delivery: Delivery) -> str:
    """Return all that its file is made from, which is quicker to get than a skill's text."""
    if delivery.form == RULE:
        return rule_header(delivery) + list_item(statement(lesson))
    return json.dumps(_answers(project, lesson, delivery))


def text_of(project: Project, lesson: Lesson, delivery: Delivery) -> str:
    """Return its file, without the stamp. A lesson's words are the copier template's data, never its source."""
    if delivery.form == RULE:
        return inputs_of(project, lesson, delivery)
    from copier import run_copy

    template = os.path.join(plugin_root(), "templates", "skill")
    with tempfile.TemporaryDirectory() as folder:
        run_copy(template, folder, data=_answers(project, lesson, delivery), defaults=True, quiet=True)
        return Path(folder, "SKILL.md").read_text(encoding="utf-8").rstrip("\n")


def rule_header(rule: Delivery) -> str:
    scope = "".join(f"  - {json.dumps(path, ensure_ascii=False)}\n" for path in rule.options.get("paths", ()))
    return f"---\npaths:\n{scope}---\n\n" if scope else ""


def skill_parts(lesson: Lesson, delivery: Delivery) -> SkillParts:
    description = f"Use {situation(lesson)}."
    if error := symptom(lesson):
        description = f'Use {situation(lesson)}, or on the error "{error}".'
    steps = [_line(step) for step in lesson.steps[:MAX_STEPS]]
    said = [lesson.trigger, lesson.action, *steps]
    reason = _unless_said(lesson.pattern, said)
    if delivery.form == SHORTCUT:  # some agents read this and cannot be kept from the skill, so it names no occasion
        typed = f"Only for the user to start, by typing /{name_of(lesson, delivery)}. Never use it unasked."
        description, reason = f"{typed} {sentence(lesson.action)}", ""
    title = _unless_said(lesson.text("title"), said).rstrip(".")
    return SkillParts(description, title, _unless_said(lesson.action, steps), steps, _line(lesson.verify), reason)


def skill_in_question(project: Project, lesson: Lesson) -> str:
    """Return the name of the lesson's skill or slash command, or "" if it names none that exists."""
    named = _NAME.fullmatch(lesson.related_skill.removeprefix("/"))
    if named is None or named["skill"] in _OURS or named["skill"].startswith("learned-"):
        return ""
    exists = named["plugin"] or _holder(project, lesson, named[0])  # only a host gives a name with a plugin's
    return named[0] if exists else ""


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


def _answers(project: Project, lesson: Lesson, delivery: Delivery) -> dict[str, Any]:
    parts = skill_parts(lesson, delivery)
    escaped = {line: in_skill(line, project.root) for line in ["", *parts.body_lines()]}
    return {
        "name": name_of(lesson, delivery),
        "description": parts.description,
        "is_shortcut": delivery.form == SHORTCUT,
        "title": escaped[parts.title],
        "action": escaped[parts.action],
        "steps": [escaped[step] for step in parts.steps],
        "verify": escaped[parts.verify],
        "reason": escaped[parts.reason],
        "is_fragile": any(map(is_fragile, escaped.values())),
    }


def _line(text: str) -> str:
    """Return the text on one line. It gets no full stop, which could pass for part of a command that ends it."""
    return excerpt(text, MAX_FIELD_CHARS)


def _unless_said(text: str, said: list[str]) -> str:
    return "" if terms(text) in map(terms, said) else sentence(text)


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
        is_namesake = name in (its_name, portable_name(its_name))
        if is_namesake and not holds_our_mirror(str(path)) and not is_stamped_for(lesson, path / "SKILL.md"):
            return project.relative(path)
    return ""
