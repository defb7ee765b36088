"""The one way to run git. Hooks never do."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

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
    """Those of `paths` that `git add` would pass over. They are absolute or from `root`, and need not exist."""
    top = Path(root).resolve()
    repositories: dict[str, tuple[Path, str] | None] = {}
    questions: dict[Path, dict[str, list[str]]] = {}
    for path in paths:
        folder, name = os.path.split(path)
        if folder not in repositories:
            repositories[folder] = _repository_of((top / folder).resolve(), top)
        found = repositories[folder]
        if found:
            repository, inside = found
            questions.setdefault(repository, {}).setdefault(f"{inside}/{name}", []).append(path)
    answers: set[str] = set()
    for repository, asked in questions.items():
        names = b"".join(os.fsencode(name) + b"\0" for name in asked)
        for name in git_names(str(repository), "check-ignore", "-z", "--stdin", stdin=names):
            answers.update(asked.get(name, ()))
    return answers


def _repository_of(folder: Path, top: Path) -> tuple[Path, str] | None:
    """Where to ask about a folder, and its path from there. git refuses to answer for a submodule's files."""
    if not folder.is_relative_to(top):
        return None
    repository = folder
    while repository != top and not (repository / ".git").exists():
        repository = repository.parent
    return repository, folder.relative_to(repository).as_posix()
