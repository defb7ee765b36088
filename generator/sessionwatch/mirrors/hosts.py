"""Where mirrors lie: each host's folder, at the project's root and in each package of a monorepo that has skills."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from sessionwatch.core.config import Config
from sessionwatch.core.errors import Problem
from sessionwatch.core.git import git_names
from sessionwatch.core.project import FOLDER, Project
from sessionwatch.generated.changes import SyncResult
from sessionwatch.mirrors.seal import holds_our_mirror
from sessionwatch.mirrors.sources import PROJECT_SKILLS, names_in, source_folders


class MirrorHost(NamedTuple):
    folder: str
    readers: tuple[str, ...]


HOSTS = {
    "agents": MirrorHost(".agents/skills", ("Copilot", "Codex", "Gemini", "OpenCode", "Cursor")),
    "copilot": MirrorHost(".github/skills", ("Copilot",)),
    "codex": MirrorHost(".codex/skills", ("Codex", "Cursor")),
    "gemini": MirrorHost(".gemini/skills", ("Gemini",)),
    "cursor": MirrorHost(".cursor/skills", ("Cursor",)),
    "opencode": MirrorHost(".opencode/skills", ("OpenCode",)),
}
# How an agent is told that only a person may invoke a skill. The rest cannot be told.
OBEY_THE_KEY = ("Copilot", "Cursor")
OBEY_THE_POLICY_FILE = ("Codex",)
_ON_MEETING_A_NAME_TWICE = {
    "Codex": "lists each skill twice",
    "Gemini": "finds each skill twice, and warns about it",
    "OpenCode": "finds each skill twice, and picks one by chance",
    "Cursor": "may list each skill twice",
}
# Skills below these are samples or other people's.
_NOT_PACKAGES = frozenset("fixtures __fixtures__ testdata templates node_modules vendor third_party".split())


def overlaps(hosts: Collection[str]) -> Iterator[str]:
    """A warning for each agent that reads more than one of these hosts' folders."""
    for agent, effect in _ON_MEETING_A_NAME_TWICE.items():
        folders = [host.folder for name, host in HOSTS.items() if name in hosts and agent in host.readers]
        if len(folders) > 1 and (agent != "Cursor" or "cursor" in hosts):
            yield f"{agent} reads {' and '.join(folders)}, so it {effect}. One of these folders is enough."


def cannot_hide(hosts: Collection[str]) -> list[str]:
    """The agents whose model may invoke any skill that it finds in these hosts' folders."""
    readers = {agent for name in hosts for agent in HOSTS[name].readers}
    return sorted(readers - {*OBEY_THE_KEY, *OBEY_THE_POLICY_FILE})


def mirrored_hosts(project: Project, config: Config) -> tuple[str, ...]:
    """The hosts that the settings name, and those that already hold a mirror of ours."""
    named = config.mirrors if config.is_set("mirrors") else ()
    return tuple(host for host in HOSTS if host in named or _has_mirrors(project, HOSTS[host].folder))


def usable_hosts(project: Project, package: str, hosts: Collection[str], result: SyncResult) -> list[str]:
    """The hosts whose folder no link leads out of the project, into the sources, or to another host's."""
    root = os.path.realpath(project.root)
    used = {os.path.realpath(os.path.join(root, folder)): folder for folder in source_folders(project, package)}
    folders = {name: package + host.folder for name, host in HOSTS.items()}
    for folder in folders.values():
        if not _is_behind_link(root, folder):
            used.setdefault(os.path.normpath(os.path.join(root, folder)), folder)
    usable = []
    for host, folder in folders.items():
        if host not in hosts:
            continue
        path = os.path.realpath(os.path.join(root, folder))
        shared = [other for place, other in used.items() if other != folder and _overlap(path, place)]
        if not Path(path).is_relative_to(root) or Path(path).is_relative_to(os.path.join(root, ".git")):
            cause = "is a link that leads outside the project, so nothing is written there"
            result.problems.append(Problem(folder, 0, cause, "Replace the link with a real folder."))
        elif shared:
            result.warnings.append(f"{folder} is linked with {shared[0]}, so it gets no mirrors of its own.")
        elif os.path.isfile(path) or os.path.isfile(os.path.dirname(path)):
            result.problems.append(Problem(folder, 0, "cannot be a folder: a file is in the way", "Move the file."))
        else:
            used[path] = folder
            usable.append(host)
    return usable


def _overlap(one: str, other: str) -> bool:
    return Path(one).is_relative_to(other) or Path(other).is_relative_to(one)


def _is_behind_link(root: str, folder: str) -> bool:
    path = os.path.normpath(os.path.join(root, folder))
    return os.path.realpath(path) != path


def _has_mirrors(project: Project, folder: str) -> bool:
    if _is_behind_link(os.path.realpath(project.root), folder):  # what lies there belongs to the other folder
        return False
    return any(holds_our_mirror(os.path.join(project.root, folder, name)) for name in names_in(project.root, folder))


def nested_packages(project: Project) -> list[str]:
    """Each folder below the root that holds skills or mirrors, with a slash at its end."""
    folders = [PROJECT_SKILLS, *(host.folder for host in HOSTS.values())]
    patterns = [f":(glob)*/**/{folder}/**" for folder in folders]
    found = set()
    for path in git_names(
        project.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *patterns
    ):
        for folder in folders:
            package, is_there, _ = path.partition(f"/{folder}/")
            if is_there:
                found.add(package)
    return [f"{package}/" for package in sorted(found) if _is_package(project, package)]


def _is_package(project: Project, package: str) -> bool:
    """A folder with our files in it is a project of its own, and so is all below it."""
    folder = project.root
    for name in package.split("/"):
        folder = os.path.join(folder, name)
        if name.startswith(".") or name in _NOT_PACKAGES or os.path.isdir(os.path.join(folder, FOLDER)):
            return False
    return True
