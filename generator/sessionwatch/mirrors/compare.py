"""Decide what to do with one mirror's folder. Nothing here writes."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping

from sessionwatch import __version__
from sessionwatch.core.conflicts import conflict_line
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.files import TEMPORARY_SUFFIX
from sessionwatch.core.text import read_bytes
from sessionwatch.mirrors.changes import Change, SyncResult
from sessionwatch.mirrors.formatting import reads_the_same
from sessionwatch.mirrors.seal import Seal, marks_of, path_mark, read_seal, version_of, without_seal
from sessionwatch.mirrors.skill import LITTER, SKILL_FILE, File, Source, is_executable


class ForeignSkillError(Exception):
    """The folder holds a skill that we did not write."""


def compare(
    root: str, folder: str, wanted: Mapping[str, File], unsealed: Collection[str], *, force: bool
) -> SyncResult:
    """The changes that make `folder` hold `wanted`: all of them or, where a person has edited a file, none.

    `unsealed` has the marks of files that an interrupted sync wrote here.
    """
    path = os.path.join(root, folder)
    if wanted and _holds_exactly(path, wanted):
        return SyncResult()
    seal = _own_seal(path)
    if not (seal or wanted or unsealed):
        return SyncResult()
    marks = set(unsealed)
    if seal:
        if _must_stay(seal, wanted, os.path.basename(path)):
            return SyncResult()
        marks |= seal.marks
    steps = list(_steps(folder, _found_in(path), wanted, marks))
    edits = [change for change, is_edited in steps if is_edited]
    if edits and not force:
        if wanted:
            seal = read_seal(wanted[SKILL_FILE].data)
        source = seal.source if seal else ""
        problems = [_edited(change, folder, source) for change in edits]
        return SyncResult(withheld=edits, problems=problems)
    return SyncResult([change for change, _ in steps])


def holds_our_mirror(path: str) -> bool:
    try:
        return _own_seal(path) is not None
    except (ForeignSkillError, BadFileError):
        return False


def _own_seal(path: str) -> Seal | None:
    """None if there is no skill here."""
    main_file = os.path.join(path, SKILL_FILE)
    if os.path.islink(path) or os.path.isfile(path) or os.path.islink(main_file):
        raise ForeignSkillError
    if not os.path.lexists(main_file):
        if os.path.lexists(os.path.join(path, SKILL_FILE.lower())):
            raise ForeignSkillError
        return None
    seal = read_seal(read_bytes(main_file) or b"")
    if seal is None:
        raise ForeignSkillError
    return seal


def _holds_exactly(path: str, wanted: Mapping[str, File]) -> bool:
    """The usual case, which needs no hashing."""
    found = _found_in(path)
    return found.keys() == wanted.keys() and all(
        _contents(entry) == wanted[name].data and is_executable(entry) == wanted[name].executable
        for name, entry in found.items()
    )


def _must_stay(seal: Seal, wanted: Mapping[str, File], name: str) -> bool:
    """A newer sessionwatch's bundled skill, or a mirror that someone copied to start a skill of their own."""
    is_newer = seal.version > version_of(__version__)
    if not wanted:
        return is_newer or seal.name != name or Source("", seal.source.rpartition("/")[0]).name != name
    if not is_newer:
        return False
    replacement = read_seal(wanted[SKILL_FILE].data)
    return bool(replacement and replacement.version)


def _steps(
    folder: str, found: Mapping[str, os.DirEntry[str]], wanted: Mapping[str, File], marks: set[str]
) -> Iterator[tuple[Change, bool]]:
    """Each change, and whether it would undo a person's work. Removals come first, and SKILL.md last."""
    written = {known.partition(".")[0] for known in marks}
    for name in sorted(found.keys() - wanted.keys(), key=lambda name: (name == SKILL_FILE, name)):
        in_the_way = any(other.startswith(f"{name}/") or name.startswith(f"{other}/") for other in wanted)
        if name.endswith(TEMPORARY_SUFFIX):
            yield Change(f"{folder}/{name}", b"", None), False
        elif in_the_way or name == SKILL_FILE or path_mark(name) in written:
            old = _contents(found[name])
            yield Change(f"{folder}/{name}", old, None), _is_edited(name, old, b"", marks)
    for name, (new, executable) in wanted.items():
        path = f"{folder}/{name}"
        if name not in found:
            yield Change(path, None, new, executable), False
            continue
        old = _contents(found[name])
        if not _is_current(name, old, new, marks) or (name == SKILL_FILE and not _vouches(old, wanted)):
            yield Change(path, old, new, executable), _is_edited(name, old, new, marks)
        elif is_executable(found[name]) != executable and name != SKILL_FILE:
            yield Change(path, old, old, executable), False


def _is_current(name: str, old: bytes, new: bytes, marks: set[str]) -> bool:
    """Whether a file is what we want, or that after a formatter has been over it."""
    old, new = without_seal(name, old), without_seal(name, new)
    if old == new:
        return True
    is_as_we_wrote_it = marks_of(name, old)[0] in marks
    return not is_as_we_wrote_it and reads_the_same(name, old, new)


def _vouches(skill_file: bytes, wanted: Mapping[str, File]) -> bool:
    """Whether the seal that is there will do for these files."""
    seal = read_seal(skill_file)
    if seal is None or {mark.partition(".")[0] for mark in seal.marks} != set(map(path_mark, wanted)):
        return False
    return all(seal.marks.intersection(marks_of(name, file.data)) for name, file in wanted.items())


def _is_edited(name: str, old: bytes, new: bytes, marks: set[str]) -> bool:
    """A merge is no edit: git has both sides of a conflict, and a clean merge may leave only the seal behind."""
    if conflict_line(old.decode(errors="replace")) and not conflict_line(new.decode(errors="replace")):
        return False
    return {*marks, *marks_of(name, new)}.isdisjoint(marks_of(name, old))


def _found_in(path: str) -> dict[str, os.DirEntry[str]]:
    if not os.path.isdir(path) or os.path.islink(path):
        return {}
    return dict(_entries(path, ""))


def _entries(path: str, prefix: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    with os.scandir(path) as listing:
        for entry in listing:
            if not entry.is_dir(follow_symlinks=False):
                yield prefix + entry.name, entry
            elif entry.name not in LITTER:
                yield from _entries(entry.path, f"{prefix}{entry.name}/")


def _contents(entry: os.DirEntry[str]) -> bytes:
    """A link is never followed: it reads as an edit."""
    if entry.is_symlink():
        return b"a link to " + os.fsencode(os.readlink(entry))
    return read_bytes(entry.path) or b""


def _edited(change: Change, folder: str, source: str) -> Problem:
    origin = source.rpartition("/")[0] + change.path.removeprefix(folder)
    if change.new is None:
        remedy = (
            f"Its source, {origin}, is gone or ignored by git: move the file elsewhere to keep it, or remove it with"
        )
    elif source.startswith("sessionwatch:"):
        own = f".claude/skills/{folder.rpartition('/')[2]}"
        remedy = f"This skill comes with sessionwatch: move its folder to {own} to make it yours, or undo the edit with"
    elif change.path == f"{folder}/{SKILL_FILE}":
        remedy = f"Make the change in {source}, then run"
    else:
        remedy = f"Make the change in {origin}, then run"
    return Problem(change.path, 0, "was edited by hand, and is kept", f"{remedy} `sessionwatch sync --force`.")
