"""Gemini CLI's hook payloads, and its form of reply."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.core.events import Event, Reply
from sessionwatch.hosts import calls
from sessionwatch.hosts.claude.hooks import hook_event, text_at
from sessionwatch.hosts.gemini import tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

KINDS = {
    "SessionStart": events.START,
    "BeforeAgent": events.PROMPT,
    "BeforeTool": events.CALL,
    "AfterTool": events.RESULT,
    "AfterAgent": events.STOP,
}


def read_payload(payload: dict[str, Any]) -> Event | None:
    kind = KINDS.get(text_at(payload, "hook_event_name"))
    if kind is None:
        return None
    event = hook_event(kind, "gemini", payload)
    if kind in (events.CALL, events.RESULT):
        _read_call(event, payload)
        return event
    event.id = calls.derived_id(text_at(payload, "timestamp"), kind)
    prompt = tools.without_hook_context(text_at(payload, "prompt"))
    return None if kind == events.PROMPT and prompt.startswith(events.OWN_VOICE) else event


def write_reply(event: Event, reply: Reply) -> dict[str, Any] | None:
    if reply.deny or reply.ask:  # without a terminal, `ask` ends the session in silence
        return {"decision": "deny", "reason": reply.deny or calls.cannot_ask(reply.ask)}
    if reply.context:
        return {"hookSpecificOutput": {"hookEventName": "AfterTool", "additionalContext": reply.context}}
    if reply.resume:
        return {"decision": "block", "reason": reply.resume}
    return {"systemMessage": reply.notice} if reply.notice else None


def _read_call(event: Event, payload: dict[str, Any]) -> None:
    tool, arguments = text_at(payload, "tool_name"), calls.object_at(payload, "tool_input")
    tools.read_call(event, tool, arguments, event.cwd)
    event.id = _scheduled_id(event.transcript, tool, arguments) or calls.derived_id(
        text_at(payload, "timestamp"), [tool, arguments]
    )
    if event.kind == events.CALL:
        return
    response = calls.object_at(payload, "tool_response")
    if error := text_at(response.get("error"), "message"):
        tools.read_error(event, error)
    elif tool == tools.SKILL_TOOL:
        event.kind, event.skill = events.SKILL, text_at(arguments, "name")
    else:
        tools.read_output(event, text_at(response, "llmContent"))


def _scheduled_id(transcript: str, tool: str, arguments: dict[str, Any]) -> str:
    """The payload lacks the call's id, but Gemini writes each call to the transcript before it runs it."""
    batch = calls.objects_in(calls.last_row(transcript, '"toolCalls"').get("toolCalls"))
    found = [
        call
        for call in batch
        if (call.get("status"), call.get("name"), call.get("args")) == ("scheduled", tool, arguments)
    ]
    return text_at(found[0], "id") if len(found) == 1 else ""
