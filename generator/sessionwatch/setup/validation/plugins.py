"""Checks of a plugin's manifest, marketplace and hook config."""

import json
import os
import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from sessionwatch.core.conflicts import refuse_conflicts
from sessionwatch.core.errors import Problem
from sessionwatch.core.jsonfile import parse_json
from sessionwatch.core.text import encoding_of, read_bytes
from sessionwatch.hosts.fields import list_at, object_at, text_at
from sessionwatch.setup.validation import Parsed, Place

HOOK_EVENTS = (
    "SessionStart", "SessionEnd", "Setup", "UserPromptSubmit", "UserPromptExpansion", "PreToolUse", "PostToolUse",
    "PostToolUseFailure", "PostToolBatch", "PermissionRequest", "PermissionDenied", "Notification", "Stop",
    "StopFailure", "SubagentStart", "SubagentStop", "PreCompact", "PostCompact", "InstructionsLoaded", "TeammateIdle",
    "TaskCreated", "TaskCompleted", "ConfigChange", "CwdChanged", "FileChanged", "WorktreeCreate", "WorktreeRemove",
    "Elicitation", "ElicitationResult",
)  # fmt: skip

_PATH_KEYS = ("skills", "commands", "agents", "hooks", "mcpServers")
_PLUGIN_FILE = re.compile(r"""\$\{?CLAUDE_PLUGIN_ROOT\}?"?/([\w./-]+)(?=["'\s;]|$)""")


def check_plugin(path: str) -> Iterator[Problem]:
    manifest, root = Parsed(path, _parse), _plugin_folder(path)
    yield from _spelling(manifest)
    yield from manifest.against("plugin")
    fields = manifest.value if isinstance(manifest.value, dict) else {}
    for key in _PATH_KEYS:
        for item in list_at(fields, key) or [fields.get(key)]:
            if isinstance(item, str):
                yield from _must_exist(manifest, [key], root, item)
    has_hooks = os.path.isfile(os.path.join(root, "hooks", "hooks.json"))
    if has_hooks and "agent-plugins.org" in str(fields.get("$schema")) and not fields.get("extensions"):
        cause = "with $schema, Codex and Copilot silently skip hooks/hooks.json"
        yield manifest.hint(["$schema"], cause, "Remove $schema if the hooks should run there.")


def check_marketplace(path: str) -> Iterator[Problem]:
    marketplace = Parsed(path, _parse)
    yield from _spelling(marketplace)
    yield from marketplace.against("marketplace")
    names = set()
    for number, plugin in enumerate(list_at(marketplace.value, "plugins")):
        name, source = text_at(plugin, "name"), text_at(plugin, "source")
        if name and name in names:
            yield marketplace.problem(["plugins", number, "name"], f"{name} is listed twice", "Keep one of them.")
        names.add(name)
        if source.startswith("./") and not text_at(object_at(marketplace.value, "metadata"), "pluginRoot"):
            yield from _must_exist(marketplace, ["plugins", number, "source"], _plugin_folder(path), source)


def check_hooks(path: str) -> Iterator[Problem]:
    config = Parsed(path, _parse)
    yield from _spelling(config)
    version = config.value.get("version") if isinstance(config.value, dict) else None
    if version and isinstance(version, int):  # Copilot's and Cursor's own form
        return
    yield from config.against("hooks")
    events = object_at(config.value, "hooks")
    for event in events:
        if event not in HOOK_EVENTS:
            yield _unknown_event(config, event)
        for place, hook in _hooks_in(event, list_at(events, event)):
            words = " ".join(map(str, [text_at(hook, "command"), *list_at(hook, "args")]))
            for file in dict.fromkeys(_PLUGIN_FILE.findall(words)):
                yield from _must_exist(config, [*place, "command"], _plugin_folder(path), file)


def _unknown_event(config: Parsed, event: str) -> Problem:
    """Hosts keep adding events, so only a near miss is surely a mistake."""
    by_folded = {known.lower(): known for known in HOOK_EVENTS}
    near = get_close_matches(event.lower(), by_folded, 1, 0.85)
    if near:
        return config.problem(["hooks", event], f"{event} is not an event", f"Did you mean {by_folded[near[0]]}?")
    return config.hint(["hooks", event], f"{event} is not an event that we know", "Check that your host has it.")


def _hooks_in(event: str, groups: list[object]) -> Iterator[tuple[Place, object]]:
    for group_number, group in enumerate(groups):
        for number, hook in enumerate(list_at(group, "hooks")):
            yield ("hooks", event, group_number, "hooks", number), hook


def _parse(text: str, path: str) -> Any:
    refuse_conflicts(text, path, "Settle the conflict in this file, then run `sessionwatch sync`.")
    return parse_json(text, path)


def _spelling(file: Parsed) -> Iterator[Problem]:
    """We forgive comments and UTF-16. The hosts, which these files are for, do not."""
    if not encoding_of(read_bytes(file.path) or b"").startswith("utf-8"):
        yield Problem(file.path, 1, "is not UTF-8, so hosts cannot read it", "Save it as UTF-8.")
    try:
        json.loads(file.text.rstrip() or "{}")
    except json.JSONDecodeError as error:
        remedy = "Remove comments and trailing commas."
        yield Problem(file.path, error.lineno, "is not plain JSON, so hosts cannot read it", remedy)


def _must_exist(file: Parsed, place: Place, root: str, name: str) -> Iterator[Problem]:
    if not os.path.exists(os.path.join(root, name)):
        yield file.problem(place, f"{name} is not in the plugin", "Correct the path, or add what is missing.")


def _plugin_folder(path: str) -> str:
    folder = os.path.dirname(path)
    name = os.path.basename(folder)
    if name == "hooks" or re.fullmatch(r"\..+-plugin", name):
        return os.path.dirname(folder)
    return folder
