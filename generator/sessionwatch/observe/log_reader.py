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
_TEXT_FIELDS = ("timestamp", "host", "session", "id", "agent", "tool", "action", "outcome", "signature", "skill")
_LIST_FIELDS = ("programs", "lessons")
_KINDS = (events.START, events.PROMPT, events.SKILL, events.CALL, events.RESULT, events.BLOCKED, events.RECALLED)


class History:
    """Our events, oldest first. A call that two hook configs recorded is here once."""

    def __init__(self, lines: Iterable[bytes]) -> None:
        self.events: list[Event] = []
        self.skipped_lines = 0
        seen = set()
        for line in lines:
            record = _record(line)
            if record is None:
                self.skipped_lines += bool(line.strip())
            elif event := _event(record):
                key = (event.session, event.kind, event.id or event.timestamp, event.lessons)
                if key not in seen:
                    seen.add(key)
                    self.events.append(event)

    def by_session(self) -> dict[str, list[Event]]:
        sessions: dict[str, list[Event]] = {}
        for event in self.events:
            sessions.setdefault(event.session, []).append(event)
        return sessions


def read_history(project: Project) -> History:
    return History(lines_of(project.log))


def framework_skills(project: Project) -> Iterator[Event]:
    """The `skill_invoked` events of framework-events.ndjson, which we only ever read."""
    for line in lines_of(os.path.join(project.state, "framework-events.ndjson")):
        record = _record(line) if b"skill_invoked" in line else None
        if record and record.get("kind") == "skill_invoked" and isinstance(record.get("detail"), dict):
            skill, session = record["detail"].get("skill"), record.get("sessionId")
            if skill and session:
                fields: dict[str, Any] = {
                    "session": str(session),
                    "skill": str(skill),
                    "timestamp": str(record.get("timestamp", "")),
                }
                yield Event(events.SKILL, host="claude", id=startup.digest(line.strip()), **fields)


def lines_of(path: str) -> Iterator[bytes]:
    if os.path.isfile(path):
        with open(path, "rb") as file:
            yield from iter(lambda: file.readline(MAX_RECORD_BYTES), b"")


def _record(line: bytes) -> dict[str, Any] | None:
    try:
        record = startup.loads(line.decode("utf-8-sig")) if line.strip() else None
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _event(record: dict[str, Any]) -> Event | None:
    """Our own record as an event. Other tools' records, which share the file, give None."""
    if record.get("kind") not in _KINDS or not isinstance(record.get("timestamp"), str):
        return None
    fields: dict[str, Any] = {name: record[name] for name in _TEXT_FIELDS if isinstance(record.get(name), str)}
    fields |= {name: tuple(map(str, record[name])) for name in _LIST_FIELDS if isinstance(record.get(name), list)}
    if isinstance(record.get("exit_code"), int):
        fields["exit_code"] = record["exit_code"]
    return Event(record["kind"], **fields)
