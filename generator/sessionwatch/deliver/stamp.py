"""The last line of a generated skill or rule. It tells, even in a fresh clone, whether a person has edited the file."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from sessionwatch.core.conflicts import conflict_line, conflict_sides
from sessionwatch.core.startup import digest
from sessionwatch.core.text import read_lossy

_STAMP = re.compile(r"^<!-- sessionwatch lesson=(\S+) inputs=(\w+) content=(\w+) -->$", re.MULTILINE)


class Stamp(NamedTuple):
    lesson: str
    inputs: str  # a hash of what the file was made from, so that an unchanged skill needs no rendering
    is_edited: bool


def stamped(text: str, lesson: str, inputs: str = "") -> str:
    body = text.rstrip("\n")
    return f"{body}\n\n<!-- sessionwatch lesson={lesson} inputs={digest(inputs)} content={digest(body)} -->\n"


def read_stamp(path: Path) -> Stamp | None:
    """None for a file that is missing or was never ours."""
    return stamp_in(read_lossy(path) if path.is_file() else "")


def stamp_in(text: str) -> Stamp | None:
    stamp = _STAMP.search(text)
    if stamp is None:
        return None
    if conflict_line(text):
        return Stamp(stamp[1], "", not all(map(_is_intact, conflict_sides(text))))
    return Stamp(stamp[1], stamp[2], not _is_intact(text))


def _is_intact(text: str) -> bool:
    stamp = _STAMP.search(text)
    return (
        stamp is not None and not text[stamp.end() :].strip() and digest(text[: stamp.start()].rstrip("\n")) == stamp[3]
    )
