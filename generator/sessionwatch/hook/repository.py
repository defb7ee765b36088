"""What git says of one checkout. Each question is asked once, and all of them within one time limit."""

from __future__ import annotations

import os
import stat
import time

from sessionwatch.core.paths import native
from sessionwatch.core.project import git_folder, repository_top

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    Diff = dict[str, tuple[str, str]]  # each path, with the ids of its old and new content; "" where it has none

PATIENCE_SECONDS = 2
MAX_HASHED_BYTES = 4 * 1024 * 1024
MAX_HASHED_FILES = 2000

_BRANCH = "ref: refs/heads/"
_NOT_IN_HEAD = ".invalid"  # what HEAD names where git keeps its references in a table
_TRUNKS = ("main", "master", "trunk")
_LONG_LIVED = (*_TRUNKS, "develop", "dev", "development")
_UNFINISHED = ("rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")
_OWN_WORK = ("commit:", "commit (amend)", "commit (initial)", "cherry-pick", "revert", "am:")
_RAW_DIFF = ("diff-tree", "-r", "-z", "--no-renames", "--no-commit-id", "--no-ext-diff")
_REFLOG_BYTES = 128 * 1024


class NoAnswerError(Exception):
    """git is missing, slow or in the middle of something, or the folder is in no repository."""


class Change:
    """A file that differs from the last commit."""

    def __init__(self, committed: str, *, staged: bool, tracked: bool) -> None:
        self.committed = committed  # the id of its content in that commit
        self.staged = staged
        self.tracked = tracked


class Repository:
    """Paths are from `root`, which may be a folder of a larger repository."""

    def __init__(self, root: str, deadline: list[float]) -> None:
        """`deadline` is shared, and is empty until git is first asked."""
        self.root = native(root)
        self.top = repository_top(self.root)
        self.head = ""  # known once `status` has been asked; none before the first commit
        self._inner = f"{self.root[len(self.top) :]}/".replace(os.sep, "/").lstrip("/")
        self._git = os.path.join(self.top, ".git")
        if not os.path.isdir(self._git):  # a worktree or a submodule
            self._git = os.path.join(self.top, native(_end_of(self._git).strip().removeprefix("gitdir:").strip()))
        self._deadline = deadline
        self._answers: dict[tuple[str, ...], str | None] = {}
        self._status: dict[str, Change] | None = None
        self._ids: dict[str, str] = {}

    def has(self, name: str) -> bool:
        """Say whether git's own folder holds this."""
        return bool(self.top) and os.path.exists(os.path.join(self._git, name))

    def branch(self) -> str:
        """Return the branch that is checked out or being rebased, or ""."""
        head = _end_of(os.path.join(self._git, "HEAD")).strip() if self.top else ""
        if head == _BRANCH + _NOT_IN_HEAD:
            head = f"ref: {self.ask('symbolic-ref', '-q', 'HEAD').strip()}"
        for folder in filter(self.has, _UNFINISHED[:2]):
            head = f"ref: {_end_of(os.path.join(self._git, folder, 'head-name')).strip()}"
        return head.removeprefix(_BRANCH) if head.startswith(_BRANCH) else ""

    def status(self) -> dict[str, Change]:
        self._require_rest()
        if self._status is not None:
            return self._status
        options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "-uall")
        found: dict[str, Change] = {}
        for line in self.ask("status", *options, "--ignore-submodules=dirty", *self._pathspec()).split("\0"):
            if line.startswith("# branch.oid ") and "(" not in line:
                self.head = line.split()[-1]
            elif line.startswith("? ") and not line.endswith("/"):  # with a slash it is another repository
                found.setdefault(line[2:], Change("", staged=False, tracked=False))
            elif line.startswith("1 "):
                fields = line.split(" ", 8)
                found[fields[8]] = Change(_content(fields[6]), staged=fields[1][0] != ".", tracked=True)
        self._status = {path[len(self._inner) :]: change for path, change in found.items()}
        return self._status

    def diff(self, old: str, new: str) -> Diff:
        return {} if old == new else self._parsed(self.ask(*_RAW_DIFF, old, new, *self._pathspec()))

    def diff_of(self, commits: Iterable[str]) -> Diff:
        """Return what some commits changed. One may be followed by a space and the commit to compare it with."""
        listed = "".join(f"{commit}\n" for commit in commits)
        return (
            self._parsed(self.ask(*_RAW_DIFF, "--root", "--stdin", *self._pathspec(), stdin=listed)) if listed else {}
        )

    def commits_since(self, since: int, *, own: bool) -> list[str]:
        """Return the moves of HEAD, for `diff_of`: those that made a commit here, or all."""
        moves = []
        for line in _end_of(os.path.join(self._git, "logs", "HEAD"), _REFLOG_BYTES).split("\n"):
            facts, _, action = line.partition("\t")
            words = facts.split(" ")
            is_recent = len(words) > 4 and words[-2].isdecimal() and int(words[-2]) >= since // 1_000_000
            if not is_recent or len(words[0]) != len(words[1]):  # the first line may be cut
                continue
            if not own or (action.startswith(_OWN_WORK) and self._was_made_after(words[1], since)):
                moves.append(f"{words[1]} {_content(words[0])}".strip())
        return moves

    def base(self, source: str, branch: str, named: str = "") -> str:
        """Return the commit at which a branch left the nearest long-lived one, or "" if there is none.

        The base of a long-lived branch is its own copy on a remote. `named` is the base that a pull request asks for.
        """
        self._require_rest()
        names = [named] if named else [*_LONG_LIVED, "HEAD"]
        patterns = [f"refs/{place}/{name}" for name in names for place in ("heads", "remotes/*")]
        refs = self.ask("for-each-ref", "--format=%(refname)", *patterns).split()
        copies = [ref for ref in refs if ref.startswith("refs/remotes/") and ref.endswith(f"/{branch}")]
        if copies or (branch in _TRUNKS and not named):
            refs = copies
        refs = [ref for ref in refs if ref not in (f"refs/heads/{branch}", f"refs/heads/{source}")]
        refs = refs or self.ask("for-each-ref", "--format=%(refname)", f"refs/remotes/*/{branch}").split()
        return self.ask("merge-base", "--end-of-options", source, *refs).strip() if refs else ""

    def holds(self, commit: str, path: str) -> bool:
        return bool(self.ask("--literal-pathspecs", "ls-tree", "--name-only", commit, "--", self._inner + path))

    def content(self, path: str) -> str:
        """Return the id that git would give a file as it is, without running any filter. A missing one has none."""
        if path not in self._ids:
            self._ids[path] = self._hashed(os.path.join(self.root, path))
        return self._ids[path]

    def changed_at(self, path: str) -> int:
        """Return when a file last changed, in microseconds. For one that is gone, its folder tells."""
        file = os.path.join(self.root, path)
        while not os.path.lexists(file) and len(file) > len(self.root):
            file = os.path.dirname(file)
        facts = os.lstat(file)
        # A move keeps a file's own time, and changes the other. On Windows that is the time when it was made.
        return (max(facts.st_mtime_ns, facts.st_ctime_ns) if os.sep != "/" else facts.st_ctime_ns) // 1000

    def ask(self, *arguments: str, stdin: str = "") -> str:
        key = (*arguments, stdin)
        self._deadline[:] = self._deadline or [time.monotonic() + PATIENCE_SECONDS]
        left = self._deadline[0] - time.monotonic()
        if key not in self._answers and self.top and left > 0:
            from sessionwatch.core.git import GitError, run_git_guarded

            try:
                printed = run_git_guarded(self.top, *arguments, stdin=stdin.encode(), timeout=left)
                self._answers[key] = os.fsdecode(printed)
            except GitError:
                self._answers[key] = None
        answer = self._answers.get(key)
        if answer is None:
            raise NoAnswerError
        return answer

    def _require_rest(self) -> None:
        """In the middle of a rebase or a merge, what differs is other commits' work."""
        if any(map(self.has, _UNFINISHED)):
            raise NoAnswerError

    def _was_made_after(self, commit: str, since: int) -> bool:
        """The reflog has whole seconds. A new commit still has a file of its own, whose time is exact."""
        try:
            return (
                os.stat(os.path.join(git_folder(self.top), "objects", commit[:2], commit[2:])).st_mtime_ns
                >= since * 1000
            )
        except OSError:
            return True

    def _pathspec(self) -> tuple[str, ...]:
        return ("--", f":(literal){self._inner}") if self._inner else ("--",)

    def _parsed(self, raw: str) -> Diff:
        fields = raw.split("\0")
        pairs = zip(fields[1::2], (facts.split(" ") for facts in fields[::2]))
        return {path[len(self._inner) :]: (_content(facts[2]), _content(facts[3])) for path, facts in pairs}

    def _hashed(self, file: str) -> str:
        import hashlib

        try:
            facts = os.lstat(file)
            if stat.S_ISLNK(facts.st_mode):
                data = os.fsencode(os.readlink(file))
            elif (
                not stat.S_ISREG(facts.st_mode) or facts.st_size > MAX_HASHED_BYTES or len(self._ids) > MAX_HASHED_FILES
            ):
                return f"{facts.st_size} {facts.st_mtime_ns}"
            else:
                with open(file, "rb") as opened:
                    data = opened.read()
        except OSError:
            return ""
        algorithm = hashlib.sha256 if len(self.head) == 64 else hashlib.sha1
        return algorithm(b"blob %d\0%b" % (len(data), data)).hexdigest()


def _content(name: str) -> str:
    return name if name.strip("0") else ""


def _end_of(path: str, size: int = 4096) -> str:
    try:
        with open(path, "rb") as file:
            file.seek(max(file.seek(0, 2) - size, 0))
            return file.read().decode("utf-8", "replace")
    except (OSError, ValueError):
        return ""
