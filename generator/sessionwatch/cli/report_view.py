"""The report as lines for a terminal."""

import shutil
import textwrap

from sessionwatch.cli.output import say, show, styled
from sessionwatch.core.text import counted, shorten
from sessionwatch.report.chances import CLEAN, RECURRED, STOPPED, UNKNOWN, UNREVIEWED
from sessionwatch.report.report import Report, Row
from sessionwatch.report.results import HELPING, NOT_HELPING, TOO_EARLY

BRIEF_CHARS = 1000  # for the lessons; the lines round them take up to 400 more

_COLORS = {HELPING: "green", NOT_HELPING: "red", TOO_EARLY: "yellow"}
# Shapes tell them apart where there is no colour.
_SHAPES = {
    RECURRED: ("✗", "red", "came back"),
    CLEAN: ("●", "green", "did not"),
    STOPPED: ("■", "blue", "stopped"),
    UNKNOWN: ("?", "yellow", "not known"),
    UNREVIEWED: ("·", None, "not reviewed"),
}
_MARGIN = " " * 13


def show_report(report: Report, most: int | None = None, *, unfolded: bool = False) -> None:
    """Print what needs attention, and then the first `most` lessons or all."""
    _show_totals(report)
    width = max(min(shutil.get_terminal_size((100, 24)).columns, 110) - len(_MARGIN), 30)
    if report.attention:
        say("\nNeeds attention", bold=True)
    for row in report.attention:
        _show_wrapped(f"{row.lesson.title}: {'; '.join(row.concerns.values())}", "  ", width + 11)
        room = max(len(label) for label, _ in row.remedies)
        for label, command in row.remedies:
            show("    ", styled(label.ljust(room), dim=True), "  ", styled(command, "cyan"))
    drawn: set[str] = set()
    for row in (report.rows if unfolded else report.shown)[:most]:
        drawn |= _show_history(row, width)
    if drawn:
        keys = [f"{_shape(name)} {styled(_SHAPES[name][2], dim=True)}" for name in _SHAPES if name in drawn]
        show(styled("\nA sign is a session:", dim=True), "  ", "  ".join(keys))
    if report.folded and not unfolded:
        say(f"\nToo early to tell: {counted(len(report.folded), 'lesson')}. `sessionwatch report --all` shows them.")


def show_brief(report: Report) -> None:
    """Print a line for each lesson that has a result or needs attention, as far as there is room."""
    _show_totals(report)
    room = BRIEF_CHARS
    for number, row in enumerate(report.shown):
        standing = "; ".join(row.concerns.values()) or row.result.replace("-", " ")
        line = f"{row.lesson.id} {shorten(row.lesson.title, 60)}: {shorten(standing, 100)}."
        line += f" Came back in {row.measure.before.rate} before, {row.measure.after.rate} since."
        if row.remedies:
            line += " To {}: {}".format(*row.remedies[0])
        room -= len(line) + 1
        if room < 0:
            say(f"And {len(report.shown) - number} more: `sessionwatch report` has the whole.")
            break
        say(line)


def _show_totals(report: Report) -> None:
    if not report.rows:
        say("No lesson is approved yet, so there is nothing to measure. `sessionwatch approve` shows what is waiting.")
        return
    totals = report.totals
    parts = [styled(f"{totals[name]:,} {name.replace('-', ' ')}", _COLORS[name]) for name in _COLORS if totals[name]]
    show(styled(counted(len(report.rows), "approved lesson"), bold=True), ": ", ", ".join(parts))
    say(report.cost.sentence(), dim=True)


def _show_history(row: Row, width: int) -> set[str]:
    """Return the outcomes that were drawn."""
    measure = row.measure
    result = styled(row.result.replace("-", " ").ljust(len(_MARGIN)), _COLORS[row.result], bold=True)
    show("\n", result, styled(shorten(row.lesson.title, width), bold=True))
    about = [row.lesson.id, row.forms, f"approved {measure.dates.since[:10]}"]
    show(_MARGIN, styled(shorten(" · ".join(filter(None, about)), width), dim=True))
    _show_wrapped(row.observations, _MARGIN, width)
    digits = max(len(str(measure.before.rate)), len(str(measure.after.rate)))
    drawn = set()
    for name, period in (("before", measure.before), ("since ", measure.after)):
        outcomes = [chance.outcome for chance in period.latest(max(width - digits - 11, 1))]
        drawn.update(outcomes)
        shapes = ("…" if len(outcomes) < period.sessions else "") + "".join(map(_shape, outcomes))
        show(f"{_MARGIN}{styled(name, dim=True)}  {period.rate!s:>{digits}}  {shapes}".rstrip())
    _show_wrapped(row.inference, _MARGIN, width)
    return drawn


def _show_wrapped(text: str, margin: str, width: int) -> None:
    for line in textwrap.wrap(text, width, break_on_hyphens=False):
        show(margin, styled(line))


def _shape(outcome: str) -> str:
    shape, color, _ = _SHAPES[outcome]
    return styled(shape, color, dim=not color)
