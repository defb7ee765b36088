"""A hook never shows its own failure, so it leaves a note for `doctor`."""

from __future__ import annotations

import os

from sessionwatch.core import events, local_state
from sessionwatch.core.errors import BadFileError, SessionwatchError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.project import Project

_NOTE = "failure.json"


def note_failure(project: Project, error: Exception) -> None:
    """Note the error's type and place, but not its message, which could quote a payload."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    place = f"{os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}" if trace else ""
    if isinstance(error, BadFileError):
        place = os.path.basename(error.problems[0].file)
    try:
        local_state.save(
            project, _NOTE, {"timestamp": events.timestamp(), "error": type(error).__name__, "place": place}
        )
    except (SessionwatchError, OSError):
        pass


def last_failure(project: Project) -> dict[str, str]:
    return local_state.load(project, _NOTE)
