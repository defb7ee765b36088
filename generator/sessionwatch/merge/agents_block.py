"""Take our block in AGENTS.md out of git's conflicts. A conflict over the text around it stays, and is the user's."""

from __future__ import annotations

from sessionwatch.core.conflicts import Hunk, pieces
from sessionwatch.deliver.agents_md import BEGIN, END

_BLOCK = "\0"  # stands for a line of the block, until the whole of it is put in the place of the first


def untangle(text: str, base: str | None, name: object) -> str:
    """`text` with one block, outside any conflict, that holds the lines of both sides. `with_block` then sorts them."""
    held: list[str] = []
    ours, old, theirs = _Reader(held), _Reader([]), _Reader(held)
    lines: list[str] = []
    for piece in pieces(text, name):
        if isinstance(piece, str):
            read = [reader.read([piece]) for reader in (ours, theirs, old)]
            lines.append(_BLOCK if [_BLOCK] in read[:2] else piece)
            continue
        hunk = Hunk(ours.read(piece.ours), old.read(piece.base), theirs.read(piece.theirs), piece.markers)
        if _BLOCK in hunk.ours + hunk.theirs:
            lines += _settled(hunk, base)
        else:
            lines += piece.lines()
    if _BLOCK not in lines or ours.is_inside or theirs.is_inside:
        return text
    newline = "\r\n" if "\r\n" in text else "\n"
    lines[lines.index(_BLOCK)] = BEGIN + newline + "".join(dict.fromkeys(held)) + END + newline
    return "".join(line for line in lines if line != _BLOCK)


def _settled(hunk: Hunk, base: str | None) -> list[str]:
    """A conflict that the block is part of. It is none if, without the block, at most one side changed anything."""
    if _text(hunk.ours) == _text(hunk.theirs):
        return hunk.ours if _BLOCK in hunk.ours else hunk.theirs
    sides = (hunk.ours, hunk.theirs)
    changed = []
    if "|" in hunk.markers:
        changed = [side for side in sides if _text(side) != _text(hunk.base)]
    elif base is not None and set(_text(base.split("\n"))).isdisjoint(_text(hunk.ours + hunk.theirs)):
        changed = [side for side in sides if _text(side)]
    if len(changed) == 1:
        kept = changed[0]
    else:
        kept = [line for line in hunk.lines() if line != _BLOCK]
    if _BLOCK in kept:
        return kept
    blank_line = hunk.markers["="].lstrip("=")
    return [*kept, blank_line, _BLOCK]


def _text(lines: list[str]) -> list[str]:
    """The lines that say something, outside the block."""
    return [line.strip() for line in lines if line != _BLOCK and line.strip()]


class _Reader:
    """Follows one side through the file, and takes the lines of its block."""

    def __init__(self, held: list[str]) -> None:
        self.held = held
        self.is_inside = False

    def read(self, lines: list[str]) -> list[str]:
        return [_BLOCK if self._takes(line) else line for line in lines]

    def _takes(self, line: str) -> bool:
        word = line.strip("\ufeff \t\r\n")
        if word in (BEGIN, END):
            self.is_inside = word == BEGIN
            return True
        if self.is_inside:
            self.held.append(line)
        return self.is_inside
