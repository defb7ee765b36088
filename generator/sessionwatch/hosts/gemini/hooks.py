"""Gemini CLI's hook payloads, its tools, and its form of reply."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.core.events import Event, Reply
from sessionwatch.hosts import payloads
from sessionwatch.hosts.fields import JsonObject, joined_text, object_at, objects_in, text_at

KINDS = {
    "SessionStart": events.START,
    "BeforeAgent": events.PROMPT,
    "BeforeTool": events.CALL,
    "AfterTool": events.RESULT,
    "AfterAgent": events.STOP,
}

READERS = ("read_file", "read_many_files", "list_directory", "glob", "grep_search", "search_file_content")
TOOLS = {
    "run_shell_command": (events.RUN, "dir_path", "directory"),
    **dict.fromkeys(("replace", "write_file"), (events.EDIT, "file_path", "absolute_path")),
    **dict.fromkeys(READERS, (events.READ, "file_path", "absolute_path")),
    "activate_skill": (events.OTHER, "name"),
}
# The lines that may follow a command's output, last first.
_TRAILERS = ("Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: ", "Error: (none)")
_CREATED = ("Successfully created", "Created new file")
_IN_BACKGROUND = ("Command moved to background", "Command is running in background")
_DENIALS = ("Tool execution blocked", "Tool execution denied", "Tool execution for", "Path not in workspace")


def read_payload(payload: JsonObject) -> Event | None:
    event = payloads.hook_event("gemini", payload, KINDS)
    if event is None:
        return None
    if event.kind in (events.CALL, events.RESULT):
        _read_tool_use(event, payload)
        return event
    event.id = payloads.derived_id(text_at(payload, "timestamp"), event.kind)
    if event.kind == events.PROMPT:
        from sessionwatch.hosts.words import own_words_in_gemini

        return payloads.as_prompt(event, text_at(payload, "prompt"), own_words_in_gemini)
    event.unattended = payloads.is_one_shot("gemini")
    if event.kind == events.STOP:
        event.text = text_at(payload, "prompt_response").strip()
        event.late_part = _keep_last_reply
    return event


def write_reply(event: Event, reply: Reply) -> JsonObject | None:
    context = "" if event.kind == events.CALL else reply.context
    answer = payloads.nested_reply(event, Reply(context=context, notice=reply.notice))
    denial = payloads.denial(reply)  # without a terminal, `ask` ends the session in silence
    if denial and event.kind == events.CALL:
        answer |= {"decision": "deny", "reason": denial}
    elif payloads.may_resume(event, reply):
        answer |= {"decision": "block", "reason": reply.resume}
    return answer or None


def _keep_last_reply(stop: Event) -> None:
    """Cut the text to the last reply. The payload joins all that the model said since the prompt."""
    reply = joined_text(payloads.last_row(stop.transcript, '"type":"gemini"').get("content")).strip()
    if reply and stop.text.endswith(reply):
        stop.text = reply


def _read_tool_use(event: Event, payload: JsonObject) -> None:
    tool, arguments = text_at(payload, "tool_name"), object_at(payload, "tool_input")
    payloads.read_call(event, tool, arguments, TOOLS)
    reply = payloads.last_row(event.transcript, '"toolCalls"')
    event.id, event.batch = _scheduled_id(reply, tool, arguments), text_at(reply, "id")
    if not event.id:
        event.id = payloads.derived_id(text_at(payload, "timestamp"), [tool, arguments])
    response = object_at(payload, "tool_response")
    if event.kind == events.CALL:
        event.creates = payloads.is_new_file(event)
    elif error := text_at(response.get("error"), "message"):
        read_error(event, error)
    else:
        read_output(event, text_at(response, "llmContent"))


def _scheduled_id(reply: JsonObject, tool: str, arguments: JsonObject) -> str:
    """Returns the call's id, which the payload lacks. Gemini writes each call to the transcript before it runs it."""
    wanted = {"status": "scheduled", "name": tool, "args": arguments}
    found = [call for call in objects_in(reply.get("toolCalls")) if wanted.items() <= call.items()]
    return text_at(found[0], "id") if len(found) == 1 else ""


def read_output(event: Event, output: str) -> None:
    if event.called_skill:
        event.kind = events.SKILL
        return
    text = without_hook_context(output).removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if event.action == events.RUN:
        text = _read_ending(event, text)
    elif event.action == events.EDIT:
        event.creates = text.startswith(_CREATED)
    if text != "(empty)":
        event.text = text.strip()


def _read_ending(event: Event, text: str) -> str:
    """Returns a command's own output, having recorded what the lines after it say."""
    event.background = text.startswith(_IN_BACKGROUND)
    for trailer in _TRAILERS:
        body, _, last = text.rpartition("\n")
        if last.startswith(trailer):
            text = body
            if trailer == "Exit Code: ":
                payloads.set_exit_code(event, last.removeprefix(trailer))
            elif trailer == "Signal: " and last != "Signal: (none)":
                event.outcome = events.FAILED
    if text.startswith("Command: "):  # older clients repeat the command first
        text = text.partition("\nOutput: ")[2]
    return text.removeprefix("Output: ")


def read_error(event: Event, message: str) -> None:
    message = without_hook_context(message)
    payloads.set_failure(event, message, is_denied=message.startswith(_DENIALS))


def without_hook_context(text: str) -> str:
    """Returns a tool's output without what hooks said, which Gemini puts around it."""
    text = text.strip()
    while text.startswith("<hook_context>") and "</hook_context>" in text:
        text = text.partition("</hook_context>")[2].lstrip()
    while text.endswith("</hook_context>") and "<hook_context>" in text:
        text = text.rpartition("<hook_context>")[0].rstrip()
    return text
