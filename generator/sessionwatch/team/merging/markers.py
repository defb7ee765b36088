"""Read the conflict markers that git leaves in a file, in any of its styles."""

from __future__ import annotations

import re
from typing import NamedTuple

from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.team.merging.sides import Versions

_MARKER = re.compile(r"\ufeff?(<{7,}|\|{7,}|={7,}|>{7,})(?: [^\n]*)?\r?\n?")


class Hunk(NamedTuple):
    ours: list[str]
    base: list[str]
    theirs: list[str]
    markers: dict[str, str]  # each marker's line, by its character

    def lines(self) -> list[str]:
        base = [self.markers["|"], *self.base] if "|" in self.markers else []
        return [self.markers["<"], *self.ours, *base, self.markers["="], *self.theirs, self.markers[">"]]


def is_marker(line: str) -> bool:
    return _MARKER.fullmatch(line) is not None


def has_markers(text: str) -> bool:
    return re.search(r"^(?:<{7,}(?: |\r?$)|>{7,} )", text, re.MULTILINE) is not None


def pieces(text: str, name: object) -> list[str | Hunk]:
    """The lines that both sides share, and the conflicts between them. Conflicts within one stay in its lines."""
    found: list[str | Hunk] = []
    hunk, part, depth, opened = Hunk([], [], [], {}), list[str](), 0, 0
    for number, line in enumerate(re.findall(r"[^\n]*\n|[^\n]+", text), 1):
        sign = marker[1][0] if (marker := _MARKER.fullmatch(line)) else ""
        depth += sign == "<"
        if depth == 1 and sign == "<":
            hunk, opened = Hunk([], [], [], {sign: line}), number
            part = hunk.ours
        elif sign == ">" and (depth == 0 or (depth == 1 and "=" not in hunk.markers)):
            raise _unpaired(name, number)
        elif depth == 0:
            found.append(line)
        elif depth == 1 and marker and sign not in hunk.markers and hunk.markers["<"].count("<") >= len(marker[1]):
            hunk.markers[sign] = line
            part = hunk.base if sign == "|" else hunk.theirs
            found += [hunk] if sign == ">" else []
        else:
            part.append(line)
        depth -= sign == ">"
    if depth:
        raise _unpaired(name, opened)
    return found


def split(text: str, name: object) -> Versions:
    """The versions that a file with markers holds. Only the diff3 styles show the base."""
    found = pieces(text, name)

    def side(part: str) -> str:
        return "".join(piece if isinstance(piece, str) else "".join(getattr(piece, part)) for piece in found)

    hunks = [piece for piece in found if isinstance(piece, Hunk)]
    if not hunks:
        raise _unpaired(name, 0)
    return Versions(side("base") if all("|" in hunk.markers for hunk in hunks) else None, side("ours"), side("theirs"))


def _unpaired(name: object, line: int) -> BadFileError:
    remedy = "Finish that conflict by hand, or bring the markers back with `git checkout --merge` on the file."
    return BadFileError(Problem(name, line, "has git conflict markers that do not pair up", remedy))
