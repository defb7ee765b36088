"""Where a project is, and where our files lie in it."""

from __future__ import annotations

import os

from sessionwatch.core.paths import bytes_in, entries, in_checkouts, native, within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

FOLDER = ".ai-engineering"

_MAX_READ_BYTES = 1 << 20


class Project:
    """Paths are strings, because importing `pathlib` would double a hook's time."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = os.fspath(root)
        self.main_checkout = _main_checkout(self.root)  # holds the state that all worktrees share
        self.folder = f"{self.root}{os.sep}{FOLDER}"
        self.observations = f"{self.folder}{os.sep}observations"
        self.store = f"{self.observations}{os.sep}observations.yml"
        self.archive = f"{self.observations}{os.sep}archive.yml"
        self.proposals = f"{self.observations}{os.sep}proposals.md"
        self.rules = f"{self.observations}{os.sep}rules.json"
        self.checks = f"{self.observations}{os.sep}checks.json"
        self.config = f"{self.observations}{os.sep}config.json"
        self.local_config = f"{self.observations}{os.sep}config.local.json"
        self.meta = f"{self.observations}{os.sep}meta.json"
        self.manifest = f"{self.folder}{os.sep}manifest.yml"
        self.state = f"{self.main_checkout}{os.sep}{FOLDER}{os.sep}state"
        self.log = f"{self.state}{os.sep}observation-events.ndjson"
        self.private = f"{self.state}{os.sep}sessionwatch"  # everything in here is ours, and none of it is in git
        self.places = f"{self.private}{os.sep}checkouts"  # every folder that has been a checkout, a line each

    @property
    def lasting(self) -> str:
        """The folder for what the report counts. It lies in git's own, where `git clean` does not reach.

        The rest of the local state stays in `private`, since an agent's sandbox may not write to git's folder.
        """
        top = repository_top(self.root)
        if not top or not os.path.isfile(os.path.join(git_folder(top), "HEAD")):
            return self.private
        inner = self.root[len(top) :].replace(os.sep, "-")  # a project may be one folder of a larger repository
        return os.path.join(git_folder(top), f"sessionwatch{inner}")

    def relative(self, path: str | os.PathLike[str]) -> str:
        """Returns `path` from the root with forward slashes, or unchanged if it lies outside."""
        text = os.fspath(path)
        return within(self.root, text) or text

    def checkouts(self) -> list[str]:
        """Returns this checkout, the main one and every linked worktree."""
        top = repository_top(self.root)
        if not top:
            return [self.root]
        shared = git_folder(top)
        tops = [_shared_checkout(shared) or top, *_linked_worktrees(shared).values()]
        inner = self.root[len(top) :]  # a project may be one folder of a larger repository
        return list(dict.fromkeys([self.root, *(each + inner for each in tops)]))

    def repository(self) -> str:
        """Returns one path for all checkouts. Any folder can claim to be a worktree, so git's own list decides."""
        top = repository_top(self.root)
        shared = git_folder(top)
        if top and top in (_shared_checkout(shared), *_linked_worktrees(shared).values()):
            return shared + self.root[len(top) :]
        return self.root

    def former_checkouts(self) -> list[str]:
        """Returns the removed worktrees and earlier places of this project, unless something else lies there now."""
        return [folder for folder in _lines(self.places) if os.path.isabs(folder) and not os.path.exists(folder)]

    def roots(self) -> list[str]:
        """Returns the present and former checkouts. One that lies inside another comes before it."""
        return sorted({*self.checkouts(), *self.former_checkouts()}, key=lambda root: (-len(root), root))

    def checkout_of(self, path: str) -> str:
        """Returns the present or former checkout that holds an absolute path, or "" if none does."""
        return in_checkouts(self.roots(), path)[0]

    def in_force(self, cwd: str) -> list[Project]:
        """Returns the checkouts whose guards and checks hold for a call in `cwd`, the one that holds it first.

        A worktree starts from what was pushed, so it may lack what a person has approved in the main checkout.
        """
        roots = [self.root, _default_checkout(self.root)]
        if cwd and cwd != self.root:
            roots.insert(0, self.checkout_of(native(cwd)))
        return [self if root == self.root else Project(root) for root in dict.fromkeys(roots) if root]

    def is_elsewhere(self, folder: str) -> bool:
        """Returns whether a folder is in a repository that is neither this one, a submodule, nor one above it."""
        top = repository_top(os.path.realpath(folder))
        if not top or within(top, self.root) is not None:
            return False
        own = repository_top(self.root)
        if not own:  # a project may be a plain folder of several repositories
            return within(self.root, top) is None
        return within(git_folder(own), git_folder(top)) is None

    def remember_checkouts(self) -> None:
        """Record today's checkouts, so that their sessions stay ours after a removal or a move."""
        known = _lines(self.places)
        new = [root for root in self.checkouts() if root not in known and "\n" not in root]
        if new and not os.path.islink(self.places):
            with open(self.places, "ab") as file:
                file.write(os.fsencode("".join(f"\n{root}\n" for root in new)))


def find_project(start: str | os.PathLike[str]) -> Project | None:
    """Returns the nearest folder upwards that holds `.git` or `.ai-engineering`. The home folder is never a project."""
    folder = os.path.realpath(native(os.fspath(start)))
    top = _nearest(folder, _is_root)
    if not top or within(top, os.path.realpath(os.path.expanduser("~"))) == "":
        return None
    return Project(top)


def session_project(launch: str, cwd: str) -> Project | None:
    """Returns the project in which a session began, wherever its shell has gone since.

    If it began in none, or the host does not say, that is the nearest project above `cwd` that already uses us.
    """
    if launch and (project := find_project(launch)):
        return project
    nearest = project = find_project(cwd or launch or os.getcwd())
    while project and not _is_in_use(project):
        project = _enclosing_project(project)
    return project if project or launch else nearest


def git_folder(checkout: str) -> str:
    """Returns the folder that git shares between worktrees, or "" if `checkout` is not the top of one."""
    dot_git = f"{checkout}{os.sep}.git"
    if os.path.isdir(dot_git):
        return dot_git
    link = _first_line(dot_git)
    if not link.startswith("gitdir:"):
        return ""
    own = os.path.join(checkout, native(link[len("gitdir:") :].strip()))
    return os.path.realpath(os.path.join(own, _first_line(os.path.join(own, "commondir"))))


def plugin_root() -> str:
    """Returns the folder with hooks/, skills/ and templates/: inside the package in a wheel, else the repository."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    bundled = os.path.join(package, "plugin")
    return bundled if os.path.isdir(bundled) else os.path.dirname(os.path.dirname(package))


def _is_root(folder: str) -> bool:
    return os.path.exists(f"{folder}{os.sep}.git") or os.path.isdir(f"{folder}{os.sep}{FOLDER}")


def _enclosing_project(project: Project) -> Project | None:
    parent = os.path.dirname(project.root)
    return None if parent == project.root else find_project(parent)


def _is_in_use(project: Project) -> bool:
    return os.path.isdir(project.folder) or os.path.isdir(project.state)


def repository_top(folder: str) -> str:
    """Returns the top folder of the checkout that holds a path, or "" if git knows none."""
    return _nearest(folder, git_folder)


def _nearest(folder: str, is_wanted: Callable[[str], object]) -> str:
    """Returns the first wanted folder from this one upwards, or ""."""
    while not is_wanted(folder):
        if (parent := os.path.dirname(folder)) == folder:
            return ""
        folder = parent
    return folder


def _main_checkout(root: str) -> str:
    shared = git_folder(root)
    if os.path.basename(shared) == ".git":
        return os.path.dirname(shared)
    if not shared or os.path.isdir(os.path.join(root, FOLDER, "state", "sessionwatch")):
        return root  # earlier releases gave each worktree of a bare repository its own state, which stays in use
    if root in _linked_worktrees(shared).values():
        return _shared_checkout(shared) or shared
    return root


def _shared_checkout(shared: str) -> str:
    """Returns the folder that a git folder belongs to, or "" for a bare repository that stands alone."""
    parent = os.path.dirname(shared)
    if os.path.basename(shared) == ".git" or git_folder(parent) == shared:  # the second is the `.bare` layout
        return parent
    for line in _lines(os.path.join(shared, "config")):  # a submodule's
        key, _, value = line.partition("=")
        if key.strip() == "worktree":
            return os.path.realpath(os.path.join(shared, value.strip()))
    return ""


def _default_checkout(root: str) -> str:
    """Returns the main checkout. A bare repository has none, so there it is the worktree of the default branch."""
    top = repository_top(root)
    if not top or os.path.isdir(f"{top}{os.sep}.git"):
        return root
    shared, inner = git_folder(top), root[len(top) :]
    head = _first_line(os.path.join(shared, "HEAD"))
    for record, worktree in _linked_worktrees(shared).items():
        if head.startswith("ref:") and _first_line(os.path.join(record, "HEAD")) == head:
            return worktree + inner
    return (_shared_checkout(shared) or top) + inner


def _linked_worktrees(shared: str) -> dict[str, str]:
    """Returns each worktree's folder, by the folder of git's record of it."""
    found = {}
    for record in entries(os.path.join(shared, "worktrees")):
        if link := _first_line(os.path.join(record, "gitdir")):
            found[record] = os.path.dirname(os.path.normpath(os.path.join(record, native(link))))
    return found


def _first_line(path: str) -> str:
    lines = _lines(path) or [""]
    return lines[0].strip()


def _lines(path: str) -> list[str]:
    text = bytes_in(path, _MAX_READ_BYTES).decode("utf-8", "surrogateescape")
    return [line for line in text.split("\n") if line and "\0" not in line]
