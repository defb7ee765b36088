"""`review prepare`: the first half of a review."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from sessionwatch.core import local_state
from sessionwatch.core.config import require_config
from sessionwatch.core.project import Project
from sessionwatch.lessons.library import Library
from sessionwatch.review.backlog import Backlog
from sessionwatch.review.brief import Brief, build_brief
from sessionwatch.review.ledger import record_brief


def prepare(
    project: Project, named: Sequence[Path] = (), on_progress: Callable[[int, int], None] | None = None
) -> Brief:
    library = Library(project)
    backlog = Backlog(project, require_config(project), named, on_progress)
    brief = build_brief(library, backlog.pending(library))
    local_state.prepare(project)
    record_brief(project, brief.id, brief.covered)
    return brief
