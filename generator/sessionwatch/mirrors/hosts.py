"""Where each host's mirrors lie, and which agents read them there."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple


class MirrorHost(NamedTuple):
    folder: str
    readers: tuple[str, ...]


HOSTS = {
    "agents": MirrorHost(".agents/skills", ("Copilot", "Codex", "Gemini", "OpenCode", "Cursor")),
    "copilot": MirrorHost(".github/skills", ("Copilot",)),
    "codex": MirrorHost(".codex/skills", ("Codex", "Cursor")),
    "gemini": MirrorHost(".gemini/skills", ("Gemini",)),
    "cursor": MirrorHost(".cursor/skills", ("Cursor",)),
    "opencode": MirrorHost(".opencode/skills", ("OpenCode",)),
}

# How an agent is told that only a person may invoke a skill. The rest cannot be told.
OBEY_THE_KEY = ("Copilot", "Cursor")
OBEY_THE_POLICY_FILE = ("Codex",)

_ON_MEETING_A_NAME_TWICE = {
    "Codex": "lists each skill twice",
    "Gemini": "finds each skill twice, and warns about it",
    "OpenCode": "finds each skill twice, and picks one by chance",
    "Cursor": "may list each skill twice",
}


def overlaps(hosts: Collection[str]) -> Iterator[str]:
    """A warning for each agent that reads more than one of these hosts' folders."""
    for agent, effect in _ON_MEETING_A_NAME_TWICE.items():
        folders = [host.folder for name, host in HOSTS.items() if name in hosts and agent in host.readers]
        if len(folders) > 1 and (agent != "Cursor" or "cursor" in hosts):
            yield f"{agent} reads {' and '.join(folders)}, so it {effect}. One of these folders is enough."


def cannot_hide(hosts: Collection[str]) -> list[str]:
    """The agents whose model may invoke any skill that it finds in these hosts' folders."""
    readers = {agent for name in hosts for agent in HOSTS[name].readers}
    return sorted(readers - {*OBEY_THE_KEY, *OBEY_THE_POLICY_FILE})
