"""Append to the event log. This is the only code that decides what about a session is stored."""

from __future__ import annotations

import os
import sys
import time

from sessionwatch.core import events, startup

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.files import Lock
    from sessionwatch.core.project import Project

MAX_NAME_CHARS = 96
PATIENCE_SECONDS = 3
_APPEND = os.O_WRONLY | os.O_APPEND | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)


def append(project: Project, event: events.Event) -> None:
    """Add an event in one write, which opens with a line break so that a line torn by a crash cannot spoil it."""
    line = f"\n{startup.dumps(record(event))}\n".encode()
    if sys.platform == "win32":  # there an append is a seek and then a write, so writers take turns
        with _windows_lock(project), open(_open(project), "ab", buffering=0) as log:
            log.write(line)
        return
    descriptor = _open_current(project)
    try:
        if os.fstat(descriptor).st_mode & 0o077:  # another tool shares the file
            os.fchmod(descriptor, 0o600)
        os.write(descriptor, line)
    finally:
        os.close(descriptor)


def swap_in(project: Project, new_path: str, offset: int) -> bool:
    """Replace the log by another file, to which the log's bytes from `offset` on are first added. Say if it was done.

    Writers are held off meanwhile, so no event is lost.
    """
    if sys.platform == "win32":
        with _windows_lock(project):
            _copy_rest(project, new_path, offset)
            try:
                os.replace(new_path, project.log)
            except PermissionError:  # a reader has it open
                return False
        return True
    import fcntl

    with open(project.log, "rb") as log:
        for _ in range(500):
            try:
                fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.002)
                continue
            _copy_rest(project, new_path, offset)
            os.replace(new_path, project.log)
            return True
    return False


def record(event: events.Event) -> dict[str, object]:
    """Return the fields that are stored: an allow-list, with no text."""
    fields: dict[str, object] = {
        "timestamp": event.timestamp or events.timestamp(),
        "kind": event.kind,
        "host": event.host,
        "session": safe_id(event.session),
        "id": safe_id(event.id),
        "agent": safe_id(event.agent),
        "tool": safe_name(event.tool),
        "action": event.action if event.tool else "",
        "programs": event.programs,
        "outcome": event.outcome if event.kind == events.RESULT else "",
        "exit_code": event.exit_code,
        "signature": event.signature,
        "skill": safe_name(event.skill),
        "lessons": event.lessons,
    }
    return {name: value for name, value in fields.items() if value}


def safe_id(text: str) -> str:
    """Return a host's id as it is, and anything that does not look like one as a hash."""
    if not text or (len(text) <= MAX_NAME_CHARS and "".join(_parts(text)).isalnum()):
        return text
    return startup.digest(text)


def safe_name(text: str) -> str:
    """Return a tool's or skill's name as it is, unless a part of it is long or mixed enough to be a token."""
    for part in _parts(text[: MAX_NAME_CHARS + 1]):
        is_word = part.isalpha() and len(part) <= 24
        if len(part) > 8 and not is_word:
            return "#" + startup.digest(text, 6)
    return safe_id(text)


def _parts(text: str) -> list[str]:
    return text.replace("_", "-").replace(":", "-").replace(".", "-").split("-")


def _open(project: Project) -> int:
    if os.path.isdir(project.private):
        try:
            return os.open(project.log, _APPEND)
        except FileNotFoundError:
            pass
    from sessionwatch.core import local_state

    local_state.prepare(project)
    return os.open(project.log, _APPEND | os.O_CREAT, 0o600)


def _open_current(project: Project) -> int:
    """Return a descriptor that holds off `swap_in`, and is not of a file that it has just replaced."""
    descriptor = _open(project)
    for _ in range(200):
        if _is_current(descriptor, project.log):
            break
        os.close(descriptor)
        time.sleep(0.005)
        descriptor = _open(project)
    return descriptor


def _is_current(descriptor: int, path: str) -> bool:
    if sys.platform == "win32":  # there `_windows_lock` does this
        return True
    import fcntl

    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        return os.fstat(descriptor).st_ino == os.stat(path).st_ino
    except (BlockingIOError, FileNotFoundError):
        return False
    except OSError:  # a file system without locks, where retention does not run either
        return True


def _windows_lock(project: Project) -> Lock:
    from sessionwatch.core import local_state
    from sessionwatch.core.files import Lock

    if not os.path.isdir(project.private):
        local_state.prepare(project)
    return Lock(os.path.join(project.private, "log.lock"), PATIENCE_SECONDS)


def _copy_rest(project: Project, new_path: str, offset: int) -> None:
    with open(project.log, "rb") as log, open(new_path, "ab") as new:
        log.seek(offset)
        new.write(log.read())
