"""Register us with Codex, as a plugin. It reads Claude Code's manifests and hook config."""

from __future__ import annotations

import contextlib
import glob
import os
import sys
from typing import Any

from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.text import read_text
from sessionwatch.hosts import CODEX
from sessionwatch.hosts.fields import object_at
from sessionwatch.hosts.plugins import PLUGIN, PLUGIN_ID, Hook, first_hook, ours, run_client, shell_for_hooks

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

NEXT_STEP = (
    "Start codex, type /hooks and trust the sessionwatch hooks. Until you do, and again after each upgrade, "
    "Codex does not run them.\nIn each project, run `sessionwatch sync` to give it what was learned."
)


def register(plugin: str) -> None:
    unregister()
    run_client("codex", "plugin", "marketplace", "add", plugin)
    run_client("codex", "plugin", "add", PLUGIN_ID)


def unregister() -> None:
    config = _config()
    for id in ours(object_at(config, "plugins")):
        run_client("codex", "plugin", "remove", id)
    if PLUGIN in object_at(config, "marketplaces"):
        run_client("codex", "plugin", "marketplace", "remove", PLUGIN)


def registered_hook() -> Hook | None:
    plugins = object_at(_config(), "plugins")
    versions = []
    for id in ours(plugins):
        if object_at(plugins, id).get("enabled") is not False:
            folder = os.path.join(CODEX.home(), "plugins", "cache", id.partition("@")[2], PLUGIN)
            versions += glob.glob(os.path.join(glob.escape(folder), "*"))
    return first_hook(sorted(versions, key=os.path.getmtime, reverse=True))


def hook_shell() -> list[str]:
    """Returns the user's login shell, if it is one that Codex knows."""
    login_shell = ""
    if sys.platform != "win32":
        import pwd

        with contextlib.suppress(KeyError):  # a container's user may have no entry
            login_shell = pwd.getpwuid(os.getuid()).pw_shell
    is_known = os.path.basename(login_shell) in ("sh", "bash", "zsh")
    return shell_for_hooks(login_shell if is_known else "sh")


def _config() -> dict[str, Any]:
    path = os.path.join(CODEX.home(), "config.toml")
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise BadFileError(Problem(path, 0, f"is not valid TOML: {error}", "Correct that line.")) from None
