"""The report as lines for a terminal."""

from __future__ import annotations

import shutil
import textwrap
from collections.abc import Iterator

from sessionwatch.cli.output import show, styled
from sessionwatch.core.text import counted, shorten
from sessionwatch.report.chances import CLEAN, RECURRED, STOPPED, UNREVIEWED
from sessionwatch.report.periods import Period
from sessionwatch.report.report import LessonRecord, LessonReport
from sessionwatch.report.results import HELPING, NOT_HELPING, TOO_EARLY

_COLORS = {HELPING: "green", NOT_HELPING: "red", TOO_EARLY: "yellow"}
# Shapes tell them apart where there is no colour.
_MARKS = {
    RECURRED: ("✗", "red", "came back"),
    CLEAN: ("●", "green", "did not"),
    STOPPED: ("■", "blue", "stopped"),
    UNREVIEWED: ("·", None, "not reviewed"),
}
_MARGIN = " " * 13


def show_report(report: LessonReport, most: int | None = None) -> None:
    """Print the report, with the records of the first `most` lessons or of all."""
    if not report.records:
        show("No lesson is approved yet, so there is nothing to measure. `sessionwatch approve` shows what is waiting.")
        return
    columns = shutil.get_terminal_size((100, 24)).columns
    for line in _View(max(min(columns, 110) - len(_MARGIN), 30)).lines(report, most):
        show(line)


class _View:
    def __init__(self, width: int) -> None:
        self.width = width
        self.drawn: set[str] = set()

    def lines(self, report: LessonReport, most: int | None) -> Iterator[str]:
        totals = []
        for result, color in _COLORS.items():
            if report.totals[result]:
                totals.append(styled(f"{report.totals[result]:,} {result.replace('-', ' ')}", color))
        yield f"{styled(counted(len(report.records), 'approved lesson'), bold=True)}: {', '.join(totals)}"
        for record in report.records[:most]:
            yield ""
            yield from self._record(record)
        if self.drawn:
            keys = [f"{_mark(name)} {styled(_MARKS[name][2], dim=True)}" for name in _MARKS if name in self.drawn]
            yield ""
            yield f"{styled('A mark is a session:', dim=True)}  {'  '.join(keys)}"
        if report.stale:
            yield ""
            yield styled("Needs attention", bold=True)
        for record in report.stale:
            yield from self._attention(record)

    def _record(self, record: LessonRecord) -> Iterator[str]:
        measure = record.measure
        result = styled(measure.result.replace("-", " ").ljust(len(_MARGIN)), _COLORS[measure.result], bold=True)
        yield result + styled(shorten(measure.lesson.title, self.width), bold=True)
        about = [measure.lesson.id, record.forms, f"approved {measure.dates.since.date()}"]
        yield _MARGIN + styled(shorten(" · ".join(filter(None, about)), self.width), dim=True)
        yield from self._paragraph(" ".join(record.observations))
        digits = max(len(str(measure.before.rate)), len(str(measure.after.rate)))
        for name, period in (("before", measure.before), ("since ", measure.after)):
            marks = self._marks(period, self.width - digits - 11)
            yield f"{_MARGIN}{styled(name, dim=True)}  {period.rate!s:>{digits}}  {marks}".rstrip()
        yield from self._paragraph(record.inference)

    def _paragraph(self, text: str) -> Iterator[str]:
        for line in textwrap.wrap(text, self.width, break_on_hyphens=False):
            yield _MARGIN + styled(line)

    def _marks(self, period: Period, room: int) -> str:
        outcomes = [chance.outcome for chance in period.latest(max(room, 1))]
        self.drawn.update(outcomes)
        opening = "…" if len(outcomes) < period.sessions else ""
        return opening + "".join(map(_mark, outcomes))

    def _attention(self, record: LessonRecord) -> Iterator[str]:
        text = f"{record.measure.lesson.title}: {'; '.join(record.stale.values())}"
        for line in textwrap.wrap(text, self.width + len(_MARGIN) - 2, break_on_hyphens=False):
            yield styled(f"  {line}")
        remedies = record.remedies
        room = max(len(remedy.label) for remedy in remedies)
        for label, command in remedies:
            yield f"    {styled(label.ljust(room), dim=True)}  {styled(command, 'cyan')}"


def _mark(outcome: str) -> str:
    shape, color, _ = _MARKS[outcome]
    return styled(shape, color, dim=not color)
