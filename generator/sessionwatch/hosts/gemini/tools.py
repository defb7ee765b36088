"""Gemini's tools: what a call asks for, and how it ended."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.hosts import calls
from sessionwatch.hosts.fields import exit_number, first_text, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sessionwatch.core.events import Event

_ACTIONS = {
    "run_shell_command": events.RUN,
    "replace": events.EDIT,
    "write_file": events.EDIT,
    "read_file": events.READ,
    "read_many_files": events.READ,
    "list_directory": events.READ,
    "glob": events.READ,
    "grep_search": events.READ,
    "search_file_content": events.READ,
}
# The lines that may follow a command's output, last first.
_TRAILERS = ("Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: ", "Error: (none)")
_CREATED = ("Successfully created", "Created new file")
_IN_BACKGROUND = ("Command moved to background", "Command is running in background")
_DENIALS = ("Tool execution blocked", "Tool execution denied", "Tool execution for", "Path not in workspace")


def read_call(event: Event, tool: str, arguments: dict[str, Any]) -> None:
    event.tool, event.action = tool, _ACTIONS.get(tool, events.OTHER)
    if event.action == events.RUN:
        calls.set_command(event, text_at(arguments, "command"), first_text(arguments, "dir_path", "directory"))
    elif event.action == events.OTHER:
        calls.read_other(event, arguments)
    else:
        calls.set_paths(event, first_text(arguments, "file_path", "absolute_path"))
        if event.action == events.EDIT:
            calls.set_change(event, [arguments])
    if tool == "activate_skill":
        event.skill = event.called_skill = text_at(arguments, "name")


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
    """Returns a command's own output, having noted what the lines after it say."""
    if text.startswith(_IN_BACKGROUND):
        event.background = True
    for trailer in _TRAILERS:
        body, _, last = text.rpartition("\n")
        if last.startswith(trailer):
            text = body
            if trailer == "Exit Code: ":
                calls.set_exit_code(event, exit_number(last[len(trailer) :]))
            elif trailer == "Signal: " and last != "Signal: (none)":
                event.outcome = events.FAILED
    if text.startswith("Command: "):  # older clients repeat the command first
        text = text.partition("\nOutput: ")[2]
    return text.removeprefix("Output: ")


def read_error(event: Event, message: str) -> None:
    event.skill, event.text = "", without_hook_context(message)
    event.outcome = events.DENIED if event.text.startswith(_DENIALS) else events.FAILED


def without_hook_context(text: str) -> str:
    """Returns a tool's output without what hooks said, which Gemini puts around it."""
    text = text.strip()
    while text.startswith("<hook_context>") and "</hook_context>" in text:
        text = text.partition("</hook_context>")[2].lstrip()
    while text.endswith("</hook_context>") and "<hook_context>" in text:
        text = text.rpartition("<hook_context>")[0].rstrip()
    return text
