"""Compare paths as the disk does, however a host or a shell spells them, and look at what lies at one."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

MAX_CHOICES = 256

_CLIENT_WORKTREES = ".claude/worktrees/"  # each is a checkout, also after Claude Code has removed it
_ignores_case: dict[str, bool] = {}


def is_windows_path(path: str) -> bool:
    return (path[1:2] == ":" and path[:1].isalpha()) or path.startswith("\\\\")


def portable(path: str) -> str:
    """Returns a Windows path with forward slashes, and its drive as Git Bash spells it: `/c/Users`."""
    path = path.replace("\\", "/").replace("//?/UNC/", "//").removeprefix("//?/").removeprefix("/cygdrive")
    bare = path.removeprefix("/")  # an editor writes /c:/Users
    if is_windows_path(bare):
        return f"/{bare[0].lower()}/{bare[2:].lstrip('/')}"
    return path


def native(path: str) -> str:
    """Returns the path in this system's spelling. Only Windows has others."""
    if os.sep == "/":
        return path
    path = portable(path)
    if path[:1] == "/" and path[1:2].isalpha() and path[2:3] in ("", "/"):
        path = f"{path[1].upper()}:/{path[3:]}"
    return path.replace("/", "\\")


def ignores_case(folder: str) -> bool:
    """Returns whether the disk that holds `folder` takes `Gen` and `gen` for one name."""
    if os.sep != "/" or is_windows_path(folder):
        return True
    if folder not in _ignores_case:
        parent, name = os.path.split(folder)
        if name and name == name.swapcase():
            _ignores_case[folder] = ignores_case(parent)
        else:
            _ignores_case[folder] = bool(name) and is_same_file(folder, os.path.join(parent, name.swapcase()))
    return _ignores_case[folder]


def within(folder: str, path: str) -> str | None:
    """Returns `path` from `folder` with forward slashes, "" for the folder itself, and None if it lies outside.

    Both must be absolute and free of `..`. Links are not followed. A path from Windows is known on any system.
    """
    prefix = folder
    if os.sep != "/" or is_windows_path(folder) or is_windows_path(path):
        prefix, path = portable(folder), portable(path)
    prefix, whole = prefix.rstrip("/") + "/", path.rstrip("/") + "/"
    opening = whole[: len(prefix)]
    if opening == prefix or (opening.lower() == prefix.lower() and ignores_case(folder)):
        return whole[len(prefix) : -1]
    return None


def in_checkouts(roots: Iterable[str], path: str) -> tuple[str, str]:
    """Returns the first checkout that holds an absolute path and the path from there, or two empty strings."""
    for root in roots:
        inner = within(root, path)
        if inner is None:
            continue
        if inner.startswith(_CLIENT_WORKTREES):
            name, _, inner = inner.removeprefix(_CLIENT_WORKTREES).partition("/")
            return os.path.join(root, ".claude", "worktrees", name), inner or "."
        return root, inner or "."
    return "", ""


def brace_choices(text: str, least: int = 1) -> list[str]:
    """Returns `a{b,c}` as `ab` and `ac`. Braces with fewer than the `least` choices stay, as in a shell."""
    found = [""]
    while len(found) < MAX_CHOICES:
        head, _, rest = text.partition("{")
        choices, closed, tail = rest.partition("}")
        if not closed or choices.count(",") + 1 < least:
            break
        found = [start + head + choice for start in found for choice in choices.split(",")[:MAX_CHOICES]]
        text = tail
    return [start + text for start in found[:MAX_CHOICES]]


def bytes_in(path: str | os.PathLike[str], limit: int = -1, *, from_end: bool = False) -> bytes:
    """Returns a file's bytes, or at most `limit` from its start or its end. One that cannot be read has none."""
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            excess = os.fstat(file.fileno()).st_size - limit
            if from_end and excess > 0:
                file.seek(excess)
            return file.read(limit if excess > 0 else -1)  # a limit is allocated whole, however small the file
    except OSError:
        return b""


def entries(folder: str | os.PathLike[str]) -> list[str]:
    """Returns the paths in a folder, in order. One that cannot be read has none."""
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    except OSError:
        return []


def is_same_file(one: str, other: str) -> bool:
    """Returns whether two names lead to one file. A symbolic link is a file of its own."""
    try:
        return os.path.samestat(os.lstat(one), os.lstat(other))
    except (OSError, ValueError):
        return False
