"""Where `--dest` put skills. A path of one machine does not belong in the store, so this is a local note."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sessionwatch.core import local_state
from sessionwatch.core.project import Project

_NOTE = "destinations.json"


def all_destinations(project: Project) -> list[Path]:
    """Return every file that was ever chosen, so that one which is no longer wanted can be removed."""
    return [Path(path) for paths in local_state.load(project, _NOTE).values() for path in paths]


def destination_of(project: Project, lesson_id: str) -> Path | None:
    paths = local_state.load(project, _NOTE).get(lesson_id)
    return Path(paths[-1]) if paths else None


@contextmanager
def new_destination(project: Project, lesson_id: str, path: Path) -> Iterator[None]:
    """Note where a lesson's skill goes, unless the body fails."""
    known = local_state.load(project, _NOTE)
    earlier = [other for other in known.get(lesson_id, []) if other != str(path)]
    local_state.save(project, _NOTE, {**known, lesson_id: [*earlier, str(path)]})
    try:
        yield
    except BaseException:
        local_state.save(project, _NOTE, known)
        raise
