"""What a host's modules must offer. Only mypy reads this: each host's `__init__` holds its modules to it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Protocol

from sessionwatch.core.events import Event, Reply
from sessionwatch.hosts.membership import Launch
from sessionwatch.hosts.transcripts import Transcript


class Hooks(Protocol):
    CONTEXT_BEFORE_CALL: bool  # whether a reply to a CALL can give the model context

    def read_payload(self, payload: dict[str, Any]) -> Event | None:
        """Returns the payload's event, or None if it is none of our business."""

    def write_reply(self, event: Event, reply: Reply) -> dict[str, Any] | None:
        """Returns the JSON to print, with as much of the reply as the host can take at this event."""


class Transcripts(Protocol):
    def find(self) -> Iterable[str]:
        """Returns the paths of all the host's sessions, of every project, without opening any."""

    def launch(self, path: str) -> Launch:
        """Returns where the session in this file began."""

    def side_chains(self, path: str) -> Iterable[str]:
        """Returns the files of a session's subagents, unless `find` gives them."""

    def current_session(self) -> str:
        """Returns the id of the session that this process runs inside, or ""."""

    def claims(self, rows: list[dict[str, Any]]) -> bool:
        """Returns whether a file that opens with these rows is the host's own."""

    def read(self, transcript: Transcript) -> Iterator[Event]:
        """Yields the events, and fills in the transcript's id, folder and counts on the way.

        If `transcript.is_live`, it also yields the marks that `hosts.live` needs.
        """
