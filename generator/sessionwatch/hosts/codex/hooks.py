"""Codex's hook payloads, and its form of reply. Both are Claude Code's, but for how a call ends."""

from __future__ import annotations

import os
import time

from sessionwatch.core import events
from sessionwatch.core.events import Event, Reply
from sessionwatch.hosts import calls
from sessionwatch.hosts.claude import hooks as claude
from sessionwatch.hosts.claude.hooks import hook_event, text_at
from sessionwatch.hosts.codex import tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_KINDS = {
    "SessionStart": events.START,
    "UserPromptSubmit": events.PROMPT,
    "PreToolUse": events.CALL,
    "PostToolUse": events.RESULT,
    "Stop": events.STOP,
}
# Another thread of Codex writes the transcript, so on a busy machine a hook may be there first.
_PAUSES = (0, 0.005, 0.015, 0.05)


def read_payload(payload: dict[str, Any]) -> Event | None:
    kind = _KINDS.get(text_at(payload, "hook_event_name"))
    if kind is None:
        return None
    event = hook_event(kind, "codex", payload)
    if kind == events.PROMPT:
        prompt = text_at(payload, "prompt").strip()
        event.id = calls.derived_id(text_at(payload, "turn_id"), prompt)
        return None if event.agent or prompt.startswith(events.OWN_VOICE) else event
    if kind in (events.CALL, events.RESULT):
        tools.read_call(event, text_at(payload, "tool_name"), calls.decoded(payload.get("tool_input")), event.cwd)
        # A patch that the model sent as a command comes twice, the second time under an id of its own.
        outer = text_at(payload, "parent_tool_use_id") if event.action == events.EDIT else ""
        event.id = outer or text_at(payload, "tool_use_id")
    if kind == events.RESULT and event.action == events.RUN:
        event.text = text_at(payload, "tool_response").strip()
        _read_ending(event)
    elif kind == events.RESULT:
        tools.read_output(event, text_at(payload, "tool_response"))
    return event


def write_reply(event: Event, reply: Reply) -> dict[str, Any] | None:
    if reply.ask and not reply.deny:  # Codex takes `ask` for a broken hook, and runs the call
        return claude.write_reply(event, Reply(deny=calls.cannot_ask(reply.ask)))
    if reply.context and not reply.deny:
        return {"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": reply.context}}
    reply.notice = reply.notice.replace("/ai-session-watch", "$ai-session-watch")  # how skills are called here
    return claude.write_reply(event, reply)


def _read_ending(event: Event) -> None:
    """The payload lacks a command's exit code. The transcript has it, under the same id."""
    for pause in _PAUSES if event.id and os.path.isfile(event.transcript) else ():
        time.sleep(pause)
        record = calls.object_at(calls.last_row(event.transcript, f'"{event.id}"'), "payload")
        if item := calls.object_at(record, "item"):
            tools.read_item(event, item)
            return
        if output := text_at(record, "output"):
            tools.read_output(event, output)
            return
