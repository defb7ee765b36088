"""Compare paths as the disk does, however a host or a shell spells them."""

from __future__ import annotations

import os

_DRIVE_MOUNTS = ("/cygdrive/", "/")  # Cygwin's /cygdrive/c/x; Git Bash's /c/x and an editor's /c:/x
_ignores_case: dict[str, bool] = {}


def native(path: str) -> str:
    """Returns the path in this system's spelling. Only Windows has others."""
    if os.sep == "/":
        return path
    path = path.replace("\\", "/")
    if path.startswith("//?/") and path[5:6] == ":":
        path = path[4:]
    elif path.startswith("//?/UNC/"):
        path = "//" + path.removeprefix("//?/UNC/")
    for mount in _DRIVE_MOUNTS:
        drive, _, rest = path.removeprefix(mount).partition("/")
        letter = drive.removesuffix(":")
        if path.startswith(mount) and len(letter) == 1 and letter.isalpha():
            path = f"{letter.upper()}:/{rest}"
            break
    return path.replace("/", "\\")


def ignores_case(folder: str) -> bool:
    """Returns whether the disk that holds `folder` takes `Gen` and `gen` for one name."""
    if os.sep != "/":
        return True
    if folder not in _ignores_case:
        parent, name = os.path.split(folder)
        if name and name == name.swapcase():
            _ignores_case[folder] = ignores_case(parent)
        else:
            _ignores_case[folder] = bool(name) and _is_same(folder, os.path.join(parent, name.swapcase()))
    return _ignores_case[folder]


def within(folder: str, path: str) -> str | None:
    """Returns `path` from `folder` with forward slashes, "" for the folder itself, and None if it lies outside.

    Both must be absolute and free of `..`. Links are not followed.
    """
    prefix = native(folder).rstrip(os.sep) + os.sep
    whole = native(path).rstrip(os.sep) + os.sep
    opening = whole[: len(prefix)]
    if opening == prefix or (opening.lower() == prefix.lower() and ignores_case(folder)):
        return whole[len(prefix) : -1].replace(os.sep, "/")
    return None


def _is_same(one: str, other: str) -> bool:
    try:
        return os.path.samestat(os.lstat(one), os.lstat(other))
    except (OSError, ValueError):
        return False
