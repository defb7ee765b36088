"""The report as one HTML page that loads nothing and runs no script."""

import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from sessionwatch.core import events
from sessionwatch.core.errors import SessionwatchError, UsageError
from sessionwatch.core.files import write_text
from sessionwatch.core.text import shorten
from sessionwatch.report.report import Report

MAX_BARS = 40  # on each side of an approval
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
    environment.globals |= {"max_bars": MAX_BARS, "few_lessons": FEW_LESSONS}
    return environment.get_template("page.html.jinja").render(report=report, made=events.timestamp())


def write_page(report: Report, path: Path) -> None:
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not a file. Name one, such as report.html.")
    if path.is_file() and not _may_replace(path):
        raise SessionwatchError(f"{path} is not an earlier report, so it was left alone. Remove it, or name another.")
    write_text(path, render_page(report))


def _may_replace(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(1024)
    return not head or b'<meta name="generator" content="sessionwatch">' in head


def _spans(text: str) -> list[tuple[str, bool]]:
    """Return the pieces of a text, each with whether it stood in backticks."""
    return [(piece, place % 2 == 1) for place, piece in enumerate(re.split(r"`([^`]+)`", text))]
