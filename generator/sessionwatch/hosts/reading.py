"""What the transcript readers of Codex, Copilot and Gemini have in common."""

from __future__ import annotations

import os

from sessionwatch.core import events, startup
from sessionwatch.core.events import Event
from sessionwatch.hosts.calls import objects_in
from sessionwatch.hosts.claude.hooks import text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from sessionwatch.hosts.transcripts import Transcript

MAX_FIRST_ROW_BYTES = 4 * 1024 * 1024
REPLY_CHARS = 2000


def attributed(transcript: Transcript, found: Iterable[Event]) -> Iterator[Event]:
    """Give each event its session and the active skill. Count the prompts, and drop those that no person wrote."""
    skill = ""
    for event in found:
        if event.kind == events.PROMPT:
            if transcript.is_side_chain or not event.text or event.text.startswith(events.OWN_VOICE):
                continue
            transcript.prompts += event.channel != events.FEEDBACK
        if event.kind == events.SKILL:
            skill = event.skill
        event.host, event.session, event.skill = transcript.host, transcript.id, skill
        if transcript.is_side_chain:
            event.agent = os.path.splitext(os.path.basename(transcript.path))[0]
        if event.kind == events.PROMPT and event.channel == events.TYPED:
            skill = ""
        yield event


def reply(text: str, **fields: object) -> Iterator[Event]:
    if text.strip():
        yield Event(events.REPLY, text=text.strip()[-REPLY_CHARS:], **fields)


def joined_text(content: object) -> str:
    """A message's text, whether it is a string or a list of parts."""
    if isinstance(content, str):
        return content
    return "\n".join(filter(None, (text_at(part, "text") for part in objects_in(content))))


def first_row(path: str) -> dict[str, Any]:
    """The row that says where a session was launched."""
    try:
        with open(path, "rb") as file:
            row = startup.loads(file.readline(MAX_FIRST_ROW_BYTES).decode("utf-8-sig", "replace"))
    except (OSError, ValueError, RecursionError):
        return {}
    return row if isinstance(row, dict) else {}


def files_under(folder: str, *suffixes: str) -> list[str]:
    found = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sorted(path for path in found if path.endswith(suffixes))
