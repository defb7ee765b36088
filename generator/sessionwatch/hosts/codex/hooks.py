"""Codex's hook payloads, and its form of reply. Both are Claude Code's, but for how a call ends."""

from __future__ import annotations

import os
import time

from sessionwatch.core import events
from sessionwatch.core.events import Event, Reply
from sessionwatch.hosts import calls, payloads
from sessionwatch.hosts.codex import tools
from sessionwatch.hosts.fields import decoded, object_at, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CONTEXT_BEFORE_CALL = True

# Another thread of Codex writes the transcript, so on a busy machine a hook may be there first.
_PAUSES = (0, 0.005, 0.015, 0.05)
_OPENING_BYTES = 8192


def read_payload(payload: dict[str, Any]) -> Event | None:
    kind = payloads.KINDS.get(text_at(payload, "hook_event_name"))
    if kind is None:
        return None
    event = payloads.hook_event(kind, "codex", payload)
    event.launch = event.cwd  # but for a command, whose `cwd` is the folder that the model chose for it
    if kind == events.PROMPT:
        return _read_prompt(event, payload)
    if kind in (events.CALL, events.RESULT):
        _read_call(event, payload)
    return event


def write_reply(event: Event, reply: Reply) -> dict[str, Any] | None:
    denial = payloads.denial(reply)  # Codex takes `ask` for a broken hook, and runs the call
    notice = reply.notice.replace("/ai-session-watch", "$ai-session-watch")  # how skills are called here
    answer = payloads.nested_reply(event, Reply(deny=denial, context=reply.context, notice=notice))
    if payloads.may_resume(event, reply):
        answer |= {"decision": "block", "reason": reply.resume}
    return answer or None


def _read_prompt(event: Event, payload: dict[str, Any]) -> Event | None:
    from sessionwatch.hosts.words import own_words

    sent = text_at(payload, "prompt").strip()
    event.id, event.text = calls.derived_id(text_at(payload, "turn_id"), sent), own_words(sent)
    if event.agent or (sent and not event.text):
        return None
    return event


def _read_call(event: Event, payload: dict[str, Any]) -> None:
    tools.read_call(event, text_at(payload, "tool_name"), decoded(payload.get("tool_input")))
    event.id = text_at(payload, "tool_use_id")
    if event.action == events.EDIT:  # a patch sent as a command comes twice, the second time under an id of its own
        event.id = text_at(payload, "parent_tool_use_id") or event.id
    if event.tool == tools.SHELL:
        event.launch = _launch_folder(event.transcript)
    if event.kind == events.CALL:
        return
    if event.tool == tools.SHELL:
        event.text = text_at(payload, "tool_response").strip()
        _read_ending(event)
    else:
        tools.read_output(event, text_at(payload, "tool_response"))


def _launch_folder(transcript: str) -> str:
    """Returns the folder that the first row names. That row ends with the whole system prompt, so it is not parsed."""
    try:
        with open(transcript, "rb") as file:
            opening = file.readline(_OPENING_BYTES).decode("utf-8", "replace")
    except (OSError, ValueError):
        return ""
    folder = opening.partition('"cwd":')[2].lstrip().partition('",')[0]
    return text_at(decoded(f'{{"cwd":{folder}"}}'), "cwd")


def _read_ending(event: Event) -> None:
    """Fill in a command's exit code, which the payload lacks. The transcript has it, under the same id."""
    if not (event.id and os.path.isfile(event.transcript)):
        return
    for pause in _PAUSES:
        time.sleep(pause)
        record = object_at(calls.last_row(event.transcript, f'"{event.id}"'), "payload")
        if item := object_at(record, "item"):
            tools.read_item(event, item)
            return
        if output := text_at(record, "output"):
            tools.read_output(event, output)
            return
