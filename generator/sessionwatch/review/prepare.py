"""`review prepare`: the first half of a review."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from sessionwatch.core import local_state
from sessionwatch.core.config import require_config
from sessionwatch.core.project import Project
from sessionwatch.lessons.library import Library
from sessionwatch.review.backlog import Backlog
from sessionwatch.review.brief import IN_A_SHELL, Brief, build_brief
from sessionwatch.review.context import ProjectContext
from sessionwatch.review.marks import Marks
from sessionwatch.review.notes import save_notes
from sessionwatch.sessions.sessions import Progress


def prepare(project: Project, named: Sequence[Path] = (), on_progress: Progress | None = None) -> Brief:
    library = Library(project)
    config = require_config(project)
    local_state.prepare(project)
    backlog = Backlog(project, config, named, on_progress)
    brief = build_brief(library, backlog, Marks(library), IN_A_SHELL, ProjectContext(project))
    save_notes(project, [(brief.id, brief.note)])
    return brief
