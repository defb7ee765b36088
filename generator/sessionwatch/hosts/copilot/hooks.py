"""Copilot's hook payloads, and its form of reply.

A hook config in Claude Code's form gets Claude Code's keys. One in Copilot's own form gets camelCase and no event name.
"""

from __future__ import annotations

import os

from sessionwatch.core import events
from sessionwatch.core.events import Event, Reply
from sessionwatch.hosts import calls, payloads
from sessionwatch.hosts.copilot import home, tools
from sessionwatch.hosts.fields import decoded, first_text, object_at, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CONTEXT_BEFORE_CALL = True

_KEYS = {
    "sessionId": "session_id",
    "agentId": "agent_id",
    "parentAgentId": "parent_agent_id",
    "transcriptPath": "transcript_path",
    "toolName": "tool_name",
    "toolArgs": "tool_input",
    "toolResult": "tool_result",
    "textResultForLlm": "text_result_for_llm",
    "resultType": "result_type",
}
_SIGNS = (
    ("error", "PostToolUseFailure"),
    ("toolResult", "PostToolUse"),
    ("toolName", "PreToolUse"),
    ("stopReason", "Stop"),
    ("source", "SessionStart"),
    ("prompt", "UserPromptSubmit"),
)
_TRANSCRIPT_NAME = "events.jsonl"


def read_payload(payload: dict[str, Any]) -> Event | None:
    name = first_text(payload, "hook_event_name", "hookEventName") or _name_by_keys(payload)
    kind = payloads.KINDS.get(name)
    if kind is None:
        return None
    payload = _renamed(payload)
    event = payloads.hook_event(kind, "copilot", payload)
    event.hook_name, event.launch = name, event.cwd
    event.session = text_at(payload, "parent_agent_id") or event.session  # a subagent gives its own id as the session
    if not event.transcript:
        event.transcript = os.path.join(home(), "session-state", event.session, _TRANSCRIPT_NAME)
    elif not event.transcript.endswith(_TRANSCRIPT_NAME):  # VS Code's, which no review would find
        event.transcript = ""
    if kind in (events.CALL, events.RESULT):
        _read_call(event, payload)
        return event
    if event.agent:
        return None
    moment = _moment(payload)
    event.id = calls.derived_id(moment, kind)
    if kind == events.PROMPT:
        return _read_prompt(event, text_at(payload, "prompt"))
    if kind == events.STOP and event.transcript:
        event.late_part = lambda stop: _catch_up(stop, moment)
    return event


def write_reply(event: Event, reply: Reply) -> dict[str, Any] | None:
    """Returns each key twice: at the top for the CLI, and under `hookSpecificOutput` for VS Code."""
    specific = payloads.nested_reply(event, reply).get("hookSpecificOutput", {})
    if payloads.may_resume(event, reply):
        specific = {"hookEventName": event.hook_name, "decision": "block", "reason": reply.resume}
    if specific:
        top = {key: value for key, value in specific.items() if key != "hookEventName"}
        return {**top, "hookSpecificOutput": specific}
    if reply.notice:
        return {"type": "progress", "message": reply.notice}  # the CLI drops `systemMessage`
    return None


def _name_by_keys(payload: dict[str, Any]) -> str:
    if "error" in payload and "toolName" not in payload:
        return ""
    return next((name for key, name in _SIGNS if key in payload), "")


def _renamed(mapping: dict[str, Any]) -> dict[str, Any]:
    return {_KEYS.get(key, key): value for key, value in mapping.items()}


def _moment(payload: dict[str, Any]) -> str:
    """Returns the payload's time, in one spelling for both forms."""
    milliseconds = payload.get("timestamp")
    if type(milliseconds) is int and 0 < milliseconds < 10**13:
        return events.timestamp((milliseconds + 0.5) / 1000)  # the half keeps a float from rounding down
    return text_at(payload, "timestamp")


def _read_prompt(event: Event, sent: str) -> Event | None:
    from sessionwatch.hosts.words import own_words_untagged

    event.text = own_words_untagged(sent)
    return None if sent and not event.text else event


def _catch_up(stop: Event, moment: str) -> None:
    from sessionwatch.hosts.copilot.transcripts import last_reply

    stop.text = last_reply(stop.transcript, moment)


def _read_call(event: Event, payload: dict[str, Any]) -> None:
    arguments = decoded(payload.get("tool_input"))
    tools.read_call(event, text_at(payload, "tool_name"), arguments)
    subject = [event.tool, event.command, event.paths] if event.command or event.paths else arguments
    event.id = calls.derived_id(_moment(payload), subject)
    if event.kind == events.CALL:
        return
    result = _renamed(object_at(payload, "tool_result"))
    ending = text_at(result, "result_type")
    text = text_at(result, "text_result_for_llm") or text_at(payload, "tool_response")
    if "error" in payload or ending not in ("", "success"):
        event.skill = ""
        tools.read_error(event, text_at(payload, "error") or text, ending)
    elif event.called_skill:
        event.kind = events.SKILL
    else:
        event.background = bool(tools.read_output(event, text))
