"""The project's private folder: what one machine remembers and git never sees."""

from __future__ import annotations

import os

from sessionwatch.core import startup
from sessionwatch.core.files import Lock, WriteError, require_inside, write_bytes
from sessionwatch.core.paths import bytes_in, entries
from sessionwatch.core.project import FOLDER, Project, git_folder, repository_top

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HEADER = "# sessionwatch keeps these on this machine."
_PATTERNS = (
    "state/observation-events.ndjson",
    "state/sessionwatch/",
    "observations/meta.json",
    "observations/config.local.json",
)


def prepare(project: Project) -> None:
    """Make the private folder, having first hidden our local files from git."""
    require_inside(project.main_checkout, project.private)
    require_inside(project.root, project.observations)
    try:
        _hide_from_git(project.main_checkout)
        if project.root != project.main_checkout and os.path.isdir(project.folder):
            _hide_from_git(project.root)
        os.makedirs(project.private, mode=0o700, exist_ok=True)
        project.remember_checkouts()
    except OSError as error:
        raise WriteError(project.private, error) from None


def lock(project: Project) -> Lock:
    """Return the one lock that a command holds while it changes the project's files. Not re-entrant."""
    prepare(project)
    return Lock(os.path.join(project.private, "lock"))


def load(project: Project, name: str) -> dict[str, Any]:
    """Return a JSON file of the private folder, or one given by its whole path. A missing or damaged one is empty."""
    return startup.object_in(bytes_in(os.path.join(project.private, name)) or b"{}") or {}


def save(project: Project, name: str, state: dict[str, Any]) -> None:
    if not os.path.isdir(project.private):
        prepare(project)
    write_bytes(os.path.join(project.private, name), startup.dumps(state).encode(), mode=0o600, durable=False)


def names(project: Project, folder: str) -> list[str]:
    """Return the names of the files in one folder, without their ending."""
    files = map(os.path.basename, entries(os.path.join(project.private, folder)))
    return [name.removesuffix(".json") for name in files if name.endswith(".json")]


def claim(project: Project, *key: str) -> bool:
    """Return True for the first caller with this key, even among parallel hooks."""
    path = _claim_path(project, key)
    if not os.path.isdir(os.path.dirname(path)):
        prepare(project)
        os.makedirs(os.path.dirname(path), exist_ok=True)
    try:
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    except FileExistsError:
        return False
    return True


def is_claimed(project: Project, *key: str) -> bool:
    return os.path.exists(_claim_path(project, key))


def _claim_path(project: Project, key: tuple[str, ...]) -> str:
    return os.path.join(project.private, "claims", startup.digest("\n".join(key), 24))


def _hide_from_git(checkout: str) -> None:
    """Write an ignore file that hides itself too. If someone else's is there, use git's own local list."""
    ignore_file = os.path.join(checkout, FOLDER, ".gitignore")
    if not os.path.lexists(ignore_file):
        lines = [_HEADER, "/.gitignore", *(f"/{pattern}" for pattern in _PATTERNS)]
        write_bytes(ignore_file, "\n".join([*lines, ""]).encode(), durable=False)
    elif _HEADER.encode() not in bytes_in(ignore_file) and (git := git_folder(repository_top(checkout))):
        exclude = os.path.join(git, "info", "exclude")
        old = bytes_in(exclude)
        if _HEADER.encode() not in old:
            lines = ["", _HEADER, *(f"**/{FOLDER}/{pattern}" for pattern in _PATTERNS)]
            write_bytes(exclude, old + "\n".join([*lines, ""]).encode())
