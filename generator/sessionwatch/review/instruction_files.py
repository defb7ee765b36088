"""Find the files in which a project instructs its agents: CLAUDE.md, AGENTS.md, .claude/rules, and their imports."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from sessionwatch.core.errors import BadFileError
from sessionwatch.core.git import GitError, run_git
from sessionwatch.core.project import Project
from sessionwatch.formats import frontmatter
from sessionwatch.formats.markdown import Warn, read_markdown, without_code, without_comments

MAX_FILE_CHARS = 1_000_000

_NAMES = ("claude.md", "agents.md")
_TEXT_SUFFIXES = (".md", ".markdown", ".mdc", ".txt")  # an import may name any file, and this text goes to a model
_MAX_IMPORT_DEPTH = 5
_CODE_SPAN = re.compile(r"`[^`\n]*`")
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s#])+)")


class InstructionFile(NamedTuple):
    path: str  # from the project's root
    text: str  # without frontmatter, comments or what we generated; every line keeps its number
    scope: str  # the paths that it applies to, if not the whole project


def instruction_files(project: Project, warn: Warn) -> list[InstructionFile]:
    """Returns each file once, those nearest the root first. One that cannot be read gets a warning."""
    root = Path(project.root).resolve()
    queue = [(root / name, _folder_scope(name), 0) for name in _entry_points(root)]
    found: dict[Path, InstructionFile] = {}
    for path, scope, depth in queue:
        real = Path(os.path.realpath(path))
        if real in found or not real.is_relative_to(root) or not os.path.isfile(real):
            continue
        try:
            file = _read(real, real.relative_to(root).as_posix(), scope, warn)
        except BadFileError as error:
            warn(str(error.problems[0]))
            continue
        found[real] = file
        if depth < _MAX_IMPORT_DEPTH:
            queue.extend((real.parent / name, file.scope, depth + 1) for name in _imports(file.text))
    return [file for file in found.values() if file.text.strip()]


def _entry_points(root: Path) -> list[str]:
    """Returns the files that a host loads by itself. Those at the top count even if git ignores them."""
    top = [*root.glob("*"), *root.glob(".claude/*"), *root.glob(".claude/rules/**/*")]
    names = {path.relative_to(root).as_posix() for path in top} | set(_nested(root))
    wanted = [name for name in names if _is_entry_point(PurePosixPath(name))]
    return sorted(wanted, key=lambda name: (name.count("/"), not name.lower().endswith("claude.md"), name))


def _nested(root: Path) -> Iterator[str]:
    patterns = [f":(glob,icase)**/{name}" for name in (*_NAMES, ".claude/rules/**")]
    try:
        listing = run_git(str(root), "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *patterns)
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
    from sessionwatch.deliver.stamp import stamp_in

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
