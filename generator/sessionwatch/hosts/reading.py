"""What the transcript readers of Codex, Copilot and Gemini have in common."""

from __future__ import annotations

import os

from sessionwatch.core import events, startup
from sessionwatch.core.events import Event
from sessionwatch.hosts.calls import set_exit_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from sessionwatch.hosts.transcripts import Transcript

MAX_FIRST_ROW_BYTES = 4 * 1024 * 1024
REPLY_CHARS = 2000

_BRANCH_CHANGERS = ("git checkout", "git switch", "gh pr checkout")


class SlowCommands:
    """Commands that outlive their call. Later calls fetch the rest of their output, and at last their exit code."""

    def __init__(self) -> None:
        self._running: dict[str, Event] = {}  # by the host's id for the process
        self._polls: dict[str, str] = {}  # the process that each such later call asks about

    def expect_poll(self, call: Event, process: str) -> None:
        self._polls[call.id] = process

    def is_poll(self, call: Event) -> bool:
        return call.id in self._polls

    def forget(self, call_id: str) -> None:
        """Stop waiting for a command whose end the host has recorded in another way."""
        self._running = {process: call for process, call in self._running.items() if call.id != call_id}

    def settle(self, call: Event, still_running: str) -> Event | None:
        """Returns the call that has ended with this one's output, if any has."""
        polled = self._polls.pop(call.id, "")
        command = self._running.get(polled)
        if command:
            command.text = f"{command.text}\n{call.text}".strip()
            if still_running:
                return None
            set_exit_code(command, call.exit_code)
            return self._running.pop(polled)
        if still_running and not polled:
            self._running[still_running] = call
            return None
        return call


def attributed(transcript: Transcript, found: Iterable[Event]) -> Iterator[Event]:
    """Yields each event with its session and the active skill. Counts the prompts, and drops the empty ones."""
    skill = ""
    for event in found:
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
        transcript.note_origin(event)
        yield event


def mark(transcript: Transcript, kind: str) -> Iterator[Event]:
    """Yields one of the marks of `hosts.live`, if they are wanted."""
    if transcript.is_live:
        yield Event(kind)


def reply(transcript: Transcript, text: str, id: str = "", timestamp: str = "") -> Iterator[Event]:
    """Yields the end of a reply or, for a replay, all of it, as a hook would have had it."""
    text = text.strip()
    if not transcript.is_live:
        text = text[-REPLY_CHARS:]
    if text:
        yield Event(events.REPLY, id=id, timestamp=timestamp, text=text)


def first_row(path: str) -> dict[str, Any]:
    """Returns the row that says where a session was launched."""
    try:
        with open(path, "rb") as file:
            row = startup.loads(file.readline(MAX_FIRST_ROW_BYTES).decode("utf-8-sig", "replace"))
    except (OSError, ValueError, RecursionError):
        return {}
    return row if isinstance(row, dict) else {}
