"""From a person's flags and a review's suggestion to the deliveries that will be stored."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from sessionwatch.core.errors import SessionwatchError, UsageError
from sessionwatch.core.project import Project
from sessionwatch.core.redaction import for_sharing
from sessionwatch.deliver.catalog import kinds, typed, unknown_part
from sessionwatch.deliver.kinds.base import FileKind, Kind
from sessionwatch.deliver.kinds.check import Check
from sessionwatch.deliver.kinds.recall import Recall
from sessionwatch.deliver.kinds.rule import Rule
from sessionwatch.deliver.kinds.skill import Skill
from sessionwatch.deliver.request import Planning, Request
from sessionwatch.lessons.delivery import Delivery
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.store import Store


def plan_deliveries(planning: Planning) -> list[Kind]:
    """Return what an approval would deliver, or raise why it is refused."""
    lesson, request = planning.lesson, planning.request
    if not lesson.action:
        raise SessionwatchError(f"{lesson.id} has no text. Give it some with `sessionwatch edit {lesson.id}`.")
    defaults = _defaults(planning)
    forms = _forms_asked_for(request) or [delivery.form for delivery in defaults]
    _check_flags(forms, request)
    planned = []
    for form in dict.fromkeys(forms):
        kind = kinds()[form]
        known = kind.among(typed(lesson.deliveries)) or kind.among(_suggested(lesson)) or kind.among(defaults)
        planned += kind.plan(planning, known)
    _check_sharing([delivery for delivery in planned if delivery not in typed(lesson.deliveries)])
    return planned


def plan_suggestion(project: Project, store: Store, lesson: Lesson, suggestion: Delivery) -> Delivery:
    """Return a review's suggestion as it should be stored, or raise why `approve` would refuse it."""
    kind = kinds()[suggestion.form]
    planning = Planning(project, store, lesson, Request())
    given = kind.from_options(suggestion.options)
    if isinstance(given, Skill) and (reminder := Check.reminder_at_skill(planning)):
        return reminder.stored()
    planned = kind.plan(planning, [given])
    _check_sharing(planned)
    if isinstance(given, Check):
        return Check.joined(Check.among(planned)).stored()
    if isinstance(planned[0], FileKind):
        return replace(planned[0], name="").stored()  # a file gets its name when it is approved
    if isinstance(given, Recall):
        return Recall().stored()  # and a recall its errors
    return planned[0].stored()


def automatic_request(lesson: Lesson) -> Request | None:
    """Return how `auto_approve` delivers a lesson: never as anything that stops the agent. None if it cannot."""
    if lesson.written_rule:  # an audit is there to show a person the replay first
        return None
    if any(delivery.stops for delivery in _suggested(lesson)):
        return Request(forms=(Rule.form,))
    return Request()


def _suggested(lesson: Lesson) -> list[Kind]:
    return typed([lesson.suggestion]) if lesson.suggestion else []


def _defaults(planning: Planning) -> list[Kind]:
    """Return what the lesson has, or else what was suggested, or else a skill."""
    lesson = planning.lesson
    if have := typed(lesson.deliveries):
        return have
    suggested = _suggested(lesson)
    if Recall.among(suggested) and not lesson.signatures:
        suggested = []
    if suggested and not Skill.among(suggested):
        return suggested
    if not _forms_asked_for(planning.request):
        _refuse_to_guess(lesson)
    return [Check.reminder_at_skill(planning) or Skill()]


def _refuse_to_guess(lesson: Lesson) -> None:
    for delivery in [*lesson.deliveries, lesson.suggestion]:
        if delivery and (part := unknown_part(delivery)):
            raise SessionwatchError(
                f"{lesson.id} has {part}, which needs a newer sessionwatch. Update it, or choose a delivery with --as."
            )
    if lesson.written_rule:
        raise UsageError(
            f"{lesson.id} is written in {lesson.written_rule.file} already, and no check was suggested for it. "
            "Give one with --check."
        )


def _forms_asked_for(request: Request) -> list[str]:
    """Return those of --as. Without it, a flag that only one kind takes asks for that kind. --check always does."""
    forms = list(request.forms)
    for flag in request.flags_given():
        takers = _kinds_that_take(flag)
        if len(takers) == 1 and (not request.forms or flag in Check.flags):
            forms += takers
    return forms


def _check_flags(forms: list[str], request: Request) -> None:
    for flag in request.flags_given():
        takers = _kinds_that_take(flag)
        if not set(takers) & set(forms):
            remedy = " or ".join(f"--as {form}" for form in takers)
            raise UsageError(f"{flag} describes a {' or a '.join(takers)}. Add {remedy}.")


def _check_sharing(deliveries: list[Kind]) -> None:
    for text in _texts_in([delivery.stored().options for delivery in deliveries]):
        if for_sharing(text) != text:
            raise SessionwatchError(
                "A command, path or phrase holds a home folder or an e-mail address, and would be committed. "
                "Leave that part out."
            )


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _texts_in(item)


def _kinds_that_take(flag: str) -> list[str]:
    return [form for form, kind in kinds().items() if flag in kind.flags]
