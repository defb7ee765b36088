"""Replay the checks and guards of some lessons over past sessions, so that a model can mend them and a person judge."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sessionwatch.checks.check_language import COMMAND, EDIT, TOOL
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.project import Project
from sessionwatch.core.text import counted
from sessionwatch.deliver.catalog import typed
from sessionwatch.deliver.kinds.base import Kind
from sessionwatch.deliver.kinds.check import Check
from sessionwatch.deliver.preview import refuse_guard_on_everything
from sessionwatch.lessons.delivery import Delivery
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.replay.replay import Firing, Replay, replay
from sessionwatch.replay.warnings import Caught, count_caught, of_lesson, replay_warnings
from sessionwatch.sessions.sessions import Progress

_EXAMPLES = 4
_NO_EVIDENCE = Caught(0, 0, 0)


@dataclass
class Tried:
    """One check or guard."""

    delivery: Kind
    chances: set[str] = field(default_factory=set)  # the sessions in which it applied
    fired: list[Firing] = field(default_factory=list)
    fired_sessions: set[str] = field(default_factory=set)  # a session and its forks count once

    @property
    def shows_a_breach(self) -> bool:
        """Says whether it speaks about something that the agent did. A reminder at a prompt, say, does not."""
        if isinstance(self.delivery, Check):
            return self.delivery.stops or self.delivery.checks[0]["at"] in (COMMAND, EDIT, TOOL)
        return True

    def tally(self, sessions: int) -> str:
        """Returns how often it would have spoken, as a sentence."""
        fired = len(self.fired_sessions)
        spoken = f"It would have spoken in {fired} of {counted(sessions, 'past session')}."
        excused = len(self.chances) - fired
        if excused > 0:
            return f"{spoken} In {excused} more it applied, and the rule was kept or an exception held."
        return spoken

    def examples(self, most: int = _EXAMPLES) -> list[str]:
        """Returns firings of different sessions, spread evenly from the newest to the oldest."""
        first_of_each = {firing.session: firing for firing in reversed(self.fired)}
        by_text = {firing.excerpt: firing for firing in first_of_each.values()}
        firings = sorted(by_text.values(), key=lambda firing: firing.timestamp, reverse=True)
        chosen = firings[:: max(len(firings) // most, 1)][:most]
        return [_example(firing) for firing in chosen]

    def as_json(self) -> dict[str, object]:
        return {
            "delivery": self.delivery.stored().stored(),
            "sentence": self.delivery.sentence(),
            "chances": len(self.chances),
            "fired_sessions": len(self.fired_sessions),
            "examples": self.examples(),
        }


@dataclass
class Trial:
    """All of one lesson's."""

    lesson: Lesson
    tried: list[Tried]
    sessions: int = 0
    caught: Caught = _NO_EVIDENCE
    warnings: list[str] = field(default_factory=list)
    refusal: str = ""  # why `approve` would refuse it

    @property
    def broken_sessions(self) -> set[str]:
        return {session for tried in self.tried if tried.shows_a_breach for session in tried.fired_sessions}

    @property
    def stopped_sessions(self) -> set[str]:
        return {session for tried in self.tried if tried.delivery.stops for session in tried.fired_sessions}

    def as_json(self) -> dict[str, object]:
        return {
            "lesson": self.lesson.id,
            "title": self.lesson.title,
            "sessions": self.sessions,
            "broken_sessions": len(self.broken_sessions),
            "stopped_sessions": len(self.stopped_sessions),
            "caught": self.caught.in_time,
            "sightings": self.caught.sessions,
            "checks": [tried.as_json() for tried in self.tried],
            "warnings": self.warnings,
        }


def try_deliveries(
    project: Project, wanted: Sequence[tuple[Lesson, Sequence[Delivery]]], on_progress: Progress | None = None
) -> list[Trial]:
    """Returns a trial for each lesson that has something to replay. The history is read once for all of them."""
    trials = [Trial(lesson, [Tried(kind) for kind in _one_by_one(deliveries)]) for lesson, deliveries in wanted]
    trials = [trial for trial in trials if trial.tried]
    if not trials:
        return []
    owners = []
    triggers = []
    for trial in trials:
        for tried in trial.tried:
            for trigger in tried.delivery.entries(trial.lesson):
                owners.append(tried)
                triggers.append(trigger)
    result = replay(project, triggers, on_progress)
    for tried, replayed in zip(owners, result.triggers):
        tried.chances.update(chance.session for chance in replayed.chances)
        tried.fired += replayed.fired
        tried.fired_sessions |= replayed.fired_sessions
    for trial in trials:
        _sum_up(trial, result)
    return trials


def trial_lines(trial: Trial) -> Iterator[str]:
    """Yields a trial as the model reads it."""
    yield f"{trial.lesson.id}  {trial.lesson.title}"
    for tried in trial.tried:
        yield f"  {tried.delivery.sentence()}"
        yield f"    {tried.tally(trial.sessions)}"
        yield from (f"      {example}" for example in tried.examples())
    if trial.caught.sessions and not trial.caught.misses:  # a warning says so if it misses
        yield f"  {trial.caught.sentence()}"
    yield from (f"  Warning: {warning}" for warning in trial.warnings)


def _example(firing: Firing) -> str:
    example = f"{firing.timestamp[:10]}  {firing.excerpt}"
    facts = []
    if firing.branch:
        facts.append(f"on {firing.branch}")
    if firing.asked and firing.asked != firing.excerpt:
        facts.append(f'asked: "{firing.asked}"')
    return f"{example}  ({'; '.join(facts)})" if facts else example


def _one_by_one(deliveries: Sequence[Delivery]) -> Iterator[Kind]:
    for kind in typed(deliveries):
        if isinstance(kind, Check):
            yield from (Check((check,)) for check in kind.checks)
        elif kind.is_replayed:
            yield kind


def _sum_up(trial: Trial, result: Replay) -> None:
    trial.sessions = result.sessions
    trial.caught = count_caught(result, of_lesson(result, trial.lesson), trial.lesson.evidence)
    trial.warnings = replay_warnings(result, trial.lesson)
    try:
        refuse_guard_on_everything(result, trial.lesson)
    except SessionwatchError as error:
        trial.refusal = str(error)
