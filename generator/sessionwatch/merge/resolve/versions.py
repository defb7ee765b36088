"""Find the versions that a file was merged from: in the index, in history, or else between its conflict markers.

Git's own copies are better than the markers, since they show the base and each side unmixed. But they know nothing
of what a person has typed since, so they are used only while the file is as git left it.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from sessionwatch.core.conflicts import Versions, conflict_line, is_marker, split
from sessionwatch.core.text import decode, read_text
from sessionwatch.merge.resolve.git import BASE, OURS, THEIRS, Git


def find_versions(git: Git, path: str) -> Versions:
    """A file with nothing to merge is both of its own sides."""
    file = Path(git.root, path)
    text = read_text(file).replace("\n\ufeff", "\n")  # a marker on the first line pushes a byte order mark down
    staged = staged_versions(git, path)
    unmerged = Versions(text, text, text)
    if conflict_line(text) and staged:
        if _covers(staged, text):
            return staged
        return split(text, file)._replace(base=staged.base)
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
