"""Where a project is, and where our files lie in it."""

from __future__ import annotations

import os

FOLDER = ".ai-engineering"


class Project:
    """Paths are strings, because importing `pathlib` would double a hook's time."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = os.fspath(root)
        self.main_checkout = _main_checkout(self.root)
        self.folder = f"{self.root}{os.sep}{FOLDER}"
        self.observations = f"{self.folder}{os.sep}observations"
        self.store = f"{self.observations}{os.sep}observations.yml"
        self.archive = f"{self.observations}{os.sep}archive.yml"
        self.proposals = f"{self.observations}{os.sep}proposals.md"
        self.rules = f"{self.observations}{os.sep}rules.json"
        self.config = f"{self.observations}{os.sep}config.json"
        self.local_config = f"{self.observations}{os.sep}config.local.json"
        self.meta = f"{self.observations}{os.sep}meta.json"
        self.manifest = f"{self.folder}{os.sep}manifest.yml"
        self.state = f"{self.main_checkout}{os.sep}{FOLDER}{os.sep}state"
        self.log = f"{self.state}{os.sep}observation-events.ndjson"
        self.private = f"{self.state}{os.sep}sessionwatch"  # everything in here is ours, and none of it is in git

    def relative(self, path: str | os.PathLike[str]) -> str:
        """`path` from the root with forward slashes, or unchanged if it lies outside."""
        text = os.fspath(path)
        prefix = self.root.rstrip(os.sep) + os.sep
        return text[len(prefix) :].replace(os.sep, "/") if text.startswith(prefix) else text

    def checkouts(self) -> list[str]:
        """This checkout, the main one and every linked worktree: the folders whose sessions are this project's."""
        found = [self.root, self.main_checkout]
        registry = os.path.join(self.main_checkout, ".git", "worktrees")
        for name in sorted(os.listdir(registry)) if os.path.isdir(registry) else ():
            if link := _first_line(os.path.join(registry, name, "gitdir")):
                found.append(os.path.dirname(os.path.normpath(os.path.join(registry, name, link))))
        return list(dict.fromkeys(found))


def find_project(start: str | os.PathLike[str]) -> Project | None:
    """The nearest folder upwards that holds `.git` or `.ai-engineering`. The home folder is never a project."""
    folder = os.path.realpath(start)
    while not (os.path.exists(f"{folder}{os.sep}.git") or os.path.isdir(f"{folder}{os.sep}{FOLDER}")):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    return None if folder == os.path.realpath(os.path.expanduser("~")) else Project(folder)


def git_folder(checkout: str) -> str:
    """The folder that git shares between a repository's worktrees, or "" if `checkout` is not the top of one."""
    marker = f"{checkout}{os.sep}.git"
    if os.path.isdir(marker):
        return marker
    link = _first_line(marker)
    if not link.startswith("gitdir:"):
        return ""
    own = os.path.join(checkout, link[len("gitdir:") :].strip())
    return os.path.realpath(os.path.join(own, _first_line(os.path.join(own, "commondir"))))


def plugin_root() -> str:
    """The folder that holds hooks/, skills/ and templates/: inside the package in a wheel, else the repository."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    bundled = os.path.join(package, "plugin")
    return bundled if os.path.isdir(bundled) else os.path.dirname(os.path.dirname(package))


def _main_checkout(root: str) -> str:
    shared = git_folder(root)
    return os.path.dirname(shared) if os.path.basename(shared) == ".git" else root


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096)).strip()
    except OSError:
        return ""
