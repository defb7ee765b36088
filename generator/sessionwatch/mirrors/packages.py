"""Find the folders of a monorepo that have skills of their own. Their mirrors lie beside them."""

from __future__ import annotations

import os

from sessionwatch.core.git import git_names
from sessionwatch.core.project import FOLDER, Project
from sessionwatch.mirrors.hosts import HOSTS

PROJECT_SKILLS = ".claude/skills"

# Skills below these are samples or other people's.
_NOT_PACKAGES = frozenset("fixtures __fixtures__ testdata templates node_modules vendor third_party".split())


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
