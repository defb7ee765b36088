"""Register us with Claude Code, as a plugin."""

from __future__ import annotations

import os
import sys
from typing import Any

from sessionwatch.core.project import find_project
from sessionwatch.hosts import CLAUDE
from sessionwatch.hosts.fields import object_at, objects_in, text_at
from sessionwatch.hosts.plugins import (
    PLUGIN,
    PLUGIN_ID,
    Hook,
    first_hook,
    git_bash,
    ours,
    read_object,
    run_client,
    shell_for_hooks,
)

NEXT_STEP = "Start a new session, or type /reload-plugins in one that is open."


def register(plugin: str) -> None:
    run_client("claude", "plugin", "marketplace", "add", plugin)
    was_installed = any(id == PLUGIN_ID and install.get("scope") == "user" for id, install in _installs())
    run_client("claude", "plugin", "update" if was_installed else "install", PLUGIN_ID, "--scope", "user")
    if _switches(CLAUDE.home(), "settings.json").get(PLUGIN_ID) is not True:
        run_client("claude", "plugin", "enable", PLUGIN_ID, "--scope", "user")


def unregister() -> None:
    for id, install in _installs():
        if install.get("scope") == "user":
            run_client("claude", "plugin", "uninstall", id, "--scope", "user")
    if PLUGIN in _marketplaces():
        # In a project's folder, this would also take the marketplace out of that project's committed settings.
        run_client("claude", "plugin", "marketplace", "remove", PLUGIN, cwd=CLAUDE.home())


def registered_hook() -> Hook | None:
    folders = [_folder(id, install) for id, install in _installs() if _is_on_here(id, install)]
    # A marketplace on this disk needs no install: it is enough that a project's settings enable its plugin.
    if marketplace_source().get("source") == "directory" and _is_on_here(PLUGIN_ID, {}):
        folders.append(text_at(marketplace_source(), "path"))
    return first_hook(folders)


def marketplace_source() -> dict[str, Any]:
    """Returns where Claude Code has our marketplace from, or nothing."""
    return object_at(_marketplaces().get(PLUGIN), "source")


def hook_shell() -> list[str]:
    if sys.platform == "win32" and (bash := git_bash()):
        return bash
    return shell_for_hooks("/bin/sh")


def _installs() -> list[tuple[str, dict[str, Any]]]:
    plugins = object_at(read_object(CLAUDE.home(), "plugins", "installed_plugins.json"), "plugins")
    return [(id, install) for id in ours(plugins) for install in objects_in(plugins[id])]


def _is_on_here(id: str, install: dict[str, Any]) -> bool:
    """An install may be for one project alone, and the nearest settings may switch any of them off."""
    project = text_at(install, "projectPath") or _project_here()
    if not (os.getcwd() + os.sep).startswith(os.path.realpath(project) + os.sep):
        return False
    switches = _switches(CLAUDE.home(), "settings.json")
    for name in ("settings.json", "settings.local.json"):
        switches |= _switches(project, ".claude", name)
    return bool(switches.get(id))


def _project_here() -> str:
    project = find_project(os.getcwd())
    return project.root if project else os.getcwd()


def _folder(id: str, install: dict[str, Any]) -> str:
    """A plugin in a marketplace on this disk is loaded where it lies; any other, from the cache."""
    source = object_at(_marketplaces().get(id.partition("@")[2]), "source")
    relative = text_at(install.get("entryDeclarations"), "relativeSource")
    if source.get("source") == "directory" and relative:
        return os.path.normpath(os.path.join(text_at(source, "path"), relative))
    return text_at(install, "installPath")


def _switches(*settings: str) -> dict[str, Any]:
    return object_at(read_object(*settings), "enabledPlugins")


def _marketplaces() -> dict[str, Any]:
    return read_object(CLAUDE.home(), "plugins", "known_marketplaces.json")
