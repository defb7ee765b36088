"""The report as lines for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from typing import Protocol

from sessionwatch.core.text import counted, shorten
from sessionwatch.measure.chances import BLOCKED, CLEAN, RECURRED, UNREVIEWED
from sessionwatch.measure.effects import Entry, Report
from sessionwatch.measure.measures import HELPING, NOT_HELPING, TOO_EARLY, Period

_COLORS = {HELPING: "green", NOT_HELPING: "red", TOO_EARLY: "yellow"}
# Shapes tell them apart where there is no colour.
_MARKS = {
    RECURRED: ("✗", "red", "came back"),
    CLEAN: ("●", "green", "did not"),
    BLOCKED: ("■", "blue", "blocked"),
    UNREVIEWED: ("·", None, "not reviewed"),
}
_MARGIN = " " * 13


class Style(Protocol):
    """`cli.output.styled`, which also takes control characters out of a lesson's text."""

    def __call__(self, text: object, color: str | None = None, *, bold: bool = False, dim: bool = False) -> str: ...


def report_lines(report: Report, style: Style, columns: int = 100) -> Iterator[str]:
    if not report.entries:
        yield "No lesson is approved yet, so there is nothing to measure. `sessionwatch approve` shows what is waiting."
        return
    width = max(min(columns, 110) - len(_MARGIN), 30)
    totals = [
        style(f"{report.totals[name]:,} {name.replace('-', ' ')}", _COLORS[name])
        for name in _COLORS
        if report.totals[name]
    ]
    yield f"{style(counted(len(report.entries), 'approved lesson'), bold=True)}: {', '.join(totals)}"
    for entry in report.entries:
        yield ""
        yield from _entry_lines(entry, style, width)
    periods = [period for entry in report.entries for period in (entry.measure.before, entry.measure.after)]
    if shown := {chance.outcome for period in periods for chance in period.sessions}:
        keys = [f"{_mark(name, style)} {style(_MARKS[name][2], dim=True)}" for name in _MARKS if name in shown]
        yield from ("", f"{style('A mark is a session:', dim=True)}  {'  '.join(keys)}")
    if report.stale:
        yield from ("", style("Looks stale", bold=True))
    for entry in report.stale:
        yield from _stale_lines(entry, style, width)


def _entry_lines(entry: Entry, style: Style, width: int) -> Iterator[str]:
    measure = entry.measure
    result = style(measure.result.replace("-", " ").ljust(len(_MARGIN)), _COLORS[measure.result], bold=True)
    yield result + style(shorten(measure.lesson.title, width), bold=True)
    about = [measure.lesson.id, " + ".join(entry.forms), f"approved {measure.subject.approved.date()}"]
    yield _MARGIN + style(shorten(" · ".join(filter(None, about)), width), dim=True)
    digits = max(len(str(measure.before)), len(str(measure.after)))
    for name, period in (("before", measure.before), ("since ", measure.after)):
        marks = _marks(period, style, width - digits - 10)
        yield f"{_MARGIN}{style(name, dim=True)}  {period!s:>{digits}}  {marks}".rstrip()
    for text in (entry.reason, _sentence("; ".join(entry.facts))):
        yield from (_MARGIN + style(line) for line in textwrap.wrap(text, width, break_on_hyphens=False))


def _marks(period: Period, style: Style, room: int) -> str:
    shown = period.latest(max(room - 1, 1))
    return "…" * (len(shown) < len(period.sessions)) + "".join(_mark(chance.outcome, style) for chance in shown)


def _mark(outcome: str, style: Style) -> str:
    shape, color, _ = _MARKS[outcome]
    return style(shape, color, dim=not color)


def _stale_lines(entry: Entry, style: Style, width: int) -> Iterator[str]:
    text = f"{entry.measure.lesson.title}: {'; '.join(entry.stale.values())}"
    yield from (style(f"  {line}") for line in textwrap.wrap(text, width + len(_MARGIN) - 2, break_on_hyphens=False))
    yield f"    {style('retire it ', dim=True)}  {style(entry.retire_command, 'cyan')}"
    if entry.step_up_command:
        yield f"    {style('or step up', dim=True)}  {style(entry.step_up_command, 'cyan')}"


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}." if text else ""
