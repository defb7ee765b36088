"""Copilot's tools: what a call asks for, and how it ended."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.hosts import calls
from sessionwatch.hosts.fields import decoded, exit_number, first_text, objects_in, text_at, texts_in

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
    "ask_user": "AskUserQuestion",
    "web_fetch": "WebFetch",
    "web_search": "WebSearch",
    "update_todo": "TodoWrite",
}
_SYNTAXES = {"Bash": events.POSIX, "PowerShell": events.POWERSHELL}
# The tools of the agent in VS Code.
_EDITOR_TERMINALS = ("run_in_terminal", "runInTerminal", "runTerminalCommand")
_EDITOR_WRITERS = (
    *("create_file", "replace_string_in_file", "multi_replace_string_in_file", "insert_edit_into_file"),
    *("edit_notebook_file", "editFiles", "createFile"),
)
_EDITOR_READERS = ("read_file", "list_dir", "file_search", "grep_search", "semantic_search")

POLLS = ("read_bash", "read_powershell")  # these fetch more output from a command that still runs
_EXIT_WORDS = " with exit code "


def read_call(event: Event, tool: str, given: object) -> None:
    arguments = decoded(given)
    event.tool = tool = _NAMES.get(tool, tool)
    if tool in _SYNTAXES:
        event.action, event.command, event.syntax = events.RUN, text_at(arguments, "command"), _SYNTAXES[tool]
    elif tool in _EDITOR_TERMINALS:
        calls.set_command(event, text_at(arguments, "command"))
    elif tool in ("Grep", "Glob", *_EDITOR_READERS):
        event.action = events.READ
    elif tool == "Read" or (arguments.get("command") == "view" and "path" in arguments):
        event.action = events.READ
        calls.set_paths(event, text_at(arguments, "path"))
    elif tool in ("Edit", "Write", *_EDITOR_WRITERS):
        _read_edit(event, arguments)
    else:
        calls.read_other(event, arguments)
        if tool == "skill":
            event.skill = event.called_skill = text_at(arguments, "skill")


def _read_edit(event: Event, arguments: dict[str, Any]) -> None:
    if patch := first_text(arguments, "input", "patch"):
        calls.read_patch(event, patch)
        return
    edits = objects_in(arguments.get("replacements")) or [arguments]
    paths = [first_text(edit, "path", "filePath") for edit in edits]
    event.action = events.EDIT
    calls.set_paths(event, *paths, *texts_in(arguments.get("files")))
    calls.set_change(event, edits)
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
        calls.set_exit_code(event, exit_number(last[:-1].rpartition(_EXIT_WORDS)[2]))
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
