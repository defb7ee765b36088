"""How a mirror proves, in any clone, that we wrote it and that nobody has edited it since.

The last line of its frontmatter holds a mark for each of its files: a hash of the path, then one of the content.
A file that a formatter may touch has a second mark, of its words alone. No path is ever read from a mirror,
so a forged one cannot direct a removal.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from hashlib import sha256
from typing import NamedTuple

from sessionwatch.core.text import decode
from sessionwatch.mirrors.formatting import can_be_formatted, words_of
from sessionwatch.mirrors.skill import SKILL_FILE, File

GENERATOR = "sessionwatch sync"
SEAL_KEY = "mirror_digest"
VERSION_KEY = "sessionwatch_version"
KEYS = ("mirror_family", "generated_by", "canonical_source", "edit_policy", VERSION_KEY, SEAL_KEY)

_SEAL_LINES = re.compile(rb"\n( +)%b:.*(?:\n\1 +.*)*" % SEAL_KEY.encode())  # a formatter may indent or fold it
_MARK = re.compile(r"\b[0-9a-f]{8}\.[0-9a-f]{12}\b")
_HEADER = re.compile(r"^---[ \t]*\n(.*?)^---[ \t]*$", re.MULTILINE | re.DOTALL)


class Seal(NamedTuple):
    marks: frozenset[str]
    name: str
    source: str
    version: tuple[int, ...]  # of the sessionwatch that bundled the skill; empty for a project's own


def sealed(skill_file: bytes, others: Mapping[str, File]) -> bytes:
    marks = marks_of(SKILL_FILE, skill_file)
    for name in sorted(others):
        marks += marks_of(name, others[name].data)
    return skill_file.replace(b"\n---\n", f'\n  {SEAL_KEY}: "{" ".join(marks)}"\n---\n'.encode(), 1)


def read_seal(skill_file: bytes) -> Seal | None:
    """None if the file is not a mirror of ours. It is read as lines, since an edit or a merge may break its YAML."""
    header = _HEADER.search(decode(skill_file, SKILL_FILE, errors="replace"))
    if not header or _value("generated_by", header[1]) != GENERATOR:
        return None
    marks = frozenset(_MARK.findall(header[1].partition(f"{SEAL_KEY}:")[2]))
    name, source, version = (_value(key, header[1]) for key in ("name", "canonical_source", VERSION_KEY))
    return Seal(marks, name, source, version_of(version))


def marks_of(name: str, data: bytes) -> list[str]:
    """The mark of a file's exact content and, if a formatter may touch it, that of its words."""
    content = without_seal(name, data)
    marks = [_mark(name, content)]
    if can_be_formatted(name):
        marks.append(_mark(name, words_of(content)))
    return marks


def without_seal(name: str, data: bytes) -> bytes:
    if name == SKILL_FILE:
        return _SEAL_LINES.sub(b"", with_lf(data), 1)
    return with_lf(data)


def _mark(name: str, content: bytes) -> str:
    return f"{path_mark(name)}.{sha256(content).hexdigest()[:12]}"


def path_mark(name: str) -> str:
    return sha256(os.fsencode(name)).hexdigest()[:8]


def with_lf(data: bytes) -> bytes:
    """Git may check text out with either line end. Like git, take a file with a zero byte for binary."""
    if b"\0" in data:
        return data
    return data.replace(b"\r\n", b"\n")


def version_of(text: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d{1,9}", text)[:3])


def _value(key: str, header: str) -> str:
    found = re.search(rf"^[ \t]*{key}:(?:\n {{3}})?(.*)", header, re.MULTILINE)
    if not found:
        return ""
    return found[1].strip().strip("\"'")
