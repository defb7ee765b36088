"""A project's folders, scripts, git hooks and usual commands in a few lines, so that a model need not guess them."""

import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial, reduce
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any

from sessionwatch.core import events
from sessionwatch.core.errors import BadFileError
from sessionwatch.core.git import ask_git, git_names
from sessionwatch.core.paths import within
from sessionwatch.core.project import FOLDER, Project
from sessionwatch.core.redaction import line_for_sharing
from sessionwatch.core.text import read_lossy, shorten
from sessionwatch.formats.yamlfile import parse_yaml
from sessionwatch.hosts.fields import object_at
from sessionwatch.lessons.personal_files import PersonalFiles
from sessionwatch.review.rows import first_that_fit
from sessionwatch.review.written_rules import text_if_readable
from sessionwatch.sessions.sessions import Transcript, map_sessions, past_sessions
from sessionwatch.shell import syntax
from sessionwatch.shell.programs import INCIDENTAL

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

# Each list's label, and its share of the room.
_LISTS = {
    "hooks": ("Hooks of git and of the agent, which run without being asked", 0.17),
    "scripts": ("Scripts, tasks and slash commands", 0.26),
    "folders": ("Folders, with their commonest kinds of file", 0.28),
    "edited": ("Folders most edited, with the number of recent sessions", 0.11),
    "commands": ("Commands most run, with the number of recent sessions", 0.16),
    "branches": ("Branches most used, likewise", 0.02),
}
# Files that name commands, each with the keys that lead to them.
_SCRIPTS = (
    ("package.json", "scripts"),
    ("composer.json", "scripts"),
    ("deno.json", "tasks"),
    ("Taskfile.y*ml", "tasks"),
    ("*mise.toml", "tasks"),
    ("pyproject.toml", "tool poe tasks"),
    ("pyproject.toml", "tool pdm scripts"),
)
_HOOKS = (
    ("*lefthook.y*ml", ""),
    ("*lefthook.toml", ""),
    (".pre-commit-config.y*ml", ""),
    ("package.json", "simple-git-hooks"),
    ("package.json", "husky hooks"),
    ("package.json", "lint-staged"),
    (".lintstagedrc*", ""),
    (".claude/settings.json", "hooks"),
)
_NOT_COMMANDS = "description desc help name type repo rev language env additional_dependencies".split()
_LOCK_FILES = ("package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "uv.lock", "poetry.lock")
_HOOK_NAMES = ("pre-commit", "commit-msg", "pre-push")
_SLASH_COMMAND = re.compile(r"\.claude/(?:commands|skills)/(?!learned-)([\w-]+)(?:/SKILL)?\.md")
_RECIPE = re.compile(r"^@?([A-Za-z][\w/-]*)[^:=\n]*:(?![:=])(.*(?:\n[ \t]+.*)*)", re.MULTILINE)
_COMMENT = re.compile(r"(?:^|\s)#.*", re.MULTILINE)
_PLAIN_WORD = re.compile(r"[A-Za-z][A-Za-z0-9:_-]{0,29}")
_WIDTHS = (600, 300, 150, 100, 70, 50, 40, 30)
_SCRIPT_FOLDERS = ("scripts", "script", "bin", "mise-tasks")
_MOST_SCRIPT_FILES = 20
_DEPTH = 3
_ENDINGS_EACH = 3
_COMMAND_WORDS = 3


def project_layout(project: Project, room: int, transcript_bytes: int) -> dict[str, str]:
    """Returns each list that has anything in it, by its name. The newest `transcript_bytes` show the habits."""
    personal = PersonalFiles(project)
    tracked = [PurePosixPath(name) for name in git_names(project.root, "ls-files", "-z")]
    lists = {
        "hooks": [*_hook_scripts(personal), *_configured(personal, _HOOKS)],
        "scripts": list(_scripts(personal, tracked)),
        "folders": _folders(tracked),
        **_habits(project, transcript_bytes),
    }
    texts = {name: _fitted(lists[name], name, share * room, project.root) for name, (_, share) in _LISTS.items()}
    return {name: text for name, text in texts.items() if text}


def layout_lines(layout: dict[str, str]) -> list[str]:
    if not layout:
        return []
    return ["", "## The project", *(f"{_LISTS[name][0]}: {text}" for name, text in layout.items())]


def _hook_scripts(personal: PersonalFiles) -> Iterator[str]:
    """Of a hook that is not the team's, yields only the first words of its commands, as for a session's."""
    active = os.fsdecode(ask_git(str(personal.root), "rev-parse", "--git-path", "hooks") or b".git/hooks").strip()
    folders = dict.fromkeys([active.removesuffix("/_"), ".husky"])  # husky's own folder only starts those above it
    for path in (personal.root / folder / name for folder in folders for name in _HOOK_NAMES):
        if personal.shared([path]):
            yield f"{path.name}: {_COMMENT.sub('', text_if_readable(path))}"
        elif os.path.isfile(path) and os.access(path, os.X_OK):
            yield f"{path.name} (on this machine): {', '.join(_first_words(text_if_readable(path)))}"


def _scripts(personal: PersonalFiles, tracked: list[PurePosixPath]) -> Iterator[str]:
    yield from (f"{name} is in use" for name in _LOCK_FILES if PurePosixPath(name) in tracked)
    yield from (f"/{named[1]} exists" for named in map(_SLASH_COMMAND.fullmatch, map(str, tracked)) if named)
    yield from _configured(personal, _SCRIPTS)
    for runner, pattern in (("make", "*[Mm]akefile"), ("just", "*[Jj]ustfile")):
        for path in personal.shared(personal.root.glob(pattern)):
            for name, recipe in _RECIPE.findall(text_if_readable(path)):
                yield f"{runner} {name}: {_COMMENT.sub('', recipe)}"
    yield from [str(path) for path in tracked if str(path.parent) in _SCRIPT_FOLDERS][:_MOST_SCRIPT_FILES]


def _configured(personal: PersonalFiles, places: Iterable[tuple[str, str]]) -> Iterator[str]:
    for pattern, keys in places:
        for path in personal.shared(personal.root.glob(pattern)):
            source = keys if (pattern, keys) in _HOOKS and keys else path.name
            for name, value in reduce(object_at, keys.split(), _table_in(path)).items():
                yield f"{source} {name}: {', '.join(_commands_in(value))}"


def _table_in(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(read_lossy(path)) if path.suffix == ".toml" else parse_yaml(read_lossy(path), path)
    except (BadFileError, tomllib.TOMLDecodeError):  # its own tool will say so
        return {}
    return table if isinstance(table, dict) else {}


def _commands_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in _NOT_COMMANDS]
    if isinstance(value, list):
        for item in value:
            yield from _commands_in(item)
    elif isinstance(value, str):
        yield _COMMENT.sub("", value)


def _folders(tracked: list[PurePosixPath]) -> list[str]:
    """Returns the largest folder under each top one, then the second largest and so on, so that none is crowded out."""
    folders: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for path in tracked:
        if path.parts[0] != FOLDER:
            folders[path.parent.parts[:_DEPTH]]["".join(path.suffixes[-2:]) or path.name] += 1
    taken: Counter[tuple[str, ...]] = Counter()
    ranked = []
    for folder, endings in sorted(folders.items(), key=lambda item: -item[1].total()):
        taken[folder[:1]] += 1
        counts = ", ".join(f"{count} {ending}" for ending, count in endings.most_common(_ENDINGS_EACH))
        ranked.append((taken[folder[:1]], f"{'/'.join(folder) or '.'}/ ({counts})"))
    return [line for _, line in sorted(ranked, key=lambda item: item[0])]


def _habits(project: Project, most_bytes: int) -> dict[str, list[str]]:
    """Returns what two recent sessions or more have in common, commonest first, each with their number."""
    newest = first_that_fit(past_sessions(project), most_bytes, Transcript.size)
    sessions: Counter[tuple[str, str]] = Counter()
    for found in map_sessions(partial(_habits_of, project.root), newest):
        sessions.update(found)
    lists: dict[str, list[str]] = {"edited": [], "commands": [], "branches": []}
    for (name, habit), count in sorted(sessions.items(), key=lambda item: (-item[1], item[0])):
        if habit and count > 1:
            lists[name].append(f"{habit} ({count})")
    return lists


def _habits_of(root: str, transcript: Transcript) -> set[tuple[str, str]]:
    found = set()
    for event in transcript.live_events():
        found.add(("branches", event.branch))
        if event.kind == events.RESULT and event.command:
            found.update(("commands", words) for words in _first_words(event.command, event.syntax))
        elif event.kind == events.RESULT and event.action == events.EDIT:
            for path in map(PurePosixPath, filter(None, (within(root, path) for path in event.paths))):
                found.add(("edited", str(path.with_name(f"*{path.suffix}"))))
    return found


def _first_words(script: str, dialect: str = events.POSIX) -> list[str]:
    commands = [command for command in syntax.parse(script, dialect) if command.program not in INCIDENTAL]
    starts = (" ".join(takewhile(_PLAIN_WORD.fullmatch, command.words[:_COMMAND_WORDS])) for command in commands)
    return list(filter(None, dict.fromkeys(starts)))


def _fitted(entries: list[str], name: str, room: float, root: str) -> str:
    """Returns the first entries that fit, redacted and sorted. Commands are cut short before any is left out."""
    lines = [line_for_sharing(entry[:4_000], root, _WIDTHS[0]) for entry in entries[: int(room) // 10]]
    for width in _WIDTHS:
        if name in ("hooks", "scripts") and sum(len(line) + 2 for line in lines) > room:
            lines = [shorten(line, width) for line in lines]
    return "; ".join(sorted(first_that_fit(lines, room, lambda line: len(line) + 2)))
