"""From when a lesson's deliveries could act on this machine. No earlier session may be held against them."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone

from sessionwatch.checks.triggers import CHECK, load_triggers
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.project import Project
from sessionwatch.records.arrivals import RULE_FILE, Arrival, load_arrivals, save_arrivals
from sessionwatch.replay.baseline_keys import trigger_key
from sessionwatch.report.actions import Actions, earliest, times_of
from sessionwatch.report.lookup import SessionLookup
from sessionwatch.report.moments import LONG_AGO, moment
from sessionwatch.report.subject import Subject

CLOCK_SLACK = timedelta(days=1)  # teammates' clocks differ a little


@dataclass
class Dates:
    approved: datetime
    since: datetime  # what comes later is "since the approval"
    is_misdated: bool = False  # the store dates the approval in the future, so `approved` is an estimate
    arrived: dict[str, datetime] = field(default_factory=dict)  # by the keys of `records.arrivals`
    noticed: dict[str, datetime] = field(default_factory=dict)
    absent: set[str] = field(default_factory=set)  # deliveries that the project's files do not hold now


class Calendar:
    """Dates the deliveries of a project's lessons, and notes those that it meets for the first time."""

    def __init__(self, project: Project, lookup: SessionLookup, now: datetime) -> None:
        self.project, self.lookup, self.now = project, lookup, now
        self._arrivals = load_arrivals(project)
        self._has_news = False
        self._compiled = {trigger_key(trigger) for trigger in load_triggers(project)}

    def dates_of(self, subject: Subject) -> Dates:
        lesson = subject.lesson
        approved = moment(lesson.approved_at or lesson.reviewed_on or str(lesson.last_seen))
        dates = Dates(approved, approved)
        if self._is_future(approved):
            estimate = self._first_sign(subject, LONG_AGO) or self.now
            dates = Dates(estimate, estimate, is_misdated=True)
        for key, (path, is_there) in self._files(subject).items():
            if not is_there:
                dates.absent.add(key)
            arrival = self._arrival(lesson.id, key, path if is_there else "")
            if arrival:
                dates.arrived[key] = max(moment(arrival.time), dates.approved)
                dates.noticed[key] = max(moment(arrival.noticed), dates.approved)
        if subject.checks:
            dates.since = self._checks_began(subject, dates)
        return dates

    def save(self) -> None:
        if self._has_news:
            with suppress(SessionwatchError, OSError):  # the same can be worked out again
                save_arrivals(self.project, self._arrivals)

    def _files(self, subject: Subject) -> dict[str, tuple[str, bool]]:
        """Return the file of each delivery that ought to act by itself, and whether that file holds it."""
        files = {}
        for trigger in subject.acting:
            key = trigger_key(trigger)
            path = self.project.checks if trigger["as"] == CHECK else self.project.rules
            files[key] = path, key in self._compiled
        if subject.rule:
            path = str(subject.rule.path(self.project, subject.lesson))
            files[RULE_FILE] = path, os.path.isfile(path)
        return files

    def _arrival(self, lesson_id: str, key: str, path: str) -> Arrival | None:
        """Return the noted arrival. Without one, all that is sure is that it was there when its file was written."""
        known = self._arrivals.get(lesson_id, {}).get(key)
        if known and not self._is_future(moment(known.time)):
            return known
        if not os.path.isfile(path):
            return None
        written = datetime.fromtimestamp(os.path.getmtime(path), timezone.utc)
        arrival = Arrival(min(written, self.now).isoformat(), self.now.isoformat())
        self._arrivals.setdefault(lesson_id, {})[key] = arrival
        self._has_news = True
        return arrival

    def _checks_began(self, subject: Subject, dates: Dates) -> datetime:
        """Return when the checks began here. They are replayed on earlier sessions too, which are not their fault."""
        approved = dates.approved
        revised = moment(subject.lesson.checks_approved_at)
        if not self._is_future(revised):
            approved = max(approved, revised)
        keys = [key for key in map(trigger_key, subject.checks) if key in dates.arrived]
        arrived = min((dates.arrived[key] for key in keys), default=approved)
        is_exact = all(dates.arrived[key] == dates.noticed[key] for key in keys)  # they were approved here
        if arrived > approved and not is_exact:
            arrived = min(arrived, self._first_sign(subject, approved) or arrived)
        return max(arrived, approved)

    def _first_sign(self, subject: Subject, since: datetime) -> datetime | None:
        """Return the first moment at which the hooks or the host are known to have had the lesson."""
        signs = []
        for place in self.lookup.mentioning([*subject.ids, *subject.file_keys]):
            session = self.lookup.sessions[place]
            actions = Actions(session.tally, subject.ids, since)
            loaded = []
            if not subject.acting:
                loaded = times_of(session.tally.loaded | session.tally.skills, subject.file_keys)
            when = earliest([actions.first, actions.chance, *loaded])
            if when:
                signs.append(min(when, self.now))
        return earliest(signs)

    def _is_future(self, when: datetime) -> bool:
        return when > self.now + CLOCK_SLACK
