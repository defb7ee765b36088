"""The next, firmer delivery for an approved lesson that keeps coming back."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sessionwatch.deliver.catalog import kinds, typed
from sessionwatch.deliver.kinds import KINDS
from sessionwatch.deliver.kinds.base import Kind
from sessionwatch.deliver.kinds.check import Check
from sessionwatch.lessons.delivery import Delivery
from sessionwatch.lessons.lesson import Lesson


class NextStep(NamedTuple):
    form: str
    command: str  # the whole `sessionwatch approve ...`. CHECK in it is for the reader to fill in.
    sentence: str  # what the new delivery does; empty for a check that is still to be written


def step_up(lesson: Lesson) -> NextStep | None:
    """Return the next step, or None at the top. Its command keeps the lesson's deliveries of other kinds."""
    have = typed(lesson.deliveries)
    step = _suggested_step(lesson, have) or _usual_step(lesson, have)
    if step is None:
        return None
    kept = [delivery for delivery in have if delivery.form != step.form]
    return NextStep(step.form, _command(lesson, [*kept, step]), step.sentence())


def approve_command(lesson: Lesson, deliveries: Iterable[Delivery]) -> str:
    """Return the command that gives a lesson these deliveries and no others."""
    return _command(lesson, typed(deliveries))


def _suggested_step(lesson: Lesson, have: Sequence[Kind]) -> Kind | None:
    """Return the guard or checks that a review suggested, if that is new and no gentler than what the lesson has."""
    firmest = max((KINDS.index(delivery.form) for delivery in have), default=0)
    acting = [entry for delivery in have for entry in delivery.entries(lesson)]
    for suggested in _suggested(lesson):
        is_new = any(entry not in acting for entry in suggested.entries(lesson))
        if suggested.is_replayed and is_new and KINDS.index(suggested.form) >= firmest:
            return suggested
    return None


def _usual_step(lesson: Lesson, have: Sequence[Kind]) -> Kind | None:
    for kind in kinds().values():
        if step := kind.next_step(lesson, have):
            return step
    return None


def _suggested(lesson: Lesson) -> list[Kind]:
    return typed([lesson.suggestion]) if lesson.suggestion else []


def _command(lesson: Lesson, wanted: list[Kind]) -> str:
    words = ["sessionwatch", "approve", lesson.id]
    for form in dict.fromkeys(delivery.form for delivery in wanted):
        words += ["--as", form, *_arguments(lesson, kinds()[form], wanted)]
    return shlex.join(words)


def _arguments(lesson: Lesson, kind: type[Kind], wanted: list[Kind]) -> list[str]:
    """Return the flags for one kind. Without any, `approve` takes what the lesson has, or else the suggestion."""
    deliveries = kind.among(wanted)
    have = kind.among(typed(lesson.deliveries))
    if deliveries == have:
        return []
    words = [word for delivery in deliveries for word in delivery.arguments()]
    if not have and deliveries == _suggested(lesson):
        other_flags = {flag for delivery in wanted if not isinstance(delivery, kind) for flag in delivery.flags}
        if kind is Check or other_flags.intersection(words):  # JSON is hard to read, and a --path would bind both
            return []
    return words
