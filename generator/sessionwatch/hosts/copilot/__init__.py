"""GitHub Copilot: its CLI, and its agent in VS Code, which loads the CLI's plugins."""

from __future__ import annotations

from sessionwatch.hosts import Host, home_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sessionwatch.hosts import interfaces, plugins
    from sessionwatch.hosts.copilot import hooks, setup, transcripts

    _HOOKS: interfaces.Hooks = hooks
    _TRANSCRIPTS: interfaces.Transcripts = transcripts
    _SETUP: plugins.Setup = setup


def home() -> str:
    return home_folder("COPILOT_HOME", ".copilot")


def _claims(payload: dict[str, Any]) -> bool:
    if "timestamp" not in payload or "permission_mode" in payload or "cursor_version" in payload:
        return False
    is_geminis = str(payload.get("hook_event_name")).startswith(("Before", "After"))
    return not is_geminis and "/chats/" not in str(payload.get("transcript_path")).replace("\\", "/")


HOST = Host(
    "copilot",
    "Copilot",
    home=home,
    skills_folder=".github/skills",
    protected_paths=(".github/hooks",),
    claims_payload=_claims,
)
