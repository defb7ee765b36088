"""Gemini CLI."""

from __future__ import annotations

import os

from sessionwatch.hosts import Host, home_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sessionwatch.hosts import interfaces, plugins
    from sessionwatch.hosts.gemini import hooks, setup, transcripts

    _HOOKS: interfaces.Hooks = hooks
    _TRANSCRIPTS: interfaces.Transcripts = transcripts
    _SETUP: plugins.Setup = setup


def home() -> str:
    return os.path.join(home_folder("GEMINI_CLI_HOME"), ".gemini")


def _claims(payload: dict[str, Any]) -> bool:
    return "timestamp" in payload and "permission_mode" not in payload and "cursor_version" not in payload


HOST = Host(
    "gemini",
    "Gemini",
    home=home,
    skills_folder=".gemini/skills",
    protected_paths=(".gemini/settings",),
    claims_payload=_claims,
)
