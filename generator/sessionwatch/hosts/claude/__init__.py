"""Claude Code."""

from __future__ import annotations

from sessionwatch.hosts import Host, home_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sessionwatch.hosts import interfaces, plugins
    from sessionwatch.hosts.claude import hooks, setup, transcripts

    _HOOKS: interfaces.Hooks = hooks
    _TRANSCRIPTS: interfaces.Transcripts = transcripts
    _SETUP: plugins.Setup = setup

_USUAL_KEYS = {
    *("session_id", "transcript_path", "cwd", "hook_event_name", "permission_mode", "agent_id", "agent_type", "source"),
    *("prompt", "tool_name", "tool_input", "tool_use_id", "tool_response", "error", "stop_hook_active"),
}


def home() -> str:
    return home_folder("CLAUDE_CONFIG_DIR", ".claude")


def _claims(payload: dict[str, Any]) -> bool:
    """Returns whether the payload has `prompt_id`, or only the usual keys, to which every other host adds some."""
    return "prompt_id" in payload or _USUAL_KEYS.issuperset(payload)


HOST = Host(
    "claude",
    "Claude Code",
    home=home,
    skills_folder=".claude/skills",
    protected_paths=(".claude/settings", ".claude/hooks"),
    claims_payload=_claims,
)
