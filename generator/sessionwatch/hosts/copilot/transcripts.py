"""Copilot CLI's `events.jsonl` files."""

from __future__ import annotations

import os

from sessionwatch.core import events
from sessionwatch.core.events import Event
from sessionwatch.core.paths import entries
from sessionwatch.hosts import COPILOT, live, payloads, words
from sessionwatch.hosts.copilot import hooks
from sessionwatch.hosts.fields import JsonObject, decoded, object_at, text_at, texts_in
from sessionwatch.hosts.transcripts import Launch, SlowCommands, Transcript, attributed, reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_ROW_TYPES = ("session.start", "user.message", "assistant.message", "tool.execution_start")
_HEADLESS = "running in non-interactive mode"
_TYPED_ANSWER = "User responded:"  # a chosen option comes after `User selected:`


def find() -> list[str]:
    return [os.path.join(folder, "events.jsonl") for folder in entries(os.path.join(COPILOT.home(), "session-state"))]


def launch(transcript: Transcript) -> Launch:
    start = object_at(transcript.first_row(), "data")
    context = object_at(start, "context")
    return Launch(text_at(context, "cwd"), text_at(start, "sessionId"), text_at(context, "branch"))


def current_session() -> str:
    return os.environ.get("COPILOT_AGENT_SESSION_ID", "")


def claims(row: JsonObject) -> bool:
    return row.get("type") in _ROW_TYPES and "data" in row


def read(transcript: Transcript) -> Iterator[Event]:
    return attributed(transcript, _Reader(transcript).events())


class _Reader:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.waiting: dict[str, Event] = {}
        self.slow = SlowCommands()
        self.batch = self.cwd = ""
        self.request = ""  # what a hook said to continue the turn, which Copilot then sends as a prompt

    def events(self) -> Iterator[Event]:
        if self.transcript.offset:
            self._open(object_at(self.transcript.first_row(), "data"))
        for row in self.transcript.rows():
            data = object_at(row, "data")
            for event in self._row(text_at(row, "type"), text_at(row, "id"), data):
                event.timestamp = text_at(row, "timestamp")
                event.agent = text_at(row, "agentId") or text_at(data, "parentToolCallId")
                if not (event.agent and event.kind in (events.PROMPT, events.INTERRUPT)):
                    yield event

    def _open(self, data: JsonObject) -> None:
        self.transcript.id = text_at(data, "sessionId") or self.transcript.id
        self._move(object_at(data, "context"))
        self.transcript.cwd = self.cwd

    def _move(self, context: JsonObject) -> None:
        self.cwd = text_at(context, "cwd") or self.cwd
        self.transcript.branch = text_at(context, "branch")

    def _row(self, kind: str, id: str, data: JsonObject) -> Iterator[Event]:
        if kind == "session.start":
            self._open(data)
        elif kind == "user.message":
            yield from self._message(id, data)
        elif kind == "assistant.message":
            self.batch = id
            yield from reply(self.transcript, text_at(data, "content"), id)
        elif kind == "tool.execution_start":
            self._request(data)
            yield Event(live.BUSY)
        elif kind == "tool.execution_complete":
            yield from self._result(id, data)
        elif kind == "skill.invoked" and not self.transcript.is_live:  # a hook knows a skill by its call
            yield Event(events.SKILL, id=id, skill=text_at(data, "name"))
        elif kind == "abort":
            yield Event(events.INTERRUPT, id=id)
        else:
            yield from self._notice(kind, data)

    def _notice(self, kind: str, data: JsonObject) -> Iterator[Event]:
        if kind == "session.context_changed":
            self._move(data)
        elif kind == "hook.end" and data.get("hookType") == "agentStop":
            self.request = text_at(data.get("output"), "reason").strip() or self.request
        elif kind == "system.message" and _HEADLESS in text_at(data, "content")[:300]:
            self.transcript.is_headless = True
        elif kind == "system.notification" and self.transcript.is_live:  # a review waits for the output instead
            shell = object_at(data, "kind")
            if ended := self.slow.end(text_at(shell, "shellId"), shell.get("exitCode")):
                yield ended
        elif kind == "session.error":
            yield Event(live.CUT_SHORT)

    def _message(self, id: str, data: JsonObject) -> Iterator[Event]:
        sent, self.batch = text_at(data, "content"), ""
        request, self.request = self.request, ""
        if sent.startswith(events.OWN_VOICE) or (request and request in sent):
            yield Event(live.FORCED)
        elif not data.get("source"):
            channel = events.TYPED if data.get("delivery") in (None, "idle") else events.QUEUED
            yield Event(events.PROMPT, id=id, text=words.own_words_untagged(sent), channel=channel)

    def _request(self, data: JsonObject) -> None:
        self.transcript.tool_calls += 1
        event = Event(events.RESULT, id=text_at(data, "toolCallId"), batch=self.batch, cwd=self.cwd)
        hooks.read_call(event, text_at(data, "toolName"), decoded(data.get("arguments")))
        self.waiting[event.id] = event
        if event.tool in hooks.POLLS:
            self.slow.polls[event.id] = text_at(data.get("arguments"), "shellId")

    def _result(self, id: str, data: JsonObject) -> Iterator[Event]:
        has_failed = data.get("success") is False
        if has_failed:
            self.transcript.failures += 1
        event = self.waiting.pop(text_at(data, "toolCallId"), None)
        if event is None:
            return
        if has_failed:
            yield from self._error(event, id, object_at(data, "error"))
            return
        shell = hooks.read_output(event, text_at(data.get("result"), "content"))
        payloads.set_exit_code(event, object_at(data, "shellExecution").get("exitCode"))
        if ended := self.slow.settle(event, shell):
            yield ended
        if event.tool == "AskUserQuestion" and event.text.startswith(_TYPED_ANSWER):
            choices = texts_in(decoded(event.arguments).get("choices"))
            typed = words.typed_answers([event.text.removeprefix(_TYPED_ANSWER)], event.arguments, *choices)
            yield Event(events.PROMPT, id=id, text=typed, channel=events.ANSWER)

    def _error(self, event: Event, id: str, error: JsonObject) -> Iterator[Event]:
        hooks.read_error(event, text_at(error, "message"), text_at(error, "code"))
        yield event
        if event.outcome == events.REJECTED:
            feedback = event.text.partition("User feedback:")[2].strip()
            yield Event(events.PROMPT, id=id, text=feedback, channel=events.FEEDBACK)
