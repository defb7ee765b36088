"""Find and read transcripts, whichever host wrote them.

A host's `transcripts` module offers:

    find(belongs)          paths of its transcripts whose launch folder passes `belongs`
    current_session()      the id of the session that this process runs inside, or ""
    claims(rows)           whether a file that opens with these rows is its own
    read(transcript)       the events, as a stream; it fills in the transcript's id, folder and counts as it goes
"""

from __future__ import annotations

import os
from io import TextIOWrapper

from sessionwatch import hosts
from sessionwatch.core import startup
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.project import Project, find_project
from sessionwatch.core.text import encoding_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, BinaryIO

    from sessionwatch.core.events import Event

MAX_ROW_BYTES = 32 * 1024 * 1024
OPENING_ROWS = 30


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

    def size(self) -> int:
        try:
            return os.path.getsize(self.path)
        except OSError:
            return 0

    def rows(self) -> Iterator[dict[str, Any]]:
        """The JSON objects from `offset` on. A bad line is counted and skipped; a half-written last one waits."""
        with open(self.path, "rb", buffering=1 << 14) as file:
            read_line, parse = self._line_reader(file), self.parse
            while line := read_line(MAX_ROW_BYTES):
                self.offset += len(line)
                try:
                    row = parse(line) if len(line) < MAX_ROW_BYTES else None
                except (ValueError, RecursionError):
                    row = None
                if isinstance(row, dict):
                    yield row
                elif len(line) < MAX_ROW_BYTES and not line.endswith(b"\n"):
                    self.skipped_lines += bool(line.strip())
                    self.offset -= len(line)
                    return
                elif line.strip():
                    self._skip(line, read_line)

    def _line_reader(self, file: BinaryIO) -> Callable[[int], bytes]:
        opening = file.read(1 << 14)
        encoding = encoding_of(opening)
        if encoding.startswith("utf-8") and (b"\n" in opening or b"\r" not in opening):
            self.offset = file.seek(self.offset or (3 if encoding == "utf-8-sig" else 0))
            return file.readline
        # No host writes UTF-16 or ends a line with a bare return. A saved copy may, and that does not grow.
        self.offset = file.seek(0)
        wide = TextIOWrapper(file, encoding, errors="replace")
        return lambda limit: wide.readline(limit).encode()

    def _skip(self, line: bytes, read_line: Callable[[int], bytes]) -> None:
        self.skipped_lines += 1
        while line and not line.endswith(b"\n"):
            line = read_line(1 << 20)
            self.offset += len(line)


def open_transcript(path: str) -> Transcript:
    """A named file, with its host told from its first rows."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise BadFileError(Problem(path, 0, "is not a regular file", "Save the transcript to a file, and name that."))
    probe = Transcript(path, "")
    rows: list[dict[str, Any]] = []
    readers = {host: hosts.module(host, "transcripts") for host in reversed(hosts.HOSTS)}
    try:
        for _, row in zip(range(OPENING_ROWS), probe.rows()):
            rows.append(row)
            for host, reader in readers.items():
                if reader.claims(rows):
                    return Transcript(path, host)
        gemini = readers["gemini"]  # its older clients wrote one document, and no rows
        if gemini.claims(gemini.document(path)):
            return Transcript(path, "gemini")
    except OSError as error:
        raise BadFileError(Problem(path, 0, f"cannot be read ({error.strerror})", "Check the path.")) from None
    raise BadFileError(Problem(path, 0, *_why_unclaimed(rows, probe.skipped_lines)))


def _why_unclaimed(rows: list[dict[str, Any]], bad_lines: int) -> tuple[str, str]:
    remedy = "Name a session file of Claude Code, Codex, Copilot or Gemini"
    if rows:
        return "is not a transcript", f"{remedy}."
    if bad_lines:
        return "is not a transcript: no line of it is a JSON object", f"{remedy}, as the client wrote it."
    return "is empty", f"{remedy}."


def project_transcripts(project: Project, names: tuple[str, ...] = hosts.HOSTS) -> list[Transcript]:
    """The sessions that were launched in this project, its subfolders or its worktrees, newest first."""
    checkouts = project.checkouts()
    answers = {"": False}

    def belongs(folder: str) -> bool:
        if folder not in answers:
            found = find_project(folder) if os.path.isabs(folder) and "\0" not in folder else None
            answers[folder] = found is not None and found.root in checkouts
        return answers[folder]

    found = [Transcript(path, host) for host in names for path in hosts.module(host, "transcripts").find(belongs)]
    return sorted(found, key=lambda transcript: _modified(transcript.path), reverse=True)


def current_sessions() -> set[str]:
    """The sessions that this process runs inside."""
    return {hosts.module(host, "transcripts").current_session() for host in hosts.HOSTS} - {""}


def _parse(line: bytes) -> Any:
    return startup.loads(line.decode("utf-8", "replace"))


def _modified(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except OSError:
        return 0
