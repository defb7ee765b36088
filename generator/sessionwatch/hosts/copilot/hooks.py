"""Copilot's hook payloads, its tools, and its form of reply.

A hook config in Claude Code's form gets Claude Code's keys. One in Copilot's own form gets camelCase and no event name.
"""

from __future__ import annotations

import os

from sessionwatch.core import events, startup
from sessionwatch.core.events import Event, Reply
from sessionwatch.hosts import COPILOT, payloads
from sessionwatch.hosts.fields import (
    JsonObject,
    decoded,
    exit_number,
    first_text,
    object_at,
    objects_in,
    text_at,
    texts_in,
)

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
_SHELL_ID = "(shellId: "
_TRANSCRIPT_NAME = "events.jsonl"
_PAUSES = (0, 0.05, 0.05, 0.1, 0.2, 0.3, 0.5)

# A hook config in Claude Code's form is sent Claude Code's names, so we use those throughout.
_NAMES = {
    "bash": "Bash",
    "powershell": "PowerShell",
    "edit": "Edit",
    "str_replace_editor": "Edit",
    "apply_patch": "Edit",
    "create": "Write",
    "view": "Read",
    "grep": "Grep",
    "rg": "Grep",
    "glob": "Glob",
    "task": "Agent",
    "ask_user": "AskUserQuestion",
    "web_fetch": "WebFetch",
    "web_search": "WebSearch",
    "update_todo": "TodoWrite",
}
_SYNTAXES = {"Bash": events.POSIX, "PowerShell": events.POWERSHELL}
_TOOLS = {
    "Read": (events.READ, "path"),
    **dict.fromkeys(("Grep", "Glob"), (events.READ,)),
    "skill": (events.OTHER, "skill"),
    # Those of the agent in VS Code.
    **dict.fromkeys(("run_in_terminal", "runInTerminal", "runTerminalCommand"), (events.RUN,)),
    **dict.fromkeys(("read_file", "list_dir", "file_search", "grep_search", "semantic_search"), (events.READ,)),
}
_WRITERS = (
    *("Edit", "Write", "create_file", "replace_string_in_file", "multi_replace_string_in_file"),
    *("insert_edit_into_file", "edit_notebook_file", "editFiles", "createFile"),
)

POLLS = ("read_bash", "read_powershell")  # these fetch more output from a command that still runs
_EXIT_WORDS = " with exit code "


def read_payload(payload: JsonObject) -> Event | None:
    name = first_text(payload, "hook_event_name", "hookEventName") or _name_by_keys(payload)
    payload = {**_renamed(payload), "hook_event_name": name}
    event = payloads.hook_event("copilot", payload)
    if event is None:
        return None
    event.session = text_at(payload, "parent_agent_id") or event.session  # a subagent gives its own id as the session
    if not event.transcript:
        event.transcript = os.path.join(COPILOT.home(), "session-state", event.session, _TRANSCRIPT_NAME)
    elif not event.transcript.endswith(_TRANSCRIPT_NAME):  # VS Code's, which no review would find
        event.transcript = ""
    if event.kind in (events.CALL, events.RESULT):
        _read_tool_use(event, payload)
        return event
    if event.agent:
        return None
    event.id = payloads.derived_id(_time_of(payload), event.kind)
    if event.kind == events.PROMPT:
        return _read_prompt(event, text_at(payload, "prompt"))
    event.unattended = payloads.is_one_shot("copilot")
    if event.kind == events.STOP and event.transcript:
        event.late_part = lambda stop: _find_last_reply(stop, _time_of(payload))
    return event


def write_reply(event: Event, reply: Reply) -> JsonObject | None:
    """Returns each key twice: at the top for the CLI, and under `hookSpecificOutput` for VS Code."""
    specific = payloads.nested_reply(event, reply).get("hookSpecificOutput", {})
    if payloads.may_resume(event, reply):
        specific = {"hookEventName": event.hook_name, "decision": "block", "reason": reply.resume}
    progress = {"type": "progress", "message": reply.notice}  # the CLI drops `systemMessage`
    if not specific:
        return progress if reply.notice else None
    answer = {key: value for key, value in specific.items() if key != "hookEventName"}
    if reply.notice:
        answer["systemMessage"] = reply.notice
        if "COPILOT_CLI" in os.environ:  # it takes such a line ahead of the answer, where VS Code would not
            os.write(1, f"{startup.dumps(progress)}\n".encode())
    return {**answer, "hookSpecificOutput": specific}


def read_notification(event: Event, text: str) -> None:
    """Make `event` the end of a background command: `Shell command "…" (shellId: 0) has exited with exit code 4.`"""
    event.kind = events.TASK_END
    event.task, _, ending = text.rpartition(_SHELL_ID)[2].partition(")")
    code = exit_number(ending.partition(_EXIT_WORDS)[2].partition(".")[0])
    payloads.set_exit_code(event, code)
    if code is None and "completed successfully" not in ending:
        event.outcome = events.REJECTED


def _name_by_keys(payload: JsonObject) -> str:
    if "error" in payload and "toolName" not in payload:
        return ""
    return next((name for key, name in _SIGNS if key in payload), "")


def _renamed(mapping: JsonObject) -> JsonObject:
    return {_KEYS.get(key, key): value for key, value in mapping.items()}


def _time_of(payload: JsonObject) -> str:
    """Returns the payload's time, in one spelling for both forms."""
    milliseconds = payload.get("timestamp")
    if type(milliseconds) is int and 0 < milliseconds < 10**13:
        return events.timestamp((milliseconds + 0.5) / 1000)  # the half keeps a float from rounding down
    return text_at(payload, "timestamp")


def _read_prompt(event: Event, sent: str) -> Event | None:
    from sessionwatch.hosts.words import own_words_untagged

    if sent.startswith("<system_notification>") and _SHELL_ID in sent:
        read_notification(event, sent)
        return event
    return payloads.as_prompt(event, sent, own_words_untagged)


def _find_last_reply(stop: Event, timestamp: str) -> None:
    """Wait until the transcript reaches `timestamp`. Copilot writes it after some 0.1 s of quiet."""
    if not os.path.isdir(os.path.dirname(stop.transcript)):  # the file itself may be missing when a quick turn ends
        return
    payloads.awaited_row(
        stop.transcript, _PAUSES, '"timestamp"', until=lambda row: text_at(row, "timestamp") >= timestamp
    )
    stop.text = text_at(payloads.last_row(stop.transcript, '"assistant.message"').get("data"), "content").strip()


def _read_tool_use(event: Event, payload: JsonObject) -> None:
    arguments = decoded(payload.get("tool_input"))
    read_call(event, text_at(payload, "tool_name"), arguments)
    subject = [event.tool, event.command, event.paths] if event.command or event.paths else arguments
    event.id = payloads.derived_id(_time_of(payload), subject)
    if event.kind == events.CALL:
        event.batch = _time_of(payload)  # the calls of one reply are announced together
        return
    result = _renamed(object_at(payload, "tool_result"))
    ending = text_at(result, "result_type")
    text = text_at(result, "text_result_for_llm") or text_at(payload, "tool_response")
    if "error" in payload or ending not in ("", "success"):
        read_error(event, text_at(payload, "error") or text, ending)
    elif event.called_skill:
        event.kind = events.SKILL
    else:
        event.task = read_output(event, text)
        event.background = bool(event.task)
        if event.tool in POLLS and _EXIT_WORDS in text:
            event.task = text_at(arguments, "shellId")


def read_call(event: Event, tool: str, arguments: JsonObject) -> None:
    event.tool = tool = _NAMES.get(tool, tool)
    if tool in _SYNTAXES:
        event.action, event.command, event.syntax = events.RUN, text_at(arguments, "command"), _SYNTAXES[tool]
    elif tool not in _TOOLS and arguments.get("command") == "view" and "path" in arguments:
        event.action = events.READ
        payloads.set_paths(event, text_at(arguments, "path"))
    elif tool in _WRITERS:
        _read_edit(event, arguments)
    else:
        payloads.read_call(event, tool, arguments, _TOOLS)


def _read_edit(event: Event, arguments: JsonObject) -> None:
    if patch := first_text(arguments, "input", "patch"):
        payloads.read_patch(event, patch)
        return
    edits = objects_in(arguments.get("replacements")) or [arguments]
    paths = [first_text(edit, "path", "filePath") for edit in edits]
    event.action = events.EDIT
    payloads.set_paths(event, *paths, *texts_in(arguments.get("files")))
    payloads.set_change(event, edits)
    # Neither tool writes over a file.
    event.creates = event.tool in ("Write", "create_file") or arguments.get("command") == "create"


def read_output(event: Event, output: str) -> str:
    """Fill in how a call ended. Returns the id of its shell if that still runs.

    A command's output ends with a line such as `<shellId: 0 completed with exit code 2>`.
    """
    if '" succeeded. Additional guidance from' in output:  # what hooks added, ours among them
        output = output.rpartition('" succeeded. Additional guidance from')[0].rpartition('\n\nTool "')[0]
    event.text = output.strip()
    body, _, last = event.text.rpartition("\n")
    is_shell = event.action == events.RUN or event.tool in POLLS
    if not (is_shell and last.startswith("<") and last.endswith(">")):
        return ""
    event.text = body.strip()
    if _EXIT_WORDS in last:
        payloads.set_exit_code(event, last[:-1].rpartition(_EXIT_WORDS)[2])
        return ""
    return last[:-1].partition("shellId: ")[2].partition(" ")[0]


def read_error(event: Event, message: str, code: str) -> None:
    payloads.set_failure(
        event,
        message.strip(),
        is_rejected=code == "rejected" or message.startswith("The user rejected"),
        is_denied=code == "denied" or message.startswith(("Denied by ", "Permission denied and could not request")),
    )
