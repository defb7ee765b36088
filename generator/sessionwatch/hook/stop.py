"""At the end of a turn: read what is new in the transcript, and say once that a review would pay."""

from __future__ import annotations

import os

from sessionwatch.core import events, local_state
from sessionwatch.core.config import Config, load_config
from sessionwatch.core.events import OWN_VOICE, Event, Reply
from sessionwatch.core.startup import digest
from sessionwatch.core.text import counted
from sessionwatch.records.reviews import load_review

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from sessionwatch.core.project import Project

MAX_REMINDERS = 3
MAX_NEW_BYTES = 16 * 1024 * 1024  # of a longer backlog only the end is read; a review reads it all


class Watch:
    """What the Stop hook remembers about one session between turns."""

    def __init__(self, record: dict[str, Any]) -> None:
        self.offset: int = record.get("offset", 0)
        self.exchanges: int = record.get("exchanges", 0)
        self.waiting: list[str] = record.get("waiting", [])  # hashed anchors that no review has seen
        self.reviews: int = record.get("reviews", 0)  # how many there had been when `waiting` was begun
        self.reminders: int = record.get("reminders", 0)

    @classmethod
    def load(cls, project: Project, session_hash: str) -> Watch:
        return cls(local_state.load(project, f"sessions/{session_hash}.json"))

    def save(self, project: Project, session_hash: str) -> None:
        local_state.save(project, f"sessions/{session_hash}.json", vars(self))


def at_stop(project: Project, event: Event) -> Reply | None:
    """Return the reminder to review, if this turn has made it due."""
    config = load_config(project)
    if event.continued or config.on_stop == "off":
        return None
    event.catch_up()
    if not os.path.isfile(event.transcript):
        return None
    session = digest(event.session)
    watch = Watch.load(project, session)
    review = load_review(project, session)
    if review.count != watch.reviews:
        watch.reviews = review.count
        watch.waiting = []
    found = _read_on(event, watch, config)
    watch.waiting = sorted({*watch.waiting, *found} - set(review.anchors))
    is_due = bool(watch.waiting) and watch.exchanges >= config.min_session_length and watch.reminders < MAX_REMINDERS
    # One reminder between two reviews, also where a second hook config runs us again.
    speaks = is_due and local_state.claim(project, "stop", session, str(review.count + 1))
    if speaks:
        watch.reminders += 1
    waiting = len(watch.waiting)
    if event.unattended:  # a review would find nobody's words here, so the daily notice must not count it
        watch.waiting = []
    watch.save(project, session)
    if not speaks:
        return None
    from sessionwatch.hook.offer import is_silenced

    return None if is_silenced(project, event) else _reminder(waiting, config)


def _read_on(event: Event, watch: Watch, config: Config) -> list[str]:
    size = os.path.getsize(event.transcript)
    if size == watch.offset:
        return []
    from sessionwatch.detect.detector import find_candidates
    from sessionwatch.hosts.transcripts import Transcript

    if size < watch.offset:  # the host wrote the file anew
        watch.offset = watch.exchanges = 0
    transcript = Transcript(event.transcript, event.host, max(watch.offset, size - MAX_NEW_BYTES))
    offers: list[Event] = []
    candidates = find_candidates(_counting(transcript.events(), watch, offers), config, resumed=transcript.offset > 0)
    watch.offset = transcript.offset
    if offers:  # the person has just decided on this turn's correction
        candidates = [candidate for candidate in candidates if candidate.family != "corrections"]
    return [digest(candidate.anchor) for candidate in candidates]


def _counting(stream: Iterable[Event], watch: Watch, offers: list[Event]) -> Iterator[Event]:
    """Yield the events, list the offers, and count the exchanges: prompts, and calls that run or change something."""
    for event in stream:
        is_work = event.kind == events.RESULT and event.action in (events.RUN, events.EDIT)
        if is_work or event.kind == events.PROMPT:
            watch.exchanges += 1
        if is_work and "sessionwatch" in event.command and " remember " in event.command:
            offers.append(event)
        yield event


def _reminder(waiting: int, config: Config) -> Reply:
    found = f"{OWN_VOICE} {counted(waiting, 'candidate')} in this session may be worth a lesson."
    if config.on_stop == "review":
        return Reply(resume=f"{found} Use the ai-session-watch skill with --review now, then finish.")
    return Reply(notice=f"{found} Run /ai-session-watch --review when it suits you.")
