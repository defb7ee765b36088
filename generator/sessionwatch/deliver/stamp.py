"""The last line of a generated skill or rule. It tells, even in a fresh clone, whether a person has edited the file."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from sessionwatch.core.conflicts import conflict_line, conflict_sides
from sessionwatch.core.startup import digest
from sessionwatch.core.text import read_lossy
from sessionwatch.deliver.formatted import originals

_STAMP = re.compile(r"^<!-- sessionwatch lesson=(\S+) inputs=(\w+) content=(\w+) -->$", re.MULTILINE)


class Stamp(NamedTuple):
    lesson: str
    inputs: str  # a hash of what the file was made from, so that an unchanged skill needs no rendering
    is_edited: bool
    body: str = ""  # the text above the stamp as we wrote it, before any formatter; empty if it was edited


def stamped(text: str, lesson: str, inputs: str = "") -> str:
    body = text.rstrip("\n")
    return f"{body}\n\n<!-- sessionwatch lesson={lesson} inputs={digest(inputs)} content={digest(body)} -->\n"


def read_stamp(path: Path) -> Stamp | None:
    """Return None for a file that is missing or was never ours."""
    if not path.is_file():
        return None
    return stamp_in(read_lossy(path))


def stamp_in(text: str) -> Stamp | None:
    stamp = _STAMP.search(text)
    if stamp is None:
        return None
    if conflict_line(text):
        return Stamp(stamp[1], "", is_edited=not all(map(_intact_body, conflict_sides(text))))
    body = _intact_body(text)
    return Stamp(stamp[1], stamp[2], is_edited=not body, body=body)


def inputs_in(text: str, lesson: str) -> set[str]:
    """Return what a lesson's file was made from. One that git left in conflict has two stamps."""
    return {stamp[2] for stamp in _STAMP.finditer(text) if stamp[1] == lesson}


def _intact_body(text: str) -> str:
    stamp = _STAMP.search(text)
    if stamp is None or text[stamp.end() :].strip():
        return ""
    for body in originals(text[: stamp.start()].rstrip("\n")):
        if digest(body) == stamp[3]:
            return body
    return ""
