"""The argument that names a lesson, and a decision in a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from sessionwatch.cli.output import current_project, plain, print_json, say, show, styled, warn
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.text import counted

if TYPE_CHECKING:
    from sessionwatch.deliver.deciding import Decision


def lesson_ids() -> list[str]:
    """Return the ids for shell completion, which must not fail."""
    from sessionwatch.lessons.store import load_store

    try:
        return [name for lesson in load_store(current_project()) for name in (lesson.id, lesson.proposal) if name]
    except SessionwatchError:
        return []


LessonId = Annotated[
    str,
    typer.Argument(
        metavar="ID", autocompletion=lesson_ids, help="A lesson's id, a unique prefix of it, or its PROP-NNN."
    ),
]


def show_decision(decision: Decision, as_json: bool, **more: object) -> None:
    from sessionwatch.deliver.deciding import Verb

    _show_warnings(decision)
    if as_json:
        print_json(decision.as_json() | more)
        return
    lesson = decision.lesson
    forms = f" as {' and '.join(lesson.forms)}" if lesson.forms else ""
    show(styled(f"{decision.verb.value} {lesson.id}{forms}: ", "green"), plain(lesson.title))
    for path in decision.written:
        say(f"  wrote {path}", dim=True)
    for path in decision.removed:
        say(f"  removed {path}", dim=True)
    if decision.mirrors:
        say(f"  updated {counted(len(decision.mirrors), 'mirror file')}", dim=True)
    if decision.verb is Verb.APPROVED and lesson.proposed_fix and lesson.target:
        say(f"The review also proposed a change, which is yours to make, in {lesson.target}:")
        say(f"  {lesson.proposed_fix}")
    if decision.verb is Verb.ADDED:
        say(f"To put it to work: sessionwatch approve {lesson.id}")


def _show_warnings(decision: Decision) -> None:
    for warning in decision.warnings:
        warn(warning)
    if decision.lesson.deliveries:
        remedy = f"To replace it: sessionwatch approve {decision.lesson.id} --force"
    else:
        remedy = f"To remove it: sessionwatch retire {decision.lesson.id} --force"
    for path in decision.kept:
        warn(f"{path} was edited by hand, so it stays. {remedy}")
