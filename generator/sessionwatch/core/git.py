"""The one way to run git. Hooks never do."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterable

from sessionwatch.core.errors import SessionwatchError

PATIENCE_SECONDS = 60


class GitError(SessionwatchError):
    """git is missing, hung or refused. The message is the reason alone."""


def run_git(root: str, *arguments: str, stdin: bytes = b"") -> bytes:
    """What git prints when it is run in `root`."""
    command = ["git", "-c", "log.showSignature=false", *arguments]
    try:
        done = subprocess.run(command, cwd=root, input=stdin, capture_output=True, timeout=PATIENCE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitError(str(error)) from None
    if done.returncode:
        raise GitError(done.stderr.decode(errors="replace").strip().partition("\n")[0])
    return done.stdout


def ask_git(root: str, *arguments: str, stdin: bytes = b"") -> bytes | None:
    """Like `run_git`, but None where git has no answer, as outside a repository."""
    try:
        return run_git(root, *arguments, stdin=stdin)
    except GitError:
        return None


def git_names(root: str, *arguments: str, stdin: bytes = b"") -> list[str]:
    """The entries that a command prints when it is given `-z`."""
    listing = ask_git(root, *arguments, stdin=stdin) or b""
    return [os.fsdecode(name) for name in listing.split(b"\0") if name]


def ignored(root: str, paths: Iterable[str]) -> set[str]:
    """Those of `paths`, which are from `root` and need not exist, that `git add` would pass over."""
    asked = b"".join(os.fsencode(path) + b"\0" for path in paths)
    if not asked:
        return set()
    return set(git_names(root, "check-ignore", "-z", "--stdin", stdin=asked))
