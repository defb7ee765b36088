"""A lesson's chances on one side of its approval."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice
from statistics import mean

from sessionwatch.report.chances import RECURRED, UNREVIEWED, Chance
from sessionwatch.report.lookup import Bits
from sessionwatch.report.moments import LONG_AGO
from sessionwatch.report.results import Rate


@dataclass
class Period:
    judged: list[Chance]  # of the sessions that were looked at one by one
    clean: Bits  # the other sessions, in which nothing happened
    waiting: Bits  # and those that no review has seen
    newest_first: Callable[[Bits], Iterator[Chance]]

    @cached_property
    def rate(self) -> Rate:
        counted = [chance for chance in self.judged if chance.outcome != UNREVIEWED]
        return Rate(sum(chance.outcome == RECURRED for chance in counted), len(counted) + self.clean.bit_count())

    @property
    def sessions(self) -> int:
        return len(self.judged) + (self.clean | self.waiting).bit_count()

    @property
    def unreviewed(self) -> int:
        return self.sessions - self.rate.chances

    @property
    def heeded(self) -> int:
        return sum(chance.is_heeded for chance in self.judged)

    @property
    def attempts(self) -> float | None:
        recoveries = [chance.attempts for chance in self.judged if chance.attempts]
        if not recoveries:
            return None
        return round(mean(recoveries), 1)

    def latest(self, most: int) -> list[Chance]:
        """Return the chances to draw, oldest first. If not all fit, unreviewed sessions are the first to go."""
        judged, others = self.judged, self.clean | self.waiting
        if self.sessions > most and self.rate.chances:
            judged = [chance for chance in judged if chance.outcome != UNREVIEWED]
            others = self.clean
        chances = [*judged, *islice(self.newest_first(others), most)]
        return sorted(chances, key=lambda chance: chance.when)[-most:]

    @property
    def last_time(self) -> datetime:
        """Return when the lesson last came up, in a reviewed session or not."""
        chances = [*self.judged, *islice(self.newest_first(self.clean | self.waiting), 1)]
        return max((chance.when for chance in chances), default=LONG_AGO)
