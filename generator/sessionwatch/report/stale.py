"""Signs that a lesson needs a person's attention, and what to do about them. Nothing is retired automatically."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from sessionwatch.checks.check_language import HOLD, MOMENTS, REMIND
from sessionwatch.core.text import counted
from sessionwatch.deliver.catalog import typed
from sessionwatch.deliver.kinds.base import Kind
from sessionwatch.deliver.kinds.check import Check
from sessionwatch.deliver.kinds.rule import Rule
from sessionwatch.deliver.ladder import approve_command, step_up
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.report.gone_files import ProjectFiles
from sessionwatch.report.lookup import Bits
from sessionwatch.report.measures import Measure
from sessionwatch.report.misses import FULL_HOST
from sessionwatch.report.moments import moment
from sessionwatch.report.results import NOT_HELPING

BROKEN, NOISY, CONTRADICTED, UNUSED, FILE_GONE = "broken", "noisy", "contradicted", "unused", "file-gone"
UNUSED_DAYS = 60
UNUSED_SESSIONS = 20
MIN_OVERRIDDEN = 3


class Remedy(NamedTuple):
    label: str
    command: str


def stale_signs(measure: Measure, files: ProjectFiles, now: datetime) -> dict[str, str]:
    """Return each sign's name, with the sign in words."""
    lesson, seen, counts = measure.lesson, measure.observed, measure.counts
    signs = {}
    missed = _still_missed(measure.missed_in, measure.spoke_in)
    unloaded = _still_missed(measure.rule_missed_in, measure.rule_loaded_in)
    if missed:
        signs[BROKEN] = f"broken: it should have acted in {counted(missed, 'session')}, and did not"
    elif unloaded:
        sessions = counted(unloaded, "session")
        signs[BROKEN] = f"broken: its rule was not loaded in {sessions} (is its file on every branch?)"
    if measure.subject.holds and seen.overridden >= MIN_OVERRIDDEN and 2 * seen.overridden > seen.held:
        signs[NOISY] = f"noisy: {seen.overridden:,} of its {seen.held:,} holds were overridden"
    if lesson.contradictions:
        signs[CONTRADICTED] = f"contradicted in {counted(len(lesson.contradictions), 'session')}"
    # With nothing to compare it with, as on a new teammate's machine, a rare recurrence is no reason to give up.
    is_frequent = 2 * counts.after.recurred > counts.after.chances
    if measure.result == NOT_HELPING and (counts.before.recurred or is_frequent):
        signs[NOT_HELPING] = "not helping"
    idle = _idle_sessions(measure, now)
    if idle:
        signs[UNUSED] = f"unused in the last {counted(idle, 'session')}"
    gone = files.gone(measure.subject.paths, " ".join([lesson.trigger, lesson.action, *lesson.steps]))
    if gone:
        verb = "is" if len(gone) == 1 else "are"
        signs[FILE_GONE] = f"names {', '.join(gone)}, which {verb} gone"
    return signs


def remedies(measure: Measure, signs: dict[str, str]) -> Iterator[Remedy]:
    """Yield what a person can do about these signs, the likeliest first."""
    lesson = measure.lesson
    retire = f"sessionwatch retire {shlex.quote(lesson.id)}"
    if BROKEN in signs:
        yield _mending(measure)
        if signs.keys() <= {BROKEN, NOT_HELPING}:  # a delivery that did not act has not been tried
            return
    elif NOISY in signs:
        softer = [delivery.stored() for delivery in _softened(lesson)]
        if softer:
            yield Remedy("soften it", approve_command(lesson, softer))
    elif signs.keys() == {NOT_HELPING}:
        step = step_up(lesson)
        if step:
            yield Remedy("step up", step.command)
    if signs:
        yield Remedy("retire it", retire)


def _still_missed(missed: Bits, acted: Bits) -> int:
    """Count the sessions that were missed since the last in which it acted. A fault that was mended is none."""
    return (missed >> acted.bit_length()).bit_count()


def _mending(measure: Measure) -> Remedy:
    if measure.dates.absent:
        return Remedy("write it again", "sessionwatch sync")
    last = next(measure.lookup.newest_first(measure.missed_in), None)
    if last and last.tally.host != FULL_HOST:
        return Remedy("install the hooks", f"sessionwatch install --host {last.tally.host}")
    return Remedy("find the cause", "sessionwatch doctor")


def _softened(lesson: Lesson) -> list[Kind]:
    """Return the deliveries with each hold as a reminder. The end of a turn has none, so there a rule stands in."""
    softer: list[Kind] = []
    is_dropped = False
    for delivery in typed(lesson.deliveries):
        if not isinstance(delivery, Check):
            softer.append(delivery)
            continue
        for check in delivery.checks:
            if check["then"] != HOLD:
                softer.append(Check((check,)))
            elif REMIND in MOMENTS[check["at"]]:
                softer.append(Check(({**check, "then": REMIND},)))
            else:
                is_dropped = True
    if is_dropped and not Rule.among(softer) and not lesson.written_rule:
        softer.append(Rule())
    return softer


def _idle_sessions(measure: Measure, now: datetime) -> int:
    """Count the sessions since it last came up, if enough time and work have passed. Either alone proves nothing."""
    subject, lookup = measure.subject, measure.lookup
    if subject.forbids or not (subject.programs or subject.paths or subject.checks):
        return 0
    last = max(measure.dates.since, moment(str(measure.lesson.last_seen)), measure.after.last_time)
    if now - last < timedelta(days=UNUSED_DAYS):
        return 0
    idle = (lookup.working & lookup.since(last + timedelta(microseconds=1))).bit_count()
    return idle if idle >= UNUSED_SESSIONS else 0
