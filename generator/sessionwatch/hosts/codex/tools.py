"""Codex's tools: what a call asks for, and how it ended."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.hosts import calls
from sessionwatch.hosts.claude.hooks import text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sessionwatch.core.events import Event

SHELL = "Bash"  # the name that hooks give to every shell tool
_SHELLS = (SHELL, "exec_command", "shell", "shell_command", "local_shell", "container.exec")
_READERS = ("view_image", "read_file", "list_dir", "grep_files")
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


def read_call(event: Event, tool: str, arguments: dict[str, Any], cwd: str) -> None:
    event.tool = SHELL if tool in _SHELLS else tool
    if tool == "apply_patch":
        calls.read_patch(event, cwd, text_at(arguments, "input") or text_at(arguments, "command"))
    elif tool in _SHELLS:
        event.action, event.command = events.RUN, _command_line(arguments.get("cmd") or arguments.get("command"))
    elif tool in _READERS:
        event.action = events.READ
        calls.set_paths(event, cwd, text_at(arguments, "path") or text_at(arguments, "file_path"))


def read_output(event: Event, output: str) -> str:
    """Fill in how a call ended, from what the model was told. Returns the id of its process if that still runs."""
    if output.startswith('{"output":'):  # the first clients' form
        told = calls.decoded(output)
        event.text = text_at(told, "output").strip()
        calls.set_exit_code(event, calls.exit_number(calls.object_at(told, "metadata").get("exit_code")))
        return ""
    header, found, body = output.partition("Output:\n")
    if not found or "Wall time" not in header or len(header) > 400:
        event.text = output.strip()
        opening = event.text[:200]
        event.outcome = next((outcome for words, outcome in _REFUSALS if words in opening), events.OK)
        return ""
    event.text = body.strip()
    for line in header.split("\n"):
        if line.startswith(_EXIT_LINES):
            calls.set_exit_code(event, calls.exit_number(line.rpartition(" ")[2]))
        elif line.startswith(_RUNNING_LINE):
            return line[len(_RUNNING_LINE) :]
    return ""


def read_item(event: Event, item: dict[str, Any]) -> None:
    """Fill in how a call ended, from the transcript's record of the command or the edit itself."""
    event.text = (text_at(item, "aggregated_output") or text_at(item, "stderr") or text_at(item, "stdout")).strip()
    event.outcome = {"failed": events.FAILED, "declined": events.REJECTED}.get(text_at(item, "status"), events.OK)
    if event.outcome != events.REJECTED:
        calls.set_exit_code(event, calls.exit_number(item.get("exit_code")))


def _command_line(command: object) -> str:
    """A command as it was typed, without the `bash -lc` around it."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = [word for word in command if isinstance(word, str)]
    if len(words) >= 3 and words[-2].lower() in ("-c", "-lc", "-command", "/c"):
        return words[-1]
    return " ".join("'" + word.replace("'", "'\\''") + "'" if len(word.split()) != 1 else word for word in words)
