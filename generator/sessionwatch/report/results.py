"""The rule that turns counts into a result. A lesson is approved after a bad run, so a fall is not enough."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil, exp, lgamma

NOT_HELPING, HELPING, TOO_EARLY = RESULTS = ("not-helping", "helping", "too-early")

SIGNIFICANCE = 0.05
MIN_HEEDED = 3  # sessions, for helping
MIN_CHANCES = 5  # for not-helping
MIN_RECURRENCES = 3  # for not-helping
MAX_FORECAST = 1000  # chances


@dataclass(frozen=True)
class Rate:
    """In how many of its chances a mistake came back."""

    recurred: int = 0
    chances: int = 0

    def __str__(self) -> str:
        return f"{self.recurred:,} of {self.chances:,}"

    @property
    def percent(self) -> str:
        return f"{self.recurred / self.chances:.0%}"


@dataclass(frozen=True)
class Counts:
    """All that a result depends on."""

    before: Rate
    after: Rate
    heeded: int = 0  # sessions since the approval in which every stop was heeded, or the step was done for the agent
    never_acted: bool = False
    unknown: int = 0  # sessions with a hold whose outcome nobody knows. They are no chances, and never earn credit.

    @property
    def at_worst(self) -> Rate:
        """Return the rate since the approval if every unknown outcome was a recurrence."""
        return Rate(self.after.recurred + self.unknown, self.after.chances + self.unknown)

    @property
    def result(self) -> str:
        if not self.never_acted and (self.shows_heeded_stops or self.shows_a_fall):
            return HELPING
        is_enough = self.after.chances >= MIN_CHANCES and self.after.recurred >= MIN_RECURRENCES
        if is_enough and not _has_halved(self.before, self.after):
            return NOT_HELPING
        return TOO_EARLY

    @property
    def shows_heeded_stops(self) -> bool:
        return self.heeded >= MIN_HEEDED and self.heeded > self.at_worst.recurred

    @property
    def shows_a_fall(self) -> bool:
        return _has_halved(self.baseline, self.at_worst) and self.luck < SIGNIFICANCE

    @property
    def baseline(self) -> Rate:
        """Return the earlier rate without the sighting that made the lesson, which was bound to be a recurrence."""
        if not self.before.recurred:
            return self.before
        return Rate(self.before.recurred - 1, self.before.chances - 1)

    @property
    def luck(self) -> float:
        """Return how often luck alone would give so low a rate since the approval."""
        return fisher(self.baseline, self.at_worst)

    def chances_needed(self) -> int | None:
        """Return about how many more chances would settle it if they went as those so far. None if no number would."""
        return _first_to_settle(self._continued)

    def clean_chances_needed(self) -> int | None:
        """Like `chances_needed`, if the lesson acts from now on and the mistake never comes back."""
        after = self.at_worst
        return _first_to_settle(lambda more: Counts(self.before, Rate(after.recurred, after.chances + more)))

    def recurrences_needed(self) -> int | None:
        """Like `chances_needed`, if the mistake comes back every time."""
        after = self.after
        return _first_to_settle(lambda more: Counts(self.before, Rate(after.recurred + more, after.chances + more)))

    def _continued(self, more: int) -> Counts:
        total = self.after.chances + more
        growth = total / max(self.after.chances, 1)
        after = Rate(int(self.after.recurred * growth + 0.5), total)
        return replace(self, after=after, heeded=int(self.heeded * growth + 0.5), unknown=int(self.unknown * growth))


def _first_to_settle(with_more: Callable[[int], Counts]) -> int | None:
    more = 1
    while more <= MAX_FORECAST:
        if with_more(more).result != TOO_EARLY:
            return more
        more = ceil(more * 1.05)
    return None


def fisher(before: Rate, after: Rate) -> float:
    """Return the p-value of Fisher's exact test, one-sided, that the rate `after` is the lower."""
    recurred = before.recurred + after.recurred
    ways = _log_choose(before.chances + after.chances, recurred)
    total = sum(
        exp(_log_choose(after.chances, later) + _log_choose(before.chances, recurred - later) - ways)
        for later in range(max(0, recurred - before.chances), after.recurred + 1)
    )
    return min(round(total, 10), 1.0)  # rounded, so that exactly 1 in 20 is not taken for less


def _log_choose(count: int, chosen: int) -> float:
    return lgamma(count + 1) - lgamma(chosen + 1) - lgamma(count - chosen + 1)


def _has_halved(before: Rate, after: Rate) -> bool:
    if not before.recurred or not after.chances:
        return False
    return 2 * after.recurred * before.chances <= before.recurred * after.chances
