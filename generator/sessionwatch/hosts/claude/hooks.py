"""Claude Code's hook payloads, its tools, and its form of reply."""

from __future__ import annotations

import os

from sessionwatch.core import events
from sessionwatch.core.events import Event, Reply
from sessionwatch.core.paths import bytes_in
from sessionwatch.hosts import payloads
from sessionwatch.hosts.fields import JsonObject, first_text, object_at, objects_in, text_at, texts_in

_KINDS = {**payloads.KINDS, "UserPromptExpansion": events.SKILL}
NOTIFICATION = "<task-notification>"
_TASK_OUTCOMES = {"completed": events.OK, "failed": events.FAILED}
_PAUSES = (0, 0.02, 0.04, 0.06, 0.08, 0.1, 0.2)  # the transcript is written every tenth of a second
_OUTPUT_BYTES = 8192
# A terminal's dialog shows only the first rows of a hook's reason, but a call's description up to this length.
_REASON_ROWS, _NARROW_COLUMNS, _DIALOG_CHARS = 10, 50, 1900

ACTIONS = {
    "Bash": events.RUN,
    "PowerShell": events.RUN,
    "Monitor": events.RUN,
    "Edit": events.EDIT,
    "MultiEdit": events.EDIT,
    "Write": events.EDIT,
    "NotebookEdit": events.EDIT,
    "Read": events.READ,
    "Grep": events.READ,
    "Glob": events.READ,
    "LS": events.READ,
}

_MOVERS = ("cd", "pushd", "set-location")
_UNKNOWN_FOLDER = "_"


def read_payload(payload: JsonObject) -> Event | None:
    event = payloads.hook_event("claude", payload, _KINDS)
    if event is None:
        return None
    event.launch = os.environ.get("CLAUDE_PROJECT_DIR", "")  # the payload's `cwd` follows the shell
    event.unattended = _is_unattended()
    if event.kind in (events.CALL, events.RESULT):
        _read_tool_use(event, payload)
    elif event.kind == events.PROMPT:
        return _read_prompt(event, payload)
    elif event.kind == events.SKILL:
        event.id, event.by_person = text_at(payload, "prompt_id"), True
        event.skill, event.text = text_at(payload, "command_name"), text_at(payload, "command_args").strip()
    return event


def write_reply(event: Event, reply: Reply) -> JsonObject | None:
    answer = payloads.nested_reply(event, reply)
    rows = sum(len(line) // _NARROW_COLUMNS + 1 for line in reply.ask.split("\n"))
    if event.dialog_input and rows > _REASON_ROWS and not reply.deny:  # the command itself stays as it is
        answer["hookSpecificOutput"]["updatedInput"] = {**event.dialog_input, "description": reply.ask}
    if payloads.may_resume(event, reply):  # `decision: block` would do it too, but is shown as the hook's fault
        answer["hookSpecificOutput"] = {"hookEventName": event.hook_name, "additionalContext": reply.resume}
    return answer or None


def read_notification(event: Event, text: str) -> None:
    """Make `event` the end of the background task that a `<task-notification>` reports."""
    event.kind, event.id, event.task = events.TASK_END, element(text, "tool-use-id"), element(text, "task-id")
    event.outcome = _TASK_OUTCOMES.get(element(text, "status"), events.REJECTED)
    if event.outcome != events.REJECTED:
        ending = element(text, "summary").rpartition('"')[2]  # what follows the command's own words
        payloads.set_exit_code(event, ending.partition("exit code ")[2].partition(":")[0].rstrip(")"))


def element(text: str, name: str) -> str:
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()


def _is_unattended() -> bool:
    """A program that drives the client for a person counts as absent too, but it takes the client's questions."""
    if os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0":
        return False
    if words := payloads.command_of(os.environ.get("CLAUDE_PID", "")):
        return not any(word.startswith("--permission-prompt-tool") for word in words)
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "sdk-cli") == "sdk-cli"


def _find_batch(call: Event) -> None:
    """The payload does not say which reply a call is part of. Its row in the transcript does, once it is written."""
    path = call.transcript
    if call.agent:
        path = os.path.join(path.removesuffix(".jsonl"), "subagents", f"agent-{call.agent}.jsonl")
    is_coming = os.path.isfile(path) or "CLAUDE_PID" in os.environ  # a session's first rows make the file
    if call.id and call.transcript and is_coming:
        call.batch = text_at(payloads.awaited_row(path, _PAUSES, f'"{call.id}"', '"tool_use"').get("message"), "id")


def _is_saved_feedback(edit: Event) -> bool:
    """Returns whether an edit is of a file in auto memory whose frontmatter gives it the type `feedback`."""
    path = "".join(edit.paths)
    folders = path.replace("\\", "/").split("/")[-4:-1]
    if folders[::2] != ["projects", "memory"] or not edit.change:
        return False
    from sessionwatch.core.text import read_lossy

    text = edit.change[1] if edit.overwrites else read_lossy(path)
    frontmatter = text.removeprefix("---").partition("\n---")[0].replace('"', "").replace("'", "")
    return any(line.split() == ["type:", "feedback"] for line in frontmatter.split("\n"))


def _read_prompt(event: Event, payload: JsonObject) -> Event | None:
    from sessionwatch.hosts.claude.wording import own_words

    sent = text_at(payload, "prompt")
    if sent.startswith(NOTIFICATION):
        read_notification(event, sent)
        event.text = bytes_in(element(sent, "output-file"), _OUTPUT_BYTES, from_end=True).decode("utf-8", "replace")
        return event
    event.id = text_at(payload, "prompt_id")
    return payloads.as_prompt(event, sent, own_words)


def _read_tool_use(event: Event, payload: JsonObject) -> None:
    event.id = text_at(payload, "tool_use_id")
    read_call(event, text_at(payload, "tool_name"), object_at(payload, "tool_input"))
    if event.kind == events.CALL:
        event.late_part = _find_batch
        if event.action == events.RUN and os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli":
            event.question_chars, event.dialog_input = _DIALOG_CHARS, object_at(payload, "tool_input")
        if event.change and event.paths and not event.change[0]:
            event.creates = not os.path.lexists(os.path.join(event.cwd, event.paths[0]))
    elif event.hook_name == "PostToolUseFailure":
        payloads.set_failure(event, text_at(payload, "error"), is_rejected=bool(payload.get("is_interrupt")))
        event.exit_code = exit_code(event.text)
    elif event.called_skill:
        event.kind, event.text = events.SKILL, text_at(event.arguments, "args")
    else:
        _read_response(event, object_at(payload, "tool_response"))


def _read_response(event: Event, response: JsonObject) -> None:
    if event.action == events.EDIT:
        event.creates = response.get("type") == "create"
        event.remembers = _is_saved_feedback(event)
    elif event.action == events.RUN:
        event.text = "\n".join(filter(None, [text_at(response, "stdout"), text_at(response, "stderr")]))
        event.background = event.tool == "Monitor" or bool(response.get("backgroundTaskId"))
        event.task = text_at(response, "backgroundTaskId")
        event.changed_files = tuple(texts_in(object_at(response, "bashEditDiff").get("changedFiles")))
        if not event.background and any(word in event.command for word in ("cd ", "pushd ", "Set-Location ")):
            event.cwd = before_line(event.command, event.syntax, event.cwd)


def read_call(event: Event, tool: str, arguments: JsonObject) -> None:
    event.tool = tool
    event.action = action = ACTIONS.get(tool, events.OTHER)
    if action == events.RUN:
        event.command = text_at(arguments, "command")
        event.syntax = events.POWERSHELL if tool == "PowerShell" else events.POSIX
        event.unsandboxed = bool(arguments.get("dangerouslyDisableSandbox"))
    elif action == events.OTHER:
        payloads.read_other(event, arguments)
        if tool == "Skill":
            event.skill = event.called_skill = first_text(arguments, "skill", "command")
    elif path := text_at(arguments, "file_path") or text_at(arguments, "notebook_path"):
        event.paths = (path,)
        if action == events.EDIT:
            payloads.set_change(event, objects_in(arguments.get("edits")) or [arguments])


def exit_code(error: str) -> int | None:
    """Returns the N of `Exit code N`, with which a failed command's output opens."""
    number = error[:20].partition("\n")[0].removeprefix("Exit code ")
    return int(number) if error.startswith("Exit code ") and number.isdecimal() else None


def before_line(line: str, language: str, after: str) -> str:
    """Returns a folder from which the line's own `cd` commands lead to `after`, where the payload says that it ended.

    If they could not have, as in a subshell, the shell never moved. After `cd ..`, the folder's name is made up.
    """
    from sessionwatch.shell import syntax

    way = ""
    for command in syntax.parse(line, language):
        if command.program.lower() in _MOVERS:
            operands = [word for word in command.words[1:] if not word.startswith("-")]
            if len(operands) != 1:
                return after
            way = os.path.join(way, operands[0])
    if not way or os.path.isabs(way):
        return after
    folder = after
    for step in reversed(os.path.normpath(way).split(os.sep)):
        if step == os.pardir:
            folder = os.path.join(folder, _UNKNOWN_FOLDER)
        elif step == os.path.basename(folder):
            folder = os.path.dirname(folder)
        elif step != os.curdir:
            return after
    return folder
