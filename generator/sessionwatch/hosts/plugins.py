"""What the hosts' plugin systems have in common. Each is driven through its own client, and read from its files."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol

from sessionwatch import hosts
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


class Setup(Protocol):
    """A host's `setup` module."""

    NEXT_STEP: str  # what people must do after an install

    def register(self, plugin: str) -> None:
        """Has the host load the plugin in this folder, in place of any copy that it had."""

    def unregister(self) -> None:
        """Undoes that, and also an install that was made with the host's own commands."""

    def registered_hook(self) -> Hook | None:
        """Returns the hook that the host runs in the working folder, if it has ours."""

    def hook_shell(self) -> list[str]:
        """Returns the shell that the host hands a hook's command to on this machine."""


def setup_of(host: str) -> Setup:
    setup: Setup = hosts.module(host, "setup")
    return setup


def find_client(program: str, remedy: str = "Install it, or name another agent with --host.") -> str:
    """Returns the path of a host's client."""
    path = shutil.which(program)
    if path is None and program == "claude":  # inside a session it says where it is, as in an editor that bundles it
        path = shutil.which(os.environ.get("CLAUDE_CODE_EXECPATH") or program)
    if path is None:
        raise SessionwatchError(f"`{program}` is not on PATH. {remedy}")
    return path


def run_client(program: str, *arguments: str, cwd: str | None = None, env: dict[str, str] | None = None) -> None:
    shown = shlex.join([program, *arguments])
    try:
        result = subprocess.run(
            [find_client(program), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=CLIENT_PATIENCE_SECONDS,
            cwd=cwd,
            env={**os.environ, **(env or {})},
        )
    except subprocess.TimeoutExpired:
        raise SessionwatchError(f"`{shown}` did not finish. Run it yourself to see what it waits for.") from None
    if result.returncode:
        said = shorten((result.stderr.strip() or result.stdout)[-400:], 400)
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
