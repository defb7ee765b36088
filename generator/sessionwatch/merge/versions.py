"""Find the versions that a file was merged from: in git's index, in its history, or between the conflict markers.

Git's own copies are better than the markers, since they show the base and each side unmixed. But they know nothing
of what a person has typed since, so they are used only while the file is as git left it.
"""

import os
import tempfile
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from sessionwatch.core.conflicts import Versions, conflict_line, is_marker, split
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.git import GitError, ask_git, git_names, run_git
from sessionwatch.core.text import decode, read_text

BASE, OURS, THEIRS = 1, 2, 3  # the index's stages
MAX_REFLOG = 500

Commits = tuple[str, str, str]  # base, ours and theirs


class Git:
    def __init__(self, root: str) -> None:
        self.root = root

    @cached_property
    def unmerged(self) -> dict[str, dict[int, str]]:
        """For each path that is in conflict, the blob of each stage."""
        found: dict[str, dict[int, str]] = {}
        for entry in self._names("ls-files", "-z", "--unmerged"):
            facts, _, path = entry.partition("\t")
            _, blob, stage = facts.split()
            found.setdefault(path, {})[int(stage)] = blob
        return found

    def blob(self, name: str) -> bytes | None:
        return self._ask("cat-file", "blob", name)

    def unstaged(self) -> set[str]:
        """The changed, deleted and new files, less those that git ignores."""
        return set(self._names("ls-files", "-z", "--modified", "--others", "--exclude-standard"))

    def is_rebasing(self) -> bool:
        """Only its folder tells, since git may leave REBASE_HEAD behind."""
        folder = os.fsdecode(self._ask("rev-parse", "--git-dir") or b"").rstrip("\n")
        return any(Path(self.root, folder, name).is_dir() for name in ("rebase-merge", "rebase-apply"))

    def merges_of(self, path: str) -> list[Commits]:
        """The merges that may have made a file what it is: one under way, the last rebase, the file's last commit."""
        last = self._words("rev-list", "-1", "--parents", "HEAD", "--", path)
        if len(last) != 3:
            return self._recent_merges
        _, ours, theirs = last
        return self._recent_merges + self._with_base(ours, theirs)

    def merge_text(self, versions: Versions) -> str | None:
        """What git makes of three versions. None if it finds a conflict."""
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, name) for name in ("ours", "base", "theirs")]
            for path, text in zip(paths, (versions.ours, versions.base or "", versions.theirs)):
                path.write_bytes(text.encode())
            merged = self._ask("merge-file", "--stdout", *map(str, paths))
        return None if merged is None else merged.decode()

    def stage(self, paths: Collection[str]) -> None:
        if paths:
            names = b"".join(os.fsencode(path) + b"\0" for path in paths)
            self._do("update-index", "--add", "--remove", "-z", "--stdin", stdin=names)

    def stage_content(self, path: str, data: bytes) -> None:
        """Stage `data` as a tracked file's content, whatever the file itself holds."""
        mode = self._words("ls-files", "--stage", "--", path)[0]
        blob = self._do("hash-object", "-w", "--stdin", stdin=data).decode().strip()
        prefix = os.fsdecode(self._do("rev-parse", "--show-prefix")).rstrip("\n")
        self._do("update-index", "--cacheinfo", f"{mode},{blob},{prefix}{path}")

    @cached_property
    def _recent_merges(self) -> list[Commits]:
        return self._under_way() + self._last_rebase()

    def _under_way(self) -> list[Commits]:
        if self._ask("rev-parse", "--quiet", "--verify", "MERGE_HEAD"):
            return self._with_base("HEAD", "MERGE_HEAD")
        for head in ("REBASE_HEAD", "CHERRY_PICK_HEAD"):
            if self._ask("rev-parse", "--quiet", "--verify", head):
                return [(f"{head}^", "HEAD", head)]
        return []

    def _last_rebase(self) -> list[Commits]:
        """A rebase starts by moving from the old tip to the new base, which only the reflog remembers."""
        reflog = self._names("log", "--walk-reflogs", "-z", f"-{MAX_REFLOG}", "--format=%H %gs", "HEAD", "--")
        moves = [move.split(" ", 1) for move in reflog]
        for (new_base, what), (old_tip, _) in pairwise(moves):
            if "(start): checkout" in what:
                return self._with_base(new_base, old_tip)
        return []

    def _with_base(self, ours: str, theirs: str) -> list[Commits]:
        return [(base, ours, theirs) for base in self._words("merge-base", "--all", ours, theirs)]

    def _names(self, *arguments: str) -> list[str]:
        return git_names(self.root, "--literal-pathspecs", *arguments)

    def _words(self, *arguments: str) -> list[str]:
        return os.fsdecode(self._ask(*arguments) or b"").split()

    def _ask(self, *arguments: str) -> bytes | None:
        return ask_git(self.root, "--literal-pathspecs", *arguments)

    def _do(self, *arguments: str, stdin: bytes = b"") -> bytes:
        try:
            return run_git(self.root, "--literal-pathspecs", *arguments, stdin=stdin)
        except GitError as error:
            raise SessionwatchError(
                f"The files are mended, but git could not stage them ({error}). "
                "Put that right, then run `sessionwatch resolve` again."
            ) from None


def find_versions(git: Git, path: str) -> Versions:
    """A file with nothing to merge is both of its own sides."""
    file = Path(git.root, path)
    text = read_text(file).replace("\n\ufeff", "\n")  # a marker on the first line pushes a byte order mark down
    staged = staged_versions(git, path)
    unmerged = Versions(text, text, text)
    if conflict_line(text) and staged:
        return staged if _covers(staged, text) else split(text, file)._replace(base=staged.base)
    if conflict_line(text):
        known = (versions for versions in _from_history(git, path) if _covers(versions, text))
        return next(known, None) or split(text, file)
    if staged and text in ("", staged.ours, staged.theirs):  # deleted on one side, or binary to git, as UTF-16 is
        return staged
    if staged or not text:
        return unmerged
    return next((versions for versions in _from_history(git, path) if git.merge_text(versions) == text), unmerged)


def staged_versions(git: Git, path: str) -> Versions | None:
    """A side that deleted the file counts as not having changed it, so that nothing is lost with it."""
    blobs = git.unmerged.get(path)
    if not blobs:
        return None
    texts = {stage: decode(git.blob(blob) or b"", Path(git.root, path)) for stage, blob in blobs.items()}
    base = texts.get(BASE)
    return Versions(base, texts.get(OURS, base or ""), texts.get(THEIRS, base or ""))


def _from_history(git: Git, path: str) -> Iterator[Versions]:
    for commits in git.merges_of(path):
        base, ours, theirs = (
            decode(git.blob(f"{commit}:./{path}") or b"", path, errors="replace") for commit in commits
        )
        if len({base, ours, theirs}) == 3:
            yield Versions(base, ours, theirs)


def _covers(versions: Versions, text: str) -> bool:
    """Whether every line of the file comes from one of these versions."""
    known = {line for version in versions for line in (version or "").split("\n")}
    return all(line in known or is_marker(line) for line in text.split("\n") if line)
