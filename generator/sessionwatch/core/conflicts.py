"""Find and read the conflict markers that git leaves in a file, in any of its styles and lengths."""

from __future__ import annotations

import re
from typing import NamedTuple

from sessionwatch.core.errors import BadFileError, ConflictProblem, Problem

_MARKER = re.compile(r"\ufeff?(<{7,}|\|{7,}|={7,}|>{7,})(?: [^\n]*)?\r?\n?")
_OUTER_MARKER = re.compile(r"^\ufeff?(?:<{7,}(?: |\r?$)|>{7,} )", re.MULTILINE)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class Versions(NamedTuple):
    base: str | None  # None: there was none, or it is not known
    ours: str
    theirs: str


class Hunk(NamedTuple):
    """One conflict."""

    ours: list[str]
    base: list[str]
    theirs: list[str]
    markers: dict[str, str]  # each marker's line, by its character

    def lines(self) -> list[str]:
        base = [self.markers["|"], *self.base] if "|" in self.markers else []
        return [self.markers["<"], *self.ours, *base, self.markers["="], *self.theirs, self.markers[">"]]


def conflict_line(text: str) -> int:
    """The line of the first conflict marker, or 0."""
    if "<<<<<<<" not in text and ">>>>>>>" not in text:  # much quicker than the search
        return 0
    marker = _OUTER_MARKER.search(text)
    return text.count("\n", 0, marker.start()) + 1 if marker else 0


def refuse_conflicts(text: str, name: object, remedy: str = "") -> str:
    """The text, if it holds no markers."""
    if line := conflict_line(text):
        raise BadFileError(ConflictProblem(name, line, remedy))
    return text


def is_marker(line: str) -> bool:
    return _MARKER.fullmatch(line) is not None


def conflict_sides(text: str) -> tuple[str, str]:
    """Our version and theirs. Text without a whole conflict is both."""
    try:
        versions = split(text, "")
    except BadFileError:
        return text, text
    return versions.ours, versions.theirs


def split(text: str, name: object) -> Versions:
    """The versions that a file with markers holds. Only the diff3 styles show the base."""
    found = pieces(text, name)
    hunks = [piece for piece in found if isinstance(piece, Hunk)]
    if not hunks:
        raise _unpaired(name, 0)

    def version(side: str) -> str:
        return "".join(piece if isinstance(piece, str) else "".join(getattr(piece, side)) for piece in found)

    has_base = all("|" in hunk.markers for hunk in hunks)
    return Versions(version("base") if has_base else None, version("ours"), version("theirs"))


def pieces(text: str, name: object) -> list[str | Hunk]:
    """The lines that both sides share, and the conflicts between them. Conflicts within one stay in its lines."""
    found: list[str | Hunk] = []
    hunk = Hunk([], [], [], {})
    part = hunk.ours
    depth = opened = 0
    for number, line in enumerate(_LINE.findall(text), 1):
        marker = _MARKER.fullmatch(line)
        signs = marker[1] if marker else ""
        sign = signs[:1]
        if sign == "<":
            depth += 1
        if depth == 1 and sign == "<":
            hunk = Hunk([], [], [], {sign: line})
            part = hunk.ours
            opened = number
        elif sign == ">" and (depth == 0 or (depth == 1 and "=" not in hunk.markers)):
            raise _unpaired(name, number)
        elif depth == 0:
            found.append(line)
        elif depth == 1 and sign and sign not in hunk.markers and len(signs) <= hunk.markers["<"].count("<"):
            hunk.markers[sign] = line
            part = hunk.base if sign == "|" else hunk.theirs
            if sign == ">":
                found.append(hunk)
        else:
            part.append(line)
        if sign == ">":
            depth -= 1
    if depth:
        raise _unpaired(name, opened)
    return found


def _unpaired(name: object, line: int) -> BadFileError:
    remedy = "Finish that conflict by hand, or bring the markers back with `git checkout --merge` on the file."
    return BadFileError(Problem(name, line, "has git conflict markers that do not pair up", remedy))
