"""Codex's tools: what a call asks for, and how it ended."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.hosts import calls
from sessionwatch.hosts.fields import decoded, exit_number, first_text, object_at, text_at, texts_in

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


def read_call(event: Event, tool: str, arguments: dict[str, Any]) -> None:
    event.tool = SHELL if tool in _SHELLS else tool
    if tool == "apply_patch":
        calls.read_patch(event, first_text(arguments, "input", "command"))
    elif tool in _SHELLS:
        _read_command(event, arguments)
    elif tool in _READERS:
        event.action = events.READ
        calls.set_paths(event, first_text(arguments, "path", "file_path"))
    else:
        calls.read_other(event, arguments)


def read_output(event: Event, output: str) -> str:
    """Fill in how a call ended, from what the model was told. Returns the id of its process if that still runs."""
    if output.startswith('{"output":'):  # the first clients' form
        told = decoded(output)
        event.text = text_at(told, "output").strip()
        calls.set_exit_code(event, exit_number(object_at(told, "metadata").get("exit_code")))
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
            calls.set_exit_code(event, exit_number(line.rpartition(" ")[2]))
        elif line.startswith(_RUNNING_LINE):
            return line[len(_RUNNING_LINE) :]
    return ""


def read_item(event: Event, item: dict[str, Any]) -> None:
    """Fill in how a call ended, from the transcript's record of the command or the edit itself."""
    event.text = first_text(item, "aggregated_output", "stderr", "stdout").strip()
    event.outcome = {"failed": events.FAILED, "declined": events.REJECTED}.get(text_at(item, "status"), events.OK)
    if event.outcome != events.REJECTED:
        calls.set_exit_code(event, exit_number(item.get("exit_code")))


def _read_command(event: Event, arguments: dict[str, Any]) -> None:
    """Take the command as it was typed, without the `bash -lc` around it."""
    given = arguments.get("cmd") or arguments.get("command")
    words, shell = texts_in(given), text_at(arguments, "shell")
    if isinstance(given, str):
        line = given
    elif len(words) >= 3 and words[-2].lower() in ("-c", "-lc", "-command", "/c"):
        shell, line = words[0], words[-1]
    else:
        line = " ".join(map(_quoted, words))
    calls.set_command(event, line, _as_path(first_text(arguments, "workdir", "cwd")))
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
