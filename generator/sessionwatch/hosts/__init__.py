"""A package per host. Nothing outside this one knows a host's formats.

Each host has three modules, so that a hook loads only what it needs:

    hooks        read_payload(payload) -> Event | None; write_reply(event, reply) -> the JSON to print, or None
    transcripts  where its sessions lie, and their events (see `hosts.transcripts`)
    setup        registers us with the host, and undoes that (see `hosts.plugins`)
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HOSTS = ("claude", "codex", "copilot", "gemini")


def module(host: str, part: str) -> Any:
    return __import__(f"{__name__}.{host}.{part}", fromlist=["_"])


def identify(payload: dict[str, Any]) -> str:
    """The host that sent a hook payload. Several hosts run one hook config, so the command cannot say."""
    # The environment cannot say either: an agent that runs inside another inherits its variables.
    if "timestamp" in payload and "permission_mode" not in payload:
        name = payload.get("hook_event_name")
        has_path = name in ("SessionStart", "SessionEnd") and "transcript_path" in payload
        return "gemini" if has_path or str(name).startswith(("Before", "After")) else "copilot"
    path = payload.get("transcript_path", "")
    if "turn_id" in payload and "prompt_id" not in payload:
        return "codex"
    is_unrecorded = path is None and "model" in payload
    return (
        "codex" if is_unrecorded or str(path).replace("\\", "/").rpartition("/")[2].startswith("rollout-") else "claude"
    )
