"""Copilot's tools: what a call asks for, and how it ended."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.hosts import calls
from sessionwatch.hosts.claude.hooks import ACTIONS, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sessionwatch.core.events import Event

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
}
POLLS = ("read_bash", "read_powershell")  # these fetch more output from a command that still runs
_EXIT_WORDS = " with exit code "


def read_call(event: Event, tool: str, given: object, cwd: str) -> None:
    arguments: dict[str, Any] = calls.decoded(given)
    event.tool = _NAMES.get(tool, tool)
    event.action = (
        events.READ
        if arguments.get("command") == "view" and "path" in arguments
        else ACTIONS.get(event.tool, events.OTHER)
    )
    if event.action == events.RUN:
        event.command = text_at(arguments, "command")
    elif event.action == events.EDIT and (patch := text_at(arguments, "input") or text_at(arguments, "patch")):
        calls.read_patch(event, cwd, patch)
    elif event.action != events.OTHER and event.tool not in ("Grep", "Glob"):
        calls.set_paths(event, cwd, text_at(arguments, "path"))
        if "old_str" in arguments:
            event.change = (text_at(arguments, "old_str"), text_at(arguments, "new_str"))


def read_output(event: Event, output: str) -> str:
    """Fill in how a call ended. Returns the id of its shell if that still runs.

    A command's output ends with a line such as `<shellId: 0 completed with exit code 2>`.
    """
    if '" succeeded. Additional guidance from' in output:  # what hooks added, ours among them
        output = output.rpartition('" succeeded. Additional guidance from')[0].rpartition('\n\nTool "')[0]
    event.text = output.strip()
    body, _, last = event.text.rpartition("\n")
    if not ((event.action == events.RUN or event.tool in POLLS) and last.startswith("<") and last.endswith(">")):
        return ""
    event.text = body.strip()
    if _EXIT_WORDS in last:
        calls.set_exit_code(event, calls.exit_number(last[:-1].rpartition(_EXIT_WORDS)[2]))
        return ""
    return last[:-1].partition("shellId: ")[2].partition(" ")[0]


def read_error(event: Event, message: str, code: str = "") -> None:
    event.text = message.strip()
    if code == "rejected" or message.startswith("The user rejected"):
        event.outcome = events.REJECTED
    elif code == "denied" or message.startswith(("Denied by ", "Permission denied and could not request")):
        event.outcome = events.DENIED
    else:
        event.outcome = events.FAILED
