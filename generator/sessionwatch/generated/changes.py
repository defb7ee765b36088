"""Planned changes to generated files, and the one way in which they are made."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sessionwatch.core.errors import BadFileError, Problem, SessionwatchError
from sessionwatch.core.files import WriteError, remove, sweep, write_bytes
from sessionwatch.core.text import read_bytes

PLAIN, EXECUTABLE = 0o644, 0o755

_KEPT_FOLDERS = ("skills", "rules")  # a host watches these for new files


class Change(NamedTuple):
    path: str  # from the project's root, with forward slashes
    old: bytes | None  # None: the file is new
    new: bytes | None  # None: the file is removed
    mode: int | None = None  # None: the file keeps its own

    def diff(self) -> Iterator[str]:
        from difflib import unified_diff

        old, new = self.old or b"", self.new or b""
        before, after = (data.decode(errors="replace").splitlines() for data in (old, new))
        if self.old == self.new and self.mode == EXECUTABLE:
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
    kept: dict[str, str] = field(default_factory=dict)  # learned files that a person edited, with their lessons' ids
    waiting: list[str] = field(default_factory=list)  # the lessons whose words a person must approve first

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


def some_of(names: Sequence[str], most: int = 8) -> str:
    """Return the first few, for a message."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def write_changes(root: str, changes: Sequence[Change], *, durable: bool = True) -> None:
    """Make the changes in order, each in one step, so that a kill leaves whole files. Hold the project's lock."""
    paths = [os.path.join(root, change.path) for change in changes]
    for folder in set(map(os.path.dirname, paths)):
        sweep(folder)
    for path, change in zip(paths, changes):
        try:
            _put(path, change.new, change.mode, durable)
        except OSError as error:
            raise WriteError(path, error) from None


@contextmanager
def restored_on_failure(paths: Sequence[Path]) -> Iterator[None]:
    """Put these files back if the body raises. The last goes first, which on a full disk makes room for the rest."""
    before = [(path, read_bytes(path)) for path in paths]
    try:
        yield
    except BaseException:
        for path, data in reversed(before):
            with suppress(SessionwatchError, OSError):  # the first failure is the one to report
                _put(str(path), data, None, True)
        raise


def _put(path: str, data: bytes | None, mode: int | None, durable: bool) -> None:
    if data is None:
        remove(path)
        _remove_empty_parents(Path(path))
        return
    if os.path.isdir(path) and not os.path.islink(path):  # a killed removal left it where the file belongs
        for empty, _, _ in os.walk(path, topdown=False):
            os.rmdir(empty)
    write_bytes(path, data, mode=mode, durable=durable)


def _remove_empty_parents(path: Path) -> None:
    for folder in path.parents:
        if folder.name in _KEPT_FOLDERS or folder.is_symlink() or os.listdir(folder):
            break
        folder.rmdir()
        if path.name == "SKILL.md":  # what lies above a skill's folder is not ours
            break
