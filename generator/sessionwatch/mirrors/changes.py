"""What a sync changes, or would change."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sessionwatch.core.errors import BadFileError, Problem


class Change(NamedTuple):
    path: str  # from the project's root, with forward slashes
    old: bytes | None  # None: the file is new
    new: bytes | None  # None: the file is removed
    executable: bool = False

    def diff(self) -> Iterator[str]:
        from difflib import unified_diff

        old, new = self.old or b"", self.new or b""
        before, after = (data.decode(errors="replace").splitlines() for data in (old, new))
        if self.old == self.new and self.executable:
            yield f"{self.path} should be executable"
        elif self.old == self.new:
            yield f"{self.path} should not be executable"
        elif b"\0" in old or b"\0" in new or before == after:
            yield f"{self.path} differs"
        else:
            old_name = "/dev/null" if self.old is None else f"a/{self.path}"
            new_name = "/dev/null" if self.new is None else f"b/{self.path}"
            yield from unified_diff(before, after, old_name, new_name, lineterm="")


@dataclass
class SyncResult:
    changes: list[Change] = field(default_factory=list)
    withheld: list[Change] = field(default_factory=list)  # what --force would do to files that a person edited
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def changed(self) -> list[str]:
        return [change.path for change in self.changes if change.new is not None]

    @property
    def removed(self) -> list[str]:
        return [change.path for change in self.changes if change.new is None]

    def include(self, other: SyncResult) -> None:
        self.changes += other.changes
        self.withheld += other.withheld
        self.problems += other.problems
        self.warnings += other.warnings


def problems_of(error: BadFileError | OSError) -> list[Problem]:
    if isinstance(error, BadFileError):
        return list(error.problems)
    return [Problem(error.filename, 0, f"cannot be read ({error.strerror})", "Check its permissions.")]
