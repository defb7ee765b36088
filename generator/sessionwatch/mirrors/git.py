"""The two things that sync asks of git. Without git, or outside a repository, there is simply no answer."""

from __future__ import annotations

from collections.abc import Iterator

from sessionwatch.core.git import ask_git, git_names

MAX_VERSIONS = 30


def ignored_paths(root: str, folders: list[str]) -> set[str]:
    """The untracked files and folders in `folders` that git ignores."""
    names = git_names(
        root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--", *folders
    )
    return {name.rstrip("/") for name in names}


def earlier_versions(root: str, path: str) -> Iterator[bytes]:
    """A file as it is staged, and as its latest commits had it."""
    commits = ask_git(root, "rev-list", f"-{MAX_VERSIONS}", "HEAD", "--", path) or b""
    for commit in ["", *commits.decode().split()]:
        yield ask_git(root, "cat-file", "blob", f"{commit}:./{path}") or b""
