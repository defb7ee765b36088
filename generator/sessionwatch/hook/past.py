"""Tell a session's memory what happened before its checks were watching."""

from __future__ import annotations

import os
from _datetime import datetime  # type: ignore[import-not-found]  # `datetime` first builds a copy of it in Python

from sessionwatch.checks import memory
from sessionwatch.checks.memory import Memory
from sessionwatch.checks.situation import Situation, Surroundings
from sessionwatch.core import events
from sessionwatch.core.paths import bytes_in
from sessionwatch.records import log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from sessionwatch.checks.decide import Triggers
    from sessionwatch.core.project import Project

MAX_BYTES = 8 * 1024 * 1024  # of a longer transcript only the end is read
MAX_LOG_BYTES = 8 * MAX_BYTES
_WHOLE_SECONDS = len("2000-01-01T00:00:00")


class _Past(Surroundings):
    def __init__(self, present: Situation) -> None:
        self.present = present

    def roots(self) -> list[str]:
        return self.present.call.roots

    def is_elsewhere(self, folder: str) -> bool:
        return self.present.surroundings.is_elsewhere(folder)


def add_past(project: Project, now: Situation, triggers: Triggers, approved: int) -> None:
    """Add the stamps that the memory lacks, and the calls before its first."""
    past, surroundings = Memory(), _Past(now)
    turn = 0
    for event in _events(project, now.event, approved):
        earlier = Situation(event, surroundings)
        earlier.memory = past
        past.time = _microseconds(event.timestamp)
        if event.kind == events.PROMPT and event.channel == events.TYPED and not event.agent:
            turn = past.tick()
        elif event.kind == events.CALL and memory.may_change_files(earlier):
            memory.begin_call(earlier)
        elif earlier.has_run or event.kind == events.TASK_END:
            triggers.recorder.record(earlier)
    saved = now.memory.saved
    if past.saved["stamps"]:
        _drop_known_runs(past, now, triggers.recorder.awaited)
    if 0 < turn <= min(saved["stamps"].values(), default=now.memory.time):  # the hook would have seen a later one begin
        past.stamp(memory.TURN, time=turn)
    saved["stamps"] = {**past.saved["stamps"], **saved["stamps"]}
    saved["minor"] = {**past.saved["minor"], **saved["minor"]}
    first = min(saved["calls"], default=now.memory.time)
    starts = [start for start in past.saved["calls"][::2] if start < first]
    saved["calls"][:0] = past.saved["calls"][: 2 * len(starts)][-2 * memory.MAX_CALLS :]


def _drop_known_runs(past: Memory, now: Situation, prefixes: Iterable[str]) -> None:
    """Where the hook has seen a run for itself, what a transcript says of such runs does not count."""
    running = {task["run"] for task in now.memory.saved["tasks"]}
    for prefix in prefixes:
        for root in now.call.roots:
            keys = [now.key(kind, root, [prefix]) for kind in (memory.PASSED, memory.FAILED, memory.UNCLEAR)]
            if memory.hash_of(prefix, root) in running or any(now.memory.when(*key) for key in keys):
                for key in keys:
                    past.saved["stamps"].pop(memory.hash_of(*key), None)


def _events(project: Project, present: events.Event, approved: int) -> Iterator[events.Event]:
    """Yield the session's events from its transcript, with the log's times, which tell when each call began too.

    Without a transcript, the log still knows which programs ran.
    """
    if present.kind == events.CALL:
        present.catch_up()  # at a fork's first call, the host may not have written its parent's rows yet
    if not os.path.isfile(present.transcript):
        for event in log.read_log(project, log.safe_id(present.session)):
            if event.kind == events.RESULT and event.programs and _microseconds(event.timestamp) < approved:
                event.command = " && ".join(label.partition("#")[0] or "unknown" for label in event.programs)
                event.outcome = events.FAILED if event.signature else event.outcome
                yield event
        return
    from sessionwatch.hosts.transcripts import Transcript

    offset = max(os.path.getsize(present.transcript) - MAX_BYTES, 0)
    told = list(Transcript(present.transcript, present.host, offset).live_events())
    ids = {event.id.encode() for event in told if event.tool}
    since = min((event.timestamp for event in told), default="")[:_WHOLE_SECONDS]
    opening = f'{{"timestamp":"{since}'.encode()  # our lines open so, and thus sort by time
    recent = [line for line in bytes_in(project.log, MAX_LOG_BYTES, from_end=True).split(b"\n") if line >= opening]
    lines = [line for line in recent if line.partition(b'"id":"')[2].partition(b'"')[0] in ids]
    times = {(event.kind, event.id): event.timestamp for event in log.LogReader(lines)}
    for event, following in zip(told, [*told[1:], present]):
        unlogged = following.timestamp if event.kind == events.RESULT else event.timestamp  # it has its call's time
        event.timestamp = times.get((event.kind, event.id), unlogged)
        yield event


def _microseconds(timestamp: str) -> int:
    try:
        return int(datetime.fromisoformat(timestamp.replace("Z", "+00:00")).timestamp() * 1_000_000)
    except ValueError:
        return 0
