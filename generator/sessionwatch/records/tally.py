"""What is kept of one session after its events have expired: hashes, labels and times.

Every field is a set, an earliest time or a latest one, so events may be added twice, and in parts.
"""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.core.startup import digest
from sessionwatch.shell.programs import INCIDENTAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from sessionwatch.core.events import Event

    Times = dict[str, str]  # names, each with the time at which it first came up

PASSED, FAILED = "", "?"  # how a run ended, where it is not an error's signature
MAX_RUNS = 500  # after as many, only an error that is new to the session is kept, for as many again

CHECK_EVENTS = (events.CHANCE, events.REMINDED, events.HELD, events.HEEDED, events.OVERRIDDEN)
_FIRST_TIMES = ("programs", "touched")
_ADDED_TEXTS = ("logged", "host", "replayed", "prompted", "instructed")
_ADDED_FIRST_TIMES = ("skills", "loaded", "edited", "reached", "fired", "slipped")


class Run:
    """A call that ran a program, and how it ended."""

    def __init__(self, time: str, ending: str, programs: Iterable[str]) -> None:
        self.time = time
        self.ending = ending
        self.programs = tuple(programs)


class Intervention:
    """A call that was blocked, or after which a fix was recalled."""

    def __init__(self, time: str, lessons: Iterable[str]) -> None:
        self.time = time
        self.lessons = tuple(lessons)


class Tally:
    """Calls are keyed by the hash of their id, as a lesson's anchors are."""

    def __init__(self) -> None:
        self.started = ""
        self.ended = ""
        self.programs: Times = {}
        self.touched: Times = {}  # lessons whose paths a call changed or tried to
        self.skills: Times = {}  # hashed names
        self.runs: dict[str, Run] = {}

        # What the hooks did, from the log.
        self.logged = ""  # when a hook first recorded a call
        self.blocked: dict[str, Intervention] = {}
        self.allowed: Times = {}  # blocked calls that the person let run
        self.recalled: dict[str, Intervention] = {}
        self.checks: dict[str, Times] = {kind: {} for kind in CHECK_EVENTS}  # the lessons that each was logged for

        # From the transcript.
        self.origin = ""  # a hash of what a fork shares with its parent
        self.host = ""
        self.sources: dict[str, str] = {}  # how much of each file was read
        self.replayed = ""  # a hash of the files and triggers that the last replay covered
        self.prompted = ""  # when a person last spoke
        self.instructed = ""  # when the host recorded the instructions that it loaded at the start
        self.loaded: Times = {}  # hashed names of instruction files
        self.edited: Times = {}  # lessons whose paths an editing tool changed
        self.reached: Times = {}  # hashed triggers whose moment came in the replay,
        self.fired: Times = {}  # those that would have spoken,
        self.slipped: Times = {}  # and those of them that nothing stopped the agent for

    @classmethod
    def from_notes(cls, note: dict[str, Any], additions: dict[str, Any]) -> Tally:
        """Return the tally that `notes` stored. A damaged note loses only its damaged parts."""
        tally = cls()
        for name in ("started", "ended", "origin"):
            setattr(tally, name, _text(note, name))
        for name in ("sources", "allowed", *_FIRST_TIMES):
            setattr(tally, name, _texts(note, name))
        tally.blocked = {call: Intervention(time, lessons) for call, (time, *lessons) in _rows(note, "blocked")}
        tally.recalled = {call: Intervention(time, lessons) for call, (time, *lessons) in _rows(note, "recalled")}
        tally.runs = {call: Run(time, ending, programs) for call, (time, ending, *programs) in _rows(note, "runs")}
        if additions:
            for name in _ADDED_TEXTS:
                setattr(tally, name, _text(additions, name))
            for name in _ADDED_FIRST_TIMES:
                setattr(tally, name, _texts(additions, name))
            tally.checks = {kind: _texts(additions, kind) for kind in CHECK_EVENTS}
        return tally

    def notes(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the stored form: the fields that release 1.0 knows, and those added since."""
        note = {name: getattr(self, name) for name in ("started", "ended", "origin", "sources", *_FIRST_TIMES)}
        note["blocked"] = {call: [each.time, *each.lessons] for call, each in self.blocked.items()}
        note["allowed"] = self.allowed
        note["recalled"] = {call: [each.time, *each.lessons] for call, each in self.recalled.items()}
        note["runs"] = {call: [run.time, run.ending, *run.programs] for call, run in self.runs.items()}
        additions = {name: getattr(self, name) for name in (*_ADDED_TEXTS, *_ADDED_FIRST_TIMES)} | self.checks
        return _without_empty(note), _without_empty(additions)

    def add_logged(self, stream: Iterable[Event]) -> None:
        """Add events of the log."""
        for event in stream:
            self.add(event)
            if event.kind == events.CALL:
                self.logged = min(self.logged or event.timestamp, event.timestamp)
        self.compact()

    def add(self, event: Event) -> None:
        """Add an event of the log, or one that a replay has given the same fields."""
        time = event.timestamp
        self.extend(time, time)
        note_first(self.programs, event.programs, time)
        if event.skill and event.kind in (events.SKILL, events.CALL):
            note_first(self.skills, [skill_key(event.skill)], time)
        if event.kind == events.CALL:
            note_first(self.touched, event.lessons, time)
        elif event.kind == events.RESULT:
            self._add_result(event)
        elif event.kind == events.BLOCKED:
            _note_intervention(self.blocked, _call(event), Intervention(time, event.lessons))
        elif event.kind == events.RECALLED:
            _note_intervention(self.recalled, _call(event), Intervention(time, event.lessons))
        elif event.kind in self.checks:
            note_first(self.checks[event.kind], event.lessons, time)

    def absorb(self, other: Tally) -> None:
        """Add another tally of this session, or of a fork of it."""
        self.extend(other.started, other.ended)
        self.origin = other.origin or self.origin
        self.host = other.host or self.host
        self.replayed = other.replayed or self.replayed
        self.logged = self.logged or other.logged
        self.instructed = self.instructed or other.instructed
        self.prompted = max(self.prompted, other.prompted)
        self.sources |= other.sources
        self.allowed |= other.allowed
        self.runs |= other.runs
        for name in (*_FIRST_TIMES, *_ADDED_FIRST_TIMES):
            _merge_times(getattr(self, name), getattr(other, name))
        for kind, lessons in other.checks.items():
            _merge_times(self.checks[kind], lessons)
        for call, intervention in other.blocked.items():
            _note_intervention(self.blocked, call, intervention)
        for call, intervention in other.recalled.items():
            _note_intervention(self.recalled, call, intervention)
        self.compact()

    def extend(self, started: str, ended: str) -> None:
        """Widen the session's span of time to hold these moments."""
        if started and (not self.started or started < self.started):
            self.started = started
        self.ended = max(self.ended, ended)

    def compact(self) -> None:
        """Drop the runs that passed, but for each program's first after a failure: all that a recovery needs."""
        kept: dict[str, Run] = {}
        passed: set[str] = set()
        endings = {PASSED, FAILED}
        for call, run in sorted(self.runs.items(), key=lambda item: (item[1].time, item[0])):
            if len(kept) >= 2 * MAX_RUNS:
                break
            if len(kept) >= MAX_RUNS and run.ending in endings:
                continue
            if run.ending != PASSED:
                kept[call] = run
                endings.add(run.ending)
                passed = set()
            elif kept and not passed.issuperset(run.programs):
                kept[call] = run
                passed.update(run.programs)
        self.runs = kept

    def _add_result(self, event: Event) -> None:
        if event.outcome == events.DENIED:
            return
        call = _call(event)
        if call in self.blocked:
            self.allowed[call] = event.timestamp
        work = [label for label in event.programs if label not in INCIDENTAL]
        if event.signature:
            ending = event.signature
        elif not work or event.outcome == events.REJECTED:
            return
        else:
            ending = PASSED if event.outcome == events.OK else FAILED
        self.runs.setdefault(call, Run(event.timestamp, ending, work))


def skill_key(name: str) -> str:
    """Return the hash by which a tally knows a skill, with or without its plugin's prefix."""
    return digest(name.rpartition(":")[2])


def file_key(path: str) -> str:
    """Return the hash by which a tally knows an instruction file, in whichever checkout it lies."""
    return digest(path.replace("\\", "/").rpartition("/")[2])


def note_first(times: Times, names: Iterable[str], time: str) -> None:
    """Note that these names came up at `time`, unless they did earlier."""
    for name in names:
        if name not in times or time < times[name]:
            times[name] = time


def _merge_times(times: Times, others: Times) -> None:
    for name, time in others.items():
        note_first(times, (name,), time)


def _note_intervention(calls: dict[str, Intervention], call: str, new: Intervention) -> None:
    if not new.lessons:
        return
    old = calls.get(call, new)
    calls[call] = Intervention(min(old.time, new.time), dict.fromkeys(old.lessons + new.lessons))


def _call(event: Event) -> str:
    return digest(event.id or event.timestamp)


def _without_empty(note: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in note.items() if value}


def _text(note: dict[str, Any], key: str) -> str:
    value = note.get(key)
    return value if isinstance(value, str) else ""


def _items(note: dict[str, Any], key: str) -> Iterable[tuple[str, Any]]:
    value = note.get(key)
    return value.items() if isinstance(value, dict) else ()


def _texts(note: dict[str, Any], key: str) -> dict[str, str]:
    return {name: value for name, value in _items(note, key) if isinstance(value, str)}


def _rows(note: dict[str, Any], key: str) -> list[tuple[str, list[str]]]:
    return [(name, list(map(str, row))) for name, row in _items(note, key) if isinstance(row, list) and len(row) > 1]
