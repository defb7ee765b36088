"""Name an error by a hash of its line, so that a recall knows it again.

An `e1` signature is made from the line that the first release picks, which is sometimes a hint or a test that
passed. An error whose real line is another gets an `e2` signature. All the rest keep `e1`, which every release knows.
"""

from __future__ import annotations

from sessionwatch.shell import e1_line, error_lines
from sessionwatch.shell.e1_signature import line_hash


def signature(text: str) -> str:
    """Return the name of a failed call's error, or "" if its output names no particular one."""
    return signatures(text, error_lines.ranked_line(text))[0]


def signatures(text: str, ranked: tuple[int, str]) -> tuple[str, str, str]:
    """Return the name to store, then the `e1` and `e2` names that a recall may hold. `ranked` is the error line."""
    rank, line = ranked
    first_rank, first_line = e1_line.ranked_line(text)
    e1 = _named("e1", line_hash(first_rank, first_line))
    e2 = _named("e2", line_hash(rank, line))
    if e1 and e2 and (e1[3:] == e2[3:] or first_line.endswith(line)):
        return e1, e1, e2
    return e2, e1, e2


def _named(version: str, hashed: str) -> str:
    return f"{version}-{hashed}" if hashed else ""
