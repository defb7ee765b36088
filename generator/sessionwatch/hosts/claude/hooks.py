"""Claude Code's hook payloads, and its form of reply."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.core.events import Event, Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ACTIONS = {
    "Bash": events.RUN,
    "PowerShell": events.RUN,
    "Edit": events.EDIT,
    "MultiEdit": events.EDIT,
    "Write": events.EDIT,
    "NotebookEdit": events.EDIT,
    "Read": events.READ,
    "Grep": events.READ,
    "Glob": events.READ,
    "LS": events.READ,
}
_KINDS = {
    "SessionStart": events.START,
    "UserPromptSubmit": events.PROMPT,
    "UserPromptExpansion": events.SKILL,
    "PreToolUse": events.CALL,
    "PostToolUse": events.RESULT,
    "PostToolUseFailure": events.RESULT,
    "Stop": events.STOP,
}


def read_payload(payload: dict[str, Any]) -> Event | None:
    kind = _KINDS.get(text_at(payload, "hook_event_name"))
    if kind is None:
        return None
    event = hook_event(kind, "claude", payload)
    event.id = text_at(payload, "tool_use_id")
    if kind == events.PROMPT:
        event.id = text_at(payload, "prompt_id")
        return None if text_at(payload, "prompt").startswith("<task-notification>") else event
    if kind == events.SKILL:
        event.id, event.skill = text_at(payload, "prompt_id"), text_at(payload, "command_name")
    elif kind in (events.CALL, events.RESULT):
        _read_call(event, payload)
    return event


def write_reply(event: Event, reply: Reply) -> dict[str, Any] | None:
    if reply.deny or reply.ask:
        decision = {"permissionDecision": "deny" if reply.deny else "ask"}
        reason = {"permissionDecisionReason": reply.deny or reply.ask}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision, **reason}}
    if reply.context:
        name = "PostToolUse" if event.outcome == events.OK else "PostToolUseFailure"
        return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": reply.context}}
    if reply.resume:
        return {"decision": "block", "reason": reply.resume}
    return {"systemMessage": reply.notice} if reply.notice else None


def hook_event(kind: str, host: str, payload: dict[str, Any]) -> Event:
    """An event with the fields that every host took over from Claude Code."""
    return Event(
        kind,
        host=host,
        session=text_at(payload, "session_id"),
        cwd=text_at(payload, "cwd"),
        transcript=text_at(payload, "transcript_path"),
        agent=text_at(payload, "agent_id"),
        continued=bool(payload.get("stop_hook_active")) or payload.get("source") in ("resume", "compact"),
    )


def text_at(mapping: object, key: str) -> str:
    """A string field. Every field is optional, and any may have another type in another version."""
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value if isinstance(value, str) else ""


def exit_code(error: str) -> int | None:
    """A failed command's output opens with `Exit code N`."""
    number = error[:20].partition("\n")[0].removeprefix("Exit code ")
    return int(number) if error.startswith("Exit code ") and number.isdecimal() else None


def _read_call(event: Event, payload: dict[str, Any]) -> None:
    arguments = payload.get("tool_input")
    event.tool = text_at(payload, "tool_name")
    event.action = ACTIONS.get(event.tool, events.OTHER)
    if event.action == events.RUN:
        event.command = text_at(arguments, "command")
    elif path := text_at(arguments, "file_path") or text_at(arguments, "notebook_path"):
        event.paths = (path,)
    if event.kind == events.CALL:
        return
    if payload["hook_event_name"] == "PostToolUseFailure":
        event.outcome = events.REJECTED if payload.get("is_interrupt") else events.FAILED
        event.text = text_at(payload, "error")
        event.exit_code = exit_code(event.text)
    elif event.tool == "Skill":
        event.kind, event.skill = events.SKILL, text_at(arguments, "skill")
    elif event.action == events.RUN:
        response = payload.get("tool_response")
        event.text = text_at(response, "stdout") or text_at(response, "stderr")
