"""What the hooks did for one lesson in one session, as the log had it."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from datetime import datetime

from sessionwatch.core import events
from sessionwatch.records.tally import Intervention, Tally
from sessionwatch.report.moments import moment


class Actions:
    """Only what happened at `since` or later counts. Each of a check's events is there once, or is None."""

    def __init__(self, tally: Tally, lesson_ids: Collection[str], since: datetime) -> None:
        self._lesson_ids, self._since = lesson_ids, since
        stops = self._calls(tally.blocked)
        self.blocked = {call: when for call, when in stops.items() if call not in tally.allowed}
        self.allowed = {call: when for call, when in stops.items() if call in tally.allowed}
        self.recalled = self._calls(tally.recalled)
        self.chance = self._first(tally.checks[events.CHANCE])
        self.reminded = self._first(tally.checks[events.REMINDED])
        self.held = self._first(tally.checks[events.HELD])
        self.overridden = self._first(tally.checks[events.OVERRIDDEN])
        self.heeded = None
        if not self.overridden:  # one hold may ask for two things
            self.heeded = self._first(tally.checks[events.HEEDED])

    @property
    def first(self) -> datetime | None:
        """Return when the lesson first spoke, if it did."""
        calls = [*self.blocked.values(), *self.allowed.values(), *self.recalled.values()]
        return earliest([*calls, self.reminded, self.held])

    def _calls(self, calls: dict[str, Intervention]) -> dict[str, datetime]:
        found = {}
        for call, intervention in calls.items():
            if any(lesson in self._lesson_ids for lesson in intervention.lessons):
                found[call] = moment(intervention.time)
        return {call: when for call, when in found.items() if when >= self._since}

    def _first(self, times: dict[str, str]) -> datetime | None:
        return earliest(when for when in times_of(times, self._lesson_ids) if when >= self._since)


def times_of(times: dict[str, str], keys: Iterable[str]) -> list[datetime]:
    """Return the times that a field of a tally holds for these keys."""
    return [moment(times[key]) for key in keys if key in times]


def earliest(times: Iterable[datetime | None]) -> datetime | None:
    return min(filter(None, times), default=None)
