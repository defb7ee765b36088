"""A file in which a model can leave its verdicts, where quoting them on a command line would be trouble."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path

from sessionwatch.core.files import remove
from sessionwatch.core.project import Project

_KEPT_SECONDS = 24 * 60 * 60


def draft_path(project: Project, brief_id: str) -> Path:
    """Returns where the verdicts on a brief may be written. Drafts are not redacted, so forgotten ones go now."""
    folder = _folder(project)
    for old in folder.glob("*.json"):
        with suppress(OSError):
            if old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                old.unlink()
    return folder / f"{brief_id}.json"


def discard_draft(project: Project, file: str) -> None:
    """Removes a file whose verdicts have been applied, if it is a draft. Any other file is the user's."""
    if Path(file).resolve().parent == _folder(project).resolve():
        remove(os.fspath(file))


def _folder(project: Project) -> Path:
    return Path(project.private, "drafts")
