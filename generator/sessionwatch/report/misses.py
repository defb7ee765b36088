"""The sessions in which a delivery should have acted, and did not."""

from __future__ import annotations

from collections.abc import Iterator

from sessionwatch.checks import check_language as checks
from sessionwatch.checks.triggers import CHECK, GUARD, Trigger
from sessionwatch.records.arrivals import RULE_FILE
from sessionwatch.replay.baseline_keys import moment_key, trigger_key
from sessionwatch.report.actions import Actions
from sessionwatch.report.chances import hook_knew_better
from sessionwatch.report.delivered import Dates
from sessionwatch.report.lookup import Bits, SessionLookup
from sessionwatch.report.moments import LONG_AGO
from sessionwatch.report.subject import Subject

FULL_HOST = "claude"  # other hosts cannot do all that a trigger asks, but each can deny a command


def trigger_misses(subject: Subject, dates: Dates, lookup: SessionLookup) -> set[int]:
    """Return the places of the sessions in whose replay a trigger speaks, while their log shows nothing."""
    places: set[int] = set()
    for trigger in subject.acting:
        places.update(_misses_of(trigger, subject, dates, lookup))
    return places


def rule_misses(subject: Subject, dates: Dates, lookup: SessionLookup) -> Bits:
    """Return the sessions that record what the host loaded, and lack a rule that it ought to have."""
    if subject.rule is None or RULE_FILE not in dates.arrived:
        return 0
    due = lookup.instructed & lookup.since(dates.arrived[RULE_FILE])
    if subject.rule.paths:
        places = lookup.mentioning(subject.ids)
        due &= lookup.bits(place for place in places if subject.ids & lookup.sessions[place].tally.edited.keys())
    return due & ~lookup.bits(lookup.mentioning([subject.rule_key]))


def _misses_of(trigger: Trigger, subject: Subject, dates: Dates, lookup: SessionLookup) -> Iterator[int]:
    # A transcript shows a stop by itself. For anything else the log is the only witness, and it may have been lost.
    known_from = dates.arrived if _stops(trigger) else dates.noticed
    since = known_from.get(trigger_key(trigger))
    if since is None:
        return
    key = moment_key(trigger)
    for place in lookup.mentioning([key]):
        session = lookup.sessions[place]
        if key not in session.tally.slipped or session.started < since:
            continue
        if session.tally.host != FULL_HOST and not _denies_a_command(trigger):
            continue
        actions = Actions(session.tally, subject.ids, LONG_AGO)
        if actions.first or (trigger["as"] == CHECK and hook_knew_better(session, subject, actions)):
            continue
        yield place


def _stops(trigger: Trigger) -> bool:
    if trigger["as"] == CHECK:
        return trigger["check"]["then"] in (checks.HOLD, checks.DENY)
    return trigger["as"] == GUARD and not trigger.get("ask")


def _denies_a_command(trigger: Trigger) -> bool:
    if trigger["as"] == CHECK:
        return _stops(trigger) and trigger["check"]["at"] == checks.COMMAND
    return _stops(trigger)
