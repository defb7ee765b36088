"""Gemini's tools: what a call asks for, and how it ended."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.hosts import calls
from sessionwatch.hosts.claude.hooks import text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sessionwatch.core.events import Event

SKILL_TOOL = "activate_skill"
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
_DENIALS = ("Tool execution blocked", "Tool execution denied", "Tool execution for", "Path not in workspace")


def read_call(event: Event, tool: str, arguments: dict[str, Any], cwd: str) -> None:
    event.tool, event.action = tool, _ACTIONS.get(tool, events.OTHER)
    if event.action == events.RUN:
        event.command = text_at(arguments, "command")
    elif event.action != events.OTHER:
        calls.set_paths(event, cwd, text_at(arguments, "file_path") or text_at(arguments, "absolute_path"))
    if tool == "replace":
        event.change = (text_at(arguments, "old_string"), text_at(arguments, "new_string"))


def read_output(event: Event, output: str) -> None:
    text = without_hook_context(output).removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if event.action == events.RUN:
        for trailer in _TRAILERS:
            body, _, last = text.rpartition("\n")
            if last.startswith(trailer):
                text = body
                if trailer == "Exit Code: ":
                    calls.set_exit_code(event, calls.exit_number(last[len(trailer) :]))
                elif trailer == "Signal: " and last != "Signal: (none)":
                    event.outcome = events.FAILED
        if text.startswith("Command: "):  # older clients repeat the command first
            text = text.partition("\nOutput: ")[2]
        text = text.removeprefix("Output: ")
    event.text = "" if text == "(empty)" else text.strip()


def read_error(event: Event, message: str) -> None:
    event.text = without_hook_context(message)
    event.outcome = events.DENIED if event.text.startswith(_DENIALS) else events.FAILED


def without_hook_context(text: str) -> str:
    """Gemini puts what hooks say before a prompt, and after a prompt or a tool's output."""
    text = text.strip()
    while text.startswith("<hook_context>") and "</hook_context>" in text:
        text = text.partition("</hook_context>")[2].lstrip()
    while text.endswith("</hook_context>") and "<hook_context>" in text:
        text = text.rpartition("<hook_context>")[0].rstrip()
    return text
