"""A mirror's seal, and what it allows `sync` to do with the mirror's folder. Nothing here writes.

The seal is the last line of the frontmatter. Its entries each hold a hash of a file's path, then a fingerprint of its
content. No path is ever read from a mirror, so a forged one cannot direct a removal.
"""

import os
import re
from collections.abc import Iterator, Mapping
from hashlib import sha256
from typing import NamedTuple

from sessionwatch import __version__
from sessionwatch.core.conflicts import conflict_line
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.files import TEMPORARY_SUFFIX
from sessionwatch.core.text import decode, read_bytes
from sessionwatch.generated.changes import Change, SyncResult
from sessionwatch.generated.edits import differs_in_signs, fingerprints, reads_the_same
from sessionwatch.mirrors.manifest import version_of
from sessionwatch.mirrors.sources import LITTER, SKILL_FILE, File, Source, mode_of

GENERATOR = "sessionwatch sync"
SEAL_KEY = "mirror_digest"
VERSION_KEY = "sessionwatch_version"
SEAL_KEYS = ("mirror_family", "generated_by", "canonical_source", "edit_policy", VERSION_KEY, SEAL_KEY)
_SEAL_LINES = re.compile(rb"\n( +)%b:.*(?:\n\1 +.*)*" % SEAL_KEY.encode())  # a formatter may indent or fold it
_ENTRY = re.compile(r"\b[0-9a-f]{8}\.[0-9a-f]{12}\b")
_HEADER = re.compile(r"^---[ \t]*\n(.*?)^---[ \t]*$", re.MULTILINE | re.DOTALL)


class Seal(NamedTuple):
    entries: frozenset[str] = frozenset()
    name: str = ""
    source: str = ""
    version: tuple[int, ...] = ()  # of the sessionwatch that bundled the skill; empty for a project's own


class ForeignSkillError(Exception):
    """The folder holds a skill that we did not write."""


def sealed(skill_file: bytes, others: Mapping[str, File]) -> bytes:
    entries = entries_for(SKILL_FILE, skill_file)
    for name in sorted(others):
        entries += entries_for(name, others[name].data)
    return skill_file.replace(b"\n---\n", f'\n  {SEAL_KEY}: "{" ".join(entries)}"\n---\n'.encode(), 1)


def read_seal(skill_file: bytes) -> Seal | None:
    """None if the file is not a mirror of ours. It is read as lines, since an edit or a merge may break its YAML."""
    header = _HEADER.search(decode(skill_file, SKILL_FILE, errors="replace"))
    if not header or _value("generated_by", header[1]) != GENERATOR:
        return None
    entries = frozenset(_ENTRY.findall(header[1].partition(f"{SEAL_KEY}:")[2]))
    name, source, version = (_value(key, header[1]) for key in ("name", "canonical_source", VERSION_KEY))
    return Seal(entries, name, source, version_of(version))


def entries_for(name: str, data: bytes) -> list[str]:
    """What a seal holds for a file."""
    return [f"{path_hash(name)}.{each}" for each in fingerprints(name, without_seal(name, data))]


def without_seal(name: str, data: bytes) -> bytes:
    return _SEAL_LINES.sub(b"", with_lf(data), 1) if name == SKILL_FILE else with_lf(data)


def path_hash(name: str) -> str:
    return sha256(os.fsencode(name)).hexdigest()[:8]


def with_lf(data: bytes) -> bytes:
    """Git may check text out with either line end. Like git, take a file with a zero byte for binary."""
    return data if b"\0" in data else data.replace(b"\r\n", b"\n")


def _value(key: str, header: str) -> str:
    found = re.search(rf"^[ \t]*{key}:(?:\n {{3}})?(.*)", header, re.MULTILINE)
    return found[1].strip().strip("\"'") if found else ""


def compare(root: str, folder: str, wanted: Mapping[str, File], source: Source | None, *, force: bool) -> SyncResult:
    """The changes that make `folder` hold `wanted`: all of them or, where a person has edited a file, none.

    Without a `source` nothing is wanted, and a mirror of ours goes.
    """
    path = os.path.join(root, folder)
    if source and _holds_exactly(path, wanted):
        return SyncResult()
    seal = _own_seal(path) or Seal()
    if _must_stay(seal, source, os.path.basename(path)):
        return SyncResult()
    steps = list(_steps(folder, _found_in(path), wanted, seal.entries))
    edits = [change for change, is_edited in steps if is_edited]
    if edits and not force:
        label = source.label if source else seal.source
        return SyncResult(withheld=edits, problems=[_edited(change, folder, label) for change in edits])
    return SyncResult([change for change, _ in steps])


def in_safe_steps(root: str, folder: str, changes: list[Change]) -> list[Change]:
    """A mirror's changes, as steps after each of which its seal covers its files, so that a killed sync can go on."""
    *others, main = changes
    if others and main.path == f"{folder}/{SKILL_FILE}" and main.new:
        old = read_seal(main.old) if main.old else None
        if old is None:
            changes = [main, *others]
        else:
            opening = f'\n  {SEAL_KEY}: "'
            for_both = main.new.replace(opening.encode(), f"{opening}{' '.join(sorted(old.entries))} ".encode(), 1)
            changes = [main._replace(new=for_both), *others, main]
    steps = []
    for change in changes:
        if change.old and change.new is not None and os.path.islink(os.path.join(root, change.path)):
            steps.append(change._replace(new=None))  # or else the write would follow the link
        steps.append(change)
    return steps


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
    if not os.path.lexists(main_file) and not os.path.lexists(os.path.join(path, SKILL_FILE.lower())):
        return None
    seal = read_seal(read_bytes(main_file) or b"")
    if seal is None:
        raise ForeignSkillError
    return seal


def _holds_exactly(path: str, wanted: Mapping[str, File]) -> bool:
    """The usual case, which needs no hashing."""
    found = _found_in(path)
    return found.keys() == wanted.keys() and all(
        _contents(entry) == wanted[name].data and mode_of(entry) == wanted[name].mode for name, entry in found.items()
    )


def _must_stay(seal: Seal, source: Source | None, name: str) -> bool:
    """A newer sessionwatch's bundled skill, or a mirror that someone copied to start a skill of their own."""
    is_newer = seal.version > version_of(__version__)
    if source:
        return is_newer and source.bundled
    return is_newer or seal.name != name or Source("", seal.source.rpartition("/")[0]).name != name


def _steps(
    folder: str, found: Mapping[str, os.DirEntry[str]], wanted: Mapping[str, File], entries: frozenset[str]
) -> Iterator[tuple[Change, bool]]:
    """Each change, and whether it would undo a person's work. Removals come first, and SKILL.md last."""
    written = {known.partition(".")[0] for known in entries}
    for name in sorted(found.keys() - wanted.keys(), key=lambda name: (name == SKILL_FILE, name)):
        in_the_way = any(other.startswith(f"{name}/") or name.startswith(f"{other}/") for other in wanted)
        if name.endswith(TEMPORARY_SUFFIX):
            yield Change(f"{folder}/{name}", b"", None), False
        elif in_the_way or name == SKILL_FILE or path_hash(name) in written:
            old = _contents(found[name])
            yield Change(f"{folder}/{name}", old, None), _is_edited(name, old, b"", entries)
    for name, (new, mode) in wanted.items():
        path = f"{folder}/{name}"
        if name not in found:
            yield Change(path, None, new, mode), False
            continue
        old = _contents(found[name])
        if not _is_current(name, old, new, entries) or (name == SKILL_FILE and not _vouches(old, wanted)):
            yield Change(path, old, new, mode), _is_edited(name, old, new, entries)
        elif mode_of(found[name]) != mode and name != SKILL_FILE:
            yield Change(path, old, old, mode), False


def _is_current(name: str, old: bytes, new: bytes, entries: frozenset[str]) -> bool:
    """Whether a file is what we want, or that after a formatter has been over it."""
    old, new = without_seal(name, old), without_seal(name, new)
    if old == new:
        return True
    is_as_we_wrote_it = entries_for(name, old)[0] in entries
    return not is_as_we_wrote_it and reads_the_same(name, old, new)


def _vouches(skill_file: bytes, wanted: Mapping[str, File]) -> bool:
    """Whether the seal that is there will do for these files."""
    seal = read_seal(skill_file)
    needed = [entries_for(name, file.data) for name, file in wanted.items()]
    if seal is None or len(seal.entries) > sum(map(len, needed)):  # a killed sync left the entries of two versions
        return False
    is_for_these = {entry.partition(".")[0] for entry in seal.entries} == set(map(path_hash, wanted))
    return is_for_these and all(map(seal.entries.intersection, needed))


def _is_edited(name: str, old: bytes, new: bytes, entries: frozenset[str]) -> bool:
    """A merge is no edit: git has both sides of a conflict, and a clean merge may leave only the seal behind."""
    if conflict_line(old.decode(errors="replace")) and not conflict_line(new.decode(errors="replace")):
        return False
    wanted = entries_for(name, new)
    if {*entries, *wanted}.isdisjoint(entries_for(name, old)):
        return True
    is_source_unchanged = wanted[0] in entries and entries_for(name, old)[0] not in entries
    return is_source_unchanged and differs_in_signs(name, old, new)


def _found_in(path: str, prefix: str = "") -> dict[str, os.DirEntry[str]]:
    if not os.path.isdir(path) or os.path.islink(path):
        return {}
    found = {}
    with os.scandir(path) as listing:
        for entry in listing:
            if not entry.is_dir(follow_symlinks=False):
                found[prefix + entry.name] = entry
            elif entry.name not in LITTER:
                found |= _found_in(entry.path, f"{prefix}{entry.name}/")
    return found


def _contents(entry: os.DirEntry[str]) -> bytes:
    """A link is never followed: it reads as an edit."""
    if entry.is_symlink():
        return b"a link to " + os.fsencode(os.readlink(entry))
    return read_bytes(entry.path) or b""


def _edited(change: Change, folder: str, source: str) -> Problem:
    original = source.rpartition("/")[0] + change.path.removeprefix(folder)
    if change.new is None:
        remedy = (
            f"Its source, {original}, is gone or ignored by git: move the file elsewhere to keep it, or remove it with"
        )
    elif source.startswith("sessionwatch:"):
        own = f".claude/skills/{folder.rpartition('/')[2]}"
        remedy = f"This skill comes with sessionwatch: move its folder to {own} to make it yours, or undo the edit with"
    else:
        file = source if change.path == f"{folder}/{SKILL_FILE}" else original
        remedy = f"Make the change in {file}, then run"
    return Problem(change.path, 0, "was edited by hand, and is kept", f"{remedy} `sessionwatch sync --force`.")
