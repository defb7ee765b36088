"""Cursor. It runs the hooks of Claude Code's plugins, with payloads of its own."""

from __future__ import annotations

from sessionwatch.hosts import Host, home_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sessionwatch.hosts import interfaces
    from sessionwatch.hosts.cursor import hooks

    _HOOKS: interfaces.Hooks = hooks


def home() -> str:
    return home_folder("CURSOR_CONFIG_DIR", ".cursor")


def _claims(payload: dict[str, Any]) -> bool:
    return "cursor_version" in payload or "conversation_id" in payload


HOST = Host(
    "cursor",
    "Cursor",
    home=home,
    skills_folder=".cursor/skills",
    protected_paths=(".cursor/hooks",),
    claims_payload=_claims,
)
