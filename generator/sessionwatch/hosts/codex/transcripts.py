"""Codex's rollout files.

A call is there up to three times: as the model's request, as the output that the model was given and, in newer
clients, as an item with the exit code. Newer models call tools from inside a script, which leaves only the items.
"""

from __future__ import annotations

import os

from sessionwatch.core import events
from sessionwatch.core.events import Event
from sessionwatch.hosts import CODEX, live, payloads, words
from sessionwatch.hosts.codex import hooks
from sessionwatch.hosts.fields import JsonObject, decoded, joined_text, object_at, text_at, texts_in
from sessionwatch.hosts.transcripts import (
    COMPRESSED,
    Launch,
    SlowCommands,
    Transcript,
    attributed,
    files_under,
    reply,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_SCRIPT_TOOLS = ("exec", "wait")
_SKILL_OPENING = "<skill>\n<name>"


def find() -> Iterator[str]:
    for name in ("sessions", "archived_sessions"):
        for path in files_under(os.path.join(CODEX.home(), name), ".jsonl", f".jsonl{COMPRESSED}"):
            if not (path.endswith(COMPRESSED) and os.path.exists(path.removesuffix(COMPRESSED))):
                yield path


def launch(transcript: Transcript) -> Launch:
    meta = object_at(transcript.first_row(), "payload")
    return Launch(text_at(meta, "cwd"), _session_id(meta), text_at(meta.get("git"), "branch"))


def current_session() -> str:
    return os.environ.get("CODEX_SESSION_ID") or os.environ.get("CODEX_THREAD_ID", "")


def claims(row: JsonObject) -> bool:
    return row.get("type") in ("session_meta", "response_item", "event_msg") and "payload" in row


def read(transcript: Transcript) -> Iterator[Event]:
    return attributed(transcript, _Reader(transcript).events())


class _Reader:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.waiting: dict[str, Event] = {}  # calls by id, until their output
        self.slow = SlowCommands()
        self.ended: set[str] = set()  # waiting calls whose item has been given already
        self.turn = self.batch = self.time = self.cwd = ""
        self.in_turn = False
        self.moved_on = False  # the rows that open the file are behind us

    def events(self) -> Iterator[Event]:
        if self.transcript.offset:
            self._open(object_at(self.transcript.first_row(), "payload"))
        for row in self.transcript.rows():
            kind, payload = row.get("type"), object_at(row, "payload")
            self.time = text_at(row, "timestamp")
            if kind == "session_meta" and not self.transcript.id:
                self._open(payload)
            elif kind == "session_meta" and not self.moved_on:  # an older fork repeats those of its ancestors
                self.transcript.origin = _first_ancestor(payload, type(self.transcript))
            elif kind == "event_msg":
                yield from self._message(text_at(payload, "type"), payload)
            elif kind == "response_item":
                yield from self._exchange(text_at(payload, "type"), payload)
            elif kind == "turn_context":
                self.cwd = text_at(payload, "cwd") or self.cwd
            elif kind == "compacted" and self.transcript.is_live:
                yield Event(events.START, timestamp=self.time, compacted=True, continued=True)
            self.moved_on = kind != "session_meta"

    def _open(self, meta: JsonObject) -> None:
        self.transcript.is_side_chain = "subagent" in object_at(meta, "source")
        self.transcript.is_headless = meta.get("source") == "exec"
        self.transcript.id = _session_id(meta) or self.transcript.id
        if not self.transcript.is_side_chain:
            self.transcript.origin = _first_ancestor(meta, type(self.transcript))
        self.transcript.cwd = self.cwd = text_at(meta, "cwd")
        self.transcript.branch = text_at(meta.get("git"), "branch")

    def _message(self, kind: str, payload: JsonObject) -> Iterator[Event]:
        if kind == "item_completed":
            yield from self._item(object_at(payload, "item"))
        elif kind == "user_message":
            text = text_at(payload, "message")
            yield self._prompt(text, payloads.derived_id(self.turn or self.time, text))
        elif kind == "agent_message":
            yield from reply(self.transcript, text_at(payload, "message"), timestamp=self.time)
        elif kind == "task_started":
            yield Event(live.BEGUN)
            self.turn, self.in_turn = text_at(payload, "turn_id"), False
            self.transcript.planning = payload.get("collaboration_mode_kind") == "plan"
        elif kind == "turn_aborted" and payload.get("reason") == "interrupted":
            yield Event(events.INTERRUPT, id=text_at(payload, "turn_id"), timestamp=self.time)
        elif kind in ("turn_aborted", "error") or (kind == "task_complete" and payload.get("error")):
            yield Event(live.CUT_SHORT)

    def _prompt(self, text: str, id: str) -> Event:
        channel = events.QUEUED if self.in_turn else events.TYPED
        self.in_turn = bool(self.turn)
        return Event(events.PROMPT, id=id, timestamp=self.time, text=words.own_words(text), channel=channel)

    def _item(self, item: JsonObject) -> Iterator[Event]:
        kind, id = text_at(item, "type"), text_at(item, "id")
        if kind == "UserMessage":
            yield self._prompt(joined_text(item.get("content")), id)
        elif kind == "AgentMessage":
            yield from reply(self.transcript, joined_text(item.get("content")), id, self.time)
        elif kind in ("CommandExecution", "FileChange") and item.get("source") != "user_shell":
            yield self._finished_call(kind, id, item)

    def _finished_call(self, kind: str, id: str, item: JsonObject) -> Event:
        event = Event(events.RESULT, id=id, timestamp=self.time, cwd=self.cwd)
        if id in self.waiting:
            self.ended.add(id)
            event.batch = self.waiting[id].batch
        self.slow.forget(id)
        if kind == "CommandExecution":
            hooks.read_call(event, hooks.SHELL, item)
        else:
            _read_changes(event, object_at(item, "changes"))
        hooks.read_item(event, item)
        return event

    def _exchange(self, kind: str, payload: JsonObject) -> Iterator[Event]:
        id = text_at(payload, "call_id")
        if kind in ("function_call", "custom_tool_call"):
            self._request(id, _tool_name(payload), decoded(payload.get("arguments") or payload.get("input")))
            yield Event(live.BUSY)
        elif kind in ("function_call_output", "custom_tool_call_output") and id in self.waiting:
            self.batch = ""
            yield from self._output(self.waiting.pop(id), joined_text(payload.get("output")))
        elif kind == "message" and payload.get("role") == "user":
            text = joined_text(payload.get("content"))
            if text.startswith("<hook_prompt"):
                yield Event(live.FORCED)
            elif text.startswith(_SKILL_OPENING) and not self.transcript.is_live:  # no hook is told of a skill
                name = text.removeprefix(_SKILL_OPENING).partition("<")[0]
                yield Event(events.SKILL, id=text_at(payload, "id"), timestamp=self.time, skill=name, by_person=True)

    def _request(self, id: str, tool: str, arguments: JsonObject) -> None:
        self.transcript.tool_calls += 1
        self.batch = self.batch or id
        event = Event(events.RESULT, id=id, timestamp=self.time, batch=self.batch, cwd=self.cwd)
        self.waiting[id] = event
        hooks.read_call(event, tool, arguments)
        if event.command.startswith("apply_patch"):  # Codex applies this itself, in place of running it
            hooks.read_call(event, "apply_patch", {"input": event.command})
            event.command = ""
        elif tool == "write_stdin":
            self.slow.polls[id] = str(arguments.get("session_id"))

    def _output(self, event: Event, output: str) -> Iterator[Event]:
        process = hooks.read_output(event, output)
        if event.outcome == events.FAILED:
            self.transcript.failures += 1
        if event.id in self.ended:
            self.ended.remove(event.id)
        elif process or event.id in self.slow.polls:
            ended = self.slow.settle(event, process)
            if ended and ended is not event:
                yield ended
        elif event.tool not in _SCRIPT_TOOLS:
            yield event
            if event.tool == "request_user_input":
                yield self._answer(event, output)
        elif output.startswith("Script failed"):
            hooks.read_output(event, output.rpartition("Script error:\n")[2])
            if event.outcome == events.OK:
                event.outcome = events.FAILED
            yield event

    def _answer(self, question: Event, output: str) -> Event:
        answers = []
        for given in object_at(decoded(output), "answers").values():
            answers += [each.removeprefix("user_note: ") for each in texts_in(decoded(given).get("answers"))]
        text = words.typed_answers(answers, question.arguments, "None of the above")
        return Event(events.PROMPT, id=f"{question.id}-answer", timestamp=self.time, text=text, channel=events.ANSWER)


def _session_id(meta: JsonObject) -> str:
    """Returns the session's id or, for a subagent, its parent's."""
    spawn = object_at(object_at(meta.get("source"), "subagent"), "thread_spawn")
    return text_at(spawn, "parent_thread_id") or text_at(meta, "id")


def _first_ancestor(meta: JsonObject, kind: type[Transcript]) -> str:
    """Returns the id of the session that this one was forked from, through any number of forks, or else its own.

    A fork does not copy its parent's rows, or gives them new times, so its first event cannot name its origin.
    """
    line = [text_at(meta, "id")]
    while (parent := text_at(meta, "forked_from_id")) and parent not in line:
        line.append(parent)
        path = next((path for path in find() if f"{parent}.jsonl" in path), "")
        meta = object_at(kind(path, "codex").first_row(), "payload")
    return line[-1]


def _tool_name(request: JsonObject) -> str:
    """Returns the name that hooks get, which for an MCP tool includes its server."""
    server, name = text_at(request, "namespace"), text_at(request, "name")
    if server.startswith("mcp__"):
        return f"{server.rstrip('_')}__{name.lstrip('_')}"
    return name


def _read_changes(event: Event, changes: JsonObject) -> None:
    event.tool, event.action = "apply_patch", events.EDIT
    moved = [text_at(change, "move_path") for change in changes.values()]
    payloads.set_paths(event, *changes, *moved)
    diff = []
    for change in changes.values():
        if text_at(change, "type") == "add":
            diff += [f"+{line}" for line in text_at(change, "content").removesuffix("\n").split("\n")]
        else:
            diff += text_at(change, "unified_diff").split("\n")
    event.change = payloads.changed_lines(diff)
    event.creates = bool(changes) and all(text_at(change, "type") == "add" for change in changes.values())
