"""What releases 1.0 and 1.1 kept in the private folder about sessions, reviews and audits, in today's form."""

from __future__ import annotations

import os

from sessionwatch.core import local_state
from sessionwatch.core.files import remove

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sessionwatch.core.project import Project

GROUPED = "grouped.json"  # the judged members of groups, by session

_FOLDERS = ("tallies", "delivery-tallies")  # a session had a file in each, where it now has one record
_RENAMED = {"programs": "ran", "skills": "loaded"}
_SAME = ("touched", "edited", "loaded", "reached", "fired", "slipped", "allowed", "chance")
_ONCE_A_SESSION = ("reminded", "held", "heeded", "overridden")  # these named no call
_OCCURRENCE_KEYS = ("session", "fork_root", "date", "skill", "signature", "programs")


def old_sessions(project: Project) -> set[str]:
    return {session for folder in _FOLDERS for session in local_state.names(project, folder)}


def old_record(project: Project, session: str) -> dict[str, Any]:
    """Return the stored form of a session's record."""
    old: dict[str, Any] = {}
    for folder in _FOLDERS:
        old |= local_state.load(project, f"{folder}/{session}.json")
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


def add_grouped(rows: dict[str, dict[str, Any]], grouped: dict[str, Any]) -> None:
    for session, members in grouped.items():
        if isinstance(members, dict):
            row = rows.setdefault(session, {})
            row["grouped"] = members | row.get("grouped", {})


def rules_row(stored: dict[str, Any]) -> dict[str, Any]:
    """Return the row of the written rules. 1.1 kept a mapping for each passage."""
    if "anchors" in stored:
        return stored
    passages = {key: passage for key, passage in stored.items() if isinstance(passage, dict)}
    return {
        "anchors": {key: passage.get("lessons", []) for key, passage in passages.items()},
        "reasons": {key: passage["reason"] for key, passage in passages.items() if "reason" in passage},
    }


def open_brief(stored: dict[str, Any]) -> dict[str, Any]:
    """Return what a brief showed. Both releases kept each occurrence as a list."""
    for part in (stored.get("anchors"), stored.get("members")):
        if isinstance(part, dict):
            part.update({key: dict(zip(_OCCURRENCE_KEYS, old)) for key, old in part.items() if isinstance(old, list)})
    return stored


def old_memory(stored: dict[str, Any]) -> dict[str, Any]:
    """Return a session's memory. 1.1 had another name for its stamps."""
    return {**stored, "stamps": stored["marks"]}
