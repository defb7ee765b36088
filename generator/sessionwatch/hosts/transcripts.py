"""Find and read transcripts, whichever host wrote them."""

from __future__ import annotations

import os
from io import TextIOWrapper

from sessionwatch import hosts
from sessionwatch.core import events, startup
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.project import Project
from sessionwatch.core.text import encoding_of, read_text
from sessionwatch.hosts.membership import Membership

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, BinaryIO

    from sessionwatch.core.events import Event

MAX_ROW_BYTES = 32 * 1024 * 1024
OPENING_ROWS = 30
COMPRESSED = ".zst"  # Codex can pack its old sessions, in a format that the standard library cannot read

_RECORDED_KINDS = (events.PROMPT, events.SKILL, events.RESULT, events.REPLY, events.INTERRUPT)


class Transcript:
    """One file, and how far it has been read."""

    def __init__(self, path: str, host: str, offset: int = 0) -> None:
        self.path = path
        self.host = host
        self.offset = offset
        self.id = ""
        self.cwd = ""  # the folder that the session began in
        self.origin = ""  # what a session and its forks have in common; known once the first event is read
        self.is_side_chain = False  # a subagent's own file; `id` is then the parent session's
        self.prompts = self.tool_calls = self.failures = self.skipped_lines = 0
        self.parse: Callable[[bytes], Any] = parse_line
        self.is_live = False  # it is being read for `live_events`, and its reader keeps these two up to date:
        self.branch = ""
        self.planning = False

    def events(self) -> Iterator[Event]:
        """Yields what people said, and what the agent did and replied."""
        return hosts.transcripts_of(self.host).read(self)

    def live_events(self) -> Iterator[Event]:
        """Yields what our hooks would have seen of this session, in order."""
        from sessionwatch.hosts.live import as_hooks_saw

        self.is_live = True
        return as_hooks_saw(self.events())

    def count_prompt(self, prompt: Event) -> None:
        if prompt.channel in (events.TYPED, events.QUEUED):
            self.prompts += 1

    def note_origin(self, first: Event, copy_of: str = "") -> None:
        """Name the session by its first event, which a fork copies. Stored evidence holds a hash of this name.

        `copy_of` is the id that the event had in the parent, where a fork gave it a new one.
        """
        if not self.origin and first.kind in _RECORDED_KINDS:
            self.origin = f"{copy_of or first.id} {first.timestamp}"

    def size(self) -> int:
        try:
            return os.path.getsize(self.path)
        except OSError:
            return 0

    def rows(self) -> Iterator[dict[str, Any]]:
        """Yields the JSON objects from `offset` on. A bad line is counted and skipped; half a last one waits."""
        with open(self.path, "rb", buffering=1 << 14) as file:
            read_line, parse = self._line_reader(file), self.parse
            while line := read_line(MAX_ROW_BYTES):
                self.offset += len(line)
                row = None
                try:
                    if len(line) < MAX_ROW_BYTES:
                        row = parse(line)
                except (ValueError, RecursionError):
                    pass
                if isinstance(row, dict):
                    yield row
                elif len(line) < MAX_ROW_BYTES and not line.endswith(b"\n"):
                    if line.strip():
                        self.skipped_lines += 1
                    self.offset -= len(line)
                    return
                elif line.strip():
                    self._skip(line, read_line)

    def _line_reader(self, file: BinaryIO) -> Callable[[int], bytes]:
        opening = file.read(1 << 14)
        if b"\n" not in opening:  # Codex's first row is longer than that
            opening += file.readline(1 << 20)
        encoding = encoding_of(opening)
        if encoding.startswith("utf-8") and (b"\n" in opening or b"\r" not in opening):
            mark_bytes = 3 if encoding == "utf-8-sig" else 0
            self.offset = file.seek(self.offset or mark_bytes)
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
    """Returns a named file, with its host told from its first rows."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise BadFileError(Problem(path, 0, "is not a regular file", "Save the transcript to a file, and name that."))
    if path.endswith(COMPRESSED):
        raise BadFileError(Problem(path, 0, "is compressed", "Unpack it with `zstd -d`, and name the result."))
    probe = Transcript(path, "")
    rows: list[dict[str, Any]] = []
    readers = {host: hosts.transcripts_of(host) for host in reversed(hosts.HOSTS)}
    try:
        for _, row in zip(range(OPENING_ROWS), probe.rows()):
            rows.append(row)
            for host, reader in readers.items():
                if reader.claims(rows):
                    return Transcript(path, host)
        whole = document(path)
        for host, reader in readers.items():
            if "messages" in whole and reader.claims([whole]):
                return Transcript(path, host)
    except OSError as error:
        raise BadFileError(Problem(path, 0, f"cannot be read ({error.strerror})", "Check the path.")) from None
    raise BadFileError(Problem(path, 0, *_why_unclaimed(rows, probe.skipped_lines)))


def document(path: str) -> dict[str, Any]:
    """Returns a file that is one JSON object over many lines, as some older clients wrote. Any other gives {}."""
    with open(path, "rb") as file:
        opening = file.read(64)
    if not opening.decode(encoding_of(opening), "replace").lstrip().startswith(("{\n", "{\r", "{ ", "//", "#")):
        return {}
    from sessionwatch.core.jsonfile import parse_json

    try:
        value = parse_json(read_text(path), path)
    except BadFileError:
        return {}
    return value if isinstance(value, dict) else {}


def _why_unclaimed(rows: list[dict[str, Any]], bad_lines: int) -> tuple[str, str]:
    *others, last = (hosts.record(name).title for name in hosts.HOSTS)
    remedy = f"Name a session file of {', '.join(others)} or {last}"
    if rows:
        return "is not a transcript", f"{remedy}."
    if bad_lines:
        return "is not a transcript: no line of it is a JSON object", f"{remedy}, as the client wrote it."
    return "is empty", f"{remedy}."


def launch_folder(path: str, host: str) -> str:
    """Returns the folder in which a transcript's session began, or ""."""
    return hosts.transcripts_of(host).launch(path).folder


def project_transcripts(
    project: Project, names: tuple[str, ...] = hosts.HOSTS, launch_of: Callable[[str, str], str] = launch_folder
) -> list[Transcript]:
    """Returns the sessions that began in this project, its subfolders or its worktrees, newest first."""
    membership = Membership(project)
    found = []
    for host in names:
        if host not in hosts.HOSTS:
            continue
        reader = hosts.transcripts_of(host)
        for path in reader.find():
            if path.endswith(COMPRESSED):
                continue
            is_ours = membership.of_folder(launch_of(path, host))
            if is_ours is None:
                is_ours = membership.of_session(reader.launch(path))
            if is_ours:
                found += [Transcript(each, host) for each in (path, *reader.side_chains(path))]
    return sorted(found, key=lambda transcript: _modified(transcript.path), reverse=True)


def compressed_transcripts() -> list[str]:
    """Returns the sessions, of any project, that we cannot read until someone unpacks them."""
    paths = [path for host in hosts.HOSTS for path in hosts.transcripts_of(host).find()]
    return [path for path in paths if path.endswith(COMPRESSED) and not os.path.exists(path.removesuffix(COMPRESSED))]


def current_sessions() -> set[str]:
    """Returns the sessions that this process runs inside."""
    return {hosts.transcripts_of(host).current_session() for host in hosts.HOSTS} - {""}


def entries(folder: str) -> list[str]:
    """Returns the paths in a folder, or none if it cannot be read."""
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    except OSError:
        return []


def files_under(folder: str, *suffixes: str) -> list[str]:
    found = []
    for parent, _, names in os.walk(folder):
        found += [os.path.join(parent, name) for name in names if name.endswith(suffixes)]
    return sorted(found)


def parse_line(line: bytes) -> Any:
    return startup.loads(line.decode("utf-8", "replace"))


def _modified(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except OSError:
        return 0
