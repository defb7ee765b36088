"""What releases 1.0 and 1.1 kept of each session, in two files of the private folder, as today's one record."""

from __future__ import annotations

import os

from sessionwatch.core import local_state
from sessionwatch.core.files import remove

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sessionwatch.core.project import Project

_FOLDERS = ("tallies", "delivery-tallies")
_RENAMED = {"programs": "ran", "skills": "loaded"}
_SAME = ("touched", "edited", "loaded", "reached", "fired", "slipped", "allowed", "chance")
_ONCE_A_SESSION = ("reminded", "held", "heeded", "overridden")  # these named no call


def old_sessions(project: Project) -> set[str]:
    return {session for folder in _FOLDERS for session in local_state.names(project, folder)}


def old_record(project: Project, session: str) -> dict[str, Any]:
    """Return the stored form of a record, which is empty if nothing was kept."""
    old: dict[str, Any] = {}
    for folder in _FOLDERS:
        old |= local_state.load(project, f"{folder}/{session}.json")
    if not old:
        return {}
    times: dict[str, dict[str, Any]] = {}
    for kind, names in old.items():
        if not isinstance(names, dict):
            continue
        if kind in ("blocked", "recalled"):
            rows = [(call, row) for call, row in names.items() if isinstance(row, list)]
            times[kind] = {f"{lesson} {call}": row[0] for call, row in rows for lesson in row[1:]}
        elif kind in _ONCE_A_SESSION:
            times[kind] = {f"{lesson} ": time for lesson, time in names.items()}
        elif kind in _SAME or kind in _RENAMED:
            times.setdefault(_RENAMED.get(kind, kind), {}).update(names)
    return {**old, "times": times}


def remove_old_record(project: Project, session: str) -> None:
    for folder in _FOLDERS:
        remove(os.path.join(project.private, folder, f"{session}.json"))


def old_delivery_times(project: Project) -> dict[str, Any]:
    """Return when each delivery reached this machine. The form has not changed, only the place."""
    return local_state.load(project, "arrivals.json")
