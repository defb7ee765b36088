"""One skill as its author wrote it: SKILL.md and the files beside it."""

from __future__ import annotations

import os
import re
import unicodedata
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from pathlib import PurePath
from typing import NamedTuple

from sessionwatch.core.errors import BadFileError, Problem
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
        owner = "sessionwatch:" if self.bundled else ""
        return f"{owner}{self.folder}/{self.main_file}"


@dataclass
class AuthoredSkill:
    source: Source
    document: frontmatter.Document
    files: dict[str, File] = field(default_factory=dict)
    is_private: bool = False  # git ignores it


@cache
def portable_name(folder: str) -> str:
    """A name that every host accepts. Where much of the folder's name is lost, a hash keeps it apart from others."""
    letters = "".join(char for char in unicodedata.normalize("NFKD", folder).lower() if not unicodedata.combining(char))
    name = "-".join(re.findall("[a-z0-9]+", letters))
    if name and len(name) <= MAX_NAME_CHARS and letters.isascii():
        return name
    stem = name[: MAX_NAME_CHARS - 7].rstrip("-") or "skill"
    return f"{stem}-{sha256(os.fsencode(letters)).hexdigest()[:6]}"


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


def is_within(path: str, folder: str) -> bool:
    """Both are real paths."""
    return PurePath(path).is_relative_to(folder)


def is_executable(entry: os.DirEntry[str]) -> bool:
    return os.name != "nt" and bool(entry.stat().st_mode & 0o100)
