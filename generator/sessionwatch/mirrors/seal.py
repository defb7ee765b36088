"""How a mirror proves, in any clone, that we wrote it and that nobody has edited it since.

The last line of its frontmatter holds a mark for each of its files: a hash of the path, then one of the content.
No path is ever read from a mirror, so a forged one cannot direct a removal.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from hashlib import sha256
from typing import NamedTuple

from sessionwatch.core.text import decode
from sessionwatch.mirrors.skill import SKILL_FILE, File

GENERATOR = "sessionwatch sync"
SEAL_KEY = "mirror_digest"
VERSION_KEY = "sessionwatch_version"
KEYS = ("mirror_family", "generated_by", "canonical_source", "edit_policy", VERSION_KEY, SEAL_KEY)

_SEAL_LINE = re.compile(rb"\n  %b: .*" % SEAL_KEY.encode())
_MARK = re.compile(r"\b[0-9a-f]{8}\.[0-9a-f]{12}\b")
_HEADER = re.compile(r"^---[ \t]*\n(.*?)^---[ \t]*$", re.MULTILINE | re.DOTALL)


class Seal(NamedTuple):
    marks: frozenset[str]
    name: str
    source: str
    version: tuple[int, ...]  # of the sessionwatch that bundled the skill; empty for a project's own


def sealed(skill_file: bytes, others: Mapping[str, File]) -> bytes:
    marks = [mark(SKILL_FILE, skill_file), *(mark(name, others[name].data) for name in sorted(others))]
    return skill_file.replace(b"\n---\n", f'\n  {SEAL_KEY}: "{" ".join(marks)}"\n---\n'.encode(), 1)


def read_seal(skill_file: bytes) -> Seal | None:
    """None if the file is not a mirror of ours. It is read as lines, since an edit or a merge may break its YAML."""
    header = _HEADER.search(decode(skill_file, SKILL_FILE, errors="replace"))
    if not header or _value("generated_by", header[1]) != GENERATOR:
        return None
    marks = frozenset(_MARK.findall(header[1].partition(f"{SEAL_KEY}:")[2]))
    name, source, version = (_value(key, header[1]) for key in ("name", "canonical_source", VERSION_KEY))
    return Seal(marks, name, source, version_of(version))


def mark(name: str, data: bytes) -> str:
    content = with_lf(data)
    if name == SKILL_FILE:
        content = _SEAL_LINE.sub(b"", content, 1)
    return f"{path_mark(name)}.{sha256(content).hexdigest()[:12]}"


def path_mark(name: str) -> str:
    return sha256(os.fsencode(name)).hexdigest()[:8]


def with_lf(data: bytes) -> bytes:
    """Git may check text out with either line end. Like git, take a file with a zero byte for binary."""
    return data if b"\0" in data else data.replace(b"\r\n", b"\n")


def version_of(text: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d{1,9}", text)[:3])


def _value(key: str, header: str) -> str:
    found = re.search(rf"^[ \t]*{key}:(.*)", header, re.MULTILINE)
    return found[1].strip().strip("\"'") if found else ""
