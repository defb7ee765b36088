"""`replay` and `report`: what checks would have done in past sessions, and whether each lesson helped."""

from pathlib import Path
from typing import Annotated

import typer

from sessionwatch.cli.output import JsonFlag, current_project, examples, lesson_ids, print_json, progress, say, warn

app = typer.Typer()


@app.command(
    epilog=examples(
        "sessionwatch replay",
        "sessionwatch replay c3f9",
        "sessionwatch replay --check '{at: command, match: [git commit], if: {branch: [main]}, then: deny}'",
    )
)
def replay(
    references: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ID]...",
            autocompletion=lesson_ids,
            help="Lessons. Default: all that have an approved or suggested check or guard.",
        ),
    ] = None,
    checks: Annotated[
        list[str] | None,
        typer.Option("--check", metavar="CHECK", help="A check to try, in JSON or YAML; can be repeated."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show where checks and guards would have spoken in past sessions. It calls no model and writes nothing."""
    from sessionwatch.cli.replay_view import run_replay

    run_replay(current_project(), references or [], checks or [], as_json=as_json)


@app.command(epilog=examples("sessionwatch report", "sessionwatch report --html lessons.html"))
def report(
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write one self-contained page, with a timeline for each lesson."),
    ] = None,
    unfolded: Annotated[bool, typer.Option("--all", help="Also show each lesson that is too early to judge.")] = False,
    brief: Annotated[bool, typer.Option("--brief", help="One line a lesson, and 1,500 characters at most.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show whether each lesson helped, and which need attention."""
    from sessionwatch.cli.report_view import show_brief, show_report
    from sessionwatch.report.report import build_report

    with progress("Reading sessions") as update:
        result = build_report(current_project(), update)
    warn(*result.warnings)
    if html:
        from sessionwatch.report.page import write_page

        write_page(result, html)
    if as_json:
        print_json(result.as_json())
    elif brief:
        show_brief(result)
    else:
        show_report(result, unfolded=unfolded)
    if html and not as_json:
        say(f"\nWrote {html}.")
