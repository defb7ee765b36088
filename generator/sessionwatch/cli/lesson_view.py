"""Lessons as people see them: the list, one lesson with its evidence, what a decision did, and the hook's copy."""

import json
import shutil
import sys
from collections.abc import Iterator
from typing import Any

from sessionwatch.checks.language import RUN
from sessionwatch.checks.triggers import snoozed
from sessionwatch.cli.output import plain, print_json, say, show, styled, warn, wrapped
from sessionwatch.core import local_state
from sessionwatch.core.errors import BadFileError
from sessionwatch.core.events import timestamp
from sessionwatch.core.project import Project
from sessionwatch.core.text import counted, shorten
from sessionwatch.deliver import KINDS
from sessionwatch.deliver.decisions import Decision
from sessionwatch.deliver.deliveries import WATCHING, checks_of, describe, known, newer_deliveries
from sessionwatch.deliver.plan import default_deliveries
from sessionwatch.deliver.reach import context_cost
from sessionwatch.deliver.rewording import reworded_lessons, waiting_lessons
from sessionwatch.deliver.wording import situation
from sessionwatch.formats.spelling import local_time
from sessionwatch.lessons.lesson import APPROVED, OBSERVED, PROPOSED, REJECTED, RETIRED, Delivery, Lesson
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.matching import wording
from sessionwatch.lessons.store import load_archive, load_store
from sessionwatch.records.index import WORDS, store_stamp
from sessionwatch.sessions.quotes import Quote, quote_evidence

MOST_QUOTED_LESSONS = 30  # each costs the reading of a transcript
MOST_QUOTES = 5
MOST_DATES = 5
BRIEF_CHARS = 1800

_COLORS = {PROPOSED: "yellow", APPROVED: "green", OBSERVED: None, RETIRED: "blue", REJECTED: "red"}
_LABEL_WIDTH = 10
_SHORTEST_LINE = 60
_REWORDED = "reworded"
_JSON = "  JSON"


def chosen(project: Project, search: str, *, waiting: bool, archived: bool) -> list[Lesson]:
    """Return the lessons that `list` is asked for. Each has all the words of `search`, in its text, names or checks."""
    store = load_archive(project) if archived else load_store(project)
    found = waiting_lessons(project, store) if waiting else list(store)
    for word in search.casefold().split():
        found = [lesson for lesson in found if word in _searched_text(lesson)]
    return found


def list_json(project: Project, lessons: list[Lesson]) -> dict[str, object]:
    document: dict[str, object] = {"lessons": [lesson.as_json() for lesson in lessons]}
    if any(lesson.deliveries for lesson in lessons):
        document["context"] = context_cost(lessons).as_json()
    if paused := snoozed(project):
        document["snoozed"] = {lesson_id: timestamp(until) for lesson_id, until in paused.items()}
    return document


def show_list(project: Project, lessons: list[Lesson], *, brief: bool = False) -> None:
    """Show first what waits, then what acts, and within each what was seen most and last."""
    details = _details(project, lessons)
    waiting = {lesson.id for lesson in lessons if lesson.is_waiting or details[lesson.id] == _REWORDED}
    lessons = sorted(lessons, key=lambda lesson: lesson.title.casefold())
    lessons.sort(key=lambda lesson: (lesson.count, str(lesson.last_seen or "")), reverse=True)
    lessons.sort(key=lambda lesson: (lesson.id not in waiting, list(_COLORS).index(lesson.status)))
    show("\n".join(_short_lines(lessons, details) if brief else _table(project, lessons, details)))
    say()
    if any(lesson.deliveries for lesson in lessons):
        say(context_cost(lessons).sentence(), dim=True)
    if waiting:
        say(f"{len(waiting)} waiting for your decision: sessionwatch approve", dim=True)
    say("`sessionwatch show ID` has all of a lesson, and quotes its evidence.", dim=True)
    warn(*newer_deliveries(lessons))
    warn_of_changed_rules(project, lessons)


def _short_lines(lessons: list[Lesson], details: dict[str, str]) -> Iterator[str]:
    width = max(BRIEF_CHARS // len(lessons), _SHORTEST_LINE) - 1
    fitting = lessons[: BRIEF_CHARS // _SHORTEST_LINE]
    for lesson in fitting:
        detail = details[lesson.id] or lesson.status
        if lesson.is_waiting and lesson.suggestion:  # what someone who chooses needs to know
            is_chore = any(check["then"] == RUN for check in checks_of(lesson.suggestion))
            detail = f"{'chore' if is_chore else lesson.suggestion.form}?"
            if lesson.count:
                detail += f" seen {lesson.count}x"
        yield plain(shorten(f"{lesson.id} {detail}: {lesson.title}", width))
    if len(fitting) < len(lessons):
        yield f"… and {len(lessons) - len(fitting)} more. `sessionwatch list --search TEXT` finds one."


def _table(project: Project, lessons: list[Lesson], details: dict[str, str]) -> Iterator[str]:
    quotable = [lesson for lesson in lessons if lesson.evidence and lesson.status not in (RETIRED, REJECTED)]
    quotes = _quotes(project, quotable[:MOST_QUOTED_LESSONS], most=1)
    id_width = max(len(lesson.id) for lesson in lessons)
    detail_width = max(8, *map(len, details.values()))
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 200
    room = width - id_width - detail_width - 26
    yield styled(f"{'ID':<{id_width}}  {'STATUS':<8}  {'DETAIL':<{detail_width}}  SEEN  CONF  LESSON", dim=True)
    for lesson in lessons:
        against = f" (contradicted in {len(lesson.contradictions)})" if lesson.contradictions else ""
        yield (
            plain(f"{lesson.id:<{id_width}}  ")
            + styled(f"{lesson.status:<8}  {details[lesson.id]:<{detail_width}}  ", _COLORS[lesson.status])
            + plain(f"{lesson.count:>4}  {lesson.confidence:<4g}  ")
            + plain(shorten(lesson.title, max(room - len(against), 20)))
            + styled(against, "red")
        )
        below = [situation(lesson)] if lesson.action else []
        below += [quote.sentence() for quote in quotes.get(lesson.id, [])]
        for line in [*(shorten(line, max(width - id_width - 2, 40)) for line in below), *_what_it_does(lesson)]:
            yield styled(f"{'':<{id_width}}  {line}", dim=True)


def show_lesson(project: Project, lesson: Lesson) -> None:
    say(lesson.title, bold=True)
    facts = [lesson.id, lesson.proposal, lesson.family, lesson.status]
    say(" · ".join(filter(None, facts)) + "\n", _COLORS[lesson.status])
    quotes = _quotes(project, [lesson], MOST_QUOTES).get(lesson.id, [])
    for label, text in [*_words(lesson), *_evidence(lesson, quotes), *_deliveries(project, lesson)]:
        if label != _JSON:  # which must stay whole, to be pasted after --check
            text = wrapped(shorten(text, 2000), _LABEL_WIDTH)
        if text:
            show(styled(f"{label:<{_LABEL_WIDTH}}", dim=True), plain(text))
    if _reworded_ids(project, [lesson]):
        say("\nThese words have changed since the lesson was approved. They wait for your approval.", "yellow")
    warn_of_changed_rules(project, [lesson])


def warn_of_changed_rules(project: Project, lessons: list[Lesson]) -> None:
    if any(lesson.written_rule for lesson in lessons):
        from sessionwatch.review.written_rules import changed_rules

        warn(*changed_rules(project, lessons).values())


def lessons_with_quotes(project: Project, lessons: list[Lesson]) -> list[dict[str, Any]]:
    """Return the lessons as JSON, each with a few quotes of its evidence."""
    quotes = _quotes(project, lessons[:MOST_QUOTED_LESSONS], most=MOST_QUOTES if len(lessons) == 1 else 1)
    return [{**lesson.as_json(), "quotes": list(map(Quote.as_json, quotes.get(lesson.id, [])))} for lesson in lessons]


def _quotes(project: Project, lessons: list[Lesson], most: int) -> dict[str, list[Quote]]:
    """Return quotes, but none of a lesson whose text a person had erased."""
    return quote_evidence(project, [lesson for lesson in lessons if lesson.action], most)


def _reworded_ids(project: Project, lessons: list[Lesson]) -> set[str]:
    try:
        return {lesson.id for lesson in reworded_lessons(project, lessons)}
    except BadFileError as error:  # a generated file that cannot be read is no reason to hide the store
        warn(error)
        return set()


def _details(project: Project, lessons: list[Lesson]) -> dict[str, str]:
    """Return for each lesson a word or two on how it stands."""
    reworded, paused = _reworded_ids(project, lessons), snoozed(project)
    details = {}
    for lesson in lessons:
        if lesson.id in reworded:
            details[lesson.id] = _REWORDED
        elif lesson.is_waiting:
            details[lesson.id] = lesson.proposal or "waiting"
        elif lesson.id in paused and lesson.deliveries:
            details[lesson.id] = f"snoozed until {local_time(paused[lesson.id])}"
        else:
            details[lesson.id] = "+".join(lesson.forms)
    return details


def _searched_text(lesson: Lesson) -> str:
    return " ".join([wording(lesson), *lesson.steps, *lesson.references, *_what_it_does(lesson)]).casefold()


def _what_it_does(lesson: Lesson) -> list[str]:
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


def _deliveries(project: Project, lesson: Lesson) -> Iterator[tuple[str, str]]:
    labelled = [("Delivered", delivery) for delivery in lesson.deliveries]
    if lesson.suggestion and lesson.is_open:
        labelled.append(("Suggested", lesson.suggestion))
    for label, delivery in labelled:
        yield label, f"as a {delivery.form}: {describe(delivery)}"
        yield "  Name", str(delivery.options.get("name", ""))
        for check in checks_of(delivery):
            yield _JSON, json.dumps(check, ensure_ascii=False)
    if until := snoozed(project).get(lesson.id):
        yield "Snoozed", f"for you, until {local_time(until)}"


def save_words(project: Project) -> None:
    """Leave the hook, which cannot read YAML, all that its questions say of each lesson."""
    stamp = store_stamp(project)
    lessons = []
    for lesson in Library(project):
        steps = [f"Step {number}: {step}" for number, step in enumerate(lesson.steps, 1)]
        details = {
            "Title": lesson.title,
            "Verify": lesson.verify,
            "Pattern": lesson.pattern,
            "Signal": lesson.diagnostic,
        }
        ways: dict[str, str] = {}
        for form in KINDS:
            like = known(lesson.deliveries, form) or known([lesson.suggestion], form) or [Delivery(form)]
            ways[form] = " ".join(map(describe, like))
        entry = {
            "id": lesson.id,
            "references": sorted(lesson.references),
            "says": [f"When: {lesson.trigger}", f"Do: {lesson.action}", *steps],
            "details": [f"{label}: {text}" for label, text in details.items() if text not in ("", lesson.trigger)],
            "delivered": [(delivery.form, describe(delivery)) for delivery in lesson.deliveries],
            "default": [delivery.form for delivery in default_deliveries(lesson)],
            "ways": ways,
        }
        lessons.append(entry)
    local_state.save(project, WORDS, {"stamp": stamp, "lessons": lessons})


def show_snooze(project: Project, lesson: Lesson, as_json: bool) -> None:
    until = snoozed(project).get(lesson.id)
    if as_json:
        print_json({"lesson": lesson.as_json(), "until": until and timestamp(until)})
    elif until:
        say(f"Snoozed {lesson.id} for you, until {local_time(until)}: {lesson.title}", "green")
        say(f"To end that sooner: sessionwatch snooze {lesson.id} --days 0", dim=True)
    else:
        say(f"{lesson.id} acts again: {lesson.title}", "green")


def show_decision(decision: Decision, as_json: bool, **more: object) -> None:
    show_warnings(decision)
    if as_json:
        print_json(decision.as_json() | more)
        return
    lesson = decision.lesson
    forms = f" as {' and '.join(lesson.forms)}" if lesson.forms else ""
    show(styled(f"{decision.verb} {lesson.id}{forms}: ", "green"), plain(lesson.title))
    for path in decision.written:
        say(f"  wrote {path}", dim=True)
    for path in decision.removed:
        say(f"  removed {path}", dim=True)
    if decision.mirrors:
        say(f"  updated {counted(len(decision.mirrors), 'mirror file')}", dim=True)
    if decision.verb == "Approved" and lesson.proposed_fix and lesson.target:
        say(f"The review also proposed a change, which is yours to make, in {lesson.target}:")
        say(f"  {lesson.proposed_fix}")
    if decision.verb == "Added":
        say(f"To put it to work: sessionwatch approve {lesson.id}")


def show_warnings(decision: Decision) -> None:
    warn(*decision.warnings)
    remedy = "replace it: sessionwatch approve" if decision.lesson.deliveries else "remove it: sessionwatch retire"
    for path in decision.kept:
        warn(f"{path} was edited by hand, so it stays. To {remedy} {decision.lesson.id} --force")
