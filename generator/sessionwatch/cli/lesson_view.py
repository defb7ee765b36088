"""Lessons in a terminal: the list, one lesson with quotes of its evidence, and what a decision did."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator
from typing import Any

from sessionwatch.cli.output import plain, print_json, say, show, styled, warn, wrapped
from sessionwatch.core.errors import BadFileError
from sessionwatch.core.project import Project
from sessionwatch.core.text import counted, shorten
from sessionwatch.deliver.decisions import Decision, Verb
from sessionwatch.deliver.deliveries import WATCHING, describe, known, newer_deliveries
from sessionwatch.deliver.rewording import reworded_lessons
from sessionwatch.lessons.lesson import APPROVED, OBSERVED, PROPOSED, REJECTED, RETIRED, Lesson
from sessionwatch.sessions.quotes import Quote, quote_evidence

MOST_QUOTED_LESSONS = 30  # each costs the reading of a transcript
MOST_QUOTES = 5
MOST_DATES = 5

_COLORS = {PROPOSED: "yellow", OBSERVED: None, APPROVED: "green", RETIRED: "blue", REJECTED: "red"}
_LABEL_WIDTH = 10


def show_table(project: Project, lessons: list[Lesson]) -> None:
    reworded = _reworded_ids(project, lessons)
    waiting = reworded | {lesson.id for lesson in lessons if lesson.is_waiting}
    order = list(_COLORS)
    lessons = sorted(lessons, key=lambda lesson: (lesson.id not in waiting, order.index(lesson.status), -lesson.count))
    quotable = [lesson for lesson in lessons if lesson.evidence and lesson.status not in (RETIRED, REJECTED)]
    quotes = _quotes(project, quotable[:MOST_QUOTED_LESSONS], most=1)

    details = {lesson.id: "reworded" if lesson.id in reworded else _detail(lesson) for lesson in lessons}
    id_width = max(len(lesson.id) for lesson in lessons)
    detail_width = max(8, *map(len, details.values()))
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 200
    room = width - id_width - detail_width - 26
    lines = [styled(f"{'ID':<{id_width}}  {'STATUS':<8}  {'DETAIL':<{detail_width}}  SEEN  CONF  LESSON", dim=True)]
    for lesson in lessons:
        against = f" (contradicted in {len(lesson.contradictions)})" if lesson.contradictions else ""
        lines.append(
            plain(f"{lesson.id:<{id_width}}  ")
            + styled(f"{lesson.status:<8}  {details[lesson.id]:<{detail_width}}  ", _COLORS[lesson.status])
            + plain(f"{lesson.count:>4}  {lesson.confidence:<4g}  ")
            + plain(shorten(lesson.title, max(room - len(against), 20)))
            + styled(against, "red")
        )
        notes = [shorten(quote.sentence(), max(width - id_width - 2, 40)) for quote in quotes.get(lesson.id, [])]
        notes += _delivery_notes(lesson)
        lines += [styled(f"{'':<{id_width}}  {note}", dim=True) for note in notes]
    show("\n".join(lines))
    if len(quotable) > MOST_QUOTED_LESSONS:
        say("\n`sessionwatch show ID` quotes the evidence of any lesson.", dim=True)
    if waiting:
        say(f"\n{len(waiting)} waiting for your decision: sessionwatch approve", dim=True)
    warn(*newer_deliveries(lessons))
    warn_of_changed_rules(project, lessons)


def show_lesson(project: Project, lesson: Lesson) -> None:
    say(lesson.title, bold=True)
    facts = [lesson.id, lesson.proposal, lesson.family, lesson.status]
    say(" · ".join(filter(None, facts)) + "\n", _COLORS[lesson.status])
    quotes = _quotes(project, [lesson], MOST_QUOTES).get(lesson.id, [])
    for label, text in [*_words(lesson), *_evidence(lesson, quotes), *_deliveries(lesson)]:
        if text:
            show(styled(f"{label:<{_LABEL_WIDTH}}", dim=True), wrapped(shorten(text, 2000), _LABEL_WIDTH, sys.stdout))
    if _reworded_ids(project, [lesson]):
        say("\nThese words have changed since the lesson was approved. They wait for your approval.", "yellow")
    warn_of_changed_rules(project, [lesson])


def warn_of_changed_rules(project: Project, lessons: list[Lesson]) -> None:
    if any(lesson.written_rule for lesson in lessons):
        from sessionwatch.review.written_rules import changed_rules

        warn(*changed_rules(project, lessons).values())


def lessons_with_quotes(project: Project, lessons: list[Lesson]) -> list[dict[str, Any]]:
    """Return the lessons as JSON, each with a few quotes of its evidence."""
    most = MOST_QUOTES if len(lessons) == 1 else 1
    quotes = _quotes(project, lessons[:MOST_QUOTED_LESSONS], most)
    rows = []
    for lesson in lessons:
        rows.append({**lesson.as_json(), "quotes": [quote.as_json() for quote in quotes.get(lesson.id, [])]})
    return rows


def _quotes(project: Project, lessons: list[Lesson], most: int) -> dict[str, list[Quote]]:
    """Return quotes, but none of a lesson whose text a person had erased."""
    return quote_evidence(project, [lesson for lesson in lessons if lesson.action], most)


def _reworded_ids(project: Project, lessons: list[Lesson]) -> set[str]:
    try:
        return {lesson.id for lesson in reworded_lessons(project, lessons)}
    except BadFileError as error:  # a generated file that cannot be read is no reason to hide the store
        warn(error)
        return set()


def _detail(lesson: Lesson) -> str:
    if lesson.is_waiting:
        return lesson.proposal or "waiting"
    return "+".join(lesson.forms)


def _delivery_notes(lesson: Lesson) -> list[str]:
    """Return what the table's one word for a delivery does not tell."""
    if lesson.is_waiting and lesson.suggestion:
        return [f"suggested as a {lesson.suggestion.form}: {describe(lesson.suggestion)}"]
    return [f"{delivery.form}: {describe(delivery)}" for delivery in known(lesson.deliveries, *WATCHING)]


def _words(lesson: Lesson) -> Iterator[tuple[str, str]]:
    yield "When", lesson.trigger
    yield "Do", lesson.action
    for number, step in enumerate(lesson.steps, 1):
        yield f"  {number}.", step
    details = {
        "Verify": lesson.verify,
        "Pattern": lesson.pattern,
        "Signal": lesson.diagnostic,
        "Skill": lesson.related_skill,
        "Issue": lesson.skill_issue,
        "Target": lesson.target,
        "Fix": lesson.proposed_fix,
    }
    said = {lesson.trigger}
    for label, text in details.items():
        if text not in said:
            yield label, text
        said.add(text)
    if lesson.written_rule:
        yield "Written", f"in {lesson.written_rule.file}"


def _evidence(lesson: Lesson, quotes: list[Quote]) -> Iterator[tuple[str, str]]:
    if lesson.count or not lesson.written_rule:
        yield "Evidence", f"{counted(lesson.count, 'session')} ({_days(lesson)}), confidence {lesson.confidence:g}"
    for quote in quotes:
        yield "", f"{quote.date}: {quote.sentence()}"
    yield "Against", ", ".join(sorted(sighting.date for sighting in lesson.contradictions))


def _days(lesson: Lesson) -> str:
    days = sorted(sighting.date for sighting in lesson.evidence)
    if not days:
        return f"last {lesson.last_seen or 'date unknown'}"
    if len(days) > MOST_DATES:
        days = ["…", *days[-MOST_DATES:]]
    return ", ".join(days)


def _deliveries(lesson: Lesson) -> Iterator[tuple[str, str]]:
    for delivery in lesson.deliveries:
        yield "Delivered", f"as a {delivery.form}: {describe(delivery)}"
    if lesson.suggestion and lesson.is_open:
        yield "Suggested", f"as a {lesson.suggestion.form}: {describe(lesson.suggestion)}"


def show_decision(decision: Decision, as_json: bool, **more: object) -> None:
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
    warn(*decision.warnings)
    if decision.lesson.deliveries:
        remedy = f"To replace it: sessionwatch approve {decision.lesson.id} --force"
    else:
        remedy = f"To remove it: sessionwatch retire {decision.lesson.id} --force"
    for path in decision.kept:
        warn(f"{path} was edited by hand, so it stays. {remedy}")
