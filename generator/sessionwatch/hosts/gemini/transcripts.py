"""Gemini CLI's chat files: a row for each state of each message or, from older clients, one JSON document."""

from __future__ import annotations

import os

from sessionwatch.core import events
from sessionwatch.core.errors import BadFileError
from sessionwatch.core.events import Event
from sessionwatch.core.jsonfile import parse_json
from sessionwatch.core.text import encoding_of, read_text
from sessionwatch.hosts import reading
from sessionwatch.hosts.calls import object_at, objects_in
from sessionwatch.hosts.claude.hooks import text_at
from sessionwatch.hosts.gemini import home, tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from sessionwatch.hosts.transcripts import Transcript

_NOT_A_PERSON = ("<session_context>", "<state_snapshot>", "System: ")


def find(belongs: Callable[[str], bool]) -> list[str]:
    top = os.path.join(home(), "tmp")
    folders = [os.path.join(top, name) for name in sorted(os.listdir(top))] if os.path.isdir(top) else []
    chats = (os.path.join(folder, "chats") for folder in folders if belongs(_launch_folder(folder)))
    return [path for folder in chats for path in reading.files_under(folder, ".jsonl", ".json")]


def current_session() -> str:
    """Gemini tells only its hooks which session it is. For its commands, that is the one last written to."""
    if not os.environ.get("GEMINI_CLI"):
        return ""
    here = os.getcwd() + os.sep
    paths = [path for path in find(lambda folder: bool(folder) and here.startswith(folder + os.sep)) if _is_main(path)]
    return text_at(reading.first_row(max(paths, key=os.path.getmtime)), "sessionId") if paths else ""


def claims(rows: list[dict[str, Any]]) -> bool:
    return any(("projectHash" in row and "sessionId" in row) or row.get("type") == "gemini" for row in rows)


def read(transcript: Transcript) -> Iterator[Event]:
    return reading.attributed(transcript, _Reader(transcript).events())


def document(path: str) -> list[dict[str, Any]]:
    """A chat that is one JSON document over many lines, as a single row. Any other file gives none."""
    with open(path, "rb") as file:
        opening = file.read(64)
    if not opening.decode(encoding_of(opening), "replace").lstrip().startswith(("{\n", "{\r", "{ ", "//", "#")):
        return []
    try:
        return objects_in([parse_json(read_text(path, guess=True), path)])
    except BadFileError:
        return []


class _Reader:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.given: set[str] = set()  # messages and calls that have had their event
        self.counted: set[str] = set()

    def events(self) -> Iterator[Event]:
        if self.transcript.offset:
            self._open(reading.first_row(self.transcript.path))
        for row in document(self.transcript.path) or self.transcript.rows():
            if "projectHash" in row:
                self._open(row)
            for message in objects_in(row.get("messages") or object_at(row, "$set").get("messages")) or [row]:
                yield from self._message(message)

    def _open(self, header: dict[str, Any]) -> None:
        chats = os.path.dirname(os.path.abspath(self.transcript.path))
        self.transcript.id = text_at(header, "sessionId") or self.transcript.id
        self.transcript.is_side_chain = header.get("kind") == "subagent"
        if self.transcript.is_side_chain and os.path.basename(os.path.dirname(chats)) == "chats":
            chats, self.transcript.id = os.path.split(chats)
        self.transcript.cwd = _launch_folder(os.path.dirname(chats))

    def _message(self, message: dict[str, Any]) -> Iterator[Event]:
        id, moment = text_at(message, "id"), text_at(message, "timestamp")
        text = reading.joined_text(message.get("content"))
        if text and id not in self.given:
            self.given.add(id)
            if message.get("type") == "gemini":
                yield from reading.reply(text, id=id, timestamp=moment)
            elif message.get("type") == "user":
                yield Event(events.PROMPT, id=id, timestamp=moment, text=_typed(text, message))
            elif text.startswith("Request cancelled"):
                yield Event(events.INTERRUPT, id=id, timestamp=moment)
        for call in objects_in(message.get("toolCalls")):
            yield from self._call(call, id)

    def _call(self, call: dict[str, Any], batch: str) -> Iterator[Event]:
        id, status = text_at(call, "id"), text_at(call, "status")
        key = f"{batch} {id}"
        self.transcript.tool_calls += key not in self.counted
        self.counted.add(key)
        if status not in ("success", "error", "cancelled") or key in self.given:
            return
        self.given.add(key)
        self.transcript.failures += status == "error"
        event = Event(events.RESULT, id=id, timestamp=text_at(call, "timestamp"), batch=batch)
        tools.read_call(event, text_at(call, "name"), object_at(call, "args"), self.transcript.cwd)
        parts = objects_in(call.get("result"))
        response = object_at(object_at(parts[0], "functionResponse"), "response") if parts else {}
        if status == "cancelled":
            event.outcome = events.REJECTED
        elif status == "error":
            tools.read_error(event, text_at(response, "error") or text_at(call, "resultDisplay"))
        elif event.tool == tools.SKILL_TOOL:
            event.kind, event.skill = events.SKILL, text_at(call.get("args"), "name")
        else:
            tools.read_output(event, text_at(response, "output"))
        yield event


def _typed(text: str, message: dict[str, Any]) -> str:
    """What the person typed, before Gemini expanded it. A hook's replayed message is shown as the prompt before it."""
    text = tools.without_hook_context(text)
    if text.startswith((events.OWN_VOICE, *_NOT_A_PERSON)):
        return ""
    return tools.without_hook_context(reading.joined_text(message.get("displayContent"))) or text


def _is_main(path: str) -> bool:
    return os.path.basename(path).startswith("session-")


def _launch_folder(folder: str) -> str:
    try:
        return read_text(os.path.join(folder, ".project_root"), guess=True).strip()
    except BadFileError:
        return ""
