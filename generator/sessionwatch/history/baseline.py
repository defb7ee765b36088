"""Tally the transcripts that are still on disk: what each session ran and loaded, and where triggers would speak."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from sessionwatch.core import events
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.events import Event
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.enforce.decide import Reaction
from sessionwatch.enforce.triggers import SCOPE, Trigger, load_triggers
from sessionwatch.history.replay import Replayer
from sessionwatch.history.replay_sessions import by_session, map_whole_sessions, session_events
from sessionwatch.history.sessions import Progress, Transcript, past_sessions
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.observe import tallies
from sessionwatch.observe.arrivals import RULE_FILE, WITH_APPROVAL, Arrival, load_arrivals, save_arrivals
from sessionwatch.observe.tally import Tally, file_key, note_first

PATIENCE_SECONDS = 3

_FRESH_SECONDS = 60


def record_baseline(project: Project, lesson: Lesson) -> None:
    """Note that a lesson was just approved here, and tally past sessions while they exist. It never fails.

    It gives up after a moment. The oldest go first, since `report` can still read the others.
    """
    deadline = time.monotonic() + PATIENCE_SECONDS
    with suppress(OSError, SessionwatchError):
        triggers = load_triggers(project)
        _note_arrivals(project, lesson, triggers)
        for transcripts in reversed(_unread(project, triggers)):
            if time.monotonic() > deadline:
                break
            with suppress(OSError):  # the host may delete an old session at any moment
                tallies.keep_found(project, _read(project, triggers, deadline, transcripts))


def tally_transcripts(
    project: Project, triggers: list[Trigger], on_progress: Progress | None = None
) -> dict[str, Tally]:
    """Return tallies of the sessions that the stored ones do not cover, as they are now and for these triggers."""
    found: dict[str, Tally] = {}
    read = partial(_read, project, triggers, math.inf)
    for part in map_whole_sessions(read, _unread(project, triggers), on_progress):
        for session, tally in part.items():
            found.setdefault(session, Tally()).absorb(tally)
    return found


def trigger_key(trigger: Trigger) -> str:
    """Return a hash of a lesson's trigger that rewording the lesson does not change."""
    return _hash({key: value for key, value in trigger.items() if key != "text"})


def moment_key(trigger: Trigger) -> str:
    """Return a hash of when a trigger speaks, whichever lesson has it and however firmly."""
    fields: dict[str, Any] = dict(trigger.get("check") or trigger)
    return _hash({key: value for key, value in fields.items() if key not in ("lesson", "text", "then", "ask", "once")})


class _Reading:
    """Makes one session's tally from its events, in order."""

    def __init__(self, project: Project, triggers: list[Trigger]) -> None:
        self.tally = Tally()
        self._replayer = Replayer(project, triggers)
        self._keys = {id(trigger): moment_key(trigger) for trigger in triggers}
        self._has_called = False
        # Firings, until it is known whether anything stopped the agent: by call, and at the end of the last turn.
        self._at_calls: dict[str, tuple[list[str], str]] = {}
        self._at_finish: tuple[list[str], str] = ([], "")
        self._touched_by: dict[str, tuple[str, ...]] = {}

    def see(self, event: Event) -> None:
        reactions = self._replayer.see(event)
        self._settle(event)
        event.timestamp = event.timestamp or self.tally.ended
        if not event.timestamp:
            return
        self.tally.add(event)
        self._note_event(event)
        self._note_reactions(event, reactions)

    def finish(self) -> Tally:
        note_first(self.tally.slipped, *self._at_finish)
        self.tally.compact()
        return self.tally

    def _note_event(self, event: Event) -> None:
        tally = self.tally
        if event.kind == events.PROMPT:
            tally.prompted = max(tally.prompted, event.timestamp)
        elif event.kind == events.LOADED:
            note_first(tally.loaded, map(file_key, event.paths), event.timestamp)
            if not self._has_called and not event.agent:  # later ones name only the files that a call brought in
                tally.instructed = event.timestamp
        elif event.kind == events.CALL:
            self._has_called = True
            if event.action == events.EDIT and event.lessons:
                self._touched_by[event.id] = event.lessons
        elif event.kind == events.RESULT and event.outcome == events.OK:
            note_first(tally.edited, self._touched_by.pop(event.id, ()), event.timestamp)

    def _note_reactions(self, event: Event, reactions: list[Reaction]) -> None:
        reached = [self._keys[id(each.trigger)] for each in reactions if each.kind == events.CHANCE]
        fired = [self._keys[id(each.trigger)] for each in reactions if each.strength or each.kind == events.RECALLED]
        note_first(self.tally.reached, reached, event.timestamp)
        note_first(self.tally.fired, fired, event.timestamp)
        if not fired:
            return
        if event.kind == events.CALL:
            self._at_calls[event.id] = fired, event.timestamp
        elif event.kind == events.STOP:
            self._at_finish = fired, event.timestamp
        else:
            note_first(self.tally.slipped, fired, event.timestamp)

    def _settle(self, event: Event) -> None:
        """Note the earlier firings that this event shows to have stopped nothing."""
        if event.kind == events.RESULT and event.id in self._at_calls:
            fired = self._at_calls.pop(event.id)
            if event.outcome not in (events.DENIED, events.REJECTED):
                note_first(self.tally.slipped, *fired)
        elif event.kind in (events.PROMPT, events.STOP):
            if not event.continued:
                note_first(self.tally.slipped, *self._at_finish)
            self._at_finish = [], ""


def _read(
    project: Project, triggers: list[Trigger], deadline: float, transcripts: Sequence[Transcript]
) -> dict[str, Tally]:
    sources = _sources(transcripts)  # before the files can grow any further
    reading = _Reading(project, triggers)
    for event in session_events(transcripts):
        if time.monotonic() > deadline:
            return {}
        reading.see(event)
    tally = reading.finish()
    if not tally.started:
        return {}
    main = transcripts[0]
    if main.origin and not main.is_side_chain:
        tally.origin = digest(main.origin)
    tally.host = main.host
    tally.sources = sources
    tally.replayed = _hash([sources, _triggers_hash(triggers)])
    return {digest(main.id): tally}


def _unread(project: Project, triggers: list[Trigger]) -> list[list[Transcript]]:
    """Return each session's files, newest first, unless a tally covers them at their present size."""
    covered = tallies.replayed_stamps(project)
    stamp = _triggers_hash(triggers)
    return [files for files in by_session(past_sessions(project)) if _hash([_sources(files), stamp]) not in covered]


def _sources(transcripts: Iterable[Transcript]) -> dict[str, str]:
    return {digest(transcript.path): str(transcript.size()) for transcript in transcripts}


def _triggers_hash(triggers: list[Trigger]) -> str:
    return _hash(sorted(set(map(trigger_key, triggers))))


def _hash(value: object) -> str:
    return digest(json.dumps(value, sort_keys=True))


def _note_arrivals(project: Project, lesson: Lesson, triggers: list[Trigger]) -> None:
    keys = [trigger_key(each) for each in triggers if each["lesson"] == lesson.id and each["as"] != SCOPE]
    if RULE_FILE in lesson.forms:
        keys.append(RULE_FILE)
    arrivals = load_arrivals(project)
    now = events.timestamp()
    is_first = lesson.id not in arrivals and events.timestamp(time.time() - _FRESH_SECONDS) <= lesson.approved_at
    new = Arrival(WITH_APPROVAL, WITH_APPROVAL) if is_first else Arrival(now, now)
    earlier = arrivals.get(lesson.id, {})
    arrivals[lesson.id] = {key: earlier.get(key, new) for key in keys}
    save_arrivals(project, arrivals)
