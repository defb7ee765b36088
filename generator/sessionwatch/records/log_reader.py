"""Read the event log back, and ai-engineering's log of the skills that were invoked."""

from __future__ import annotations

import os

from sessionwatch.core import events, startup
from sessionwatch.core.events import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from sessionwatch.core.project import Project

MAX_RECORD_BYTES = 1024 * 1024
RECENT_EVENTS = 10_000  # two hook configs record a call within moments, so a twin is looked for among these only

_TEXT_FIELDS = ("timestamp", "host", "session", "id", "agent", "tool", "action", "outcome", "signature", "skill")
_LIST_FIELDS = ("programs", "lessons")
_KINDS = (
    *(events.START, events.PROMPT, events.SKILL, events.CALL, events.RESULT, events.BLOCKED, events.RECALLED),
    *(events.CHANCE, events.REMINDED, events.HELD, events.HEEDED, events.OVERRIDDEN),
)


class LogReader:
    """Our events in some lines of the log, oldest first, as a stream whose memory does not grow with them.

    A call that two hook configs recorded comes once. `skipped_lines` counts the damaged ones read so far.
    """

    def __init__(self, lines: Iterable[bytes]) -> None:
        self._lines = lines
        self.skipped_lines = 0

    def __iter__(self) -> Iterator[Event]:
        recent: set[object] = set()
        earlier: set[object] = set()
        for line in self._lines:
            if not line.strip():
                continue
            record = _record(line)
            if record is None:
                self.skipped_lines += 1
                continue
            event = _event(record)
            if event is None:
                continue
            key = (event.session, event.kind, event.id or event.timestamp, event.lessons)
            if key in recent or key in earlier:
                continue
            if len(recent) == RECENT_EVENTS:
                earlier, recent = recent, set()
            recent.add(key)
            yield event


class History:
    """The events of a batch of lines, all in memory. For a whole log, use `read_log`."""

    def __init__(self, lines: Iterable[bytes]) -> None:
        reader = LogReader(lines)
        self.events = list(reader)
        self.skipped_lines = reader.skipped_lines

    def by_session(self) -> dict[str, list[Event]]:
        sessions: dict[str, list[Event]] = {}
        for event in self.events:
            sessions.setdefault(event.session, []).append(event)
        return sessions


def read_log(project: Project, containing: str = "") -> LogReader:
    """Return the log's events, to be read once. With `containing`, lines that lack that text are not even parsed."""
    wanted = containing.encode()
    return LogReader(line for line in lines_of(project.log) if wanted in line)


def framework_skills(project: Project) -> Iterator[Event]:
    """Yield the `skill_invoked` events of framework-events.ndjson, which we only ever read."""
    for line in lines_of(os.path.join(project.state, "framework-events.ndjson")):
        if b"skill_invoked" not in line:
            continue
        record = _record(line)
        if not record or record.get("kind") != "skill_invoked" or not isinstance(record.get("detail"), dict):
            continue
        skill, session = record["detail"].get("skill"), record.get("sessionId")
        if skill and session:
            yield Event(
                events.SKILL,
                host="claude",
                id=startup.digest(line.strip()),
                session=str(session),
                skill=str(skill),
                timestamp=str(record.get("timestamp", "")),
            )


def lines_of(path: str) -> Iterator[bytes]:
    """Yield a file's lines, a long one in pieces. A file that is not there has none."""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            while line := file.readline(MAX_RECORD_BYTES):
                yield line


def _record(line: bytes) -> dict[str, Any] | None:
    try:
        record = startup.loads(line.decode().removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _event(record: dict[str, Any]) -> Event | None:
    """Return our own record as an event. Other tools' records, which share the file, give None."""
    if record.get("kind") not in _KINDS or not isinstance(record.get("timestamp"), str):
        return None
    fields: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, str) and name in _TEXT_FIELDS:
            fields[name] = value
        elif isinstance(value, list) and name in _LIST_FIELDS:
            fields[name] = tuple(map(str, value))
        elif isinstance(value, int) and name == "exit_code":
            fields[name] = value
    return Event(record["kind"], **fields)
