"""What the hosts' plugin systems have in common. Each is driven through its own client, and read from its files."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

from sessionwatch.core import processes
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.jsonfile import parse_json
from sessionwatch.core.text import read_text, shorten
from sessionwatch.hosts.fields import object_at, objects_in, text_at

PLUGIN = "sessionwatch"  # the marketplace has this name too
PLUGIN_ID = f"{PLUGIN}@{PLUGIN}"
CLIENT_PATIENCE_SECONDS = 180


class Hook(NamedTuple):
    """A hook's command line, and the variables that the host sets for it."""

    command: str
    environment: dict[str, str]


def find_client(program: str, remedy: str = "Install it, or name another agent with --host.") -> str:
    """Returns the path of a host's client."""
    path = processes.find_program(program)
    if path is None and program == "claude":  # inside a session it says where it is, as in an editor that bundles it
        path = processes.find_program(os.environ.get("CLAUDE_CODE_EXECPATH") or program)
    if path is None:
        raise SessionwatchError(f"`{program}` is not on PATH. {remedy}")
    return path


def run_client(program: str, *arguments: str, cwd: str | None = None, env: dict[str, str] | None = None) -> None:
    shown = shlex.join([program, *arguments])
    try:
        done = processes.run([find_client(program), *arguments], timeout=CLIENT_PATIENCE_SECONDS, cwd=cwd, env=env)
    except processes.LateError:
        raise SessionwatchError(f"`{shown}` did not finish. Run it yourself to see what it waits for.") from None
    if done.code:
        said = shorten((done.err.strip() or done.out).decode(errors="replace")[-400:], 400)
        raise SessionwatchError(f"`{shown}` failed: {said}\nMend that or update {program}, then run this again.")


def ours(ids: Iterable[str]) -> list[str]:
    """Those of a host's plugin ids that are ours, from whichever marketplace."""
    return [id for id in ids if id.startswith(f"{PLUGIN}@")]


def read_object(*path: str) -> dict[str, Any]:
    file = os.path.join(*path)
    value = parse_json(read_text(file), file)
    if isinstance(value, dict):
        return value
    return {}


def hook_entry(plugin: str, event: str = "PreToolUse") -> dict[str, Any]:
    """Returns an event's first entry in a plugin's hook config, or an empty one."""
    config = object_at(read_object(plugin, "hooks", "hooks.json"), "hooks")
    for group in objects_in(config.get(event)):
        for entry in objects_in(group.get("hooks")):
            return entry
    return {}


def first_hook(plugins: Iterable[str]) -> Hook | None:
    """Returns `registered_hook` for a host that shares Claude Code's hook config and may load us from these folders."""
    for plugin in plugins:
        if command := text_at(hook_entry(plugin), "command"):
            return Hook(command, {"CLAUDE_PLUGIN_ROOT": plugin})
    return None


def shell_for_hooks(name: str) -> list[str]:
    """Returns the words that go before a hook's command: this POSIX shell, or on Windows the newest PowerShell."""
    if sys.platform == "win32":
        if path := processes.find_program("pwsh") or processes.find_program("powershell"):
            return [path, "-NoProfile", "-NonInteractive", "-Command"]
        name = "powershell"
    elif path := shutil.which(name) or shutil.which(name, path=os.defpath):
        return [path, "-c"]
    raise SessionwatchError(f"Hooks are run by `{name}`, which is not on PATH. Install it.")


def git_bash() -> list[str] | None:
    """Returns the bash of Git for Windows, if there is one. A `bash` on PATH could be WSL's."""
    candidates = [os.environ.get("CLAUDE_CODE_GIT_BASH_PATH", "")]
    if git := processes.find_program("git"):
        candidates.append(os.path.join(os.path.dirname(os.path.dirname(git)), "bin", "bash.exe"))
    for path in candidates:
        if os.path.isfile(path):
            return [path, "-c"]
    return None
