"""Small questions about a transcript that its two ends can answer."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.core.startup import digest
from sessionwatch.hosts.transcripts import Transcript

END_BYTES = 32 * 1024


def session_hash(transcript: Transcript) -> str:
    """Return the hash of the session id that a whole reading would give, or "" if the file holds no event.

    A resumed session's file can open with rows of the session before it, so the id at its end stands.
    """
    start = Transcript(transcript.path, transcript.host)
    try:
        if next(start.events(), None) is None:
            return ""
        return digest(_last_session(start) or start.id)
    except OSError:
        return ""


def has_prompt(transcript: Transcript, offset: int) -> bool:
    """Return whether a person said anything after this byte."""
    rest = Transcript(transcript.path, transcript.host, offset)
    try:
        return any(event.kind == events.PROMPT for event in rest.events())
    except OSError:
        return False


def _last_session(transcript: Transcript) -> str:
    size, reach = transcript.size(), END_BYTES
    while True:
        end = Transcript(transcript.path, transcript.host, max(0, size - reach))
        sessions = [event.session for event in end.events()]
        if sessions or reach >= size:
            return end.id
        reach *= 8
