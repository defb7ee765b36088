"""One approved lesson's record on this machine."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from sessionwatch.report.actions import Actions, times_of
from sessionwatch.report.chances import Chance, chance_in, sighted_in
from sessionwatch.report.delivered import Dates
from sessionwatch.report.lookup import Bits, SessionLookup
from sessionwatch.report.misses import rule_misses, trigger_misses
from sessionwatch.report.periods import Period
from sessionwatch.report.results import Counts
from sessionwatch.report.subject import Subject


@dataclass
class Observed:
    """What the deliveries were seen to do since the approval. The first three count calls, and the rest sessions."""

    blocked: int = 0
    allowed: int = 0
    recalled: int = 0
    reminded: int = 0
    held: int = 0
    heeded: int = 0
    overridden: int = 0

    def add(self, actions: Actions) -> None:
        self.blocked += len(actions.blocked)
        self.allowed += len(actions.allowed)
        self.recalled += len(actions.recalled)
        if actions.reminded:
            self.reminded += 1
        if actions.held:
            self.held += 1
        if actions.heeded:
            self.heeded += 1
        if actions.overridden:
            self.overridden += 1


class Measure:
    def __init__(self, subject: Subject, dates: Dates, lookup: SessionLookup) -> None:
        self.lesson = subject.lesson
        self.subject, self.dates, self.lookup = subject, dates, lookup
        self.observed = Observed()
        self.spoke_in: Bits = 0
        self.sighted = 0  # sessions since the approval in which a review saw the lesson come back
        self.rule_missed_in = rule_misses(subject, dates, lookup)
        self._missed = trigger_misses(subject, dates, lookup)
        self.missed_in = lookup.bits(self._missed)

        keys = [*subject.ids, *subject.signatures, *subject.check_keys, *subject.sightings, *subject.known_at_approval]
        places = lookup.mentioning(keys) | lookup.spanning(dates.since) | self._missed
        judged = self._judge(places)
        clean, waiting = self._uneventful()
        after = lookup.since(dates.since) & ~lookup.bits(places)
        before = ~after & ~lookup.bits(places)
        earlier = [chance for chance in judged if not chance.is_after]
        later = [chance for chance in judged if chance.is_after]
        self.before = Period(earlier, clean & before, waiting & before, self._newest_first)
        self.after = Period(later, clean & after, waiting & after, self._newest_first)

    @cached_property
    def counts(self) -> Counts:
        return Counts(self.before.rate, self.after.rate, self.after.heeded, self._never_acted())

    @cached_property
    def result(self) -> str:
        return self.counts.result

    @cached_property
    def rule_loaded_in(self) -> Bits:
        return self._loaded_in(self.subject.rule_key)

    @cached_property
    def skill_used_in(self) -> Bits:
        return self._loaded_in(self.subject.skill_key)

    @cached_property
    def elsewhere(self) -> int:
        """Count teammates' sessions since the approval. We hear of those alone in which it recurred."""
        count = 0
        for sighting in self.lesson.evidence:
            if sighting.session in self.subject.known_at_approval or sighting.date < str(self.dates.approved.date()):
                continue
            if not self.lookup.mentioning([sighting.session, *sighting.anchors]):
                count += 1
        return count

    def _judge(self, places: set[int]) -> list[Chance]:
        chances = []
        spoke_in = []
        for place in sorted(places):
            session = self.lookup.sessions[place]
            actions = Actions(session.tally, self.subject.ids, self.dates.since)
            self.observed.add(actions)
            if actions.first:
                spoke_in.append(place)
            is_later = session.started >= self.dates.since and self.subject.known_at_approval.isdisjoint(session.hashes)
            if is_later and sighted_in(session, self.subject, actions):
                self.sighted += 1
            chance = chance_in(session, self.subject, self.dates.since, place in self._missed)
            if chance:
                chances.append(chance)
        self.spoke_in = self.lookup.bits(spoke_in)
        return chances

    def _uneventful(self) -> tuple[Bits, Bits]:
        """Return the sessions that are clean chances unless they name the lesson, and those that wait for a review."""
        if self.subject.checks:
            return 0, 0
        if self.subject.is_general:
            occasions, reviewed = self.lookup.with_content, self.lookup.heard_out
        else:
            occasions, reviewed = self.lookup.running(self.subject.programs)
        if self.subject.signatures:
            return occasions, 0
        return reviewed, occasions & ~reviewed

    def _newest_first(self, sessions: Bits) -> Iterator[Chance]:
        for session in self.lookup.newest_first(sessions):
            chance = chance_in(session, self.subject, self.dates.since)
            if chance:
                yield chance

    def _loaded_in(self, key: str) -> Bits:
        places = []
        for place in self.lookup.mentioning([key]):
            tally = self.lookup.sessions[place].tally
            times = [*times_of(tally.loaded, [key]), *times_of(tally.skills, [key])]
            if any(when >= self.dates.approved for when in times):
                places.append(place)
        return self.lookup.bits(places)

    def _never_acted(self) -> bool:
        """Say whether the records show that no delivery has reached the agent. Lack of records shows nothing."""
        subject = self.subject
        if self.spoke_in or self.rule_loaded_in or self.skill_used_in:
            return False
        if subject.rule or subject.skill:
            return bool(self.lookup.instructed & self.lookup.since(self.dates.approved))
        return bool(subject.acting)
