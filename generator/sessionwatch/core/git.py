"""The one way to run git."""

from __future__ import annotations

import os

from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.paths import bytes_in
from sessionwatch.core.project import git_folder
from sessionwatch.core.spawn import output_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from pathlib import Path

PATIENCE_SECONDS = 60

# The first two keep git from starting a program that a repository's own settings name.
_SETTINGS = ("-c", "core.fsmonitor=", "-c", "log.showSignature=false", "--no-optional-locks")


class GitError(SessionwatchError):
    """git is missing, hung or refused. The message is the reason alone."""


def run_git(root: str, *arguments: str, stdin: bytes = b"") -> bytes:
    """What git prints when it is run in `root`."""
    from sessionwatch.core import processes

    try:
        done = processes.run(["git", *_SETTINGS, *arguments], cwd=root, stdin=stdin, timeout=PATIENCE_SECONDS)
    except processes.ProcessError as error:
        raise GitError(str(error).rstrip(".")) from None
    if done.returncode:
        raise GitError(done.stderr.decode(errors="replace").strip().partition("\n")[0])
    return done.stdout


def ask_git_guarded(root: str, *arguments: str, stdin: bytes = b"", timeout: float) -> bytes | None:
    """Like `ask_git`, for hooks, which act in any folder that is opened, such as a stranger's unpacked archive.

    git reaches no remote, and runs no filter that the repository's own settings name. A submodule has settings of its
    own, so give `status` the option `--ignore-submodules=dirty`.
    """
    settings = ["-c", "safe.bareRepository=explicit"]
    if _may_name_filters(root):
        listing = _run_quickly(root, "config", "--list", "--show-scope", "--name-only", "-z", timeout=timeout)
        if listing is None:
            return None
        fields = os.fsdecode(listing).split("\0")
        for scope, key in zip(fields[::2], fields[1::2]):
            if scope in ("local", "worktree") and key.startswith("filter."):
                if "=" in key:  # such a setting cannot be switched off
                    return None
                settings += ["-c", f"{key}="]
    return _run_quickly(root, *settings, *arguments, stdin=stdin, timeout=timeout)


def _run_quickly(root: str, *arguments: str, stdin: bytes = b"", timeout: float) -> bytes | None:
    command = ["git", "-C", root, *_SETTINGS, *arguments]
    try:
        return output_of(command, timeout=timeout, env={"GIT_ALLOW_PROTOCOL": "none"}, stdin=stdin)
    except (OSError, ValueError, SessionwatchError):
        return None


def _may_name_filters(root: str) -> bool:
    """Nearly every repository's settings show at a glance that they name none, which spares a process."""
    shared = git_folder(root)
    if not shared or os.path.exists(os.path.join(shared, "commondir")):
        return True
    text = bytes_in(os.path.join(shared, "config")).lower()
    return not text or any(word in text for word in (b"filter", b"include", b"worktreeconfig"))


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


def read_blobs(root: str, ids: Iterable[str], limit: int) -> dict[str, bytes | None]:
    """The contents that git has under these ids, with None for one of over `limit` bytes."""
    from io import BytesIO

    listing = run_git(root, "cat-file", "--batch-check", stdin="\n".join(ids).encode()).decode()
    sizes = {id: int(size) for id, *_, size in map(str.split, listing.splitlines()) if size.isdecimal()}
    wanted = [id for id, size in sizes.items() if size <= limit]
    stream = BytesIO(run_git(root, "cat-file", "--batch", stdin="\n".join(wanted).encode()))
    blobs: dict[str, bytes | None] = dict.fromkeys(sizes)
    for id in wanted:
        stream.readline()
        blobs[id] = stream.read(sizes[id] + 1)[:-1]
    return blobs


def ignored(root: str, paths: Iterable[str]) -> set[str]:
    """Those of `paths` that `git add` would pass over. They are absolute or from `root`, and need not exist."""
    from pathlib import Path

    top = Path(root).resolve()
    repositories: dict[str, tuple[Path, str] | None] = {}
    questions: dict[Path, dict[str, list[str]]] = {}
    for path in paths:
        folder, name = os.path.split(path)
        if folder not in repositories:
            repositories[folder] = _repository_of((top / folder).resolve(), top)
        if found := repositories[folder]:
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
    repository = next(each for each in (folder, *folder.parents) if each == top or (each / ".git").exists())
    return repository, folder.relative_to(repository).as_posix()
