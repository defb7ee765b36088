"""Codex."""

from __future__ import annotations

from sessionwatch.hosts import Host, home_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sessionwatch.hosts import interfaces, plugins
    from sessionwatch.hosts.codex import hooks, setup, transcripts

    _HOOKS: interfaces.Hooks = hooks
    _TRANSCRIPTS: interfaces.Transcripts = transcripts
    _SETUP: plugins.Setup = setup


def home() -> str:
    return home_folder("CODEX_HOME", ".codex")


def _claims(payload: dict[str, Any]) -> bool:
    if "timestamp" in payload or "cursor_version" in payload:
        return False
    path = payload.get("transcript_path", "")
    if "turn_id" in payload or (path is None and "model" in payload):
        return True
    return str(path).replace("\\", "/").rpartition("/")[2].startswith("rollout-")


HOST = Host(
    "codex",
    "Codex",
    home=home,
    skills_folder=".codex/skills",
    protected_paths=(".codex/",),
    claims_payload=_claims,
)
