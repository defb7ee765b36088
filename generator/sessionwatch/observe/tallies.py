"""What is kept of a session after its events have expired: hashes, labels and times, in a note for each session.

Every field is a set, an earliest time or a latest one, so events may be folded in twice, and in parts.
"""

from __future__ import annotations

import os

from sessionwatch.core import events, local_state
from sessionwatch.core.files import Lock
from sessionwatch.core.startup import digest
from sessionwatch.shell.programs import INCIDENTAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from sessionwatch.core.events import Event
    from sessionwatch.core.project import Project

PASSED, FAILED = "", "?"  # how a run ended, where it is not an error's signature
_FOLDER = "tallies"


class Tally:
    """Calls are keyed by the hash of their id, as a lesson's anchors are."""

    def __init__(self, note: dict[str, Any] | None = None) -> None:
        note = note or {}
        self.started = _text(note, "started")
        self.ended = _text(note, "ended")
        self.origin = _text(note, "origin")  # a hash of its transcript's first event, which a fork shares
        self.sources = _texts(note, "sources")  # how much was read of each transcript
        self.programs = _texts(note, "programs")  # each label, with the time of its first call
        self.touched = _texts(note, "touched")  # each lesson, with the time at which its paths first were
        self.blocked = _rows(note, "blocked")  # call: time, lessons...
        self.allowed = _texts(note, "allowed")  # blocked calls that the person let run
        self.recalled = _rows(note, "recalled")  # call: time, lessons...
        self.runs = _rows(note, "runs")  # call: time, how it ended, programs...

    def add(self, event: Event) -> None:
        moment = event.timestamp
        self._span(moment, moment)
        _keep_earliest(self.programs, dict.fromkeys(event.programs, moment))
        if event.kind == events.CALL:
            _keep_earliest(self.touched, dict.fromkeys(event.lessons, moment))
        elif event.kind == events.RESULT:
            self._add_result(event)
        elif event.kind in (events.BLOCKED, events.RECALLED) and event.lessons:
            calls = self.blocked if event.kind == events.BLOCKED else self.recalled
            calls[_call(event)] = [moment, *event.lessons]

    def absorb(self, other: Tally) -> None:
        self._span(other.started, other.ended)
        self.origin = self.origin or other.origin
        self.sources |= other.sources
        _keep_earliest(self.programs, other.programs)
        _keep_earliest(self.touched, other.touched)
        self.blocked |= other.blocked
        self.allowed |= other.allowed
        self.recalled |= other.recalled
        self.runs |= other.runs

    def compact(self) -> None:
        """Of the runs that passed, keep only each program's first after a failure: all that a recovery needs."""
        kept: dict[str, list[str]] = {}
        passed: set[str] = set()
        for call, run in sorted(self.runs.items(), key=lambda item: (item[1][0], item[0])):
            if run[1] != PASSED:
                kept[call], passed = run, set()
            elif kept and not passed.issuperset(run[2:]):
                kept[call] = run
                passed.update(run[2:])
        self.runs = kept

    def _add_result(self, event: Event) -> None:
        if event.outcome == events.DENIED:
            return
        call = _call(event)
        if call in self.blocked:
            self.allowed[call] = event.timestamp
        work = [label for label in event.programs if label not in INCIDENTAL]
        if event.signature or (work and event.outcome != events.REJECTED):
            ending = event.signature or (PASSED if event.outcome == events.OK else FAILED)
            self.runs.setdefault(call, [event.timestamp, ending, *work])

    def _span(self, started: str, ended: str) -> None:
        self.started = min(self.started or started, started or self.started)
        self.ended = max(self.ended, ended)


def keep(project: Project, events: Iterable[Event], found: dict[str, Tally] | None = None) -> None:
    """Fold events of the log, and tallies `found` elsewhere, into the notes. The project's lock may be held or not."""
    sessions, found = _by_session(events), found or {}
    if not sessions and not found:
        return
    local_state.prepare(project)
    with Lock(os.path.join(project.private, "tallies.lock"), patience=2):
        for session in {*sessions, *found}:
            name = f"{_FOLDER}/{session}.json"
            tally = _folded(Tally(local_state.load(project, name)), sessions.get(session, ()), found.get(session))
            local_state.save(project, name, {key: value for key, value in vars(tally).items() if value})


def load_tallies(project: Project) -> dict[str, Tally]:
    """By `core.startup.digest` of the session's id."""
    return {
        name: Tally(local_state.load(project, f"{_FOLDER}/{name}.json")) for name in local_state.names(project, _FOLDER)
    }


def fold(tallies: dict[str, Tally], events: Iterable[Event], found: dict[str, Tally]) -> None:
    """Like `keep`, in memory."""
    sessions = _by_session(events)
    for session in {*sessions, *found}:
        tallies[session] = _folded(tallies.get(session) or Tally(), sessions.get(session, ()), found.get(session))


def _folded(tally: Tally, stream: Iterable[Event], other: Tally | None) -> Tally:
    for event in stream:
        tally.add(event)
    if other:
        tally.absorb(other)
    tally.compact()
    return tally


def _by_session(stream: Iterable[Event]) -> dict[str, list[Event]]:
    sessions: dict[str, list[Event]] = {}
    for event in stream:
        if event.session and event.timestamp[:4].isdigit():
            sessions.setdefault(event.session, []).append(event)
    return {digest(session): found for session, found in sessions.items()}


def _call(event: Event) -> str:
    return digest(event.id or event.timestamp)


def _keep_earliest(times: dict[str, str], others: dict[str, str]) -> None:
    for key, moment in others.items():
        times[key] = min(times.get(key, moment), moment)


# A damaged note loses only its damaged parts.


def _text(note: dict[str, Any], key: str) -> str:
    value = note.get(key)
    return value if isinstance(value, str) else ""


def _items(note: dict[str, Any], key: str) -> Iterable[tuple[str, Any]]:
    value = note.get(key)
    return value.items() if isinstance(value, dict) else ()


def _texts(note: dict[str, Any], key: str) -> dict[str, str]:
    return {name: value for name, value in _items(note, key) if isinstance(value, str)}


def _rows(note: dict[str, Any], key: str) -> dict[str, list[str]]:
    return {name: list(map(str, row)) for name, row in _items(note, key) if isinstance(row, list) and len(row) > 1}
