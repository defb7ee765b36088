"""The passages of the files in which a project instructs its agents: CLAUDE.md, AGENTS.md, .claude/rules, imports."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from sessionwatch.core.errors import BadFileError
from sessionwatch.core.git import GitError, git_names, run_git
from sessionwatch.core.jsonfile import read_object
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.core.text import read_lossy
from sessionwatch.deliver.agents_md import with_blank_block
from sessionwatch.formats import frontmatter
from sessionwatch.formats.instructions import imports, passages, split_frontmatter
from sessionwatch.formats.markdown import Warn, prose_conflict_line, read_markdown
from sessionwatch.generated.edits import stamp_in
from sessionwatch.hosts import CLAUDE
from sessionwatch.hosts.fields import texts_in
from sessionwatch.lessons.lesson import APPROVED, Lesson
from sessionwatch.lessons.personal_files import LOCAL_NAME, PersonalFiles

MAX_FILE_CHARS = 1_000_000

_NAMES = ("claude.md", "agents.md", LOCAL_NAME)
_MAX_IMPORT_DEPTH = 4  # as in Claude Code


class Passage(NamedTuple):
    """A part of an instruction file, which may state a rule."""

    file: str  # from the project's root
    line: int
    heading: str
    text: str
    scope: str  # the paths that it applies to, if not the whole project
    digest: str
    anchor: str


class _File(NamedTuple):
    name: str
    body: str  # what reaches the model, less what we generated; every line keeps its number
    scope: str


def written_passages(project: Project, warn: Warn) -> list[Passage]:
    """Returns the passages, those nearest the root first. Each file that is left out is named in a warning."""
    unique: dict[str, Passage] = {}
    first_under: dict[str, tuple[str, ...]] = {}
    for file in _instruction_files(project, warn):
        for each in passages(file.body):
            key = f"{file.scope}\n{each.digest}"
            if first_under.setdefault(key, each.headings[-1:]) != each.headings[-1:]:  # there it may mean another thing
                key += "".join(each.headings[-1:]) or "\n"
            anchor = "r" + digest(key, 8)
            heading = " > ".join(each.headings)
            unique.setdefault(
                anchor, Passage(file.name, each.line, heading, each.text, file.scope, each.digest, anchor)
            )
    return list(unique.values())


def changed_rules(project: Project, lessons: Iterable[Lesson]) -> dict[str, str]:
    """Returns a warning, by the lesson's id, for each lesson in force or waiting whose rule is no longer written."""
    in_play = [lesson for lesson in lessons if lesson.is_open or lesson.status == APPROVED]
    audited = [(lesson, lesson.written_rule) for lesson in in_play if lesson.written_rule]
    if not audited:
        return {}
    written = {passage.digest for passage in written_passages(project, lambda warning: None)}
    return {lesson.id: _why_gone(project, lesson, rule.file) for lesson, rule in audited if rule.digest not in written}


def text_if_readable(path: Path) -> str:
    """For a file that a brief can do without. A sandbox, or its size, may keep it from being read."""
    try:
        return read_lossy(path)
    except BadFileError:
        return ""


def _why_gone(project: Project, lesson: Lesson, file: str) -> str:
    behind = f'The rule in {file} behind {lesson.id} ("{lesson.title}")'
    path = Path(project.root, file)
    if os.path.isfile(path) and not PersonalFiles(project).shared([path]):
        return (
            f"{behind} is in a personal file, which is not read. If its words are private, "
            f"take them out of {project.relative(project.observations)} before you commit."
        )
    verb = "retire" if lesson.status == APPROVED else "reject"
    return (
        f"{behind} has been changed or removed. "
        f"Run `sessionwatch audit` to read it again, or `sessionwatch {verb} {lesson.id}`."
    )


def _instruction_files(project: Project, warn: Warn) -> Iterator[_File]:
    personal = PersonalFiles(project)
    root = personal.root
    excluded = _excluded_globs(root)
    scopes = dict.fromkeys(_outer_files(root), "") | {root / name: _folder_scope(name) for name in _entry_points(root)}
    met = set()
    for depth in range(_MAX_IMPORT_DEPTH + 2):
        imported: dict[Path, str] = {}
        for path in personal.shared(path for path in scopes if not _is_generated(path)):
            real = path.resolve()
            if real in met:
                continue
            met.add(real)
            name = real.relative_to(root).as_posix()
            if reason := _why_left_out(real, depth, excluded):
                warn(f"{name} was left out: {reason}.")
            elif file := _read(real, name, scopes[path], warn, is_rule=_is_rule(path.as_posix())):
                yield file
                for target in imports(file.body):
                    imported.setdefault(real.parent / os.path.expanduser(target), file.scope)
        scopes = imported
    for warning in personal.warnings():
        warn(warning)


def _why_left_out(path: Path, depth: int, excluded: list[str]) -> str:
    if depth > _MAX_IMPORT_DEPTH:
        return f"Claude Code follows imports only {_MAX_IMPORT_DEPTH} deep, so it never reads this one"
    if any(fnmatchcase(path.as_posix(), glob) for glob in excluded):
        return "claudeMdExcludes keeps Claude Code from reading it"
    if path.name.startswith(".env") or path.suffix == ".env":
        return "it may hold secrets"
    return ""


def _excluded_globs(root: Path) -> list[str]:
    globs = []
    for file in (Path(CLAUDE.home(), "settings.json"), *root.glob(".claude/settings*.json")):
        with suppress(BadFileError):  # the client does without such a file too
            globs += texts_in(read_object(str(file)).get("claudeMdExcludes"))
    return globs


def _outer_files(root: Path) -> list[Path]:
    """Returns where Claude Code finds instructions outside the project."""
    home = Path(CLAUDE.home())
    above = [folder / name for folder in root.parents for name in ("CLAUDE.md", "CLAUDE.local.md")]
    return [home / "CLAUDE.md", *above, *sorted(home.glob("rules/**/*.md"))]


def _entry_points(root: Path) -> list[str]:
    """Returns the files that a host loads by itself, but for those deep in a folder that git ignores."""
    top = [*root.glob("*"), *root.glob(".claude/*"), *_through_links(root / ".claude" / "rules", set())]
    names = {path.relative_to(root).as_posix() for path in top} | set(_nested(root))
    wanted = [name for name in names if _is_entry_point(PurePosixPath(name))]
    return sorted(wanted, key=lambda name: (name.count("/"), not name.lower().endswith("claude.md"), name))


def _through_links(folder: Path, met: set[str]) -> Iterator[Path]:
    met.add(os.path.realpath(folder))
    for path in sorted(folder.glob("*")):
        yield path
        if os.path.isdir(path) and os.path.realpath(path) not in met:
            yield from _through_links(path, met)


def _nested(root: Path) -> Iterator[str]:
    patterns = [f":(glob,icase)**/{name}" for name in (*_NAMES, ".claude/rules/**")]
    untracked = ("ls-files", "-z", "--others", "--exclude-standard")
    try:
        listing = run_git(str(root), *untracked, "--", *patterns)
    except GitError:  # a project needs no repository
        for folder, folders, names in os.walk(root):
            folders[:] = [name for name in folders if name == ".claude" or not name.startswith((".", "node_modules"))]
            yield from (Path(folder, name).relative_to(root).as_posix() for name in names)
        return
    yield from map(os.fsdecode, listing.split(b"\0"))
    yield from git_names(str(root), "ls-files", "-z", "--recurse-submodules", "--", *patterns)
    for name in git_names(str(root), *untracked, "--ignored", "--directory"):
        yield f"{name}CLAUDE.md" if name.endswith("/") else name


def _is_entry_point(path: PurePosixPath) -> bool:
    return "node_modules" not in path.parts and (_is_rule(str(path)) or path.name.lower() in _NAMES)


def _is_rule(path: str) -> bool:
    return "/.claude/rules/" in f"/{path}" and path.lower().endswith(".md")


def _folder_scope(name: str) -> str:
    folders = list(takewhile(lambda part: part != ".claude", name.split("/")[:-1]))
    return "/".join([*folders, "**"]) if folders else ""


def _read(path: Path, name: str, scope: str, warn: Warn, *, is_rule: bool) -> _File | None:
    try:
        text = read_markdown(path, warn)
        if len(text) > MAX_FILE_CHARS:
            warn(f"{name} is longer than the limit of {MAX_FILE_CHARS:,} characters, and was left out. Split it.")
            return None
        if line := prose_conflict_line(text):
            warn(f"{name}:{line} has a merge conflict, so the file was left out. Settle it.")
            return None
        header, body = split_frontmatter(with_blank_block(text))
        globs = frontmatter.parse(f"---\n{header}\n---\n", name).fields.get("paths")
    except BadFileError as error:
        warn(str(error.problems[0]))
        return None
    if globs and is_rule:
        listed = globs if isinstance(globs, list) else [globs]
        scope = ", ".join(f"{scope.removesuffix('**')}{glob}" for glob in listed)
    return _File(name, body, scope)


def _is_generated(path: Path) -> bool:
    return _is_rule(path.as_posix()) and os.path.isfile(path) and stamp_in(text_if_readable(path)) is not None
