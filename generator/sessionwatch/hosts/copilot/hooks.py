"""Copilot CLI's hook payloads, and its form of reply.

A hook config in Claude Code's form gets Claude Code's keys. One in Copilot's own form gets camelCase and no event name.
"""

from __future__ import annotations

import os
import time

from sessionwatch.core import events
from sessionwatch.core.events import Event, Reply
from sessionwatch.hosts import calls
from sessionwatch.hosts.claude.hooks import hook_event, text_at
from sessionwatch.hosts.copilot import home, tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_KINDS = {
    "SessionStart": events.START,
    "UserPromptSubmit": events.PROMPT,
    "PreToolUse": events.CALL,
    "PostToolUse": events.RESULT,
    "PostToolUseFailure": events.RESULT,
    "Stop": events.STOP,
}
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
_PAUSES = (0, 0.05, 0.05, 0.1, 0.2, 0.3, 0.5)


def read_payload(payload: dict[str, Any]) -> Event | None:
    kind = _KINDS.get(text_at(payload, "hook_event_name")) if "hook_event_name" in payload else _kind_of(payload)
    if kind is None:
        return None
    payload = _renamed(payload)
    event = hook_event(kind, "copilot", payload)
    event.session = text_at(payload, "parent_agent_id") or event.session  # a subagent gives its own id as the session
    event.transcript = event.transcript or os.path.join(home(), "session-state", event.session, "events.jsonl")
    if kind in (events.CALL, events.RESULT):
        _read_call(event, payload)
        return event
    if kind == events.STOP and not (event.agent or event.continued):
        _wait_for_transcript(event.transcript, _moment(payload))
    prompt = text_at(payload, "prompt")
    event.id = calls.derived_id(_moment(payload), kind)
    return None if event.agent or prompt.lstrip().startswith((events.OWN_VOICE, "<system_")) else event


def write_reply(event: Event, reply: Reply) -> dict[str, Any] | None:
    if reply.deny or reply.ask:
        return {
            "permissionDecision": "deny" if reply.deny else "ask",
            "permissionDecisionReason": reply.deny or reply.ask,
        }
    if reply.context:
        return {"additionalContext": reply.context}
    if reply.resume:
        return {"decision": "block", "reason": reply.resume}
    return {"type": "progress", "message": reply.notice} if reply.notice else None  # it drops `systemMessage`


def _kind_of(payload: dict[str, Any]) -> str | None:
    if "toolName" in payload:
        return events.RESULT if "toolResult" in payload or "error" in payload else events.CALL
    signs = (("stopReason", events.STOP), ("source", events.START), ("prompt", events.PROMPT))
    return next((kind for key, kind in signs if key in payload), None)


def _renamed(mapping: dict[str, Any]) -> dict[str, Any]:
    return {_KEYS.get(key, key): value for key, value in mapping.items()}


def _moment(payload: dict[str, Any]) -> str:
    """The payload's time, in one spelling for both forms."""
    milliseconds = payload.get("timestamp")
    if type(milliseconds) is int and 0 < milliseconds < 10**13:
        return events.timestamp((milliseconds + 0.5) / 1000)  # the half keeps a float from rounding down
    return text_at(payload, "timestamp")


def _wait_for_transcript(path: str, moment: str) -> None:
    """Copilot writes its transcript once it has been quiet for about 0.1 s. The row for this hook is the last."""
    for pause in _PAUSES if os.path.isdir(os.path.dirname(path)) else ():  # a quick turn ends before there is a file
        time.sleep(pause)
        if text_at(calls.last_row(path, '"timestamp"'), "timestamp") >= moment:
            return


def _read_call(event: Event, payload: dict[str, Any]) -> None:
    arguments = calls.decoded(payload.get("tool_input"))
    tools.read_call(event, text_at(payload, "tool_name"), arguments, event.cwd)
    event.id = calls.derived_id(
        _moment(payload), [event.tool, event.command, event.paths] if event.command or event.paths else arguments
    )
    if event.kind == events.CALL:
        return
    result = _renamed(calls.object_at(payload, "tool_result"))
    ending, text = text_at(result, "result_type"), text_at(result, "text_result_for_llm")
    if "error" in payload or ending not in ("", "success"):
        tools.read_error(event, text_at(payload, "error") or text, ending)
    elif event.tool == "skill":
        event.kind, event.skill = events.SKILL, text_at(arguments, "skill")
    else:
        tools.read_output(event, text)
