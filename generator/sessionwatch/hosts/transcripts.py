"""Read a transcript, whichever host wrote it. Here is what the hosts' readers have in common."""

from __future__ import annotations

import os
from io import TextIOWrapper

from sessionwatch import hosts
from sessionwatch.core import events, startup
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.events import Event
from sessionwatch.core.paths import bytes_in
from sessionwatch.core.text import encoding_of
from sessionwatch.hosts import live
from sessionwatch.hosts.payloads import set_exit_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from contextlib import AbstractContextManager
    from typing import IO, Any

MAX_ROW_BYTES = 32 * 1024 * 1024
OPENING_ROWS = 30
REPLY_CHARS = 2000
COMPRESSED = ".zst"  # Codex packs its old sessions

_RECORDED_KINDS = (events.PROMPT, events.SKILL, events.RESULT, events.REPLY, events.INTERRUPT)
_BRANCH_CHANGERS = ("git checkout", "git switch", "gh pr checkout")


class Launch:
    """What a transcript's opening says about where its session began."""

    def __init__(self, folder: str = "", session: str = "", branch: str = "") -> None:
        self.folder = folder
        self.session = session
        self.branch = branch


class Transcript:
    """One file, and how far it has been read. Commands use a subclass, which has libraries to help it."""

    READS_COMPRESSED = False

    def __init__(self, path: str, host: str, offset: int = 0) -> None:
        self.path = path
        self.host = host
        self.offset = offset
        self.id = ""
        self.cwd = ""  # the folder that the session began in
        self.origin = ""  # what a session and its forks have in common; known once the first event is read
        self.is_side_chain = False  # a subagent's own file; `id` is then the parent session's
        self.prompts = self.tool_calls = self.failures = self.skipped_lines = 0
        self.is_headless = False  # the client ran without a terminal or a window of its own
        self.messages = 1 if offset else 0  # all that was sent to the agent. Reading on, we are past the first.
        self.is_live = False  # it is being read for `live_events`, and its reader keeps these two up to date:
        self.branch = ""
        self.planning = False

    @property
    def is_script(self) -> bool:
        """Whether what has been read is a one-shot run. A person who drives a headless client says more."""
        return self.is_headless and self.messages <= 1 and not self.is_side_chain

    def events(self) -> Iterator[Event]:
        """Yields what people said, and what the agent did and replied."""
        return hosts.transcripts_of(self.host).read(self)

    def live_events(self) -> Iterator[Event]:
        """Yields what our hooks would have seen of this session, in order."""
        self.is_live = True
        return live.as_hooks_saw(self.events())

    def count_prompt(self, prompt: Event) -> None:
        self.messages += 1
        if prompt.channel in (events.TYPED, events.QUEUED):
            self.prompts += 1

    def name_origin(self, first: Event, copy_of: str = "") -> None:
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

    def modified(self) -> float:
        try:
            return os.path.getmtime(self.path)
        except OSError:
            return 0

    def reopened(self, offset: int = 0) -> Transcript:
        """Returns a fresh reader of the same file."""
        return type(self)(self.path, self.host, offset)

    def open(self) -> AbstractContextManager[IO[bytes]]:
        return open(self.path, "rb", buffering=1 << 14)

    def parse(self, line: bytes) -> Any:
        return startup.loads(line.decode("utf-8", "replace"))

    def row_in(self, line: bytes) -> dict[str, Any] | None:
        try:
            row = self.parse(line)
        except (ValueError, RecursionError):
            return None
        return row if isinstance(row, dict) else None

    def first_row(self) -> dict[str, Any]:
        """Returns the row that says where a session was launched."""
        try:
            with self.open() as file:
                return self.row_in(file.readline(MAX_ROW_BYTES).removeprefix(b"\xef\xbb\xbf")) or {}
        except OSError:
            return {}

    def rows(self) -> Iterator[dict[str, Any]]:
        """Yields the JSON objects from `offset` on. A bad line is counted and skipped; half a last one waits."""
        with self.open() as file:
            read_line = self._line_reader(file)
            while line := read_line(MAX_ROW_BYTES):
                self.offset += len(line)
                row = self.row_in(line) if len(line) < MAX_ROW_BYTES else None
                if row is not None:
                    yield row
                    continue
                if line.strip():
                    self.skipped_lines += 1
                if len(line) < MAX_ROW_BYTES and not line.endswith(b"\n"):
                    self.offset -= len(line)
                    return
                while line and not line.endswith(b"\n"):  # the rest of one that is too long
                    line = read_line(1 << 20)
                    self.offset += len(line)

    def _line_reader(self, file: IO[bytes]) -> Callable[[int], bytes]:
        opening = file.read(1 << 14)
        if b"\n" not in opening:  # Codex's first row is longer than that
            opening += file.readline(1 << 20)
        encoding = encoding_of(opening)
        if encoding.startswith("utf-8") and (b"\n" in opening or b"\r" not in opening):
            bom_bytes = 3 if encoding == "utf-8-sig" else 0
            self.offset = file.seek(self.offset or bom_bytes)
            return file.readline
        # No host writes UTF-16 or ends a line with a bare return. A saved copy may, and that does not grow.
        self.offset = file.seek(0)
        wide = TextIOWrapper(file, encoding, errors="replace")
        return lambda limit: wide.readline(limit).encode()


class SlowCommands:
    """Commands that outlive their call. Later calls fetch the rest of their output, and at last their exit code."""

    def __init__(self) -> None:
        self._running: dict[str, Event] = {}  # by the host's id for the process
        self.polls: dict[str, str] = {}  # by the id of each such later call, the process that it asks about

    def forget(self, call_id: str) -> None:
        """Stop waiting for a command whose end the host has recorded in another way."""
        self._running = {process: call for process, call in self._running.items() if call.id != call_id}

    def end(self, process: str, exit_code: object) -> Event | None:
        command = self._running.pop(process, None)
        if command:
            set_exit_code(command, exit_code)
        return command

    def settle(self, call: Event, still_running: str) -> Event | None:
        """Returns the call that has ended with this one's output, if any has."""
        polled = self.polls.pop(call.id, "")
        command = self._running.get(polled)
        if command:
            command.text = f"{command.text}\n{call.text}".strip()
            return None if still_running else self.end(polled, call.exit_code)
        if still_running and not polled:
            self._running[still_running] = call
            return None
        return call


def attributed(transcript: Transcript, found: Iterable[Event]) -> Iterator[Event]:
    """Yields each event with its session and the active skill, and counts the prompts.

    It drops empty prompts and, but for a replay, the signs of `hosts.live`.
    """
    skill = ""
    for event in found:
        if event.kind in live.SIGNS and not transcript.is_live:
            continue
        if event.kind == events.PROMPT:
            if transcript.is_side_chain or not event.text:
                continue
            transcript.count_prompt(event)
        if event.kind == events.SKILL:
            skill = event.skill
        event.host, event.session, event.skill = transcript.host, transcript.id, skill
        event.launch, event.cwd = transcript.cwd, event.cwd or transcript.cwd
        if transcript.is_side_chain:
            event.agent = os.path.splitext(os.path.basename(transcript.path))[0]
        if event.kind == events.PROMPT and event.channel == events.TYPED:
            skill = ""
        if transcript.is_live:
            event.branch, event.planning = transcript.branch, transcript.planning
            if any(changer in event.command for changer in _BRANCH_CHANGERS):
                transcript.branch = ""  # these hosts record it seldom, and none is better than a wrong one
        transcript.name_origin(event)
        yield event


def reply(transcript: Transcript, text: str, id: str = "", timestamp: str = "") -> Iterator[Event]:
    """Yields the end of a reply or, for a replay, all of it, as a hook would have had it."""
    text = text.strip()
    if not transcript.is_live:
        text = text[-REPLY_CHARS:]
    if text:
        yield Event(events.REPLY, id=id, timestamp=timestamp, text=text)


def open_transcript(path: str, kind: type[Transcript] = Transcript) -> Transcript:
    """Returns a named file, with its host told from its first rows."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise BadFileError(Problem(path, 0, "is not a regular file", "Save the transcript to a file, and name that."))
    probe = kind(path, "")
    row = None
    try:
        for _, row in zip(range(OPENING_ROWS), probe.rows()):
            if host := _host_of(row):
                return kind(path, host)
        whole = document(path)
        if "messages" in whole and (host := _host_of(whole)):
            return kind(path, host)
    except OSError as error:
        raise BadFileError(Problem(path, 0, f"cannot be read ({error.strerror})", "Check the path.")) from None
    raise BadFileError(Problem(path, 0, *_why_unclaimed(row is not None, probe.skipped_lines)))


def _host_of(row: dict[str, Any]) -> str:
    return next((host for host in reversed(hosts.HOSTS) if hosts.transcripts_of(host).claims(row)), "")


def document(path: str) -> dict[str, Any]:
    """Returns a file that is one JSON object over many lines, as some older clients wrote. Any other gives {}."""
    opening = bytes_in(path, 64)
    if not opening.decode(encoding_of(opening), "replace").lstrip().startswith(("{\n", "{\r", "{ ", "//", "#")):
        return {}
    from sessionwatch.core.jsonfile import read_object

    try:
        return read_object(path)
    except BadFileError:
        return {}


def _why_unclaimed(has_rows: bool, bad_lines: int) -> tuple[str, str]:
    *others, last = (hosts.record(name).title for name in hosts.HOSTS)
    remedy = f"Name a session file of {', '.join(others)} or {last}"
    if has_rows:
        return "is not a transcript", f"{remedy}."
    if bad_lines:
        return "is not a transcript: no line of it is a JSON object", f"{remedy}, as the client wrote it."
    return "is empty", f"{remedy}."


def files_under(folder: str, *suffixes: str) -> list[str]:
    found = []
    for parent, _, names in os.walk(folder):
        found += [os.path.join(parent, name) for name in names if name.endswith(suffixes)]
    return sorted(found)
