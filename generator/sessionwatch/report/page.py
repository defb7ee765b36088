"""The report as one HTML page that loads nothing and runs no script."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from sessionwatch.core import events
from sessionwatch.core.errors import SessionwatchError, UsageError
from sessionwatch.core.files import write_text
from sessionwatch.core.text import counted, shorten
from sessionwatch.report.report import Report
from sessionwatch.report.results import HELPING, NOT_HELPING
from sessionwatch.report.wording import times

MAX_MARKS = 40  # on each side of an approval
FEW_LESSONS = 8  # more get a table of contents


def render_page(report: Report) -> str:
    """Return the page's HTML. Lesson text is only ever a value here, and every value is escaped."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"shorten": shorten, "spans": _spans}
    environment.globals |= {"max_marks": MAX_MARKS, "few_lessons": FEW_LESSONS}
    template = environment.get_template("page.html.jinja")
    return template.render(
        report=report, headline=headline(report), observed=_observed(report), made=events.timestamp()
    )


def headline(report: Report) -> str:
    """Return the page's first line. It counts results, and says nothing of the lessons that have none."""
    count, helping, failing = len(report.rows), report.totals[HELPING], report.totals[NOT_HELPING]
    if not count:
        return "No lesson is approved yet"
    if not helping and not failing:
        return "It is too early to tell"
    lessons = counted(count, "lesson")
    if not helping:
        return f"{failing:,} of {lessons} {_is(failing)} not helping"
    rest = f", and {failing:,} {_is(failing)} not" if failing else ""
    return f"{helping:,} of {lessons} {_is(helping)} helping{rest}"


def _is(count: int) -> str:
    return "is" if count == 1 else "are"


def write_page(report: Report, path: Path) -> None:
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not a file. Name one, such as report.html.")
    if path.is_file() and not _may_replace(path):
        raise SessionwatchError(f"{path} is not an earlier report, so it was left alone. Remove it, or name another.")
    write_text(path, render_page(report))


def _observed(report: Report) -> str:
    """Return what all the lessons were seen to do. A call that two of them stopped counts for each."""
    acts = sum((row.measure.acts for row in report.rows), Counter[str]())
    counts = {
        "held": acts[events.HELD],
        "blocked": acts[events.BLOCKED],
        "reminded": acts[events.REMINDED] + acts[events.RECALLED],
    }
    parts = [f"{verb} {times(count)}" for verb, count in counts.items() if count]
    return f"Since the lessons were approved, the agent was {' and '.join(parts)}." if parts else ""


def _may_replace(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(1024)
    return not head or b'<meta name="generator" content="sessionwatch">' in head


def _spans(text: str) -> list[tuple[str, bool]]:
    """Return the pieces of a text, each with whether it stood in backticks."""
    return [(piece, place % 2 == 1) for place, piece in enumerate(re.split(r"`([^`]+)`", text))]
