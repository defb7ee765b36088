"""A hook never shows its own failure, so it leaves a note for `doctor`."""

from __future__ import annotations

import os

from sessionwatch.core import events, local_state
from sessionwatch.core.errors import BadFileError, SessionwatchError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sessionwatch.core.project import Project

_NOTE = "failure.json"


class LostMemoryError(SessionwatchError):
    """A session's memory was damaged or removed."""


class HookFailure:
    """The last failure of a hook: the error's type and place, but not its message, which could quote a payload."""

    def __init__(self, note: dict[str, Any]) -> None:
        self.timestamp = str(note.get("timestamp", ""))
        self.error = str(note.get("error", ""))
        self.place = str(note.get("place", ""))

    @property
    def advice(self) -> str:
        """What it meant for the session, and what to do."""
        if self.error == LostMemoryError.__name__:
            return (
                "What checks remembered of a session was damaged or removed, so those that depend on it let calls "
                "through there. New sessions are not affected."
            )
        if self.error in ("WriteError", "PermissionError"):
            return "Holds and reminders stay silent while nothing can be written. Check the disk and its permissions."
        return "If no check here explains it and it goes on, please report it."


def note_failure(project: Project, error: Exception) -> None:
    """Save a failure, unless even that fails."""
    failure = HookFailure({"timestamp": events.timestamp(), "error": type(error).__name__, "place": _place(error)})
    try:
        local_state.save(project, _NOTE, vars(failure))
    except (SessionwatchError, OSError):
        pass


def load_failure(project: Project) -> HookFailure | None:
    """Return the last failure, if there has been one."""
    note = local_state.load(project, _NOTE)
    return HookFailure(note) if note else None


def _place(error: Exception) -> str:
    if isinstance(error, BadFileError):
        return os.path.basename(error.problems[0].file)
    if isinstance(error, LostMemoryError):
        return "a session's memory"
    trace = error.__traceback__
    if trace is None:
        return ""
    while trace.tb_next:
        trace = trace.tb_next
    return f"{os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}"
