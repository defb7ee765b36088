"""A package per host. Nothing outside this one knows a host's formats.

Each host has three modules, so that a hook loads only what it needs:

    hooks        read_payload(payload) -> Event | None; write_reply(event, reply) -> the JSON to print, or None
    transcripts  where its sessions lie, and their events (see `hosts.transcripts`)
    setup        registers us with the host, and undoes that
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
    return "claude"
