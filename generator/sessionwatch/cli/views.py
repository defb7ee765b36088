"""Lessons and decisions in a terminal."""

from __future__ import annotations

import shutil
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from sessionwatch.cli.output import current_project, plain, print_json, say, show, styled, warn
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.text import counted, shorten

if TYPE_CHECKING:
    from sessionwatch.deliver.decisions import Decision
    from sessionwatch.history.trial import Trial
    from sessionwatch.lessons.lesson import Lesson


def lesson_ids() -> list[str]:
    """For shell completion, which must not fail."""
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

_COLORS = {"proposed": "yellow", "observed": None, "approved": "green", "retired": "blue", "rejected": "red"}
_FIELDS = {
    "Pattern": "pattern",
    "Signal": "diagnostic",
    "Skill": "relatedSkill",
    "Issue": "skillIssue",
    "Target": "target",
    "Fix": "proposedFix",
}
MOST_EXAMPLES = 8


def show_table(lessons: list[Lesson]) -> None:
    order = list(_COLORS)
    id_width = max(len(lesson.id) for lesson in lessons)
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 200
    lines = [styled(f"{'ID':<{id_width}}  {'STATUS':<8}  {'DETAIL':<8}  SEEN  CONF  LESSON", dim=True)]
    for lesson in sorted(lessons, key=lambda lesson: (order.index(lesson.status), -lesson.count)):
        detail = "+".join(form for form in lesson.forms) or _label(lesson)
        against = f" (contradicted in {len(lesson.contradictions)})" if lesson.contradictions else ""
        lines.append(
            plain(f"{lesson.id:<{id_width}}  ")
            + styled(f"{lesson.status:<8}  {detail:<8}  ", _COLORS[lesson.status])
            + plain(f"{lesson.count:>4}  {lesson.confidence:<4g}  ")
            + plain(shorten(lesson.title, max(width - id_width - 34 - len(against), 20)))
            + styled(against, "red")
        )
    show("\n".join(lines))
    if waiting := sum(lesson.is_waiting for lesson in lessons):
        say(f"\n{waiting} waiting for your decision: sessionwatch approve", dim=True)


def show_lesson(lesson: Lesson) -> None:
    say(lesson.title, bold=True)
    facts = [lesson.id, lesson.proposal, lesson.family, lesson.status]
    say(" · ".join(filter(None, facts)) + "\n", _COLORS[lesson.status])
    rows = [("When", lesson.trigger), ("Do", lesson.action)]
    rows += [(f"  {number}.", step) for number, step in enumerate(lesson.texts("steps"), 1)]
    said = {lesson.trigger}
    for label, key in _FIELDS.items():
        rows += [] if lesson.text(key) in said else [(label, lesson.text(key))]
        said.add(lesson.text(key))
    rows.append(("Evidence", _evidence(lesson)))
    rows.append(("Against", ", ".join(sorted(sighting.date for sighting in lesson.contradictions))))
    rows += [("Delivered", str(delivery)) for delivery in lesson.deliveries]
    rows += [("Suggested", str(lesson.suggestion))] if lesson.suggestion and lesson.is_open else []
    for label, text in rows:
        if text:
            show(styled(f"{label:<10}", dim=True), plain(shorten(text, 2000)))


def show_trial(trial: Trial) -> None:
    if not trial.calls:
        say("There are no past sessions to try this guard on.", dim=True)
        return
    past = f"{counted(trial.calls, 'call')} in {counted(len(trial.sessions), 'past session')}"
    say(f"Of {past}, this guard would have stopped {trial.stopped.total()}{':' if trial.stopped else '.'}")
    for text, times in trial.stopped.most_common(MOST_EXAMPLES):
        show(styled(f"  {times:>3} x ", dim=True), plain(text))
    if len(trial.stopped) > MOST_EXAMPLES:
        say(f"  and {len(trial.stopped) - MOST_EXAMPLES} others", dim=True)


def show_decision(verb: str, decision: Decision, as_json: bool, **more: object) -> None:
    for warning in decision.warnings:
        warn(warning)
    lesson = decision.lesson
    aim, command = ("replace", "approve") if lesson.deliveries else ("remove", "retire")
    for path in decision.kept:
        warn(f"{path} was edited by hand, so it stays. To {aim} it: sessionwatch {command} {lesson.id} --force")
    if as_json:
        print_json(decision.as_json() | more)
        return
    forms = " and ".join(form for form in lesson.forms)
    show(styled(f"{verb} {lesson.id}{f' as {forms}' if forms else ''}: ", "green"), plain(lesson.title))
    for label, paths in (("wrote", decision.written), ("removed", decision.removed)):
        for path in paths:
            say(f"  {label} {path}", dim=True)
    if decision.mirrors:
        say(f"  updated {counted(len(decision.mirrors), 'mirror file')}", dim=True)
    if verb == "Approved" and lesson.text("proposedFix") and lesson.text("target"):
        say(f"The review also proposed a change, which is yours to make, in {lesson.text('target')}:")
        say(f"  {lesson.text('proposedFix')}")
    if verb == "Added":
        say(f"To put it to work: sessionwatch approve {lesson.id}")


def _label(lesson: Lesson) -> str:
    return (lesson.proposal or "waiting") if lesson.is_waiting else ""


def _evidence(lesson: Lesson) -> str:
    days = sorted(sighting.date for sighting in lesson.evidence)
    when = ", ".join(["…"] * (len(days) > 5) + days[-5:]) or f"last {lesson.last_seen or 'date unknown'}"
    return f"{counted(lesson.count, 'session')} ({when}), confidence {lesson.confidence:g}"
