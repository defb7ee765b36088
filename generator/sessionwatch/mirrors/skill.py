"""One skill as its author wrote it: SKILL.md and the files beside it."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from typing import NamedTuple

from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.files import TEMPORARY_SUFFIX
from sessionwatch.core.text import read_bytes
from sessionwatch.formats import frontmatter
from sessionwatch.formats.markdown import Warn, decode_markdown

SKILL_FILE = "SKILL.md"
MAX_NAME_CHARS = 64
LITTER = frozenset({".git", ".DS_Store", "Thumbs.db", "__pycache__", "node_modules", ".venv"})


class File(NamedTuple):
    data: bytes
    executable: bool = False


class Source(NamedTuple):
    """Where a skill lies."""

    root: str  # the project's, or for a bundled skill the plugin's
    folder: str  # from that root, with forward slashes
    main_file: str = SKILL_FILE  # in the letter case that it has on disk
    bundled: bool = False

    @property
    def name(self) -> str:
        return portable_name(self.folder.rpartition("/")[2])

    @property
    def path(self) -> str:
        return os.path.join(self.root, self.folder)

    @property
    def label(self) -> str:
        """The skill's address, the same on every machine."""
        return f"{'sessionwatch:' if self.bundled else ''}{self.folder}/{self.main_file}"


@dataclass
class Skill:
    source: Source
    document: frontmatter.Document
    files: dict[str, File] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


@cache
def portable_name(folder: str) -> str:
    """A name that every host accepts. Where much of the folder's name is lost, a hash keeps it apart from others."""
    letters = "".join(char for char in unicodedata.normalize("NFKD", folder).lower() if not unicodedata.combining(char))
    name = "-".join("".join(char if char.isalnum() and char.isascii() else " " for char in letters).split())
    if name and len(name) <= MAX_NAME_CHARS and letters.isascii():
        return name
    return f"{name[: MAX_NAME_CHARS - 7].rstrip('-') or 'skill'}-{sha256(os.fsencode(letters)).hexdigest()[:6]}"


def main_file_in(folder: str) -> str | None:
    names = [name for name in os.listdir(folder) if name.lower() == SKILL_FILE.lower()]
    return min(names, default=None)


def decode_skill(data: bytes, file: object, warn: Warn) -> str:
    text = decode_markdown(data, file, warn).lstrip("\ufeff")
    if "\0" in text:
        raise BadFileError(Problem(file, 0, "is not a text file", "Save it as UTF-8, or restore it from git."))
    if not text.strip():
        raise BadFileError(Problem(file, 0, "is empty", "Write the skill, or remove its folder."))
    return text


def read_skill(source: Source, ignored: Collection[str] = ()) -> Skill:
    """Read a skill, leaving out what git ignores: that differs between machines, and may be a secret."""
    path = os.path.join(source.path, source.main_file)
    if os.path.islink(path) and not _may_follow(path, source):
        cause = "is a link that is broken or leads outside the project"
        raise BadFileError(Problem(source.label, 0, cause, "Replace it with a real file."))
    warnings: list[str] = []
    text = decode_skill(read_bytes(path) or b"", source.label, warnings.append)
    skill = Skill(source, frontmatter.parse(text, source.label), warnings=warnings)
    if f"{source.folder}/{source.main_file}" in ignored:
        ignored = ()
    skill.files = dict(_supporting_files(skill, "", ignored, (os.path.realpath(source.path),)))
    return skill


def is_within(path: str, folder: str) -> bool:
    """Both are real paths."""
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def _supporting_files(
    skill: Skill, prefix: str, ignored: Collection[str], entered: tuple[str, ...]
) -> Iterator[tuple[str, File]]:
    source = skill.source
    with os.scandir(os.path.join(source.path, prefix)) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        name = prefix + entry.name
        shown = f"{source.folder}/{name}"
        if entry.name in LITTER or shown in ignored or name.lower() == "skill.md" or name.endswith(TEMPORARY_SUFFIX):
            continue
        real = os.path.realpath(entry) if entry.is_symlink() else os.path.join(entered[-1], entry.name)
        if entry.is_symlink() and (not _may_follow(real, source) or any(is_within(seen, real) for seen in entered)):
            skill.warnings.append(f"{shown} is left out: the link is broken, loops or leads outside the project.")
        elif entry.is_dir():
            yield from _supporting_files(skill, f"{name}/", ignored, (*entered, real))
        elif entry.is_file():
            yield name, File(read_bytes(entry.path) or b"", is_executable(entry))


def is_executable(entry: os.DirEntry[str]) -> bool:
    return os.name != "nt" and bool(entry.stat().st_mode & 0o100)


def _may_follow(link: str, source: Source) -> bool:
    """Following any link would let a cloned repository copy a private key into a file that gets committed."""
    real = os.path.realpath(link)
    inside = any(is_within(real, os.path.realpath(folder)) for folder in (source.path, source.root))
    return inside and os.path.exists(real) and ".git" not in real.split(os.sep)
