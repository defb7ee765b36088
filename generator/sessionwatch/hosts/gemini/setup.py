"""Register us with Gemini CLI, as an extension. Its events have their own names, so it gets its own hook config."""

from __future__ import annotations

import json
import os
import shutil

from sessionwatch import __version__
from sessionwatch.core.files import write_text
from sessionwatch.hosts import GEMINI
from sessionwatch.hosts.fields import object_at, text_at
from sessionwatch.hosts.gemini.hooks import KINDS, READERS
from sessionwatch.hosts.plugins import PLUGIN, Hook, hook_entry, read_object, run_client, shell_for_hooks

NEXT_STEP = (
    "Trust a project's folder when Gemini asks: in any other it runs no hooks and finds no skills.\n"
    "In each project, run `sessionwatch sync` to give it the review skill and what was learned."
)


def register(plugin: str) -> None:
    extension = _write_extension(plugin)
    unregister()
    # With --consent, Gemini would trust its working folder for good. So it works in ours, trusted for this call alone.
    trust = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
    run_client("gemini", "extensions", "link", extension, "--consent", cwd=extension, env=trust)


def unregister() -> None:
    if _extension() and not os.path.exists(_extension()):  # Gemini cannot remove a link whose folder is gone
        shutil.rmtree(_record())
    elif os.path.isdir(_record()):
        run_client("gemini", "extensions", "uninstall", PLUGIN)


def registered_hook() -> Hook | None:
    if not _extension():
        return None
    entry = hook_entry(_extension(), "BeforeTool")
    if not entry:
        return None
    return Hook(text_at(entry, "command"), object_at(entry, "env"))


def hook_shell() -> list[str]:
    return shell_for_hooks("bash")


def _write_extension(plugin: str) -> str:
    """Returns its folder. It has no skills: beside a project's mirrors, Gemini would warn of a conflict."""
    extension = os.path.join(plugin, "gemini-extension")
    entry = hook_entry(plugin)
    hook = {
        "name": PLUGIN,
        "type": "command",
        "command": entry["command"],
        "env": {"CLAUDE_PLUGIN_ROOT": plugin},
        "timeout": entry["timeout"] * 1000,
    }
    groups: dict[str, list[dict[str, object]]] = {event: [{"hooks": [hook]}] for event in KINDS}
    groups["BeforeTool"][0]["matcher"] = f"^(?!({'|'.join(READERS)})$)"
    files = {
        "gemini-extension.json": {"name": PLUGIN, "version": __version__},
        os.path.join("hooks", "hooks.json"): {"hooks": groups},
    }
    for name, content in files.items():
        write_text(os.path.join(extension, name), json.dumps(content, indent=2) + "\n")
    return extension


def _extension() -> str:
    """The folder that Gemini has linked under our name, or ""."""
    record = read_object(_record(), ".gemini-extension-install.json")
    if record.get("type") != "link":
        return ""
    return text_at(record, "source")


def _record() -> str:
    return os.path.join(GEMINI.home(), "extensions", PLUGIN)
