"""The table of what reviews and audits on this machine have judged. It holds hashes, and never expires.

Each session has a row in a file of its own, since a hook reads only one. The project's written rules share one more.
"""

from __future__ import annotations

import os

from sessionwatch.core import local_state
from sessionwatch.core.files import remove
from sessionwatch.migrate.records import GROUPED, add_grouped, rules_row

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sessionwatch.core.project import Project

WRITTEN_RULES = "rules"

_WRITTEN_RULES_FILE = "audited.json"  # deleting it has the next audit read every passage again


class Review:
    """One row. `anchors` and `grouped` give each judged anchor with the lessons that it counted for."""

    def __init__(self, row: dict[str, Any]) -> None:
        self.count: int = row.get("count", 0)  # how often the session itself was reviewed
        self.started: str = row.get("started", "")
        self.ended: str = row.get("ended", "")
        self.programs: list[str] = row.get("programs", [])
        self.anchors: dict[str, list[str]] = row.get("anchors", {})
        self.grouped: dict[str, list[str]] = row.get("grouped", {})  # judged only as members of a group
        self.reasons: dict[str, str] = row.get("reasons", {})  # why no check can watch a written rule


def load_review(project: Project, session_hash: str) -> Review:
    return Review(local_state.load(project, _file(session_hash)))


def load_reviews(project: Project) -> dict[str, Review]:
    """Return the sessions that were reviewed, by `core.startup.digest` of their ids."""
    return {session_hash: review for session_hash, review in load_table(project).items() if review.count}


def load_table(project: Project) -> dict[str, Review]:
    rows = {name: local_state.load(project, _file(name)) for name in local_state.names(project, "reviewed")}
    rows[WRITTEN_RULES] = rules_row(local_state.load(project, _WRITTEN_RULES_FILE))
    add_grouped(rows, local_state.load(project, GROUPED))
    return {name: Review(row) for name, row in rows.items()}


def save_rows(project: Project, rows: dict[str, Review]) -> None:
    """Save rows that came from `load_table`."""
    grouped = os.path.join(project.private, GROUPED)
    if os.path.exists(grouped):
        rows = load_table(project) | rows
    for name, review in rows.items():
        local_state.save(project, _file(name), {key: value for key, value in vars(review).items() if value})
    remove(grouped)


def _file(name: str) -> str:
    return _WRITTEN_RULES_FILE if name == WRITTEN_RULES else f"reviewed/{name}.json"
