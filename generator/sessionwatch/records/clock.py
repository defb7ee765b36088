"""Tell the time by which things may expire, so that a clock which is wrong for a while destroys nothing."""

from __future__ import annotations

import os
import time

from sessionwatch.core import events, local_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.project import Project

DAY = 24 * 60 * 60
MAX_LEAP_DAYS = 90  # a longer leap is believed only once the clock has gone on from there for a day
WARNING_DAYS = 30
_NOTE = "clock.json"


def trusted_time(project: Project) -> float:
    """Return the present time or, while a leap of the clock is in doubt, the time from before that leap.

    The note holds `seen`, the last time that was believed; `leap`, a reading in doubt; and `wrong`, a reading that
    the clock came back from, with the time at which that was `noticed`.
    """
    now = time.time()
    note = _load(project)
    seen = min(note.get("seen", now), _last_written(project.log, now))
    if "leap" in note:
        leap = note.pop("leap")
        if abs(now - leap) < DAY:
            return seen
        if now > leap:
            seen = leap
        else:
            note |= {"wrong": leap, "noticed": now}
    if now - seen > MAX_LEAP_DAYS * DAY:
        local_state.save(project, _NOTE, note | {"seen": seen, "leap": now})
        return seen
    local_state.save(project, _NOTE, note | {"seen": now})
    return now


def clock_warning(project: Project) -> str:
    """Return a sentence on a clock that was far ahead at a recent session start, or "" if none was."""
    now = time.time()
    note = _load(project)
    ahead = note.get("leap", 0)
    if now - note.get("noticed", 0) < WARNING_DAYS * DAY:
        ahead = max(ahead, note.get("wrong", 0))
    if ahead < now + DAY:
        return ""
    return (
        f"This machine's clock read {events.timestamp(ahead)[:10]} at a session start, which is in the future. "
        "Nothing expired because of it, but what was recorded then bears that date. Check the clock."
    )


def _load(project: Project) -> dict[str, float]:
    note = local_state.load(project, _NOTE)
    return {key: value for key, value in note.items() if isinstance(value, (int, float)) and 0 <= value < 3e10}


def _last_written(path: str, default: float) -> float:
    try:
        return os.path.getmtime(path)
    except OSError:
        return default
