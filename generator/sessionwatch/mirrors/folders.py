"""Which hosts' folders can take mirrors, and which already hold some."""

from __future__ import annotations

import os
from collections.abc import Collection

from sessionwatch.core.config import Config
from sessionwatch.core.errors import Problem
from sessionwatch.core.project import Project
from sessionwatch.mirrors.changes import SyncResult
from sessionwatch.mirrors.compare import holds_our_mirror
from sessionwatch.mirrors.hosts import HOSTS
from sessionwatch.mirrors.skill import is_within
from sessionwatch.mirrors.sources import source_folders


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
        if not is_within(path, root) or is_within(path, os.path.join(root, ".git")):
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


def names_in(project: Project, folder: str) -> list[str]:
    path = os.path.join(project.root, folder)
    return os.listdir(path) if os.path.isdir(path) else []


def _overlap(one: str, other: str) -> bool:
    return is_within(one, other) or is_within(other, one)


def _is_behind_link(root: str, folder: str) -> bool:
    path = os.path.normpath(os.path.join(root, folder))
    return os.path.realpath(path) != path


def _has_mirrors(project: Project, folder: str) -> bool:
    if _is_behind_link(os.path.realpath(project.root), folder):  # what lies there belongs to the other folder
        return False
    return any(holds_our_mirror(os.path.join(project.root, folder, name)) for name in names_in(project, folder))
