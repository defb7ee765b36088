"""Drop events after 30 days, in short steps, without ever losing one that a hook is appending meanwhile."""

from __future__ import annotations

import os
import time

from sessionwatch.core import events, local_state
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.files import Lock, WriteError, remove
from sessionwatch.records.clock import DAY, trusted_time
from sessionwatch.records.log import swap_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import BinaryIO

    from sessionwatch.core.project import Project

RETENTION_DAYS = 30
STEP_SECONDS = 1.0  # a hook has five in all; what is left waits for the next session
BATCH_LINES = 1000
_BLOCK_BYTES = 1024 * 1024
_EXPIRING_NOTES = ("claims", "memory", "sessions")
_NOTE = "pruned.json"


def prune(project: Project) -> None:
    """Take one step of expiry. The log is read once a day, and again while expired events are left."""
    if not os.path.isfile(project.log) or os.path.islink(project.log):
        return
    oldest_kept = trusted_time(project) - RETENTION_DAYS * DAY
    cutoff = events.timestamp(oldest_kept)[:10]
    if local_state.load(project, _NOTE).get("cutoff") == cutoff and not _opens_expired(project.log, cutoff.encode()):
        return
    deadline = time.monotonic() + STEP_SECONDS
    try:
        with Lock(os.path.join(project.private, "retention.lock"), patience=0):
            is_done = prune_log(project, cutoff.encode(), deadline) and _prune_notes(project, oldest_kept, deadline)
            local_state.save(project, _NOTE, {"cutoff": cutoff if is_done else ""})
    except WriteError:
        raise
    except SessionwatchError:  # a lock is taken, as by another session's start; the next one goes on
        return


def prune_log(project: Project, cutoff: bytes, deadline: float) -> bool:
    """Move the events from before the day `cutoff` into the tallies. Return whether the step reached them all.

    What stays is copied while hooks go on appending. They are held off only to copy the last lines and swap.
    """
    with open(project.log, "rb") as log:
        if not any(_has_expired(line, cutoff) for line in _lines(log)):
            return True
    temporary = os.path.join(project.private, "pruned.ndjson")
    try:
        with open(project.log, "rb") as log, open(temporary, "wb", opener=_open_privately) as kept:
            is_done = _sift(project, log, kept, cutoff, deadline)
            while block := log.read(_BLOCK_BYTES):
                kept.write(block)
            offset = log.tell()
        return swap_in(project, temporary, offset) and is_done
    finally:
        remove(temporary)


def _sift(project: Project, log: BinaryIO, kept: BinaryIO, cutoff: bytes, deadline: float) -> bool:
    """Copy live lines and tally expired ones: at least one batch, however late. Return whether it reached the end."""
    from sessionwatch.records import tallies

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
            tallies.keep_lines(project, expired)
            expired = []
            if time.monotonic() > deadline:
                return False
    tallies.keep_lines(project, expired)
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


def _opens_expired(path: str, cutoff: bytes) -> bool:
    with open(path, "rb") as log:
        first = log.read(4096).lstrip().partition(b"\n")[0]
    return _has_expired(first, cutoff)


def _has_expired(line: bytes, cutoff: bytes) -> bool:
    """Return whether a whole line may go. One without a readable date may, since nothing could ever expire it."""
    if not line.strip() or not line.endswith((b"\n", b"}")):
        return False
    day = line.partition(b'"timestamp"')[2][:40].lstrip(b' :"')[:10]
    return not day[:4].isdigit() or day < cutoff


def _prune_notes(project: Project, oldest_kept: float, deadline: float) -> bool:
    """Remove the notes about single sessions that were not written since. Return whether it reached them all."""
    removed = 0
    for name in _EXPIRING_NOTES:
        folder = os.path.join(project.private, name)
        if not os.path.isdir(folder):
            continue
        for file in os.listdir(folder):
            removed += _remove_if_older(os.path.join(folder, file), oldest_kept)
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
