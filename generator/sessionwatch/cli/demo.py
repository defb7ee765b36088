"""`demo`."""

from __future__ import annotations

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessionwatch.cli.output import examples, plain, say, show, styled
from sessionwatch.core.text import counted

if TYPE_CHECKING:
    from sessionwatch.demo.play import Demo

app = typer.Typer()


@app.command(epilog=examples("sessionwatch demo", "sessionwatch demo sample"))
def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="An empty or new folder. Default: a temporary one.")
    ] = None,
) -> None:
    """Run the whole loop in a sample project, offline."""
    from tempfile import mkdtemp

    from sessionwatch.cli.report_view import show_report
    from sessionwatch.demo.play import Demo
    from sessionwatch.measure.page import write_page
    from sessionwatch.measure.report import build_report

    sample = Demo(folder or Path(mkdtemp(prefix="sessionwatch-demo-")))
    say("The sessions are invented, and the model's verdicts are recorded. Everything else really runs.", dim=True)
    _heading("1. Observe and review")
    _before(sample)
    _heading("2. Approve")
    _deliver(sample)
    _heading("3. Later sessions")
    _after(sample)
    _heading("4. Did it help?")
    report = build_report(sample.project)
    show_report(report)
    write_page(report, Path(sample.project.root, "report.html"))
    say(f"\nThe project is in {sample.project.root}. Open its report.html, or run `sessionwatch list` there.")


def _heading(text: str) -> None:
    say(f"\n{text}\n", "cyan", bold=True)


def _before(sample: Demo) -> None:
    for number, steps in enumerate(sample.story["before"], 1):
        say(f"Session {number}", bold=True)
        for step, _ in sample.play(steps):
            if "shows" in step:
                show(
                    styled("  you    " if "user" in step else "  error  ", dim=True),
                    plain(step.get("user") or step["error"]),
                )
        summary = sample.review()
        show(styled("  review ", dim=True), plain(f"{len(summary.new)} new, {len(summary.updated)} seen again"))
        for lesson in summary.proposals:
            say(f"         {lesson.proposal}  {lesson.title} ({lesson.count} sessions, {lesson.confidence})", "yellow")


def _deliver(sample: Demo) -> None:
    from sessionwatch.deliver.sync import sync_project

    for decision in sample.approve_all():
        show(styled(f"  {decision.lesson.deliveries[0].form:<7}", "green"), plain(decision.lesson.title))
        say(f"         {decision.written[0]}", dim=True)
    mirrors = sync_project(sample.project, (), write=True, force=False).changed
    show(styled("  sync   ", "green"), plain(f"{counted(len(mirrors), 'file')} in .agents/skills, for other agents"))


def _after(sample: Demo) -> None:
    for number, steps in enumerate(sample.story["after"]):
        for step, said in sample.play(steps):
            if said and number == 0:
                show(styled("  agent  ", dim=True), plain(step["run"]))
                say(textwrap.fill(said, 96, initial_indent=" " * 9, subsequent_indent=" " * 9), "magenta")
        sample.review()
