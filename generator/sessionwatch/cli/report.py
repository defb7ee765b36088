"""`report`: whether each lesson helped."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from sessionwatch.cli.output import JsonFlag, current_project, examples, print_json, progress, say, warn

app = typer.Typer()


@app.command(epilog=examples("sessionwatch report", "sessionwatch report --html lessons.html"))
def report(
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write one self-contained page, with a timeline for each lesson."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show whether each lesson helped, and which look stale."""
    from sessionwatch.cli.report_view import show_report
    from sessionwatch.report.report import build_report

    with progress("Reading sessions") as update:
        result = build_report(current_project(), update)
    for warning in result.warnings:
        warn(warning)
    if html:
        from sessionwatch.report.page import write_page

        write_page(result, html)
    if as_json:
        print_json(result.as_json())
        return
    show_report(result)
    if html:
        say(f"\nWrote {html}.")
