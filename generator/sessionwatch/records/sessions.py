"""One record for each session, which outlives the log and the transcripts. It holds hashes, labels and times.

Every field is a set, an earliest time or a latest one, so events may be added twice, and in parts.
"""

from __future__ import annotations

import os
import time
from itertools import islice

from sessionwatch.core import events, local_state, startup
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.files import Lock
from sessionwatch.migrate.records import old_record, old_sessions, remove_old_record
from sessionwatch.records import log
from sessionwatch.records.reviews import load_reviews
from sessionwatch.shell.programs import INCIDENTAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from sessionwatch.core.project import Project

# The kinds of `Record.times`, by what they name. `events.CHANCE` names lessons, and each of `log.ACTS` "LESSON CALL".
RAN, REVIEWED = "ran", "reviewed"  # programs, and those of them whose run a review has seen
TOUCHED, EDITED = "touched", "edited"  # lessons whose paths a call tried to change, and an editing tool did change
LOADED = "loaded"  # instruction files and skills, by `name_key`
STOPPED, ALLOWED = "stopped", "allowed"  # calls that were blocked, and those of them that the person let run
CHORE_FAILED = "chore failed"  # as `log.ACTS`
REACHED, FIRED, SLIPPED = "reached", "fired", "slipped"  # checks that applied in a replay, spoke, and stopped nothing

PASSED, FAILED = "", "?"  # how a run ended, where it is not an error's signature
MAX_RUNS = 500  # after as many, only an error that is new to the session is kept, for as many again
BATCH_LINES = 4000  # of the log, in memory at one time


def earliest(times: Iterable[str | None]) -> str:
    return min(filter(None, times), default="")


# How each plain field is made of its older and its newer value.
_JOINS: dict[str, Callable[[list[str]], str]] = {
    **dict.fromkeys(("started", "logged", "instructed"), earliest),
    **dict.fromkeys(("ended", "prompted", "reviewed"), max),
    **dict.fromkeys(("origin", "host", "replayed"), lambda values: values[1] or values[0]),
}


class Record:
    """Calls are known by the hash of their id, as a lesson's anchors are."""

    started = ended = ""
    logged = ""  # when a hook first recorded a call
    prompted = ""  # when a person last spoke
    reviewed = ""  # up to when a review has seen it
    instructed = ""  # when the host recorded the instructions that it loaded at the start
    origin = ""  # a hash of what a fork shares with its parent
    host = ""
    replayed = ""  # which state of its transcript was last read, and for which checks

    def __init__(self, stored: dict[str, Any] | None = None) -> None:
        """A damaged file loses only its damaged parts."""
        stored = stored or {}
        for name in _JOINS:
            if isinstance(stored.get(name), str):
                setattr(self, name, stored[name])
        # By kind and name, when each thing first came up.
        self.times = {kind: _entries(names, str) for kind, names in _entries(stored.get("times"), dict).items()}
        # By call: its time, its ending, and then its programs.
        self.runs = {call: list(map(str, run)) for call, run in _entries(stored.get("runs"), list).items() if run[1:]}

    def stored(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value}

    def of(self, kind: str) -> dict[str, str]:
        return self.times.get(kind, {})

    def saw(self, kind: str, names: Iterable[str], when: str) -> None:
        """Keep the time at which these names came up, unless they did earlier."""
        for name in names:
            times = self.times.setdefault(kind, {})
            times[name] = min(when, times.get(name, when))

    def add(self, event: events.Event) -> None:
        """Add an event of the log, or one that a replay has given the same fields."""
        when = event.timestamp
        self.started = min(self.started or when, when)
        self.ended = max(self.ended, when)
        self.saw(RAN, event.programs, when)
        if event.skill and event.kind in (events.SKILL, events.CALL):
            self.saw(LOADED, [name_key(event.skill)], when)
        if event.kind == events.CALL:
            self.saw(TOUCHED, event.lessons, when)
        elif event.kind == events.RESULT and event.outcome != events.DENIED:
            self._add_result(event)
        elif event.kind == events.CHANCE:
            self.saw(event.kind, event.lessons, when)
        elif event.kind in log.ACTS:
            kind = CHORE_FAILED if (event.kind, event.outcome) == (events.CHORE, events.FAILED) else event.kind
            self.saw(kind, [f"{lesson} {_call(event)}" for lesson in event.lessons], when)
        if event.kind == events.BLOCKED:
            self.saw(STOPPED, [_call(event)], when)

    def absorb(self, other: Record) -> None:
        """Add a newer record of this session, or that of a fork."""
        for name, join in _JOINS.items():
            setattr(self, name, join([getattr(self, name), getattr(other, name)]))
        for kind, times in other.times.items():
            for name, when in times.items():
                self.saw(kind, [name], when)
        self.runs |= other.runs
        self.compact()

    def compact(self) -> None:
        """Drop the runs that passed, but for each program's first after a failure: all that a recovery needs."""
        kept: dict[str, list[str]] = {}
        passed: set[str] = set()
        endings = {PASSED, FAILED}
        for call, run in sorted(self.runs.items(), key=lambda item: (item[1][0], item[0])):
            _, ending, *programs = run
            if len(kept) >= 2 * MAX_RUNS or (len(kept) >= MAX_RUNS and ending in endings):
                continue
            if ending != PASSED:
                kept[call] = run
                endings.add(ending)
                passed = set()
            elif kept and not passed.issuperset(programs):
                kept[call] = run
                passed.update(programs)
        self.runs = kept

    def _add_result(self, event: events.Event) -> None:
        call = _call(event)
        if call in self.of(STOPPED):
            self.saw(ALLOWED, [call], event.timestamp)
        work = [label for label in event.programs if label not in INCIDENTAL]
        if event.signature or (work and event.outcome != events.REJECTED):
            ending = PASSED if event.outcome == events.OK else FAILED
            self.runs.setdefault(call, [event.timestamp, event.signature or ending, *work])


class Records:
    """Some of a project's records, by the hash of the session's id. Each is read when it is first asked for."""

    def __init__(self, project: Project) -> None:
        self.known: dict[str, Record] = {}
        self.skipped_lines = 0  # of the log, which could not be read
        self._project = project
        self._folder = os.path.join(project.lasting, "records")
        self._old = old_sessions(project)
        self._as_read: dict[str, int] = {}

    def of(self, session: str) -> Record:
        if session not in self.known:
            record = self.known[session] = self._read(session)
            self._as_read[session] = _fingerprint(record)
            if session in self._old:
                record.absorb(Record(old_record(self._project, session)))
        return self.known[session]

    def load_all(self) -> None:
        for session in (*local_state.names(self._project, self._folder), *self._old):
            self.of(session)

    def add_lines(self, lines: Iterable[bytes]) -> None:
        reader = log.LogReader(lines)
        stream = (event for event in reader if event.session and event.timestamp[:4].isdigit())
        while batch := list(islice(stream, BATCH_LINES)):
            records = {session: self.of(startup.digest(session)) for session in {event.session for event in batch}}
            for event in batch:
                record = records[event.session]
                record.add(event)
                if event.kind == events.CALL:
                    record.logged = min(record.logged or event.timestamp, event.timestamp)
            for record in records.values():
                record.compact()
        self.skipped_lines += reader.skipped_lines

    def add_reviews(self) -> None:
        for session, review in load_reviews(self._project).items():
            record = self.of(session)
            record.started = earliest([record.started, review.started])
            record.ended = max(record.ended, review.ended)
            record.reviewed = max(record.reviewed, review.ended or record.ended or events.timestamp())
            record.saw(REVIEWED, review.programs, review.started)
            record.saw(RAN, set(review.programs) - record.of(RAN).keys(), review.started)

    def update(self) -> None:
        """Add the logs and the reviews, and save. Where nothing can be written, the same is worked out next time."""
        for path in (*log.links(self._project, deleted=True), self._project.log):
            self.add_lines(log.lines_of(path))
        self.add_reviews()
        try:
            self.save()
        except (SessionwatchError, OSError):
            return

    def save(self, deadline: float = float("inf")) -> bool:
        """Add those that have changed to their files: at least one, however late. Return whether all were saved."""
        for session, record in self.known.items():
            if session not in self._old and _fingerprint(record) == self._as_read[session]:
                continue
            os.makedirs(self._folder, mode=0o700, exist_ok=True)
            with Lock(os.path.join(self._project.lasting, "records.lock"), patience=2):
                newest = self._read(session)
                newest.absorb(record)
                local_state.save(self._project, os.path.join(self._folder, f"{session}.json"), newest.stored())
            if session in self._old:
                remove_old_record(self._project, session)
            if time.monotonic() > deadline:
                return False
        return True

    def _read(self, session: str) -> Record:
        return Record(local_state.load(self._project, os.path.join(self._folder, f"{session}.json")))


def keep_lines(project: Project, lines: list[bytes]) -> None:
    """Add some lines of the log to the stored records, or raise."""
    records = Records(project)
    records.add_lines(lines)
    records.save()


def name_key(name: str) -> str:
    """Return the hash by which a record knows an instruction file in any checkout, or a skill of any plugin."""
    return startup.digest(name.replace("\\", "/").rpartition("/")[2].rpartition(":")[2])


def _call(event: events.Event) -> str:
    return startup.digest(event.id or event.timestamp)


def _fingerprint(record: Record) -> int:
    return hash(repr(sorted(record.stored().items())))


def _entries(value: object, kind: type) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {}
    return {name: entry for name, entry in value.items() if isinstance(entry, kind)}
