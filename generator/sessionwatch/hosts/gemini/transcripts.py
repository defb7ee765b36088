"""Gemini CLI's chat files: a row for each state of each message or, from older clients, one JSON document."""

from __future__ import annotations

import os

from sessionwatch.core import events
from sessionwatch.core.events import Event
from sessionwatch.core.paths import bytes_in, entries, within
from sessionwatch.hosts import GEMINI, live, payloads, words
from sessionwatch.hosts.fields import JsonObject, decoded, joined_text, object_at, objects_in, text_at, texts_in
from sessionwatch.hosts.gemini import hooks
from sessionwatch.hosts.transcripts import (
    Launch,
    Transcript,
    attributed,
    document,
    files_under,
    reply,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def find() -> Iterator[str]:
    for folder in entries(os.path.join(GEMINI.home(), "tmp")):
        yield from files_under(os.path.join(folder, "chats"), ".jsonl", ".json")


def launch(transcript: Transcript) -> Launch:
    chats, session = _place(transcript.path)
    return Launch(_launch_folder(chats), session or text_at(transcript.first_row(), "sessionId"))


def current_session() -> str:
    """Returns the session that was last written to here. Gemini tells only its hooks which one it is."""
    if not os.environ.get("GEMINI_CLI"):
        return ""
    paths = []
    for path in find():
        folder = _launch_folder(os.path.dirname(path))
        if folder and within(folder, os.getcwd()) is not None and os.path.basename(path).startswith("session-"):
            paths.append(path)
    if not paths:
        return ""
    return text_at(Transcript(max(paths, key=os.path.getmtime), "gemini").first_row(), "sessionId")


def claims(row: JsonObject) -> bool:
    return ("projectHash" in row and "sessionId" in row) or row.get("type") == "gemini"


def read(transcript: Transcript) -> Iterator[Event]:
    return attributed(transcript, _Reader(transcript).events())


class _Reader:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.given: set[str] = set()  # messages and calls that have had their event
        self.counted: set[str] = set()
        self.typed = ""  # the last prompt

    def events(self) -> Iterator[Event]:
        if self.transcript.offset:
            self._open(self.transcript.first_row())
        whole = document(self.transcript.path)
        rows = [whole] if whole else self.transcript.rows()
        for row in rows:
            if "projectHash" in row:
                self._open(row)
            messages = row.get("messages") or object_at(row, "$set").get("messages")
            for message in objects_in(messages) or [row]:
                yield from self._message(message)

    def _open(self, header: JsonObject) -> None:
        chats, parent = _place(self.transcript.path)
        self.transcript.id = text_at(header, "sessionId") or self.transcript.id
        self.transcript.is_side_chain = header.get("kind") == "subagent"
        if self.transcript.is_side_chain and parent:
            self.transcript.id = parent
        self.transcript.cwd = _launch_folder(chats)

    def _message(self, message: JsonObject) -> Iterator[Event]:
        id, time = text_at(message, "id"), text_at(message, "timestamp")
        text = joined_text(message.get("content"))
        if text and id not in self.given:
            self.given.add(id)
            if message.get("type") == "gemini":
                yield from reply(self.transcript, text, id, time)
            elif message.get("type") == "user":
                yield from self._prompt(text, message)
            elif text.startswith("Request cancelled"):
                yield Event(events.INTERRUPT, id=id, timestamp=time)
            elif message.get("type") == "error":
                yield Event(live.CUT_SHORT)
        for call in objects_in(message.get("toolCalls")):
            yield from self._call(call, id)

    def _prompt(self, text: str, message: JsonObject) -> Iterator[Event]:
        """Yields what was typed, before Gemini expanded it. It shows a hook's request as the prompt before that."""
        sent = words.own_words_in_gemini(text)
        typed = words.own_words_in_gemini(joined_text(message.get("displayContent"))) or sent
        is_expanded = typed.startswith("/") or "@" in typed
        is_a_hooks = sent and sent != typed and typed == self.typed and not is_expanded
        if is_a_hooks or hooks.without_hook_context(text).startswith(events.OWN_VOICE):
            yield Event(live.FORCED)
        elif sent:
            self.typed = typed
            yield Event(events.PROMPT, id=text_at(message, "id"), timestamp=text_at(message, "timestamp"), text=typed)

    def _call(self, call: JsonObject, batch: str) -> Iterator[Event]:
        id, status = text_at(call, "id"), text_at(call, "status")
        key = f"{batch} {id}"
        if key not in self.counted:
            self.counted.add(key)
            self.transcript.tool_calls += 1
            yield Event(live.BUSY)
        if status not in ("success", "error", "cancelled") or key in self.given:
            return
        self.given.add(key)
        event = Event(events.RESULT, id=id, timestamp=text_at(call, "timestamp"), batch=batch, cwd=self.transcript.cwd)
        payloads.read_call(event, text_at(call, "name"), object_at(call, "args"), hooks.TOOLS)
        parts = objects_in(call.get("result")) or [{}]
        response = object_at(parts[0].get("functionResponse"), "response")
        if status == "cancelled":
            event.outcome = events.REJECTED
        elif status == "error":
            self.transcript.failures += 1
            hooks.read_error(event, text_at(response, "error") or text_at(call, "resultDisplay"))
        else:
            hooks.read_output(event, text_at(response, "output"))
        if event.overwrites and event.change and self.transcript.is_live:
            event.change = (text_at(call.get("resultDisplay"), "originalContent"), event.change[1])
        yield event
        yield from _words_in(event)


def _words_in(call: Event) -> Iterator[Event]:
    """Yields what a person typed in answer to a question or a plan."""
    if call.tool == "ask_user":
        answers = texts_in(list(object_at(decoded(call.text), "answers").values()))
        text, channel = words.typed_answers(answers, call.arguments, "Yes", "No"), events.ANSWER
    elif call.tool == "exit_plan_mode":
        reason = call.text.partition("Plan rejected. User feedback:")[2].partition("\n\nThe plan is stored at")[0]
        text, channel = reason.strip(), events.FEEDBACK
    else:
        return
    yield Event(events.PROMPT, id=f"{call.id}-answer", timestamp=call.timestamp, text=text, channel=channel)


def _place(path: str) -> tuple[str, str]:
    """Returns a file's `chats` folder and, for a subagent's file, the session in whose subfolder it lies."""
    folder = os.path.dirname(os.path.abspath(path))
    if os.path.basename(os.path.dirname(folder)) == "chats":
        return os.path.split(folder)
    return folder, ""


def _launch_folder(chats: str) -> str:
    return bytes_in(os.path.join(os.path.dirname(chats), ".project_root")).decode("utf-8-sig", "replace").strip()
