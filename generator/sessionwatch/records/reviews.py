"""What this machine has reviewed: a note for each session, holding hashes only. The notes never expire."""

from __future__ import annotations

from sessionwatch.core import local_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sessionwatch.core.project import Project


class Review:
    def __init__(self, note: dict[str, Any]) -> None:
        self.count: int = note.get("count", 0)  # how often the session was reviewed
        self.started: str = note.get("started", "")
        self.ended: str = note.get("ended", "")
        self.programs: list[str] = note.get("programs", [])
        self.anchors: dict[str, list[str]] = note.get("anchors", {})  # each with the lessons that it counted for


def load_review(project: Project, session_hash: str) -> Review:
    return Review(local_state.load(project, f"reviewed/{session_hash}.json"))


def load_reviews(project: Project) -> dict[str, Review]:
    """By `core.startup.digest` of the session's id."""
    return {session_hash: load_review(project, session_hash) for session_hash in local_state.names(project, "reviewed")}


def save_review(project: Project, session_hash: str, review: Review) -> None:
    local_state.save(project, f"reviewed/{session_hash}.json", vars(review))
