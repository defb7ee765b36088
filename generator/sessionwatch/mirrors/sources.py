"""Find and read the skills to mirror: the project's own, then ours."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.git import ignored
from sessionwatch.core.project import Project, plugin_root
from sessionwatch.formats.frontmatter import parse
from sessionwatch.mirrors.changes import Change, SyncResult, problems_of
from sessionwatch.mirrors.listing import Listing, list_skill
from sessionwatch.mirrors.manifest import is_plugin
from sessionwatch.mirrors.packages import PROJECT_SKILLS
from sessionwatch.mirrors.skill import SKILL_FILE, AuthoredSkill, Source, main_file_in

PLUGIN_SKILLS = "skills"

# Each skill by the name of its mirror. None stands for one that cannot be read, whose mirror must stay.
Skills = dict[str, AuthoredSkill | None]


def source_folders(project: Project, package: str = "") -> list[str]:
    if not package and is_plugin(project):
        return [PLUGIN_SKILLS, PROJECT_SKILLS]
    return [package + PROJECT_SKILLS]


def read_skills(project: Project, package: str, result: SyncResult) -> Skills:
    sources = _chosen_sources(project, package, result)
    skills: Skills = dict.fromkeys(sources)
    listings: dict[str, Listing] = {}
    for name, source in sources.items():
        if not os.path.exists(source.path):
            result.warnings.append(f"{source.folder} is a broken link, so its mirrors stay as they are.")
            continue
        try:
            listings[name] = list_skill(source)
        except (BadFileError, OSError) as error:
            result.problems += problems_of(error)
    own = [listing for listing in listings.values() if not listing.source.bundled]
    hidden = ignored(project.root, [path for listing in own for path in listing.paths()])
    for name, listing in listings.items():
        try:
            skills[name] = listing.read(hidden)
        except (BadFileError, OSError) as error:
            result.problems += problems_of(error)
        result.warnings += listing.warnings
    return skills


def foresee(project: Project, skills: Skills, changes: Iterable[Change]) -> None:
    """Make `skills` what they would be after these changes to the project's files."""
    for change in changes:
        source = Source(project.root, change.path.removesuffix(f"/{SKILL_FILE}"))
        if source.folder != f"{PROJECT_SKILLS}/{source.name}":
            continue
        old = skills.pop(source.name, None)
        if change.new is None:
            continue
        is_private = bool(ignored(project.root, [change.path]))
        files = old.files if old else {}
        skills[source.name] = AuthoredSkill(source, parse(change.new.decode(), change.path), files, is_private)


def _chosen_sources(project: Project, package: str, result: SyncResult) -> dict[str, Source]:
    chosen: dict[str, Source] = {}
    for folder in source_folders(project, package):
        for source in _sources_in(project.root, folder):
            first = chosen.setdefault(source.name, source)
            if first is not source and os.path.realpath(first.path) != os.path.realpath(source.path):
                cause = f"is not mirrored, because {first.folder} takes the name {source.name}"
                result.problems.append(Problem(source.folder, 0, cause, "Rename one of them."))
    if not package:
        for source in _sources_in(plugin_root(), PLUGIN_SKILLS):
            chosen.setdefault(source.name, source._replace(bundled=True))
    return chosen


def _sources_in(root: str, folder: str) -> Iterator[Source]:
    path = os.path.join(root, folder)
    if not os.path.isdir(path):
        return
    found = [Source(root, f"{folder}/{name}") for name in os.listdir(path) if not name.startswith(".")]
    # Of two folders that give one name, the one that is spelled so comes first.
    for source in sorted(found, key=lambda source: (source.folder != f"{folder}/{source.name}", source.folder)):
        try:
            main_file = main_file_in(source.path)
        except NotADirectoryError:
            continue
        except OSError:  # `read_skills` says why
            main_file = SKILL_FILE
        if main_file:
            yield source._replace(main_file=main_file)
