"""Find the files in which a project instructs its agents: CLAUDE.md, AGENTS.md, .claude/rules, and their imports."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from sessionwatch.core.errors import BadFileError
from sessionwatch.core.git import GitError, ask_git, run_git
from sessionwatch.core.project import Project
from sessionwatch.formats import frontmatter
from sessionwatch.formats.markdown import Warn, read_markdown, without_code, without_comments
from sessionwatch.hosts import CLAUDE
from sessionwatch.review.personal_files import LOCAL_NAME, PersonalFiles

MAX_FILE_CHARS = 1_000_000

_NAMES = ("claude.md", "agents.md", LOCAL_NAME)
_TEXT_SUFFIXES = (".md", ".markdown", ".mdc", ".txt")  # an import may name any file, and this text goes to a model
_MAX_IMPORT_DEPTH = 5
_CODE_SPAN = re.compile(r"`[^`\n]*`")
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s#])+)")


class InstructionFile(NamedTuple):
    path: str  # from the project's root
    text: str  # without frontmatter, comments or what we generated; every line keeps its number
    scope: str  # the paths that it applies to, if not the whole project


def instruction_files(project: Project, warn: Warn) -> list[InstructionFile]:
    """Returns each file once, those nearest the root first. One that is personal or cannot be read gets a warning."""
    personal = PersonalFiles(project)
    root = personal.root
    scopes = dict.fromkeys(_outer_files(root), "") | {root / name: _folder_scope(name) for name in _entry_points(root)}
    found: dict[Path, InstructionFile] = {}
    for _ in range(_MAX_IMPORT_DEPTH + 1):
        imported: dict[Path, str] = {}
        for path in personal.shared(scopes):
            real = path.resolve()
            if real in found:
                continue
            try:
                file = found[real] = _read(real, real.relative_to(root).as_posix(), scopes[path], warn)
            except BadFileError as error:
                warn(str(error.problems[0]))
                continue
            for name in _imports(file.text):
                imported.setdefault(real.parent / os.path.expanduser(name), file.scope)
        scopes = imported
    for warning in personal.warnings():
        warn(warning)
    return [file for file in found.values() if file.text.strip()]


def _outer_files(root: Path) -> list[Path]:
    """Returns where Claude Code finds instructions outside the project."""
    home = Path(CLAUDE.home())
    above = [folder / name for folder in root.parents for name in ("CLAUDE.md", "CLAUDE.local.md")]
    return [home / "CLAUDE.md", *above, *sorted(home.glob("rules/**/*.md"))]


def _entry_points(root: Path) -> list[str]:
    """Returns the files that a host loads by itself, but for those deep in a folder that git ignores."""
    patterns = (
        "*",
        ".claude/*",
        ".claude/rules/*",
        ".claude/rules/*/**/*",
    )  # `*` enters a linked folder; `**` does not
    top = [path for pattern in patterns for path in root.glob(pattern)]
    names = {path.relative_to(root).as_posix() for path in top} | set(_nested(root))
    wanted = [name for name in names if _is_entry_point(PurePosixPath(name))]
    return sorted(wanted, key=lambda name: (name.count("/"), not name.lower().endswith("claude.md"), name))


def _nested(root: Path) -> Iterator[str]:
    patterns = [f":(glob,icase)**/{name}" for name in (*_NAMES, ".claude/rules/**")]
    command = ("ls-files", "-z", "--others", "--exclude-standard")
    try:
        listing = run_git(str(root), *command, "--cached", "--", *patterns)
        listing += ask_git(str(root), *command, "--ignored", "--directory", "--", *patterns) or b""
    except GitError:  # a project needs no repository
        for folder, folders, names in os.walk(root):
            folders[:] = [name for name in folders if name != "node_modules" and not name.startswith(".")]
            yield from (Path(folder, name).relative_to(root).as_posix() for name in names)
    else:
        yield from map(os.fsdecode, listing.split(b"\0"))


def _is_entry_point(path: PurePosixPath) -> bool:
    if "node_modules" in path.parts:
        return False
    is_rule = "/.claude/rules/" in f"/{path}" and path.suffix.lower() == ".md"
    return is_rule or path.name.lower() in _NAMES


def _folder_scope(name: str) -> str:
    folders = list(takewhile(lambda part: part != ".claude", name.split("/")[:-1]))
    return "/".join([*folders, "**"]) if folders else ""


def _read(path: Path, name: str, scope: str, warn: Warn) -> InstructionFile:
    text = read_markdown(path, warn)
    if len(text) > MAX_FILE_CHARS:
        warn(f"{name} is longer than the limit of {MAX_FILE_CHARS:,} characters, and was left out. Split it.")
        return InstructionFile(name, "", scope)
    if "<!-- sessionwatch" in text:
        text = _without_ours(text)
    document = frontmatter.parse(text, name)
    globs = document.fields.get("paths")
    if globs:
        scope = ", ".join(map(str, globs)) if isinstance(globs, list) else str(globs)
    text = "\n" * (text.count("\n") - document.body.count("\n")) + document.body
    return InstructionFile(name, without_comments(text), scope)


def _without_ours(text: str) -> str:
    """Returns nothing of a rule that we generated, and AGENTS.md with our block blanked."""
    from sessionwatch.deliver.agents_md import BEGIN, END
    from sessionwatch.generated.edits import stamp_in

    if stamp_in(text):
        return ""
    before, _, rest = text.partition(BEGIN)
    ours, end, after = rest.partition(END)
    if not end:
        return text
    return before + "\n" * ours.count("\n") + after


def _imports(text: str) -> Iterator[str]:
    if "@" not in text:
        return
    for name in _IMPORT.findall(_CODE_SPAN.sub("", without_code(text))):
        name = name.replace("\\ ", " ").rstrip(".,;:)")
        if name.lower().endswith(_TEXT_SUFFIXES) and name.isprintable():
            yield name
