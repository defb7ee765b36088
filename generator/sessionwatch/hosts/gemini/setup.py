"""Register us with Gemini CLI, as an extension. Its events have their own names, so it gets its own hook config."""

from __future__ import annotations

import json
import os
import shlex
import shutil

from sessionwatch import __version__
from sessionwatch.core.files import write_text
from sessionwatch.hosts.claude.hooks import text_at
from sessionwatch.hosts.gemini import home
from sessionwatch.hosts.gemini.hooks import KINDS
from sessionwatch.hosts.plugins import PLUGIN, hook_command, read_object, run_client

NAME = "Gemini CLI"
NEXT_STEP = (
    "Trust a project's folder when Gemini asks: in any other it runs no hooks and finds no skills.\n"
    "In each project, run `sessionwatch sync` to give it the review skill and what was learned."
)
HOOK_TIMEOUT_MILLISECONDS = 10_000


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


def registered_hook() -> tuple[str, dict[str, str]] | None:
    command = hook_command(_extension(), "BeforeTool") if _extension() else ""
    return (command, {}) if command else None


def _write_extension(plugin: str) -> str:
    """It has no skills: beside a project's mirrors of them, Gemini would warn of a conflict at every start."""
    extension = os.path.join(plugin, "gemini-extension")
    # Gemini expands variables in the config's text, inside quotes too.
    folder = shlex.quote(plugin).replace("$", "$''")
    command = hook_command(plugin).replace('"$CLAUDE_PLUGIN_ROOT', f'{folder}"')
    hook = {"name": PLUGIN, "type": "command", "command": command, "timeout": HOOK_TIMEOUT_MILLISECONDS}
    files = {
        "gemini-extension.json": {"name": PLUGIN, "version": __version__},
        os.path.join("hooks", "hooks.json"): {"hooks": {event: [{"hooks": [hook]}] for event in KINDS}},
    }
    for name, content in files.items():
        write_text(os.path.join(extension, name), json.dumps(content, indent=2) + "\n")
    return extension


def _extension() -> str:
    """The folder that Gemini has linked under our name, or ""."""
    record = read_object(_record(), ".gemini-extension-install.json")
    return text_at(record, "source") if record.get("type") == "link" else ""


def _record() -> str:
    return os.path.join(home(), "extensions", PLUGIN)
