"""Move events into the sessions' records after 30 days, in short steps, even beside hooks or with a wrong clock."""

from __future__ import annotations

import os
import time

from sessionwatch.core import events, local_state
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.files import Lock, WriteError, remove
from sessionwatch.core.paths import bytes_in, entries
from sessionwatch.migrate.records import old_sessions
from sessionwatch.records.log import add_link, links, swap_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import BinaryIO

    from sessionwatch.core.project import Project

DAY = 24 * 60 * 60
RETENTION_DAYS = 30
MAX_LEAP_DAYS = 90  # a longer leap of the clock is believed only once it has gone on from there for a day
WARNING_DAYS = 30
STEP_SECONDS = 1.0  # a hook has five in all; what is left waits for the next session
BATCH_LINES = 1000
_BLOCK_BYTES = 1024 * 1024
_EXPIRING = ("claims", "memory", "sessions")
_PRUNED = "pruned.json"
_CLOCK = "clock.json"
_REST = "pruned.ndjson"
_ALL_DAYS = b"9999"


def prune(project: Project) -> None:
    """Take one step of expiry. The log is read once a day, and again while expired events are left."""
    if not os.path.isfile(project.log) or os.path.islink(project.log):
        return
    add_link(project)
    oldest_kept = _trusted_time(project) - RETENTION_DAYS * DAY
    cutoff = events.timestamp(oldest_kept)[:10]
    first_line = bytes_in(project.log, 4096).lstrip().partition(b"\n")[0]
    if local_state.load(project, _PRUNED).get("day") == cutoff and not _has_expired(first_line, cutoff.encode()):
        return
    deadline = time.monotonic() + STEP_SECONDS
    try:
        with Lock(os.path.join(project.private, "retention.lock"), patience=0):
            is_done = (
                _move_old_records(project, deadline)
                and _prune_deleted_logs(project, deadline)
                and prune_log(project, cutoff.encode(), deadline)
                and _prune_folders(project, oldest_kept, deadline)
            )
            local_state.save(project, _PRUNED, {"day": cutoff if is_done else ""})
    except WriteError:
        raise
    except SessionwatchError:  # a lock is taken, as by another session's start; the next one goes on
        return


def prune_log(project: Project, cutoff: bytes, deadline: float) -> bool:
    """Move the events from before the day `cutoff` into the records. Return whether the step reached them all.

    What stays is copied while hooks go on appending. They are held off only to copy the last lines and swap.
    """
    with open(project.log, "rb") as log:
        if not any(_has_expired(line, cutoff) for line in _lines(log)):
            return True
    old_links = links(project, deleted=False)
    rest = os.path.join(project.private, _REST)
    try:
        is_done, offset = _copy_unexpired(project, project.log, rest, cutoff, deadline)
        if not swap_in(project, rest, offset):
            return False
    finally:
        remove(rest)
    add_link(project)
    for link in old_links:
        remove(link)
    return is_done


def _prune_deleted_logs(project: Project, deadline: float) -> bool:
    """Move the events of logs that `git clean` deleted into the records. Return whether the step reached them all."""
    rest = os.path.join(project.lasting, _REST)
    for link in links(project, deleted=True):
        is_done, _ = _copy_unexpired(project, link, rest, _ALL_DAYS, deadline)
        os.replace(rest, link)
        if not is_done:
            return False
        remove(link)
    return True


def _move_old_records(project: Project, deadline: float) -> bool:
    """Move what earlier releases kept to the lasting folder. Return whether the step reached it all."""
    if not old_sessions(project):
        return True
    from sessionwatch.records.sessions import Records

    records = Records(project)
    records.load_all()
    records.add_reviews()
    return records.save(deadline)


def _copy_unexpired(project: Project, source: str, target: str, cutoff: bytes, deadline: float) -> tuple[bool, int]:
    """Return whether all the expired events were left out of the copy, and how many bytes were read."""
    with open(source, "rb") as log, open(target, "wb", opener=_open_privately) as kept:
        is_done = _sift(project, log, kept, cutoff, deadline)
        kept.writelines(iter(lambda: log.read(_BLOCK_BYTES), b""))
        return is_done, log.tell()


def _sift(project: Project, log: BinaryIO, kept: BinaryIO, cutoff: bytes, deadline: float) -> bool:
    """Copy live lines and record expired ones: at least one batch, however late. Return whether it reached the end."""
    from sessionwatch.records.sessions import keep_lines

    expired: list[bytes] = []
    for line in _lines(log):
        if _has_expired(line, cutoff):
            expired.append(line)
        elif not line.endswith(b"\n"):  # it is being written, so its rest must follow unread
            kept.write(line)
            break
        elif line.strip():
            kept.write(line)
        if len(expired) == BATCH_LINES:
            keep_lines(project, expired)
            expired = []
            if time.monotonic() > deadline:
                return False
    keep_lines(project, expired)
    return True


def _lines(log: BinaryIO) -> Iterator[bytes]:
    """Yield the log's lines. One that is too long to be an event is dropped in pieces, and yields a torn line."""
    while line := log.readline(_BLOCK_BYTES):
        if len(line) < _BLOCK_BYTES or line.endswith(b"\n"):
            yield line
            continue
        while line and not line.endswith(b"\n"):
            line = log.readline(_BLOCK_BYTES)
        yield b"{\n"


def _has_expired(line: bytes, cutoff: bytes) -> bool:
    """Return whether a whole line may go. One without a readable date may, since nothing could ever expire it."""
    if not line.strip() or not line.endswith((b"\n", b"}")):
        return False
    day = line.partition(b'"timestamp"')[2][:40].lstrip(b' :"')[:10]
    return not day[:4].isdigit() or day < cutoff


def _prune_folders(project: Project, oldest_kept: float, deadline: float) -> bool:
    """Remove the files about single sessions that were not written since. Return whether it reached them all."""
    removed = 0
    for name in _EXPIRING:
        for file in entries(os.path.join(project.private, name)):
            removed += _remove_if_older(file, oldest_kept)
            if removed >= BATCH_LINES and time.monotonic() > deadline:
                return False
    return True


def _remove_if_older(path: str, oldest_kept: float) -> int:
    """Return how many files went: none if it is newer, or if another process has it open or has just removed it."""
    try:
        if os.path.getmtime(path) >= oldest_kept:
            return 0
        os.unlink(path)
    except OSError:
        return 0
    return 1


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _trusted_time(project: Project) -> float:
    """Return the present time or, while a leap of the clock is in doubt, the time from before that leap.

    The file holds `seen`, the last time that was believed; `leap`, a reading in doubt; and `wrong`, a reading that
    the clock came back from, with the time at which that was `noticed`.
    """
    now = time.time()
    readings = _readings(project)
    seen = min(readings.get("seen", now), os.path.getmtime(project.log))
    if "leap" in readings:
        leap = readings.pop("leap")
        if abs(now - leap) < DAY:
            return seen
        if now > leap:
            seen = leap
        else:
            readings |= {"wrong": leap, "noticed": now}
    if now - seen > MAX_LEAP_DAYS * DAY:
        local_state.save(project, _CLOCK, readings | {"seen": seen, "leap": now})
        return seen
    local_state.save(project, _CLOCK, readings | {"seen": now})
    return now


def clock_warning(project: Project) -> str:
    """Return a sentence on a clock that was far ahead at a recent session start, or "" if none was."""
    now = time.time()
    readings = _readings(project)
    ahead = readings.get("leap", 0)
    if now - readings.get("noticed", 0) < WARNING_DAYS * DAY:
        ahead = max(ahead, readings.get("wrong", 0))
    if ahead < now + DAY:
        return ""
    return (
        f"This machine's clock read {events.timestamp(ahead)[:10]} at a session start, which is in the future. "
        "Nothing expired because of it, but what was recorded then bears that date. Check the clock."
    )


def _readings(project: Project) -> dict[str, float]:
    readings = local_state.load(project, _CLOCK)
    return {key: value for key, value in readings.items() if isinstance(value, (int, float)) and 0 <= value < 3e10}
