"""What the hosts' payloads, tool calls and replies have in common. Most of it they took over from Claude Code."""

from __future__ import annotations

import os
import time

from sessionwatch.core import events, startup
from sessionwatch.core.events import Event, Reply
from sessionwatch.core.paths import bytes_in, native
from sessionwatch.hosts.fields import JsonObject, decoded, exit_number, first_text, objects_in, text_at, texts_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

KINDS = {
    "SessionStart": events.START,
    "UserPromptSubmit": events.PROMPT,
    "PreToolUse": events.CALL,
    "PostToolUse": events.RESULT,
    "PostToolUseFailure": events.RESULT,
    "Stop": events.STOP,
}
_ANCESTORS = 3  # a hook's shell and its Python's launcher may stand between it and the client

_ADD_FILE = "*** Add File: "
_PATCH_HEADERS = (_ADD_FILE, "*** Update File: ", "*** Delete File: ", "*** Move to: ")
_OLD_KEYS = ("old_string", "old_str", "oldString", "oldText")
_WHOLE_TEXT_KEYS = ("content", "contents", "file_text", "text")
_NEW_KEYS = (
    "new_string",
    "new_str",
    "newString",
    "newText",
    "newCode",
    "new_source",
    "repl",
    "code",
    *_WHOLE_TEXT_KEYS,
)

# MCP servers name their tools freely. These are the names in the common servers for files and terminals.
_MCP_EDITORS = (
    *("write_file", "edit_file", "move_file", "delete_file", "create_file", "create_new_file", "create_text_file"),
    *("edit_block", "replace_content", "replace_regex", "replace_text_in_file"),
)
_MCP_RUNNERS = ("execute_command", "execute_shell_command", "execute_terminal_command", "run_command", "start_process")
_MCP_PATH_KEYS = ("path", "file_path", "filePath", "relative_path", "pathInProject", "source", "destination")
_MCP_REMOTE_KEYS = ("repo", "repository", "project_id", "bucket", "host")

_WINDOWS = (1 << 16, 1 << 20, 1 << 24)  # how many of a transcript's last bytes are searched, in turn


def hook_event(host: str, payload: JsonObject, kinds: dict[str, str] = KINDS) -> Event | None:
    """Returns an event with the fields that every host's payloads have, or None if it is of none of the `kinds`."""
    kind = kinds.get(text_at(payload, "hook_event_name"))
    if kind is None:
        return None
    event = Event(
        kind,
        host=host,
        hook_name=text_at(payload, "hook_event_name"),
        session=text_at(payload, "session_id"),
        cwd=text_at(payload, "cwd"),
        launch=text_at(payload, "cwd"),
        transcript=text_at(payload, "transcript_path"),
        agent=text_at(payload, "agent_id"),
        planning=payload.get("permission_mode") == "plan",
    )
    if kind == events.START:
        event.compacted = payload.get("source") == "compact"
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
    return bytes_in(f"/proc/{process}/{name}").decode("utf-8", "replace") if process.isdecimal() else ""


def as_prompt(event: Event, sent: str, own_words: Callable[[str], str]) -> Event | None:
    """Returns the event with a person's part of what was sent, or None if a program wrote it all."""
    event.text = own_words(sent)
    return None if sent and not event.text else event


def nested_reply(event: Event, reply: Reply) -> JsonObject:
    """Returns a reply's decision, context and notice in Claude Code's form."""
    specific = {}
    if event.kind == events.CALL and (reply.deny or reply.ask):
        specific["permissionDecision"] = "deny" if reply.deny else "ask"
        specific["permissionDecisionReason"] = reply.deny or reply.ask
    if reply.context and event.kind != events.STOP:  # there it would force another turn
        specific["additionalContext"] = reply.context
    answer: JsonObject = {}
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


def set_exit_code(event: Event, given: object) -> None:
    """Fail a command if its exit code says so. Most hosts report one that ran as a success, whatever the code."""
    if code := exit_number(given):
        event.outcome, event.exit_code = events.FAILED, code


def set_failure(event: Event, message: str, *, is_rejected: bool = False, is_denied: bool = False) -> None:
    """End a call with an error. If it asked for a skill, that has not begun."""
    event.skill, event.text = "", message
    if is_rejected:
        event.outcome = events.REJECTED
    else:
        event.outcome = events.DENIED if is_denied else events.FAILED


def set_command(event: Event, command: str, folder: str = "") -> None:
    """Make `event` a run of the system's own shell: PowerShell in a Windows folder, and sh in any other."""
    event.action, event.command = events.RUN, command
    if event.cwd[1:2] == ":" or event.cwd.startswith("\\\\"):
        event.syntax = events.POWERSHELL
    if folder:
        event.cwd = _whole(event.cwd, folder)


def set_paths(event: Event, *paths: str) -> None:
    event.paths = tuple(dict.fromkeys(_whole(event.cwd, path) for path in paths if path))


def set_change(event: Event, edits: list[JsonObject]) -> None:
    """Record what these replacements take out and put in, whichever keys the tool uses for that."""
    before = [first_text(edit, *_OLD_KEYS) for edit in edits]
    after = [first_text(edit, *_NEW_KEYS) for edit in edits]
    event.change = ("\n".join(before), "\n".join(after))
    event.overwrites = any(key in edit for edit in edits for key in _WHOLE_TEXT_KEYS)


def read_patch(event: Event, patch: str) -> None:
    """Make `event` the edit that an apply_patch text describes."""
    lines = patch.split("\n")
    headers = [line.strip() for line in lines if line.lstrip().startswith(_PATCH_HEADERS)]
    event.action = events.EDIT
    set_paths(event, *(header.partition(": ")[2] for header in headers))
    event.change = changed_lines(lines)
    event.creates = bool(headers) and all(header.startswith(_ADD_FILE) for header in headers)


def read_call(event: Event, tool: str, arguments: JsonObject, tools: Mapping[str, tuple[str, ...]]) -> None:
    """Fill in what a call asks for, by a table of its host's tools.

    An entry holds the tool's action, and then the keys that may give its folder, its file or the skill that it calls.
    """
    event.tool = tool
    event.action, *keys = tools.get(tool, (events.OTHER,))
    subject = first_text(arguments, *keys)
    if event.action == events.RUN:
        set_command(event, text_at(arguments, "command"), subject)
    elif event.action == events.OTHER:
        event.skill = event.called_skill = subject
        read_other(event, arguments)
    else:
        set_paths(event, subject)
        if event.action == events.EDIT:
            set_change(event, objects_in(arguments.get("edits")) or [arguments])


def read_other(event: Event, arguments: JsonObject) -> None:
    """Keep the input of a tool that we do not know. An MCP tool that writes files or runs commands counts as such."""
    event.arguments = arguments
    if not event.tool.endswith(_MCP_EDITORS + _MCP_RUNNERS) or any(key in arguments for key in _MCP_REMOTE_KEYS):
        return
    if event.tool.endswith(_MCP_RUNNERS):
        if command := first_text(arguments, "command"):
            set_command(event, command, first_text(arguments, "cwd"))
        return
    set_paths(event, *(first_text(arguments, key) for key in _MCP_PATH_KEYS))
    if event.paths:
        event.action = events.EDIT
        set_change(event, objects_in(arguments.get("edits")) or [arguments])


def changed_lines(diff: list[str]) -> tuple[str, str]:
    """Returns what a diff takes out, and what it puts in."""
    removed = [line[1:] for line in diff if line.startswith("-")]
    added = [line[1:] for line in diff if line.startswith("+")]
    return "\n".join(removed), "\n".join(added)


def is_new_file(event: Event) -> bool:
    """Returns whether a call is about to write a file that is not on the disk yet."""
    will_write = event.kind == events.CALL and event.action == events.EDIT
    return will_write and len(event.paths) == 1 and not os.path.lexists(native(event.paths[0]))


def derived_id(timestamp: str, subject: object) -> str:
    """Returns an id where the host gives none. Two hook configs are sent one time; two runs of a command are not."""
    return startup.digest(f"{timestamp}\n{startup.dumps(subject)}", 24)


def last_row(path: str, *phrases: str, before: str = "") -> JsonObject:
    """Returns the last row near the end of a transcript that holds all these phrases, or an empty one.

    The rows from the first that holds `before` on are passed over.
    """
    wanted = [phrase.encode() for phrase in phrases]
    for size in _WINDOWS:
        end = bytes_in(path, size, from_end=True)
        is_whole = len(end) < size
        if before:
            end = end.partition(before.encode())[0]
        lines = end.split(b"\n")
        if not is_whole:
            del lines[0]
        for line in reversed(lines):
            if all(phrase in line for phrase in wanted):
                return decoded(line.decode("utf-8", "replace"))
        if is_whole:
            break
    return {}


def awaited_row(
    path: str, pauses: tuple[float, ...], *phrases: str, until: Callable[[JsonObject], object] = bool
) -> JsonObject:
    """Returns `last_row` once `until` accepts it, or an empty one. A host writes a little after it calls a hook."""
    for pause in pauses:
        time.sleep(pause)
        if until(row := last_row(path, *phrases)):
            return row
    return {}


def _whole(cwd: str, path: str) -> str:
    if not cwd or path[1:3] in (":\\", ":/"):
        return path
    return os.path.normpath(os.path.join(cwd, native(path)))
