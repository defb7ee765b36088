"""Tally the transcripts that are still on disk, for the sessions from before a lesson or before our hooks."""

from __future__ import annotations

import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from sessionwatch.core import events
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.events import Event
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.enforce.calls import Call
from sessionwatch.history.sessions import Progress, Transcript, map_sessions, past_sessions, reopened
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.observe import tallies
from sessionwatch.observe.tally import Tally
from sessionwatch.shell import programs
from sessionwatch.shell.signature import hides_failure, signature

PATIENCE_SECONDS = 3

Scopes = dict[str, tuple[str, ...]]  # the globs of each lesson that has some


def record_baseline(project: Project, lesson: Lesson) -> None:
    """Never fails, and gives up after a moment. The oldest go first, since `report` can still read the others."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    scopes = _scopes([lesson])
    with suppress(OSError, SessionwatchError):
        unread = _unread(project, tallies.load_tallies(project), scopes)
        in_time = (transcript for transcript in reversed(unread) if time.monotonic() < deadline)
        tallies.keep_found(project, _joined(_read(project.root, scopes, deadline, reopened(each)) for each in in_time))


def tally_transcripts(
    project: Project, lessons: Iterable[Lesson], known: dict[str, Tally], on_progress: Progress | None = None
) -> dict[str, Tally]:
    """The tallies of those transcripts that `known` does not yet cover for these lessons."""
    scopes = _scopes(lessons)
    read = partial(_read, project.root, scopes, float("inf"))
    unread = _unread(project, known, scopes)
    return _joined(map_sessions(read, unread, on_progress))


def _scopes(lessons: Iterable[Lesson]) -> Scopes:
    globs = {lesson.id: tuple(path for each in lesson.deliveries for path in each.paths) for lesson in lessons}
    return {lesson_id: paths for lesson_id, paths in globs.items() if paths}


def _sources(transcript: Transcript, scopes: Scopes) -> dict[str, str]:
    """What a tally notes when this file, as long as it now is, has been read for these lessons."""
    keys = [transcript.path, *(f"{transcript.path}\n{scope}" for scope in scopes.items())]
    return dict.fromkeys(map(digest, keys), str(transcript.size()))


def _unread(project: Project, known: dict[str, Tally], scopes: Scopes) -> list[Transcript]:
    done = {source for tally in known.values() for source in tally.sources.items()}
    return [each for each in past_sessions(project) if not done.issuperset(_sources(each, scopes).items())]


def _read(root: str, scopes: Scopes, deadline: float, transcript: Transcript) -> dict[str, Tally]:
    tally = Tally()
    tally.sources = _sources(transcript, scopes)
    try:
        for event in transcript.events():
            if time.monotonic() > deadline:
                return {}
            if not tally.origin and not transcript.is_side_chain:
                tally.origin = digest(f"{event.id} {event.timestamp}")
            if event.timestamp:
                event.cwd = event.cwd or transcript.cwd
                for logged in _as_logged(event, root, scopes):
                    tally.add(logged)
    except OSError:  # the host may delete an old session at any moment
        return {}
    tally.compact()
    return {digest(transcript.id): tally} if tally.started else {}


def _as_logged(event: Event, root: str, scopes: Scopes) -> list[Event]:
    """The events that our hooks would have logged for this one."""
    if event.kind != events.RESULT:
        return [event]
    call = Call(event, root)
    event.programs = programs.labels(call.commands)
    if event.outcome == events.FAILED or (event.outcome == events.OK and hides_failure(call.commands, event.text)):
        event.signature = signature(event.text)
    touched = tuple(lesson_id for lesson_id, globs in scopes.items() if call.changes(globs))
    return [event.derived(events.CALL, touched), event] if touched else [event]


def _joined(parts: Iterable[dict[str, Tally]]) -> dict[str, Tally]:
    """A session's subagents have files of their own."""
    joined: dict[str, Tally] = {}
    for part in parts:
        for session, tally in part.items():
            joined.setdefault(session, Tally()).absorb(tally)
    return joined
