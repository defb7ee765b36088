"""The two things that sync asks of git. Without git, or outside a repository, there is simply no answer."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator

MAX_VERSIONS = 30


def ignored_paths(root: str, folders: list[str]) -> set[str]:
    """The untracked files and folders in `folders` that git ignores."""
    listing = _ask(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--", *folders)
    return {os.fsdecode(path).rstrip("/") for path in listing.split(b"\0") if path}


def earlier_versions(root: str, path: str) -> Iterator[bytes]:
    """A file as it is staged, and as its latest commits had it."""
    for commit in ["", *_ask(root, "rev-list", f"-{MAX_VERSIONS}", "HEAD", "--", path).decode().split()]:
        yield _ask(root, "cat-file", "blob", f"{commit}:./{path}")


def _ask(root: str, *arguments: str) -> bytes:
    try:
        return subprocess.run(["git", *arguments], cwd=root, capture_output=True, stdin=subprocess.DEVNULL).stdout
    except OSError:
        return b""
