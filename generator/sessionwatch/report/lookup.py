"""Find the sessions that bear on a lesson without looking at every session for every lesson.

A few sessions name the lesson or its error, and are judged one by one. Most only ran one of its programs, and only
their number matters: a set of those is an integer with a bit for each session, oldest first.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from itertools import accumulate

from sessionwatch.records.tally import FAILED, PASSED, Tally
from sessionwatch.report.moments import moment
from sessionwatch.report.sessions import KnownSession

Bits = int


class SessionLookup:
    def __init__(self, sessions: Iterable[KnownSession]) -> None:
        self.sessions = sorted(sessions, key=lambda session: session.started)
        self._starts = [session.started for session in self.sessions]
        self._ends = [moment(session.tally.ended) for session in self.sessions]
        self._latest_ends = list(accumulate(self._ends, max))
        self._mentions: dict[str, list[int]] = defaultdict(list)
        self._runs: dict[str, list[tuple[int, str]]] = defaultdict(list)
        self._run_bits: dict[str, tuple[Bits, Bits]] = {}
        for place, session in enumerate(self.sessions):
            for key in {*session.names, *_keys(session.tally)}:
                self._mentions[key].append(place)
            for label in session.tally.programs:
                for name in {label, label.partition(" ")[0]}:
                    self._runs[name].append((place, label))

    def mentioning(self, keys: Iterable[str]) -> set[int]:
        """Return the places of the sessions whose tally holds one of these names, lesson ids, errors or hashes."""
        places: set[int] = set()
        for key in keys:
            places.update(self._mentions.get(key, ()))
        return places

    def spanning(self, when: datetime) -> set[int]:
        """Return the places of the sessions that had begun, and not ended, at that moment."""
        first = bisect_left(self._latest_ends, when)
        return {place for place in range(first, bisect_left(self._starts, when)) if self._ends[place] >= when}

    def since(self, when: datetime) -> Bits:
        """Return the sessions that began at that moment or later."""
        return (1 << len(self.sessions)) - (1 << bisect_left(self._starts, when))

    def running(self, programs: Iterable[str]) -> tuple[Bits, Bits]:
        """Return the sessions that ran one of these programs, and those of them in which a review has seen that."""
        ran = reviewed = 0
        for program in programs:
            if program not in self._run_bits:
                runs = self._runs.get(program, [])
                seen = [place for place, label in runs if self.sessions[place].was_reviewed_with(label)]
                self._run_bits[program] = self.bits(place for place, _ in runs), self.bits(seen)
            ran |= self._run_bits[program][0]
            reviewed |= self._run_bits[program][1]
        return ran, reviewed

    @cached_property
    def with_content(self) -> Bits:
        return self.bits(place for place, session in enumerate(self.sessions) if session.has_content)

    @cached_property
    def heard_out(self) -> Bits:
        return self.bits(place for place, session in enumerate(self.sessions) if session.is_heard_out)

    @cached_property
    def working(self) -> Bits:
        """Return the sessions that ran any program."""
        return self.bits(place for place, session in enumerate(self.sessions) if session.tally.programs)

    @cached_property
    def instructed(self) -> Bits:
        """Return the sessions whose transcript records which instructions were loaded."""
        return self.bits(place for place, session in enumerate(self.sessions) if session.tally.instructed)

    def bits(self, places: Iterable[int]) -> Bits:
        octets = bytearray(len(self.sessions) // 8 + 1)
        for place in places:
            octets[place // 8] |= 1 << place % 8
        return int.from_bytes(octets, "little")

    def newest_first(self, bits: Bits) -> Iterator[KnownSession]:
        while bits:
            place = bits.bit_length() - 1
            bits ^= 1 << place
            yield self.sessions[place]


def _keys(tally: Tally) -> Iterator[str]:
    for times in (tally.touched, tally.skills, tally.loaded, tally.reached, tally.fired, *tally.checks.values()):
        yield from times
    for intervention in (*tally.blocked.values(), *tally.recalled.values()):
        yield from intervention.lessons
    for run in tally.runs.values():
        if run.ending not in (PASSED, FAILED):
            yield run.ending
