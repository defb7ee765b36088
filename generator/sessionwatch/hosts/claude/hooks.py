"""Claude Code's hook payloads, and its form of reply."""

from __future__ import annotations

import os

from sessionwatch.core import events
from sessionwatch.core.events import Event, Reply
from sessionwatch.hosts import payloads
from sessionwatch.hosts.claude import tools
from sessionwatch.hosts.fields import object_at, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CONTEXT_BEFORE_CALL = True

_KINDS = {**payloads.KINDS, "UserPromptExpansion": events.SKILL}


def read_payload(payload: dict[str, Any]) -> Event | None:
    kind = _KINDS.get(text_at(payload, "hook_event_name"))
    if kind is None:
        return None
    event = payloads.hook_event(kind, "claude", payload)
    event.launch = os.environ.get("CLAUDE_PROJECT_DIR", "")  # the payload's `cwd` follows the shell
    if kind in (events.CALL, events.RESULT):
        _read_call(event, payload)
    elif kind == events.PROMPT:
        return _read_prompt(event, payload)
    elif kind == events.SKILL:
        event.id, event.by_person = text_at(payload, "prompt_id"), True
        event.skill, event.text = text_at(payload, "command_name"), text_at(payload, "command_args").strip()
    return event


def write_reply(event: Event, reply: Reply) -> dict[str, Any] | None:
    answer = payloads.nested_reply(event, reply)
    if payloads.may_resume(event, reply):  # `decision: block` would do it too, but is shown as the hook's fault
        answer["hookSpecificOutput"] = {"hookEventName": event.hook_name, "additionalContext": reply.resume}
    return answer or None


def _read_prompt(event: Event, payload: dict[str, Any]) -> Event | None:
    from sessionwatch.hosts.claude.wording import own_words

    sent = text_at(payload, "prompt")
    event.id, event.text = text_at(payload, "prompt_id"), own_words(sent)
    return None if sent and not event.text else event


def _read_call(event: Event, payload: dict[str, Any]) -> None:
    event.id = text_at(payload, "tool_use_id")
    tools.read_call(event, text_at(payload, "tool_name"), object_at(payload, "tool_input"))
    if event.kind == events.CALL:
        if event.change and event.paths and not event.change[0]:
            event.creates = not os.path.lexists(os.path.join(event.cwd, event.paths[0]))
    elif event.hook_name == "PostToolUseFailure":
        event.outcome = events.REJECTED if payload.get("is_interrupt") else events.FAILED
        event.skill, event.text = "", text_at(payload, "error")
        event.exit_code = tools.exit_code(event.text)
    elif event.called_skill:
        event.kind, event.text = events.SKILL, text_at(event.arguments, "args")
    else:
        _read_response(event, object_at(payload, "tool_response"))


def _read_response(event: Event, response: dict[str, Any]) -> None:
    if event.action == events.EDIT:
        event.creates = response.get("type") == "create"
    elif event.action == events.RUN:
        streams = (text_at(response, "stdout"), text_at(response, "stderr"))
        event.text = "\n".join(stream for stream in streams if stream)
        event.background = event.tool == "Monitor" or bool(response.get("backgroundTaskId"))
        if not event.background and any(word in event.command for word in ("cd ", "pushd ", "Set-Location ")):
            from sessionwatch.hosts.claude.folders import before_line

            event.cwd = before_line(event.command, event.syntax, event.cwd)
