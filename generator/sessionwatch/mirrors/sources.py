"""Find the skills to mirror: the project's own, then ours."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.project import Project, plugin_root
from sessionwatch.formats.frontmatter import parse
from sessionwatch.mirrors.changes import Change, Outcome
from sessionwatch.mirrors.git import ignored_paths
from sessionwatch.mirrors.manifest import is_plugin
from sessionwatch.mirrors.skill import SKILL_FILE, Skill, Source, main_file_in, read_skill

PROJECT_SKILLS = ".claude/skills"
PLUGIN_SKILLS = "skills"


def source_folders(project: Project) -> list[str]:
    return [PLUGIN_SKILLS, PROJECT_SKILLS] if is_plugin(project) else [PROJECT_SKILLS]


def read_skills(project: Project, outcome: Outcome) -> dict[str, Skill | None]:
    """Each skill by the name of its mirror. None stands for one that cannot be read, whose mirror must stay."""
    folders = source_folders(project)
    ignored = ignored_paths(project.root, folders)
    sources = [source for folder in folders for source in _sources_in(project.root, folder)]
    sources += [source._replace(bundled=True) for source in _sources_in(plugin_root(), PLUGIN_SKILLS)]
    chosen: dict[str, Source] = {}
    for source in sources:
        first = chosen.setdefault(source.name, source)
        if not source.bundled and first is not source and os.path.realpath(first.path) != os.path.realpath(source.path):
            cause = f"is not mirrored, because {first.folder} takes the name {source.name}"
            outcome.problems.append(Problem(source.folder, 0, cause, "Rename one of them."))
    return {name: _read(source, set() if source.bundled else ignored, outcome) for name, source in chosen.items()}


def foresee(project: Project, skills: dict[str, Skill | None], changes: Iterable[Change]) -> dict[str, Skill | None]:
    """The skills as they would be after these changes to the project's files."""
    for path, _, new, _ in changes:
        source = Source(project.root, path.removesuffix(f"/{SKILL_FILE}"))
        if source.folder != f"{PROJECT_SKILLS}/{source.name}":
            continue
        old = skills.pop(source.name, None)
        if new is not None:
            skills[source.name] = Skill(source, parse(new.decode(), path), old.files if old else {})
    return skills


def _sources_in(root: str, folder: str) -> Iterator[Source]:
    path = os.path.join(root, folder)
    found = [Source(root, f"{folder}/{name}") for name in (os.listdir(path) if os.path.isdir(path) else ())]
    # Of two folders that give one name, the one that is spelled so comes first.
    for source in sorted(found, key=lambda source: (source.folder != f"{folder}/{source.name}", source.folder)):
        if source.folder.startswith(f"{folder}/."):
            continue
        try:
            if main_file := main_file_in(source.path):
                yield source._replace(main_file=main_file)
        except NotADirectoryError:
            pass
        except OSError:  # `_read` says why
            yield source


def _read(source: Source, ignored: set[str], outcome: Outcome) -> Skill | None:
    if not os.path.exists(source.path):
        outcome.warnings.append(f"{source.folder} is a broken link, so its mirrors stay as they are.")
        return None
    try:
        skill = read_skill(source, ignored)
    except BadFileError as error:
        outcome.problems += error.problems
    except OSError as error:
        cause = f"cannot be read ({error.strerror})"
        outcome.problems.append(Problem(error.filename or source.folder, 0, cause, "Check its permissions."))
    else:
        outcome.warnings += skill.warnings
        return skill
    return None
