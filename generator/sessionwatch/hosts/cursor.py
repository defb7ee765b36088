"""Cursor's hook payloads, and its form of reply. Both follow its documentation, and have never met the real client."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.core.events import Event, Reply
from sessionwatch.core.paths import native
from sessionwatch.hosts import payloads
from sessionwatch.hosts.fields import JsonObject, decoded, first_text, text_at, texts_in
from sessionwatch.hosts.words import own_words

_KINDS = {
    "sessionStart": events.START,
    "beforeSubmitPrompt": events.PROMPT,
    "preToolUse": events.CALL,
    "postToolUse": events.RESULT,
    "postToolUseFailure": events.RESULT,
    "stop": events.STOP,
}
_TOOLS = {
    "Shell": (events.RUN, "working_directory", "cwd"),
    **dict.fromkeys(("Write", "StrReplace", "Delete"), (events.EDIT, "file_path", "path")),
    **dict.fromkeys(("Read", "Grep", "Glob", "List"), (events.READ,)),
}


def read_payload(payload: JsonObject) -> Event | None:
    """Returns an event that names no transcript, since Cursor's hold no results and we read none."""
    name = text_at(payload, "hook_event_name")
    if name not in _KINDS:
        return None
    event = Event(
        _KINDS[name], host="cursor", session=first_text(payload, "conversation_id", "session_id"), hook_name=name
    )
    roots = texts_in(payload.get("workspace_roots")) or [""]
    event.launch = native(roots[0])
    event.cwd = native(text_at(payload, "cwd")) or event.launch
    if not event.cwd:  # the hook's own folder is the plugin's or Cursor's, and no project's
        return None
    if event.kind == events.PROMPT:
        event.id, event.text = text_at(payload, "generation_id"), own_words(text_at(payload, "prompt"))
        return event if event.text else None
    if event.kind == events.STOP:
        event.continued = bool(payload.get("loop_count"))
        return event if payload.get("status") == "completed" else None
    if event.kind != events.START:
        _read_call(event, payload)
    return event


def write_reply(event: Event, reply: Reply) -> JsonObject | None:
    """Returns only the keys that Cursor documents for the event. A reply that does not fit can block the action."""
    reason = payloads.denial(reply)  # it accepts `ask`, and then runs the call
    if event.kind == events.CALL and reason:
        return {"permission": "deny", "user_message": reason, "agent_message": reason}
    if event.kind in (events.START, events.RESULT) and reply.context:
        return {"additional_context": reply.context}
    if payloads.may_resume(event, reply):
        return {"followup_message": reply.resume}
    return None


def _read_call(event: Event, payload: JsonObject) -> None:
    event.id = text_at(payload, "tool_use_id")
    payloads.read_call(event, text_at(payload, "tool_name"), decoded(payload.get("tool_input")), _TOOLS)
    event.creates = event.tool in _TOOLS and payloads.is_new_file(event)
    if event.hook_name == "postToolUseFailure":
        payloads.set_failure(
            event,
            text_at(payload, "error_message"),
            is_rejected=bool(payload.get("is_interrupt")),
            is_denied=payload.get("failure_type") == "permission_denied",
        )
    elif event.kind == events.RESULT and event.action == events.RUN:
        output = decoded(payload.get("tool_output"))
        streams = (first_text(output, "stdout", "output"), text_at(output, "stderr"))
        event.text = "\n".join(streams).strip()
        payloads.set_exit_code(event, output.get("exitCode"))
