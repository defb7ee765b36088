"""Tally the transcripts that are still on disk: what each session ran and loaded, and where triggers would speak."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

from sessionwatch.checks.triggers import SCOPE, Trigger, load_triggers
from sessionwatch.core import events
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.events import Event
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.records import tallies
from sessionwatch.records.arrivals import RULE_FILE, WITH_APPROVAL, Arrival, load_arrivals, save_arrivals
from sessionwatch.records.tally import Tally
from sessionwatch.replay.baseline_keys import trigger_key, value_hash
from sessionwatch.replay.baseline_reading import SessionReading
from sessionwatch.replay.replay import Replay, SessionReplay, joined, replay_session
from sessionwatch.replay.sessions import by_session, map_whole_sessions, session_events
from sessionwatch.sessions.sessions import Progress, Transcript, past_sessions

Found = dict[str, Tally]  # by the hash of the session's id

PATIENCE_SECONDS = 3

_FRESH_SECONDS = 60


def record_baseline(project: Project, lesson: Lesson, found: Iterable[Found] = ()) -> None:
    """Note that a lesson was just approved here, and tally past sessions while they exist. It never fails.

    What `found` does not cover is read for a moment only. The oldest go first, since `report` can read the others.
    """
    with suppress(OSError, SessionwatchError):
        triggers = load_triggers(project)
        _note_arrivals(project, lesson, triggers)
        tallies.keep_found(project, _by_session(found))
        deadline = time.monotonic() + PATIENCE_SECONDS
        for transcripts in reversed(_unread(project, triggers)):
            if time.monotonic() > deadline:
                break
            with suppress(OSError):  # the host may delete an old session at any moment
                tallies.keep_found(project, _read(project, triggers, deadline, transcripts))


def tally_transcripts(project: Project, triggers: list[Trigger], on_progress: Progress | None = None) -> Found:
    """Return tallies of the sessions that the stored ones do not cover, as they are now and for these triggers."""
    read = partial(_read, project, triggers, math.inf)
    return _by_session(map_whole_sessions(read, _unread(project, triggers), on_progress))


def replay_and_tally(
    project: Project, tried: list[Trigger], in_force: list[Trigger], on_progress: Progress | None = None
) -> tuple[Replay, list[Found]]:
    """Replay `tried`, and from the same reading tally each session for the triggers that will be `in_force`."""
    read = partial(_replay_and_read, project, tried, in_force)
    parts = list(map_whole_sessions(read, by_session(past_sessions(project)), on_progress))
    return joined(tried, [replayed for replayed, _ in parts]), [found for _, found in parts]


def _read(project: Project, triggers: list[Trigger], deadline: float, transcripts: list[Transcript]) -> Found:
    sources = _sources(transcripts)  # before the files can grow any further
    reading = SessionReading(project, triggers)
    for event in session_events(transcripts):
        if time.monotonic() > deadline:
            return {}
        reading.see(event)
    return _labelled(reading.finish(), transcripts[0], sources, triggers)


def _replay_and_read(
    project: Project, tried: list[Trigger], in_force: list[Trigger], transcripts: list[Transcript]
) -> tuple[SessionReplay, Found]:
    sources = _sources(transcripts)
    reading = SessionReading(project, in_force)

    def shared_events() -> Iterator[Event]:
        for event in session_events(transcripts):
            yield event
            reading.see(event)

    replayed = replay_session(project, tried, transcripts, shared_events())
    return replayed, _labelled(reading.finish(), transcripts[0], sources, in_force)


def _labelled(tally: Tally, main: Transcript, sources: dict[str, str], triggers: list[Trigger]) -> Found:
    """Return the tally under its session's hash, having noted what it was made from."""
    if not tally.started:
        return {}
    if main.origin and not main.is_side_chain:
        tally.origin = digest(main.origin)
    tally.host = main.host
    tally.sources = sources
    tally.replayed = value_hash([sources, _triggers_hash(triggers)])
    return {digest(main.id): tally}


def _by_session(parts: Iterable[Found]) -> Found:
    found: Found = {}
    for part in parts:
        for session, tally in part.items():
            found.setdefault(session, Tally()).absorb(tally)
    return found


def _unread(project: Project, triggers: list[Trigger]) -> list[list[Transcript]]:
    """Return each session's files, newest first, unless a tally covers them at their present size."""
    covered = tallies.replayed_stamps(project)
    stamp = _triggers_hash(triggers)
    sessions = by_session(past_sessions(project))
    return [files for files in sessions if value_hash([_sources(files), stamp]) not in covered]


def _sources(transcripts: Iterable[Transcript]) -> dict[str, str]:
    return {digest(transcript.path): str(transcript.size()) for transcript in transcripts}


def _triggers_hash(triggers: list[Trigger]) -> str:
    return value_hash(sorted(set(map(trigger_key, triggers))))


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


def record_approval(project: Project, lessons: Iterable[Lesson]) -> None:
    for lesson in lessons:
        record_baseline(project, lesson)
