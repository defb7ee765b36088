"""Drop events after 30 days, without ever losing one that a hook is appending meanwhile."""

from __future__ import annotations

import os
import sys
import time

from sessionwatch.core import events, local_state
from sessionwatch.core.files import Lock, remove
from sessionwatch.observe import tallies
from sessionwatch.observe.log_reader import History

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

    from sessionwatch.core.project import Project

RETENTION_DAYS = 30
_NOTE_DAYS = {"claims": RETENTION_DAYS, "sessions": RETENTION_DAYS, "briefs": 3 * RETENTION_DAYS}
_DAY = 24 * 60 * 60


def prune(project: Project) -> None:
    """Cheap when there is nothing to do: the log is read once a day, or when its first line has expired."""
    cutoff = events.timestamp(time.time() - RETENTION_DAYS * _DAY)[:10].encode()
    if not os.path.isfile(project.log) or os.path.islink(project.log):
        return
    with open(project.log, "rb") as log:
        first = log.read(4096).lstrip().partition(b"\n")[0]
    if local_state.claim(project, "pruned", cutoff.decode()) or _has_expired(first, cutoff):
        with Lock(os.path.join(project.private, "retention.lock"), patience=2):
            _prune_log(project, cutoff)
            _prune_notes(project)


def _prune_log(project: Project, cutoff: bytes) -> None:
    """Copy what stays while hooks go on appending, and hold them off only to copy the last lines and swap."""
    with open(project.log, "rb") as log:
        expired = [line for line in log if _has_expired(line, cutoff)]
    if not expired:
        return
    tallies.keep(project, History(expired).events)
    temporary = os.path.join(project.private, "pruned.ndjson")
    try:
        with open(project.log, "rb") as log, open(temporary, "wb", opener=_open_privately) as kept:
            for line in log:
                if not line.endswith(b"\n") or (line.strip() and not _has_expired(line, cutoff)):
                    kept.write(line)
                if not line.endswith(b"\n"):  # it is being written; its rest follows below
                    break
            if not _exclude_writers(log):
                return
            kept.write(log.read())
            if sys.platform == "win32":  # it replaces no open file, so a writer makes the swap fail instead
                log.close()
            kept.close()
            os.replace(temporary, project.log)
    finally:
        remove(temporary)


def _exclude_writers(log: BinaryIO) -> bool:
    if sys.platform != "win32":
        import fcntl

        for _ in range(500):
            try:
                fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return True
            except BlockingIOError:
                time.sleep(0.002)
    return sys.platform == "win32"


def _has_expired(line: bytes, cutoff: bytes) -> bool:
    """A line without a readable date is torn or foreign; it goes too, since nothing could ever expire it."""
    day = line.partition(b'"timestamp"')[2][:40].lstrip(b' :"')[:10]
    return bool(line.strip()) and line.endswith((b"\n", b"}")) and (not day[:4].isdigit() or day < cutoff)


def _prune_notes(project: Project) -> None:
    for name, days in _NOTE_DAYS.items():
        folder = os.path.join(project.private, name)
        for entry in list(os.scandir(folder)) if os.path.isdir(folder) else ():
            if entry.stat().st_mtime < time.time() - days * _DAY:
                remove(entry.path)


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
