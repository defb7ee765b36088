"""Copilot CLI's `events.jsonl` files."""

from __future__ import annotations

import os

from sessionwatch.core import events
from sessionwatch.core.events import Event
from sessionwatch.hosts import calls, reading
from sessionwatch.hosts.calls import object_at
from sessionwatch.hosts.claude.hooks import text_at
from sessionwatch.hosts.copilot import home, tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from sessionwatch.hosts.transcripts import Transcript


def find(belongs: Callable[[str], bool]) -> list[str]:
    folder = os.path.join(home(), "session-state")
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    paths = (os.path.join(folder, name, "events.jsonl") for name in names)
    return [path for path in paths if belongs(_launch_folder(object_at(reading.first_row(path), "data")))]


def current_session() -> str:
    return os.environ.get("COPILOT_AGENT_SESSION_ID", "")


def claims(rows: list[dict[str, Any]]) -> bool:
    known = ("session.start", "user.message", "assistant.message", "tool.execution_start")
    return any(row.get("type") in known and "data" in row for row in rows)


def read(transcript: Transcript) -> Iterator[Event]:
    return reading.attributed(transcript, _Reader(transcript).events())


class _Reader:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.waiting: dict[str, Event] = {}
        self.running: dict[str, Event] = {}  # commands that outlived their call, by shell id
        self.polls: dict[str, str] = {}  # the shell that each read_bash call asks about
        self.batch = ""

    def events(self) -> Iterator[Event]:
        if self.transcript.offset:
            self._open(object_at(reading.first_row(self.transcript.path), "data"))
        for row in self.transcript.rows():
            data = object_at(row, "data")
            for event in self._row(text_at(row, "type"), text_at(row, "id"), data):
                event.timestamp = text_at(row, "timestamp")
                event.agent = text_at(row, "agentId") or text_at(data, "parentToolCallId")
                if not (event.agent and event.kind in (events.PROMPT, events.INTERRUPT)):
                    yield event

    def _open(self, data: dict[str, Any]) -> None:
        self.transcript.id = text_at(data, "sessionId") or self.transcript.id
        self.transcript.cwd = _launch_folder(data)

    def _row(self, kind: str, id: str, data: dict[str, Any]) -> Iterator[Event]:
        if kind == "session.start":
            self._open(data)
        elif kind == "user.message":
            text, self.batch = text_at(data, "content").strip(), ""
            if not data.get("source") and not text.startswith("<"):
                channel = events.TYPED if data.get("delivery") in (None, "idle") else events.QUEUED
                yield Event(events.PROMPT, id=id, text=text, channel=channel)
        elif kind == "assistant.message":
            self.batch = id
            yield from reading.reply(text_at(data, "content"), id=id)
        elif kind == "tool.execution_start":
            self._request(data)
        elif kind == "tool.execution_complete":
            yield from self._result(id, data)
        elif kind == "skill.invoked":
            yield Event(events.SKILL, id=id, skill=text_at(data, "name"))
        elif kind == "abort":
            yield Event(events.INTERRUPT, id=id)

    def _request(self, data: dict[str, Any]) -> None:
        self.transcript.tool_calls += 1
        event = Event(events.RESULT, id=text_at(data, "toolCallId"), batch=self.batch)
        tools.read_call(event, text_at(data, "toolName"), data.get("arguments"), self.transcript.cwd)
        self.waiting[event.id] = event
        if event.tool in tools.POLLS:
            self.polls[event.id] = text_at(data.get("arguments"), "shellId")

    def _result(self, id: str, data: dict[str, Any]) -> Iterator[Event]:
        self.transcript.failures += data.get("success") is False
        event = self.waiting.pop(text_at(data, "toolCallId"), None)
        if event is None:
            return
        polled = self.polls.pop(event.id, "")
        if data.get("success") is False:
            yield from self._error(event, id, object_at(data, "error"))
            return
        shell = tools.read_output(event, text_at(object_at(data, "result"), "content"))
        calls.set_exit_code(event, calls.exit_number(object_at(data, "shellExecution").get("exitCode")))
        if command := self.running.get(polled):
            command.text = f"{command.text}\n{event.text}".strip()
            if not shell:
                calls.set_exit_code(command, event.exit_code)
                yield self.running.pop(polled)
        elif shell and not polled:
            self.running[shell] = event
        else:
            yield event

    def _error(self, event: Event, id: str, error: dict[str, Any]) -> Iterator[Event]:
        tools.read_error(event, text_at(error, "message"), text_at(error, "code"))
        yield event
        if event.outcome == events.REJECTED:
            feedback = event.text.partition("User feedback:")[2].strip()
            yield Event(events.PROMPT, id=id, text=feedback, channel=events.FEEDBACK)


def _launch_folder(start: dict[str, Any]) -> str:
    return text_at(object_at(start, "context"), "cwd")
