"""Register us with Codex, as a plugin. It reads Claude Code's manifests and hook config."""

from __future__ import annotations

import glob
import os
import re

from sessionwatch.core.text import read_text
from sessionwatch.hosts.codex import home
from sessionwatch.hosts.plugins import PLUGIN, PLUGIN_ID, first_hook, run_client

NAME = "Codex"
NEXT_STEP = (
    "Start codex, type /hooks and trust the sessionwatch hooks. Until you do, and again after each upgrade, "
    "Codex does not run them.\nIn each project, run `sessionwatch sync` to give it what was learned."
)

# Python 3.10 has no TOML parser. Codex writes these tables itself, each under a header of its own.
_MARKETPLACE = re.compile(rf"""^\s*\[marketplaces\.["']?{PLUGIN}["']?\]""", re.MULTILINE)
_PLUGINS = re.compile(rf"""^\s*\[plugins\.["']({PLUGIN}@[^"']+)["']\]([^\[]*)""", re.MULTILINE)
_SWITCHED_OFF = re.compile(r"^\s*enabled\s*=\s*false", re.MULTILINE)


def register(plugin: str) -> None:
    unregister()
    run_client("codex", "plugin", "marketplace", "add", plugin)
    run_client("codex", "plugin", "add", PLUGIN_ID)


def unregister() -> None:
    config = _config()
    for id, _ in _PLUGINS.findall(config):
        run_client("codex", "plugin", "remove", id)
    if _MARKETPLACE.search(config):
        run_client("codex", "plugin", "marketplace", "remove", PLUGIN)


def registered_hook() -> tuple[str, dict[str, str]] | None:
    enabled = (id for id, table in _PLUGINS.findall(_config()) if not _SWITCHED_OFF.search(table))
    folders = (os.path.join(home(), "plugins", "cache", id.partition("@")[2], PLUGIN) for id in enabled)
    versions = [version for folder in folders for version in glob.glob(os.path.join(glob.escape(folder), "*"))]
    return first_hook(sorted(versions, key=os.path.getmtime, reverse=True))


def _config() -> str:
    return read_text(os.path.join(home(), "config.toml"), guess=True)
