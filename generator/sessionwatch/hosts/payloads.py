"""The fields of a hook's payload, and the form of reply, that the other hosts took over from Claude Code."""

from __future__ import annotations

import os

from sessionwatch.core import events
from sessionwatch.core.events import Event, Reply
from sessionwatch.hosts.fields import objects_in, text_at, texts_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

KINDS = {
    "SessionStart": events.START,
    "UserPromptSubmit": events.PROMPT,
    "PreToolUse": events.CALL,
    "PostToolUse": events.RESULT,
    "PostToolUseFailure": events.RESULT,
    "Stop": events.STOP,
}
_ANCESTORS = 3  # a hook's shell and its Python's launcher may stand between it and the client


def hook_event(kind: str, host: str, payload: dict[str, Any]) -> Event:
    """Returns an event with the fields that every host's payloads have."""
    event = Event(
        kind,
        host=host,
        hook_name=text_at(payload, "hook_event_name"),
        session=text_at(payload, "session_id"),
        cwd=text_at(payload, "cwd"),
        transcript=text_at(payload, "transcript_path"),
        agent=text_at(payload, "agent_id"),
        planning=payload.get("permission_mode") == "plan",
    )
    if kind == events.START:
        event.compacted = payload.get("source") == "compact"
        event.forked = payload.get("source") == "fork"
        event.continued = payload.get("source") in ("compact", "fork", "resume")
    elif kind == events.STOP:
        event.continued = bool(payload.get("stop_hook_active"))
        event.text = text_at(payload, "last_assistant_message").strip()
        for task in objects_in(payload.get("background_tasks")):
            if task.get("status", "running") in ("running", "pending"):
                event.running += tuple(texts_in([task.get("command")]))
                event.awaits_agent |= "agent" in text_at(task, "type")
    return event


def command_of(process: str) -> list[str]:
    """Returns the words that a process was started with, or none. Only Linux tells."""
    return _process_file(process, "cmdline").split("\0")[:-1]


def is_one_shot(client: str) -> bool:
    """Returns whether the client above this hook was started to answer one prompt. Its payloads do not say."""
    process = str(os.getppid())
    for _ in range(_ANCESTORS):
        words = command_of(process)
        if any(os.path.basename(word).partition(".")[0] == client for word in words[:3]):
            return any(word.partition("=")[0] in ("-p", "--prompt") for word in words)
        process = "".join(_process_file(process, "stat").rpartition(")")[2].split()[1:2])
    return False


def _process_file(process: str, name: str) -> str:
    if not process.isdecimal():
        return ""
    try:
        with open(f"/proc/{process}/{name}", "rb") as file:
            return file.read().decode("utf-8", "replace")
    except OSError:
        return ""


def nested_reply(event: Event, reply: Reply) -> dict[str, Any]:
    """Returns a reply's decision, context and notice in Claude Code's form."""
    specific = {}
    if event.kind == events.CALL and (reply.deny or reply.ask):
        specific["permissionDecision"] = "deny" if reply.deny else "ask"
        specific["permissionDecisionReason"] = reply.deny or reply.ask
    if reply.context and event.kind != events.STOP:  # there it would force another turn
        specific["additionalContext"] = reply.context
    answer: dict[str, Any] = {}
    if specific:
        answer["hookSpecificOutput"] = {"hookEventName": event.hook_name, **specific}
    if reply.notice:
        answer["systemMessage"] = reply.notice
    return answer


def may_resume(event: Event, reply: Reply) -> bool:
    """Returns whether to ask for another turn. A turn that a hook forced is never held, so nothing can loop."""
    return bool(reply.resume) and event.kind == events.STOP and not event.continued


def denial(reply: Reply) -> str:
    """Returns why a call is stopped, on a host that cannot be relied on to put a question."""
    if reply.deny or not reply.ask:
        return reply.deny
    return f"{reply.ask} This needs the user's confirmation, so it was not run. Ask the user to do it themselves."
