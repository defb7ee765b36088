"""Find and read transcripts, whichever host wrote them.

A host's `transcripts` module offers:

    find(belongs)          paths of its transcripts whose launch folder passes `belongs`
    current_session()      the id of the session that this process runs inside, or ""
    claims(rows)           whether a file that opens with these rows is its own
    read(transcript)       the events, as a stream; it fills in the transcript's id, folder and counts as it goes
"""

from __future__ import annotations

import os

from sessionwatch import hosts
from sessionwatch.core import fast
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.project import Project, find_project
from sessionwatch.core.text import encoding_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from sessionwatch.core.events import Event

MAX_ROW_BYTES = 32 * 1024 * 1024


class Transcript:
    """One file, and how far it has been read."""

    def __init__(self, path: str, host: str, offset: int = 0) -> None:
        self.path = path
        self.host = host
        self.offset = offset
        self.id = ""
        self.cwd = ""
        self.is_side_chain = False  # a subagent's own file; `id` is then the parent session's
        self.prompts = self.tool_calls = self.failures = self.skipped_lines = 0
        self.parse: Callable[[bytes], Any] = _parse

    def events(self) -> Iterator[Event]:
        reader: Iterator[Event] = hosts.module(self.host, "transcripts").read(self)
        return reader

    def rows(self) -> Iterator[dict[str, Any]]:
        """The JSON objects from `offset` on. A bad line is counted and skipped; a half-written last one waits."""
        for line in self._lines():
            try:
                row = self.parse(line)
            except (ValueError, RecursionError):
                row = None
            if isinstance(row, dict):
                yield row
            elif line.strip():
                self.skipped_lines += 1
                if not line.endswith(b"\n"):
                    self.offset -= len(line)

    def _lines(self) -> Iterator[bytes]:
        with open(self.path, "rb", buffering=1 << 20) as file:
            encoding = encoding_of(file.read(4))
            if not encoding.startswith("utf-8"):  # no host writes this, but a shell's redirection can
                with open(self.path, encoding=encoding, errors="replace") as wide:
                    yield from (line.encode() for line in iter(lambda: wide.readline(MAX_ROW_BYTES), ""))
                return
            self.offset = file.seek(self.offset or (3 if encoding == "utf-8-sig" else 0))
            while line := file.readline(MAX_ROW_BYTES):
                self.offset += len(line)
                if len(line) < MAX_ROW_BYTES:
                    yield line
                    continue
                self.skipped_lines += 1
                while line and not line.endswith(b"\n"):
                    line = file.readline(1 << 20)
                    self.offset += len(line)


def open_transcript(path: str) -> Transcript:
    """A named file, with its host told from its first rows."""
    probe = Transcript(path, "")
    try:
        rows = [row for _, row in zip(range(30), probe.rows())]
    except OSError as error:
        raise BadFileError(Problem(path, 0, f"cannot be read ({error.strerror})", "Check the path.")) from None
    for host in reversed(hosts.HOSTS):
        if hosts.module(host, "transcripts").claims(rows):
            return Transcript(path, host)
    raise BadFileError(
        Problem(path, 0, "is not a transcript", "Name a session file of Claude Code, Codex, Copilot or Gemini.")
    )


def project_transcripts(project: Project, names: tuple[str, ...] = hosts.HOSTS) -> list[Transcript]:
    """The sessions that were launched in this project, its subfolders or its worktrees, newest first."""
    checkouts = project.checkouts()

    def belongs(folder: str) -> bool:
        found = find_project(folder) if folder else None
        return found is not None and found.root in checkouts

    found = [Transcript(path, host) for host in names for path in hosts.module(host, "transcripts").find(belongs)]
    return sorted(found, key=lambda transcript: _modified(transcript.path), reverse=True)


def current_sessions() -> set[str]:
    """The sessions that this process runs inside."""
    return {hosts.module(host, "transcripts").current_session() for host in hosts.HOSTS} - {""}


def _parse(line: bytes) -> Any:
    return fast.loads(line.decode("utf-8", "replace"))


def _modified(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except OSError:
        return 0
