"""Keep what the report will compare with, while it can be known: past sessions, and when each delivery came."""

import json
import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from sessionwatch.checks.decide import TOUCHED, Reaction
from sessionwatch.checks.triggers import SCOPE, Trigger, load_triggers
from sessionwatch.core import events, local_state
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.migrate.records import old_delivery_times
from sessionwatch.records.sessions import EDITED, FIRED, LOADED, REACHED, SLIPPED, Record, Records, name_key
from sessionwatch.replay.replayer import (
    Files,
    ReplayedTriggers,
    Replayer,
    map_whole_sessions,
    session_events,
    whole_sessions,
)
from sessionwatch.sessions.sessions import Progress

RULE_FILE = "rule"  # the key of a lesson's rule. That of any other delivery is its `entry_key`.
PATIENCE_SECONDS = 3

_FRESH_SECONDS = 60


class DeliveryTimes:
    """When each delivery reached this machine. A teammate's lesson comes with a pull, some time after its approval.

    By lesson and key it holds two times: when the delivery came, and from when the log is known to hold what it did.
    Both are "" if it came with the lesson's approval.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._path = os.path.join(project.lasting, "delivered.json")
        stored = local_state.load(project, self._path) or old_delivery_times(project)
        self.by_lesson: dict[str, dict[str, Any]] = {
            lesson: keys for lesson, keys in stored.items() if isinstance(keys, dict)
        }
        # By lesson, the start and end of each time that the person paused it.
        self.snoozes = self.by_lesson.setdefault("snoozes", {})

    def of(self, lesson_id: str, key: str) -> list[str]:
        times = self.by_lesson.get(lesson_id, {}).get(key)
        return list(map(str, times)) if isinstance(times, list) and len(times) == 2 else []

    def save(self) -> None:
        with suppress(SessionwatchError, OSError):  # the files' own times then stand in
            local_state.save(self._project, self._path, self.by_lesson)


def record_approval(project: Project, lessons: Iterable[Lesson]) -> None:
    """Record that lessons were just approved here, and what past sessions show of them. It never fails.

    Transcripts are read for a few seconds only. The oldest go first, since the host deletes those first.
    """
    with suppress(OSError, SessionwatchError):
        approved = {lesson.id: lesson for lesson in lessons}
        entries = [entry for entry in load_triggers(project) if entry["lesson"] in approved]
        delivered = DeliveryTimes(project)
        for lesson in approved.values():
            keys = [entry_key(entry) for entry in entries if entry["lesson"] == lesson.id and entry["as"] != SCOPE]
            if RULE_FILE in lesson.forms:
                keys.append(RULE_FILE)
            is_fresh = events.timestamp(time.time() - _FRESH_SECONDS) <= lesson.approved_at
            came = "" if is_fresh and lesson.id not in delivered.by_lesson else events.timestamp()
            delivered.by_lesson[lesson.id] = {key: delivered.of(lesson.id, key) or [came, came] for key in keys}
        delivered.save()

        deadline = time.monotonic() + PATIENCE_SECONDS
        records = Records(project)
        reader = _Reader(project, entries)
        for files in reversed(reader.unread(records)):
            if time.monotonic() > deadline:
                break
            with suppress(OSError):  # the host may delete an old session at any time
                session, record = reader.read(files, deadline)
                records.of(session).absorb(record)
        records.save()


def record_snooze(project: Project, lesson_id: str, until: float) -> None:
    """Record a pause, which ends any earlier one, so that the report does not take the silence for a fault."""
    delivered, now = DeliveryTimes(project), events.timestamp()
    earlier = [[start, min(end, now)] for start, end in delivered.snoozes.get(lesson_id, [])]
    delivered.snoozes[lesson_id] = [*earlier, [now, max(events.timestamp(until), now)]]
    delivered.save()


def add_transcripts(project: Project, records: Records, entries: list[Trigger], on_progress: Progress | None) -> None:
    """Add the transcripts that the records do not cover, as they are now and for these entries."""
    reader = _Reader(project, entries)
    for session, record in map_whole_sessions(reader.read, reader.unread(records), on_progress):
        records.of(session).absorb(record)


def entry_key(entry: Trigger) -> str:
    """Return a hash of a lesson's guard, recall or check that rewording the lesson does not change."""
    return _hash({key: value for key, value in entry.items() if key != "text"})


def when_key(entry: Trigger) -> str:
    """Return a hash of when an entry speaks, whichever lesson has it and however firmly."""
    fields = entry.get("check") or entry
    return _hash({key: value for key, value in fields.items() if key not in ("lesson", "text", "then", "ask", "once")})


class _Reader:
    """Makes a session's record by replaying its transcript."""

    def __init__(self, project: Project, entries: Sequence[Trigger]) -> None:
        self._project = project
        self._triggers = ReplayedTriggers(entries)
        self._stamp = _hash(sorted(map(entry_key, entries))) if entries else ""

    def unread(self, records: Records) -> list[Files]:
        """Return the sessions, newest first, whose record does not cover them. With no entries, any reading does."""
        sessions = whole_sessions(self._project)
        return [files for files in sessions if not records.of(digest(files[0].id)).replayed.startswith(self._of(files))]

    def read(self, files: Files, deadline: float = float("inf")) -> tuple[str, Record]:
        """Return the session's hash and its record, which is empty if the time ran out."""
        main = files[0]
        reading = _Reading(Replayer(self._project, self._triggers))
        reading.record.replayed = self._of(files)  # before the files can grow any further
        for event in session_events(files):
            if time.monotonic() > deadline:
                return digest(main.id), Record()
            reading.see(event)
        reading.settle("")
        reading.record.host = main.host
        if main.origin and not main.is_side_chain:
            reading.record.origin = digest(main.origin)
        reading.record.compact()
        return digest(main.id), reading.record

    def _of(self, files: Files) -> str:
        return _hash([(file.path, file.size()) for file in files]) + self._stamp


class _Reading:
    """Is shown one session's events, in order."""

    def __init__(self, replayer: Replayer) -> None:
        self.record = Record()
        self._replayer = replayer
        self._has_called = False
        self._edits: dict[str, tuple[str, ...]] = {}  # the lessons whose paths each call would change
        # What spoke and when, until it is known whether anything stopped the agent: by call, or by "" for a turn.
        self._spoken: dict[str, tuple[list[str], str]] = {}

    def see(self, event: events.Event) -> None:
        reactions = self._replayer.react(event)
        if event.kind == events.RESULT:
            self.settle(event.id, was_stopped=event.outcome in (events.DENIED, events.REJECTED))
        elif event.kind in (events.PROMPT, events.STOP):
            self.settle("", was_stopped=event.continued)
        event.timestamp = event.timestamp or self.record.ended
        if event.timestamp:
            self._add(event, reactions)
            self._add_reactions(event, reactions)

    def settle(self, call: str, *, was_stopped: bool = False) -> None:
        spoken = self._spoken.pop(call, None)
        if spoken and not was_stopped:
            self.record.saw(SLIPPED, *spoken)

    def _add(self, event: events.Event, reactions: list[Reaction]) -> None:
        record, now = self.record, self._replayer.now
        if now and event.tool:  # what the hook would have logged
            event.programs = now.facts.labels
            event.signature = now.facts.signature
            event.lessons = tuple(each.lesson for each in reactions if each.kind == TOUCHED)
        record.add(event)
        if event.kind == events.PROMPT:
            record.prompted = max(record.prompted, event.timestamp)
        elif event.kind == events.LOADED:
            record.saw(LOADED, map(name_key, event.paths), event.timestamp)
            if not self._has_called and not event.agent:  # later ones name only the files that a call brought in
                record.instructed = event.timestamp
        elif event.kind == events.CALL:
            self._has_called = True
            if event.action == events.EDIT:
                self._edits[event.id] = event.lessons
        elif event.kind == events.RESULT and event.outcome == events.OK:
            record.saw(EDITED, self._edits.pop(event.id, ()), event.timestamp)

    def _add_reactions(self, event: events.Event, reactions: list[Reaction]) -> None:
        reached = [when_key(each.trigger) for each in reactions if each.kind == events.CHANCE]
        fired = [when_key(each.trigger) for each in reactions if each.strength or each.kind == events.BREACHED]
        self.record.saw(REACHED, reached, event.timestamp)
        self.record.saw(FIRED, fired, event.timestamp)
        if event.kind in (events.CALL, events.STOP):
            self._spoken[event.id if event.tool else ""] = (fired, event.timestamp)
        else:
            self.record.saw(SLIPPED, fired, event.timestamp)


def _hash(value: object) -> str:
    return digest(json.dumps(value, sort_keys=True))
