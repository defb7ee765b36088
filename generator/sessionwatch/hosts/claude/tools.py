"""Claude Code's tools: what a call asks for, in a payload or a transcript row."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.hosts.fields import first_text, objects_in, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sessionwatch.core.events import Event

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


def read_call(event: Event, tool: str, arguments: dict[str, Any]) -> None:
    event.tool = tool
    event.action = action = ACTIONS.get(tool, events.OTHER)
    if action == events.RUN:
        _read_command(event, arguments)
    elif action == events.OTHER:
        _read_other(event, arguments)
    elif path := text_at(arguments, "file_path") or text_at(arguments, "notebook_path"):
        event.paths = (path,)
        if action == events.EDIT:
            event.change = _change(arguments)
            if tool == "Write":
                event.overwrites = True


def exit_code(error: str) -> int | None:
    """Returns the N of `Exit code N`, with which a failed command's output opens."""
    number = error[:20].partition("\n")[0].removeprefix("Exit code ")
    if error.startswith("Exit code ") and number.isdecimal():
        return int(number)
    return None


def _read_command(event: Event, arguments: dict[str, Any]) -> None:
    event.command = text_at(arguments, "command")
    if event.tool == "PowerShell":
        event.syntax = events.POWERSHELL
    if arguments.get("dangerouslyDisableSandbox"):
        event.unsandboxed = True


def _read_other(event: Event, arguments: dict[str, Any]) -> None:
    event.arguments = arguments
    if event.tool == "Skill":
        event.skill = event.called_skill = first_text(arguments, "skill", "command")
    elif event.tool.startswith("mcp__"):
        from sessionwatch.hosts.calls import read_other

        read_other(event, arguments)


def _change(arguments: dict[str, Any]) -> tuple[str, str]:
    if "edits" not in arguments:
        written = text_at(arguments, "new_string") or first_text(arguments, "content", "new_source")
        return text_at(arguments, "old_string"), written
    edits = objects_in(arguments["edits"])
    before = "\n".join(text_at(edit, "old_string") for edit in edits)
    after = "\n".join(text_at(edit, "new_string") for edit in edits)
    return before, after
