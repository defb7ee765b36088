"""Where Claude Code keeps its sessions. `rows` reads them."""

from __future__ import annotations

import os

from sessionwatch.hosts.claude import home
from sessionwatch.hosts.claude.rows import Reader
from sessionwatch.hosts.transcripts import Transcript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from sessionwatch.core.events import Event

_OPENING_ROWS = 200
_ROW_TYPES = ("user", "assistant", "summary", "file-history-snapshot", "queue-operation")


def find(belongs: Callable[[str], bool]) -> Iterator[str]:
    """A folder's name is made from the launch folder, but `a-b` and `a/b` share one, so each file is asked."""
    for folder in _entries(os.path.join(home(), "projects")):
        for path in _entries(folder):
            if path.endswith(".jsonl") and belongs(_launch_folder(path)):
                yield path
                yield from _side_chains(path.removesuffix(".jsonl"))


def current_session() -> str:
    return os.environ.get("CLAUDE_CODE_SESSION_ID", "")


def claims(rows: list[dict[str, Any]]) -> bool:
    return any(row.get("type") in _ROW_TYPES or ("sessionId" in row and "type" in row) for row in rows)


def read(transcript: Transcript) -> Iterator[Event]:
    return Reader(transcript).events()


def _launch_folder(path: str) -> str:
    try:
        for _, row in zip(range(_OPENING_ROWS), Transcript(path, "claude").rows()):
            if isinstance(folder := row.get("cwd"), str):
                return folder
    except OSError:
        pass
    return ""


def _side_chains(session_folder: str) -> list[str]:
    found = os.walk(os.path.join(session_folder, "subagents"))
    paths = (os.path.join(folder, name) for folder, _, names in found for name in names if name.startswith("agent-"))
    return sorted(path for path in paths if path.endswith(".jsonl"))


def _entries(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    except OSError:
        return []
