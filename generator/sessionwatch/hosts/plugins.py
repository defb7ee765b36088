"""What the hosts' plugin systems have in common. Each is driven through its own client, and read from its files.

A host's `setup` module offers:

    NAME, NEXT_STEP      the host as people call it, and what they must do after an install
    register(plugin)     have the host load the plugin in this folder, in place of any copy that it had
    unregister()         undo that, and also an install that was made with the host's own commands
    registered_hook()    the hook command that the host runs and the environment that it gives it, or None
"""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess

from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.jsonfile import parse_json
from sessionwatch.core.text import read_text, shorten
from sessionwatch.hosts.calls import object_at, objects_in
from sessionwatch.hosts.claude.hooks import text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

PLUGIN = "sessionwatch"  # the marketplace has this name too
PLUGIN_ID = f"{PLUGIN}@{PLUGIN}"
CLIENT_PATIENCE_SECONDS = 180


def find_client(program: str) -> str:
    path = shutil.which(program)
    if path is None:
        raise SessionwatchError(f"`{program}` is not on PATH. Install it, or name another agent with --host.")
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
    return value if isinstance(value, dict) else {}


def hook_command(plugin: str, event: str = "PreToolUse") -> str:
    """The command in a plugin's hook config, or "" if there is none."""
    groups = objects_in(object_at(read_object(plugin, "hooks", "hooks.json"), "hooks").get(event))
    return next((text_at(hook, "command") for group in groups for hook in objects_in(group.get("hooks"))), "")


def first_hook(plugins: Iterable[str]) -> tuple[str, dict[str, str]] | None:
    """`registered_hook`, for a host that shares Claude Code's hook config and may load us from these folders."""
    for plugin in plugins:
        if command := hook_command(plugin):
            return command, {"CLAUDE_PLUGIN_ROOT": plugin}
    return None
