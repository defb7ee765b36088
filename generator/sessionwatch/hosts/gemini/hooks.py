"""Gemini CLI's hook payloads, and its form of reply."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.core.events import Event, Reply
from sessionwatch.hosts import calls, payloads
from sessionwatch.hosts.fields import joined_text, object_at, objects_in, text_at
from sessionwatch.hosts.gemini import tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CONTEXT_BEFORE_CALL = False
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
    event = payloads.hook_event(kind, "gemini", payload)
    event.launch = event.cwd
    if kind in (events.CALL, events.RESULT):
        _read_call(event, payload)
        return event
    event.id = calls.derived_id(text_at(payload, "timestamp"), kind)
    if kind == events.PROMPT:
        return _read_prompt(event, text_at(payload, "prompt"))
    if kind == events.STOP:
        event.text = text_at(payload, "prompt_response").strip()
        event.late_part = _keep_last_reply
    return event


def write_reply(event: Event, reply: Reply) -> dict[str, Any] | None:
    context = "" if event.kind == events.CALL else reply.context
    answer = payloads.nested_reply(event, Reply(context=context, notice=reply.notice))
    denial = payloads.denial(reply)  # without a terminal, `ask` ends the session in silence
    if denial and event.kind == events.CALL:
        answer |= {"decision": "deny", "reason": denial}
    elif payloads.may_resume(event, reply):
        answer |= {"decision": "block", "reason": reply.resume}
    return answer or None


def _read_prompt(event: Event, sent: str) -> Event | None:
    from sessionwatch.hosts.gemini.wording import own_words

    event.text = own_words(sent)
    return None if sent and not event.text else event


def _keep_last_reply(stop: Event) -> None:
    """Cut the text to the last reply. The payload joins all that the model said since the prompt."""
    reply = joined_text(calls.last_row(stop.transcript, '"type":"gemini"').get("content")).strip()
    if reply and stop.text.endswith(reply):
        stop.text = reply


def _read_call(event: Event, payload: dict[str, Any]) -> None:
    tool, arguments = text_at(payload, "tool_name"), object_at(payload, "tool_input")
    tools.read_call(event, tool, arguments)
    event.id = _scheduled_id(event.transcript, tool, arguments)
    if not event.id:
        event.id = calls.derived_id(text_at(payload, "timestamp"), [tool, arguments])
    response = object_at(payload, "tool_response")
    if event.kind == events.CALL:
        event.creates = event.action == events.EDIT and calls.is_new_file(event)
    elif error := text_at(response.get("error"), "message"):
        tools.read_error(event, error)
    else:
        tools.read_output(event, text_at(response, "llmContent"))


def _scheduled_id(transcript: str, tool: str, arguments: dict[str, Any]) -> str:
    """Returns the call's id, which the payload lacks. Gemini writes each call to the transcript before it runs it."""
    found = []
    for call in objects_in(calls.last_row(transcript, '"toolCalls"').get("toolCalls")):
        if (call.get("status"), call.get("name"), call.get("args")) == ("scheduled", tool, arguments):
            found.append(text_at(call, "id"))
    return found[0] if len(found) == 1 else ""
