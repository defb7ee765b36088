"""Write planned changes so that a failure half-way leaves every file as it was."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.files import WriteError, require_inside, sweep, write_bytes
from sessionwatch.core.project import Project
from sessionwatch.core.text import read_bytes
from sessionwatch.deliver.destinations import all_destinations
from sessionwatch.mirrors.changes import Change


def carry_out(project: Project, changes: Sequence[Change]) -> None:
    """Make all of the changes, or none. Hold the project's lock."""
    paths = [Path(project.root, change.path) for change in changes]
    chosen_by_user = all_destinations(project)
    for path in paths:
        if path not in chosen_by_user:
            require_inside(project.root, path)
    with restored_on_failure(paths):
        for path, change in zip(paths, changes):
            sweep(path.parent)
            _put(path, change.new)


@contextmanager
def restored_on_failure(paths: Sequence[Path]) -> Iterator[None]:
    """Put these files back if the body raises. The last goes first, which on a full disk makes room for the rest."""
    before = [(path, read_bytes(path)) for path in paths]
    try:
        yield
    except BaseException:
        for path, data in reversed(before):
            with suppress(SessionwatchError):  # the first failure is the one to report
                _put(path, data)
        raise


def _put(path: Path, data: bytes | None) -> None:
    if data is not None:
        write_bytes(path, data)
        return
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise WriteError(path, error) from None
    if path.parent.name.startswith("learned-"):
        with suppress(OSError):  # a person's files beside a skill keep its folder
            path.parent.rmdir()
