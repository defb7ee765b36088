"""Register us with Copilot CLI, as a plugin. It reads Claude Code's manifests and hook config."""

from __future__ import annotations

import os
from typing import Any

from sessionwatch.hosts import COPILOT
from sessionwatch.hosts.fields import object_at, text_at
from sessionwatch.hosts.plugins import (
    PLUGIN,
    PLUGIN_ID,
    Hook,
    first_hook,
    ours,
    read_object,
    run_client,
    shell_for_hooks,
)

NEXT_STEP = "Start a new session."


def register(plugin: str) -> None:
    unregister()
    run_client("copilot", "plugin", "marketplace", "add", plugin)
    run_client("copilot", "plugin", "install", PLUGIN_ID)


def unregister() -> None:
    if PLUGIN in _setting("extraKnownMarketplaces"):
        if _setting("enabledPlugins").get(PLUGIN_ID) and os.path.isdir(_folder(PLUGIN_ID)):
            run_client("copilot", "plugin", "uninstall", PLUGIN_ID)
        run_client("copilot", "plugin", "marketplace", "remove", PLUGIN, "--force")
    for id in _enabled():
        if os.path.isdir(_folder(id)):
            run_client("copilot", "plugin", "uninstall", id)


def registered_hook() -> Hook | None:
    return first_hook(map(_folder, _enabled()))


def hook_shell() -> list[str]:
    return shell_for_hooks("bash")


def _enabled() -> list[str]:
    switches = _setting("enabledPlugins")
    return [id for id in ours(switches) if switches[id]]


def _folder(id: str) -> str:
    """Our own marketplace, if it is on this disk, is loaded where it lies. Any other plugin is copied."""
    source = object_at(_setting("extraKnownMarketplaces").get(PLUGIN), "source")
    if id == PLUGIN_ID and source.get("source") == "directory":
        return text_at(source, "path")
    return os.path.join(COPILOT.home(), "installed-plugins", id.partition("@")[2], PLUGIN)


def _setting(name: str) -> dict[str, Any]:
    return object_at(read_object(COPILOT.home(), "settings.json"), name)
