"""Whether a session was a chance for a lesson, and what became of it."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from sessionwatch.lessons.evidence import Sighting
from sessionwatch.records.tally import PASSED, Tally
from sessionwatch.report.actions import Actions, earliest, times_of
from sessionwatch.report.moments import moment
from sessionwatch.report.sessions import KnownSession
from sessionwatch.report.subject import Subject

# What became of a chance. UNREVIEWED is none yet: only a review could tell whether the lesson recurred there.
RECURRED, STOPPED, CLEAN, UNREVIEWED = "recurred", "stopped", "clean", "unreviewed"


@dataclass(frozen=True)
class Chance:
    when: datetime
    is_after: bool
    outcome: str
    is_heeded: bool = False  # the agent was stopped, and did not go on regardless
    was_told: bool = False  # a fix was recalled, or a reminder given
    attempts: int | None = None  # runs after the error, up to the one that passed


def chance_in(session: KnownSession, subject: Subject, since: datetime, is_missed: bool = False) -> Chance | None:
    """Return what a session shows of a lesson that acts from `since`. `is_missed`: it should have acted there."""
    actions = Actions(session.tally, subject.ids, since)
    if subject.judging_keys:
        found = _by_check(session, subject, actions, since)
    elif is_missed:
        found = session.started, RECURRED
    else:
        found = _by_evidence(session, subject, actions)
    if found is None:
        return None
    when, outcome = found
    return Chance(
        when,
        is_after=when >= since and subject.known_at_approval.isdisjoint(session.hashes),
        outcome=outcome,
        is_heeded=bool(actions.heeded or (actions.blocked and subject.blocks_prove)),
        was_told=bool(actions.recalled or actions.reminded),
        attempts=_attempts(session.tally, subject),
    )


def sighted_in(session: KnownSession, subject: Subject, actions: Actions) -> datetime | None:
    """Return when a review saw the lesson come back. A call that was stopped in time is not that."""
    for name in sorted(session.names):
        sighting = subject.sightings.get(name)
        if sighting is None:
            continue
        cited = sighting.anchors - session.names
        if not cited or not cited.issubset(actions.blocked):
            return _time_of(sighting, session)
    return None


def hook_knew_better(session: KnownSession, subject: Subject, actions: Actions) -> bool:
    """Say whether a check's silence stands against its replay, since the hook was there and saw other facts.

    It saw the disk and the branch as they were, and in a fork it began with no memory of the parent.
    """
    if actions.chance:
        return True
    return bool(session.tally.logged) and (len(session.hashes) > 1 or not subject.is_replayed_exactly)


def _by_check(
    session: KnownSession, subject: Subject, actions: Actions, since: datetime
) -> tuple[datetime, str] | None:
    """Judge by the log where the check was there, and by its replay where it was not."""
    tally = session.tally
    fired = earliest(times_of(tally.fired, subject.judging_keys))
    if fired and fired < since:
        return fired, RECURRED
    mistakes = [actions.overridden, *actions.allowed.values(), *actions.recalled.values()]
    if subject.reminders_judge:
        mistakes.append(actions.reminded)
    when = earliest(mistakes)
    if when:
        return when, RECURRED
    when = earliest([actions.held, *actions.blocked.values()])
    if when:
        return when, STOPPED
    if fired and not hook_knew_better(session, subject, actions):
        slipped = earliest(times_of(tally.slipped, subject.judging_keys))
        if slipped is None:  # something stopped the agent, but the log does not say that it was this check
            return None
        return slipped, RECURRED
    when = earliest([actions.chance, *times_of(tally.reached, subject.check_keys)])
    if when:
        return when, CLEAN
    return None


def _by_evidence(session: KnownSession, subject: Subject, actions: Actions) -> tuple[datetime, str] | None:
    """Judge by the lesson's error, by reviews, and by what a guard stopped."""
    errors = [moment(run.time) for run in session.tally.runs.values() if run.ending in subject.signatures]
    when = earliest(errors) or sighted_in(session, subject, actions)
    if when:
        return when, RECURRED
    if actions.blocked and subject.blocks_prove:
        return min(actions.blocked.values()), STOPPED
    if subject.is_general:
        if not session.has_content:
            return None
        return session.started, CLEAN if session.is_heard_out else UNREVIEWED
    return _occasion(session, subject, actions)


def _occasion(session: KnownSession, subject: Subject, actions: Actions) -> tuple[datetime, str] | None:
    """Return when the lesson could first have applied, and whether anything would have shown it coming back."""
    tally = session.tally
    if subject.checks:
        labels = []
        times = [actions.chance, *times_of(tally.reached, subject.check_keys)]
    else:
        labels = [label for label in tally.programs if subject.covers(label)]
        times = [*times_of(tally.touched, subject.ids), *actions.blocked.values()]
    when = earliest([*times, *times_of(tally.programs, labels)])
    if when is None:
        return None
    if subject.signatures or session.was_reviewed_at(when) or any(map(session.was_reviewed_with, labels)):
        return when, CLEAN
    return when, UNREVIEWED


def _attempts(tally: Tally, subject: Subject) -> int | None:
    """Count runs of the failed program, or of the lesson's, from its error until one passed. None if none did."""
    if not subject.signatures:
        return None
    failed: set[str] | None = None
    attempts = 0
    for run in sorted(tally.runs.values(), key=lambda run: run.time):
        is_the_error = run.ending in subject.signatures
        if failed is None:
            if is_the_error:
                failed = set(run.programs)
        elif is_the_error or not failed.isdisjoint(run.programs) or any(map(subject.covers, run.programs)):
            attempts += 1
            if run.ending == PASSED:
                return attempts
    return None


def _time_of(sighting: Sighting, session: KnownSession) -> datetime:
    """Return the session's last moment on the sighting's day: in doubt, a recurrence counts against the lesson."""
    if not sighting.date:
        return session.started
    day_end = moment(f"{sighting.date}T23:59:59.999Z")
    ended = moment(session.reviewed_until or session.tally.ended)
    return ended if ended.date() == day_end.date() else day_end
