"""Codex's hook payloads, its tools, and its form of reply, which is much like Claude Code's."""

from __future__ import annotations

import os

from sessionwatch.core import events
from sessionwatch.core.events import Event, Reply
from sessionwatch.core.paths import bytes_in
from sessionwatch.hosts import payloads
from sessionwatch.hosts.fields import JsonObject, decoded, first_text, object_at, text_at, texts_in

# Another thread of Codex writes the transcript, so on a busy machine a hook may be there first.
_PAUSES = (0, 0.005, 0.015, 0.05)
_OPENING_BYTES = 8192

SHELL = "Bash"  # the name that hooks give to every shell tool
_SHELLS = (SHELL, "exec_command", "shell", "shell_command", "local_shell", "container.exec")
_READERS = dict.fromkeys(("view_image", "read_file", "list_dir", "grep_files"), (events.READ, "path", "file_path"))
_EXIT_LINES = ("Process exited with code ", "Exit code: ")
_RUNNING_LINE = "Process running with session ID "

# Codex says why a call did not run in prose alone.
_REFUSALS = (
    ("blocked by PreToolUse hook", events.DENIED),
    ("rejected by user", events.REJECTED),
    ("aborted by user", events.REJECTED),
    ("Rejected(", events.DENIED),
    ("rejected: ", events.DENIED),
    ("Sandbox(Denied", events.DENIED),
    ("failed in sandbox", events.DENIED),
    ("apply_patch verification failed", events.FAILED),
    ("exec_command failed", events.FAILED),
    ("failed to parse function arguments", events.FAILED),
)


def read_payload(payload: JsonObject) -> Event | None:
    event = payloads.hook_event("codex", payload)
    if event is None:
        return None
    if event.kind == events.PROMPT:
        return _read_prompt(event, payload)
    if event.kind in (events.CALL, events.RESULT):
        _read_tool_use(event, payload)
    else:
        event.unattended = _session_field(event.transcript, "source") == "exec"
    return event


def write_reply(event: Event, reply: Reply) -> JsonObject | None:
    denial = payloads.denial(reply)  # Codex takes `ask` for a broken hook, and runs the call
    notice = reply.notice.replace("/ai-session-watch", "$ai-session-watch")  # how skills are called here
    answer = payloads.nested_reply(event, Reply(deny=denial, context=reply.context, notice=notice))
    if payloads.may_resume(event, reply):
        answer |= {"decision": "block", "reason": reply.resume}
    return answer or None


def _read_prompt(event: Event, payload: JsonObject) -> Event | None:
    from sessionwatch.hosts.words import own_words

    sent = text_at(payload, "prompt").strip()
    event.id = payloads.derived_id(text_at(payload, "turn_id"), sent)
    return None if event.agent else payloads.as_prompt(event, sent, own_words)


def _read_tool_use(event: Event, payload: JsonObject) -> None:
    read_call(event, text_at(payload, "tool_name"), decoded(payload.get("tool_input")))
    event.id = text_at(payload, "tool_use_id")
    if event.action == events.EDIT:  # a patch sent as a command comes twice, the second time under an id of its own
        event.id = text_at(payload, "parent_tool_use_id") or event.id
    if event.tool == SHELL:  # its `cwd` is the folder that the model chose for it
        event.launch = _session_field(event.transcript, "cwd")
    if event.kind == events.CALL:
        event.late_part = _find_batch
    elif event.tool == SHELL:
        event.text = text_at(payload, "tool_response").strip()
        _read_ending(event)
    else:
        read_output(event, text_at(payload, "tool_response"))


def _find_batch(call: Event) -> None:
    """Codex records all the calls of a reply before any of their outputs, so the output before them names them."""
    if not os.path.isfile(call.transcript):
        return
    payloads.awaited_row(call.transcript, _PAUSES, f'"{call.id}"')
    output = payloads.last_row(call.transcript, '_call_output"', before=f'"{call.id}"')
    call.batch = "after-" + text_at(output.get("payload"), "call_id")


def _session_field(transcript: str, key: str) -> str:
    """Returns a text of the first row. That row ends with the whole system prompt, so it is not parsed."""
    opening = bytes_in(transcript, _OPENING_BYTES).partition(b"\n")[0].decode("utf-8", "replace")
    value = opening.partition(f'"{key}":')[2].lstrip().partition('",')[0].partition('"}')[0]
    return text_at(decoded(f'{{"value":{value}"}}'), "value") if value else ""


def _read_ending(event: Event) -> None:
    """Fill in a command's exit code, which the payload lacks. The transcript has it, under the same id."""
    ending: JsonObject | str = ""
    if event.id and os.path.isfile(event.transcript):
        ending = _ending_in(payloads.awaited_row(event.transcript, _PAUSES, f'"{event.id}"', until=_ending_in))
    if not ending:
        event.hides_exit = True
    elif isinstance(ending, str):
        read_output(event, ending)
    else:
        read_item(event, ending)


def _ending_in(row: JsonObject) -> JsonObject | str:
    """Returns a call's item, or else what the model was told. The row of its request has neither."""
    return object_at(row.get("payload"), "item") or text_at(row.get("payload"), "output")


def read_call(event: Event, tool: str, arguments: JsonObject) -> None:
    event.tool = SHELL if tool in _SHELLS else tool
    if tool == "apply_patch":
        payloads.read_patch(event, first_text(arguments, "input", "command"))
    elif tool in _SHELLS:
        _read_command(event, arguments)
    else:
        payloads.read_call(event, tool, arguments, _READERS)


def read_output(event: Event, output: str) -> str:
    """Fill in how a call ended, from what the model was told. Returns the id of its process if that still runs."""
    if output.startswith('{"output":'):  # the first clients' form
        told = decoded(output)
        event.text = text_at(told, "output").strip()
        payloads.set_exit_code(event, object_at(told, "metadata").get("exit_code"))
        return ""
    header, found, body = output.partition("Output:\n")
    if not found or "Wall time" not in header or len(header) > 400:
        event.text = output.strip()
        event.outcome = next((outcome for words, outcome in _REFUSALS if words in event.text[:200]), events.OK)
        return ""
    event.text = body.strip()
    for line in header.split("\n"):
        if line.startswith(_EXIT_LINES):
            payloads.set_exit_code(event, line.rpartition(" ")[2])
        elif line.startswith(_RUNNING_LINE):
            return line[len(_RUNNING_LINE) :]
    return ""


def read_item(event: Event, item: JsonObject) -> None:
    """Fill in how a call ended, from the transcript's record of the command or the edit itself."""
    event.text = first_text(item, "aggregated_output", "stderr", "stdout").strip()
    event.outcome = {"failed": events.FAILED, "declined": events.REJECTED}.get(text_at(item, "status"), events.OK)
    if event.outcome != events.REJECTED:
        payloads.set_exit_code(event, item.get("exit_code"))


def _read_command(event: Event, arguments: JsonObject) -> None:
    """Take the command as it was typed, without the `bash -lc` around it."""
    given = arguments.get("cmd") or arguments.get("command")
    words, shell = texts_in(given), text_at(arguments, "shell")
    if isinstance(given, str):
        line = given
    elif len(words) >= 3 and words[-2].lower() in ("-c", "-lc", "-command", "/c"):
        shell, line = words[0], words[-1]
    else:
        line = " ".join(map(_quoted, words))
    payloads.set_command(event, line, _as_path(first_text(arguments, "workdir", "cwd")))
    program = shell.replace("\\", "/").rpartition("/")[2].lower()
    if program.startswith(("pwsh", "powershell")):
        event.syntax = events.POWERSHELL
    elif program.removesuffix(".exe").endswith("sh"):
        event.syntax = events.POSIX


def _as_path(folder: str) -> str:
    """Returns a folder that a transcript may give as a `file:` address."""
    if not folder.startswith("file://"):
        return folder
    from urllib.parse import unquote

    path = unquote(folder.removeprefix("file://"))
    return path[1:] if path[2:3] == ":" else path


def _quoted(word: str) -> str:
    if len(word.split()) == 1:
        return word
    return "'" + word.replace("'", "'\\''") + "'"
