"""Turn the rows of a Claude Code transcript into events. The format is private, so any field may hold anything."""

from __future__ import annotations

import os

from sessionwatch.core import events, startup
from sessionwatch.core.events import Event
from sessionwatch.hosts.claude import wording
from sessionwatch.hosts.claude.hooks import ACTIONS, exit_code, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from sessionwatch.hosts.transcripts import Transcript

    Row = dict[str, Any]

# Both keep memory flat, however long the file.
MAX_REMEMBERED_ROWS = 200_000
MAX_WAITING_CALLS = 200


class Reader:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.waiting: dict[str, Event] = {}  # calls without a result so far
        self.found: list[Event] = []

    def events(self) -> Iterator[Event]:
        transcript, found = self.transcript, self.found
        seen: set[int] = set()
        seen_earlier: set[int] = set()
        for row in transcript.rows():
            kind = row.get("type")
            if kind != "assistant" and kind != "user" and kind != "attachment":
                continue
            if isinstance(uuid := row.get("uuid"), str):
                if (key := hash(uuid)) in seen or key in seen_earlier:  # some clients write rows again on resuming
                    continue
                if len(seen) >= MAX_REMEMBERED_ROWS:
                    seen, seen_earlier = set(), seen
                seen.add(key)
            if row.get("sessionId") != transcript.id or not transcript.id:
                self._identify(row)
            if kind == "assistant":
                self._read_assistant(row)
            elif kind == "user":
                self._read_user(row)
            else:
                self._read_attachment(row)
            if found:
                yield from found
                found.clear()
        transcript.id = transcript.id or _stem(transcript.path)

    def _identify(self, row: Row) -> None:
        """The last id stands, since a resumed session's file can open with the rows of the one before it."""
        transcript = self.transcript
        if not transcript.id:
            transcript.is_side_chain = bool(row.get("isSidechain")) and _stem(transcript.path).startswith("agent-")
        transcript.id = text_at(row, "sessionId") or transcript.id or _stem(transcript.path)
        transcript.cwd = transcript.cwd or text_at(row, "cwd")

    def _event(self, kind: str, row: Row, id: str, text: str = "") -> Event:
        moment = row.get("timestamp")
        moment = moment if isinstance(moment, str) else ""
        event = Event(kind, host="claude", session=self.transcript.id, id=id, timestamp=moment, text=text)
        if row.get("isSidechain"):
            event.agent = text_at(row, "agentId") or "side"
        if "attributionSkill" in row:
            event.skill = text_at(row, "attributionSkill")
        return event

    def _read_assistant(self, row: Row) -> None:
        for block in _blocks(row.get("message")):
            kind = block.get("type")
            if kind == "tool_use":
                self._read_call(row, block)
            elif kind == "text" and not row.get("isApiErrorMessage") and (text := text_at(block, "text")):
                self.found.append(self._event(events.REPLY, row, text_at(row, "uuid"), text))

    def _read_call(self, row: Row, block: Row) -> None:
        self.transcript.tool_calls += 1
        call = self._event(events.RESULT, row, str(block.get("id") or ""))
        call.tool = tool = str(block.get("name") or "")
        call.batch = str(row["message"].get("id") or "")
        call.action, call.cwd = ACTIONS.get(tool, events.OTHER), self.transcript.cwd
        if isinstance(arguments := block.get("input"), dict):
            _read_arguments(call, arguments)
        if len(self.waiting) >= MAX_WAITING_CALLS:
            del self.waiting[next(iter(self.waiting))]
        self.waiting[call.id] = call

    def _read_user(self, row: Row) -> None:
        blocks = _blocks(row.get("message"))
        has_results = False
        for block in blocks:
            if block.get("type") == "tool_result":
                has_results = True
                self._read_result(row, block)
        if has_results or row.get("isSidechain") or row.get("isMeta") or row.get("isCompactSummary"):
            return
        text = _text_of(blocks)
        skill, arguments = wording.typed_skill(text)
        if skill:
            self.found.append(event := self._event(events.SKILL, row, _anchor(row, text), arguments))
            event.skill = skill
        elif text.lstrip().startswith(wording.INTERRUPTED):
            self.found.append(self._event(events.INTERRUPT, row, _anchor(row, text)))
        elif _is_from_a_person(row):
            self._add_prompt(row, wording.own_words(text), events.TYPED)

    def _read_result(self, row: Row, block: Row) -> None:
        id = str(block.get("tool_use_id") or "")
        call = self.waiting.pop(id, None) or self._event(events.RESULT, row, id)
        content = block.get("content")
        text = content if isinstance(content, str) else _text_of(_blocks(block))
        if block.get("is_error") is not True:
            if call.tool == "Skill" and call.skill:
                call.kind = events.SKILL
            else:
                call.text = text
            self.found.append(call)
            return
        self.transcript.failures += 1
        if wording.was_cancelled(text):
            return
        call.text, call.exit_code = text, exit_code(text)
        call.outcome = wording.outcome_of_error(text, row.get("toolDenialKind"))
        if call.tool == "Skill":
            call.skill = ""
        self.found.append(call)
        if call.outcome == events.REJECTED and not row.get("isSidechain"):
            self._add_prompt(row, text_at(row, "userFeedback") or wording.rejection_reason(text), events.FEEDBACK)

    def _read_attachment(self, row: Row) -> None:
        attachment = row.get("attachment")
        if not isinstance(attachment, dict) or attachment.get("type") != "queued_command" or row.get("isSidechain"):
            return
        if attachment.get("commandMode", "prompt") == "prompt" and _is_from_a_person(attachment):
            text = _text_of(_blocks({"content": attachment.get("prompt")}))
            self._add_prompt(row, wording.own_words(text), events.QUEUED)

    def _add_prompt(self, row: Row, text: str, channel: str) -> None:
        if text:
            self.transcript.prompts += channel != events.FEEDBACK
            self.found.append(event := self._event(events.PROMPT, row, _anchor(row, text), text))
            event.channel = channel


def _read_arguments(call: Event, arguments: Row) -> None:
    if call.action == events.RUN:
        call.command = text_at(arguments, "command")
        if arguments.get("dangerouslyDisableSandbox"):
            call.unsandboxed = True
    elif path := text_at(arguments, "file_path") or text_at(arguments, "notebook_path"):
        call.paths = (path,)
        if call.action == events.EDIT:
            after = text_at(arguments, "new_string") or text_at(arguments, "content")
            call.change = (text_at(arguments, "old_string"), after)
    elif call.tool == "Skill":
        call.skill, call.text = text_at(arguments, "skill") or text_at(arguments, "command"), text_at(arguments, "args")
    elif call.tool.startswith("mcp__"):  # such a call is mended by changing its input, so a review must see that
        call.arguments = arguments


def _blocks(holder: object) -> list[Row]:
    content = holder.get("content") if isinstance(holder, dict) else None
    if isinstance(content, list):
        is_usual = len(content) == 1 and isinstance(content[0], dict)
        return content if is_usual else [block for block in content if isinstance(block, dict)]
    return [{"type": "text", "text": content}] if isinstance(content, str) else []


def _text_of(blocks: list[Row]) -> str:
    return "\n".join(text_at(block, "text") for block in blocks if block.get("type") == "text")


def _is_from_a_person(row: Row) -> bool:
    return text_at(row.get("origin"), "kind") in ("", "human")


def _anchor(row: Row, text: str) -> str:
    return text_at(row, "uuid") or startup.digest(text_at(row, "timestamp") + text, 16)


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]
