"""A hook never shows its own failure, so it leaves a record for `doctor`."""

from __future__ import annotations

import os

from sessionwatch.core import events, local_state
from sessionwatch.core.errors import BadFileError, SessionwatchError
from sessionwatch.core.project import Project

_FILE = "failure.json"


class LostMemoryError(SessionwatchError):
    """A session's memory was damaged or removed."""


def record_failure(project: Project, error: Exception) -> None:
    """Save the error's type and place, unless even that fails. Its message is left out: it could quote a payload."""
    failure = {"timestamp": events.timestamp(), "error": type(error).__name__, "place": _place(error)}
    try:
        local_state.save(project, _FILE, failure)
    except (SessionwatchError, OSError):
        pass


def load_failure(project: Project) -> tuple[str, str] | None:
    """Return the time of the last failure and the failure in words, if there has been one."""
    failure = local_state.load(project, _FILE)
    if not failure:
        return None
    when, error, place = (str(failure.get(key, "")) for key in ("timestamp", "error", "place"))
    return when, f"{error} at {place}, {when}. {_advice(error)}"


def _advice(error: str) -> str:
    if error == LostMemoryError.__name__:
        return (
            "What checks remembered of a session was damaged or removed, so those that depend on it let calls "
            "through there. New sessions are not affected."
        )
    if error in ("WriteError", "PermissionError"):
        return "Holds and reminders stay silent while nothing can be written. Check the disk and its permissions."
    return "If no check here explains it and it goes on, please report it."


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
