"""Append to the event log. This is the only code that decides what about a session is stored."""

from __future__ import annotations

import os
import sys
import time

from sessionwatch.core import events, startup

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.project import Project

MAX_NAME_CHARS = 96
_APPEND = os.O_WRONLY | os.O_APPEND | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)


def append(project: Project, event: events.Event) -> None:
    """One write, opening with a line break so that a line torn by a crash cannot spoil this one."""
    line = f"\n{startup.dumps(record(event))}\n".encode()
    descriptor = _open(project)
    for _ in range(200):
        if _is_current(descriptor, project.log):
            break
        os.close(descriptor)
        time.sleep(0.005)
        descriptor = _open(project)
    try:
        if sys.platform != "win32" and os.fstat(descriptor).st_mode & 0o077:  # another tool shares the file
            os.fchmod(descriptor, 0o600)
        os.write(descriptor, line)
    finally:
        os.close(descriptor)


def record(event: events.Event) -> dict[str, object]:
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
    """A host's id as it is; anything that does not look like one, hashed."""
    return (
        text if not text or (len(text) <= MAX_NAME_CHARS and "".join(_parts(text)).isalnum()) else startup.digest(text)
    )


def safe_name(text: str) -> str:
    """A tool's or skill's name as it is, unless a part of it is long or mixed enough to be a token."""
    plain = all(len(part) <= 8 or (part.isalpha() and len(part) <= 24) for part in _parts(text[: MAX_NAME_CHARS + 1]))
    return safe_id(text) if plain else "#" + startup.digest(text, 6)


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


def _is_current(descriptor: int, path: str) -> bool:
    """Hold off retention, and check that it has not just replaced the file. Windows never replaces an open file."""
    if sys.platform == "win32":
        return True
    import fcntl

    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        return os.fstat(descriptor).st_ino == os.stat(path).st_ino
    except (BlockingIOError, FileNotFoundError):
        return False
    except OSError:  # a file system without locks, where retention does not run either
        return True
