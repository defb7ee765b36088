"""Decide what to do with one mirror's folder. Nothing here writes."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping

from sessionwatch import __version__
from sessionwatch.core.conflicts import conflict_line
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.files import TEMPORARY_SUFFIX
from sessionwatch.core.text import read_bytes
from sessionwatch.mirrors.changes import Change, Outcome
from sessionwatch.mirrors.seal import Seal, mark, path_mark, read_seal, version_of, with_lf
from sessionwatch.mirrors.skill import LITTER, SKILL_FILE, File, Source, is_executable


class ForeignSkillError(Exception):
    """The folder holds a skill that we did not write."""


def compare(root: str, folder: str, wanted: Mapping[str, File], unsealed: Collection[str], *, force: bool) -> Outcome:
    """The changes that make `folder` hold `wanted`: all of them or, where a person has edited a file, none.

    `unsealed` has the marks of files that an interrupted sync wrote here.
    """
    path = os.path.join(root, folder)
    if wanted and _holds_exactly(path, wanted):
        return Outcome()
    seal = _own_seal(path)
    if not (seal or wanted or unsealed) or (seal and _must_stay(seal, wanted, os.path.basename(path))):
        return Outcome()
    marks = {*unsealed, *(seal.marks if seal else ())}
    steps = list(_steps(folder, _found_in(path), wanted, marks))
    edits = [change for change, is_edited in steps if is_edited]
    if edits and not force:
        seal = read_seal(wanted[SKILL_FILE].data) if wanted else seal
        problems = [_edited(change, folder, seal.source if seal else "") for change in edits]
        return Outcome(withheld=edits, problems=problems)
    return Outcome([change for change, _ in steps])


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
    if seal := read_seal(read_bytes(main_file) or b""):
        return seal
    raise ForeignSkillError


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
    replacement = read_seal(wanted[SKILL_FILE].data) if is_newer else None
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
        if name not in found:
            yield Change(f"{folder}/{name}", None, new, executable), False
        elif (old := _contents(found[name])) != new and with_lf(old) != with_lf(new):
            yield Change(f"{folder}/{name}", old, new, executable), _is_edited(name, old, new, marks)
        elif is_executable(found[name]) != executable and name != SKILL_FILE:
            yield Change(f"{folder}/{name}", new, new, executable), False


def _is_edited(name: str, old: bytes, new: bytes, marks: set[str]) -> bool:
    """A merge is no edit: git has both sides of a conflict, and a clean merge may leave only the seal behind."""
    if conflict_line(old.decode(errors="replace")) and not conflict_line(new.decode(errors="replace")):
        return False
    return mark(name, old) not in {*marks, mark(name, new)}


def _found_in(path: str) -> dict[str, os.DirEntry[str]]:
    return dict(_entries(path, "")) if os.path.isdir(path) and not os.path.islink(path) else {}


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
        remedy = f"Its source, {origin}, is gone: move the file elsewhere to keep it, or remove it with"
    elif source.startswith("sessionwatch:"):
        own = f".claude/skills/{folder.rpartition('/')[2]}"
        remedy = f"This skill comes with sessionwatch: move its folder to {own} to make it yours, or undo the edit with"
    else:
        remedy = f"Make the change in {source if change.path == f'{folder}/{SKILL_FILE}' else origin}, then run"
    return Problem(change.path, 0, "was edited by hand, and is kept", f"{remedy} `sessionwatch sync --force`.")
