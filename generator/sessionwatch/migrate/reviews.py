"""What releases 1.0 and 1.1 stored about reviews and audits, in today's form."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

GROUPED = "grouped.json"  # the judged members of groups, by session

_OCCURRENCE_KEYS = ("session", "fork_root", "date", "skill", "signature", "programs")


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
