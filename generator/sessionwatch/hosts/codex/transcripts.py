"""Codex's rollout files.

A call is there up to three times: as the model's request, as the output that the model was given and, in newer
clients, as an item with the exit code. Newer models call tools from inside a script, which leaves only the items.
"""

from __future__ import annotations

import os

from sessionwatch.core import events
from sessionwatch.core.events import Event
from sessionwatch.hosts import calls, reading
from sessionwatch.hosts.calls import object_at
from sessionwatch.hosts.claude.hooks import text_at
from sessionwatch.hosts.codex import home, tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from sessionwatch.hosts.transcripts import Transcript

_SCRIPT_TOOLS = ("exec", "wait")


def find(belongs: Callable[[str], bool]) -> list[str]:
    folders = (os.path.join(home(), name) for name in ("sessions", "archived_sessions"))
    paths = (path for folder in folders for path in reading.files_under(folder, ".jsonl"))
    return [path for path in paths if belongs(text_at(object_at(reading.first_row(path), "payload"), "cwd"))]


def current_session() -> str:
    return os.environ.get("CODEX_SESSION_ID") or os.environ.get("CODEX_THREAD_ID", "")


def claims(rows: list[dict[str, Any]]) -> bool:
    return any(row.get("type") in ("session_meta", "response_item", "event_msg") and "payload" in row for row in rows)


def read(transcript: Transcript) -> Iterator[Event]:
    return reading.attributed(transcript, _Reader(transcript).events())


class _Reader:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.waiting: dict[str, Event] = {}  # calls by id, until their output
        self.running: dict[str, Event] = {}  # commands that outlived their call, by process id
        self.polls: dict[str, str] = {}  # the process that each write_stdin call asks about
        self.ended: set[str] = set()  # waiting calls whose item has been given already
        self.turn = self.batch = self.moment = ""
        self.in_turn = False

    def events(self) -> Iterator[Event]:
        if self.transcript.offset:
            self._open(object_at(reading.first_row(self.transcript.path), "payload"))
        for row in self.transcript.rows():
            payload, self.moment = object_at(row, "payload"), text_at(row, "timestamp")
            if row.get("type") == "session_meta" and not self.transcript.id:  # a fork repeats its parent's
                self._open(payload)
            elif row.get("type") == "event_msg":
                yield from self._message(text_at(payload, "type"), payload)
            elif row.get("type") == "response_item":
                yield from self._exchange(text_at(payload, "type"), payload)

    def _open(self, meta: dict[str, Any]) -> None:
        source = object_at(meta, "source")
        parent = text_at(object_at(object_at(source, "subagent"), "thread_spawn"), "parent_thread_id")
        self.transcript.is_side_chain = "subagent" in source
        self.transcript.id = parent or text_at(meta, "id") or self.transcript.id
        self.transcript.cwd = text_at(meta, "cwd")

    def _message(self, kind: str, payload: dict[str, Any]) -> Iterator[Event]:
        if kind == "item_completed":
            yield from self._item(object_at(payload, "item"))
        elif kind == "user_message":
            text = text_at(payload, "message")
            yield self._prompt(text, calls.derived_id(self.turn or self.moment, text))
        elif kind == "agent_message":
            yield from reading.reply(text_at(payload, "message"), timestamp=self.moment)
        elif kind == "task_started":
            self.turn, self.in_turn = text_at(payload, "turn_id"), False
        elif kind == "turn_aborted" and payload.get("reason") == "interrupted":
            yield Event(events.INTERRUPT, id=text_at(payload, "turn_id"), timestamp=self.moment)

    def _prompt(self, text: str, id: str) -> Event:
        channel = events.QUEUED if self.in_turn else events.TYPED
        self.in_turn = bool(self.turn)
        return Event(events.PROMPT, id=id, timestamp=self.moment, text=text.strip(), channel=channel)

    def _item(self, item: dict[str, Any]) -> Iterator[Event]:
        kind, id = text_at(item, "type"), text_at(item, "id")
        if kind == "UserMessage":
            yield self._prompt(reading.joined_text(item.get("content")), id)
        elif kind == "AgentMessage":
            yield from reading.reply(reading.joined_text(item.get("content")), id=id, timestamp=self.moment)
        elif kind in ("CommandExecution", "FileChange") and item.get("source") != "user_shell":
            if id in self.waiting:
                self.ended.add(id)
            self.running = {process: call for process, call in self.running.items() if call.id != id}
            event = Event(
                events.RESULT, id=id, timestamp=self.moment, batch=self.waiting[id].batch if id in self.waiting else ""
            )
            if kind == "CommandExecution":
                tools.read_call(event, tools.SHELL, item, self.transcript.cwd)
            else:
                self._read_changes(event, object_at(item, "changes"))
            tools.read_item(event, item)
            yield event

    def _read_changes(self, event: Event, changes: dict[str, Any]) -> None:
        event.tool, event.action = "apply_patch", events.EDIT
        moved = (text_at(change, "move_path") for change in changes.values())
        calls.set_paths(event, self.transcript.cwd, *changes, *moved)
        diffs = "\n".join(text_at(change, "unified_diff") for change in changes.values())
        event.change = calls.changed_lines(diffs.split("\n"))

    def _exchange(self, kind: str, payload: dict[str, Any]) -> Iterator[Event]:
        id = text_at(payload, "call_id")
        if kind in ("function_call", "custom_tool_call"):
            self._request(id, text_at(payload, "name"), calls.decoded(payload.get("arguments") or payload.get("input")))
        elif kind in ("function_call_output", "custom_tool_call_output") and id in self.waiting:
            self.batch = ""
            yield from self._output(self.waiting.pop(id), reading.joined_text(payload.get("output")))
        elif kind == "message" and payload.get("role") == "user":
            text = reading.joined_text(payload.get("content"))
            if text.startswith("<skill>\n<name>"):
                name = text[len("<skill>\n<name>") :].partition("<")[0]
                yield Event(events.SKILL, id=text_at(payload, "id"), timestamp=self.moment, skill=name)

    def _request(self, id: str, tool: str, arguments: dict[str, Any]) -> None:
        self.transcript.tool_calls += 1
        self.batch = self.batch or id
        self.waiting[id] = event = Event(events.RESULT, id=id, timestamp=self.moment, batch=self.batch)
        tools.read_call(event, tool, arguments, self.transcript.cwd)
        if event.command.startswith("apply_patch"):  # Codex applies this itself, in place of running it
            patch, event.command = event.command, ""
            tools.read_call(event, "apply_patch", {"input": patch}, self.transcript.cwd)
        elif tool == "write_stdin":
            self.polls[id] = str(arguments.get("session_id"))

    def _output(self, event: Event, output: str) -> Iterator[Event]:
        process = tools.read_output(event, output)
        self.transcript.failures += event.outcome == events.FAILED
        if event.id in self.ended:
            self.ended.remove(event.id)
        elif event.id in self.polls:
            polled = self.polls.pop(event.id)
            if command := self.running.get(polled):
                command.text = f"{command.text}\n{event.text}".strip()
                if not process:
                    calls.set_exit_code(command, event.exit_code)
                    yield self.running.pop(polled)
        elif process:
            self.running[process] = event
        elif event.tool not in _SCRIPT_TOOLS:
            yield event
        elif output.startswith("Script failed"):
            tools.read_output(event, output.rpartition("Script error:\n")[2])
            event.outcome = events.FAILED if event.outcome == events.OK else event.outcome
            yield event
