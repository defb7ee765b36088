"""The event log: append to it, and read it back. `record` alone decides what about a session is stored."""

from __future__ import annotations

import os
import sys
import time

from sessionwatch.core import events, startup
from sessionwatch.core.paths import entries, is_same_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from sessionwatch.core.files import Lock
    from sessionwatch.core.project import Project

MAX_NAME_CHARS = 96
PATIENCE_SECONDS = 3
MAX_RECORD_BYTES = 1024 * 1024
RECENT_EVENTS = 10_000  # two hook configs record a call almost at once, so a twin is looked for among these only

# What a hook did for a lesson, or saw come of that.
ACTS = (
    events.BLOCKED,
    events.RECALLED,
    events.REMINDED,
    events.HELD,
    events.HEEDED,
    events.OVERRIDDEN,
    events.BREACHED,
    events.CHORE,
)

_FIELD_TYPES: dict[str, Any] = {
    **dict.fromkeys("timestamp host session id agent tool action outcome signature skill".split(), str),
    **dict.fromkeys(("programs", "lessons"), list),
    **dict.fromkeys(("exit_code", "unattended"), int),
}
_KINDS = (events.START, events.PROMPT, events.SKILL, events.CALL, events.RESULT, events.CHANCE, *ACTS)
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
    from sessionwatch.core.files import Lock

    with _windows_lock(project) if sys.platform == "win32" else Lock(project.log, patience=1):
        with open(project.log, "rb") as log, open(new_path, "ab") as new:
            log.seek(offset)
            new.write(log.read())
        try:
            os.replace(new_path, project.log)
        except PermissionError:
            if sys.platform == "win32":  # a reader has it open
                return False
            raise
    return True


def add_link(project: Project) -> None:
    """Give the log a second name in the lasting folder, so that its events outlive `git clean` at no cost to a call."""
    if project.lasting == project.private or links(project, deleted=False):
        return
    try:
        os.makedirs(os.path.join(project.lasting, "logs"), mode=0o700, exist_ok=True)
        os.link(project.log, os.path.join(project.lasting, "logs", f"{time.time_ns()}.ndjson"))
    except OSError:  # the event matters more than the link
        return


def links(project: Project, *, deleted: bool) -> list[str]:
    """Return the second names of the logs that were deleted, or else those of the present log, oldest first."""
    paths = entries(os.path.join(project.lasting, "logs"))
    return [path for path in paths if is_same_file(path, project.log) != deleted]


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
        "outcome": event.outcome if event.kind in (events.RESULT, events.CHORE) else "",
        "exit_code": event.exit_code,
        "signature": event.signature,
        "skill": safe_name(event.skill),
        "lessons": event.lessons,
        "unattended": event.unattended and event.kind == events.START,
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
    descriptor = os.open(project.log, _APPEND | os.O_CREAT, 0o600)
    add_link(project)
    return descriptor


def _open_current(project: Project) -> int:
    """Return a descriptor that holds off `swap_in`, and is not of a file that it has just replaced."""
    for _ in range(200):
        descriptor = _open(project)
        if _is_current(descriptor, project.log):
            return descriptor
        os.close(descriptor)
        time.sleep(0.005)
    return _open(project)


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


class LogReader:
    """Our events in some lines of the log, oldest first, as a stream whose memory does not grow with them.

    A call that two hook configs recorded comes once. `skipped_lines` counts the damaged ones read so far.
    """

    def __init__(self, lines: Iterable[bytes]) -> None:
        self._lines = lines
        self.skipped_lines = 0

    def __iter__(self) -> Iterator[events.Event]:
        recent: set[object] = set()
        earlier: set[object] = set()
        for line in filter(bytes.strip, self._lines):
            row = startup.object_in(line)
            if row is None:
                self.skipped_lines += 1
                continue
            event = _event(row)
            if event is None:
                continue
            key = (event.session, event.kind, event.id or event.timestamp, event.lessons)
            if key in recent or key in earlier:
                continue
            if len(recent) == RECENT_EVENTS:
                earlier, recent = recent, set()
            recent.add(key)
            yield event


def read_log(project: Project, containing: str = "") -> LogReader:
    """Return the log's events, to be read once. With `containing`, lines that lack that text are not even parsed."""
    wanted = containing.encode()
    return LogReader(line for line in lines_of(project.log) if wanted in line)


def framework_skills(project: Project) -> Iterator[events.Event]:
    """Yield the `skill_invoked` events of framework-events.ndjson, which we only ever read."""
    for line in lines_of(os.path.join(project.state, "framework-events.ndjson")):
        row = startup.object_in(line) if b"skill_invoked" in line else None
        if not row or row.get("kind") != "skill_invoked" or not isinstance(row.get("detail"), dict):
            continue
        skill, session = row["detail"].get("skill"), row.get("sessionId")
        if skill and session:
            yield events.Event(
                events.SKILL,
                host="claude",
                id=startup.digest(line.strip()),
                session=str(session),
                skill=str(skill),
                timestamp=str(row.get("timestamp", "")),
            )


def lines_of(path: str) -> Iterator[bytes]:
    """Yield a file's lines, a long one in pieces. A file that is not there has none."""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            yield from iter(lambda: file.readline(MAX_RECORD_BYTES), b"")


def _event(row: dict[str, Any]) -> events.Event | None:
    """Return our own row as an event. Other tools' rows, which share the file, give None."""
    if row.get("kind") not in _KINDS or not isinstance(row.get("timestamp"), str):
        return None
    fields = {name: value for name, value in row.items() if isinstance(value, _FIELD_TYPES.get(name, ()))}
    for name in fields.keys() & {"programs", "lessons"}:
        fields[name] = tuple(map(str, fields[name]))
    return events.Event(row["kind"], **fields)
