"""Where Claude Code keeps its sessions. `rows` reads them."""

from __future__ import annotations

import os

from sessionwatch.hosts import CLAUDE
from sessionwatch.hosts.claude.rows import Reader
from sessionwatch.hosts.fields import text_at
from sessionwatch.hosts.membership import Launch
from sessionwatch.hosts.transcripts import Transcript, entries, files_under

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from sessionwatch.core.events import Event

_OPENING_ROWS = 200
_ROW_TYPES = ("user", "assistant", "summary", "file-history-snapshot", "queue-operation")


def find() -> Iterator[str]:
    """Yields every folder's sessions. A folder is named after the launch folder, but `a-b` and `a/b` share a name."""
    for folder in entries(os.path.join(CLAUDE.home(), "projects")):
        yield from (path for path in entries(folder) if path.endswith(".jsonl"))


def launch(path: str) -> Launch:
    session = os.path.basename(path).removesuffix(".jsonl")
    try:
        for _, row in zip(range(_OPENING_ROWS), Transcript(path, "claude").rows()):
            if folder := text_at(row, "cwd"):
                return Launch(folder, session, text_at(row, "gitBranch"))
    except OSError:
        pass
    return Launch()


def side_chains(path: str) -> list[str]:
    paths = files_under(os.path.join(path.removesuffix(".jsonl"), "subagents"), ".jsonl")
    return [path for path in paths if os.path.basename(path).startswith("agent-")]


def current_session() -> str:
    return os.environ.get("CLAUDE_CODE_SESSION_ID", "")


def claims(rows: list[dict[str, Any]]) -> bool:
    return any(row.get("type") in _ROW_TYPES or ("sessionId" in row and "type" in row) for row in rows)


def read(transcript: Transcript) -> Iterator[Event]:
    if transcript.is_live:
        from sessionwatch.hosts.claude.turns import LiveReader

        return LiveReader(transcript).events()
    return Reader(transcript).events()
