"""`sync`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from sessionwatch.cli.output import JsonFlag, complain, current_project, examples, print_json, say, warn
from sessionwatch.core.config import MIRROR_HOSTS
from sessionwatch.core.text import counted

if TYPE_CHECKING:
    from sessionwatch.mirrors import Outcome

app = typer.Typer()

MAX_PATHS_SHOWN = 20
_DIFF_COLORS = {"+": "green", "-": "red", "@": "cyan"}


@app.command(
    epilog=examples("sessionwatch sync", "sessionwatch sync --check", "sessionwatch sync --host copilot --host gemini")
)
def sync(
    check: Annotated[bool, typer.Option("--check", help="Write nothing; show a diff and exit 1 on drift.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write nothing; list what would change.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Overwrite generated files that were edited by hand.")] = False,
    host: Annotated[
        list[str] | None,
        typer.Option(
            "--host",
            metavar="HOST",
            autocompletion=lambda: list(MIRROR_HOSTS),
            help=f"Mirror to this host only; repeatable: {', '.join(MIRROR_HOSTS)}.",
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Mirror skills to other agents. Also refreshes every other generated file."""
    from sessionwatch.deliver.sync import sync_project

    outcome = sync_project(current_project(), host or (), write=not (check or dry_run), force=force)
    for warning in outcome.warnings:
        warn(warning)
    if as_json:
        problems = [problem.as_json() for problem in outcome.problems]
        print_json(
            {"changed": outcome.changed, "removed": outcome.removed, "problems": problems, "warnings": outcome.warnings}
        )
    elif check:
        _show_drift(outcome)
    else:
        _show_changes(outcome, dry_run)
    for problem in outcome.problems:
        complain(problem)
    if outcome.problems or (check and outcome.changes):
        raise typer.Exit(1)


def _show_drift(outcome: Outcome) -> None:
    for change in [*outcome.changes, *outcome.withheld]:
        for line in change.diff():
            say(line, _DIFF_COLORS.get(line[:1]))
    if outcome.changes:
        say(f"{counted(len(outcome.changes), 'file')} out of date. Run `sessionwatch sync`.", bold=True)
    elif not outcome.problems:
        say("Everything is up to date.")


def _show_changes(outcome: Outcome, dry_run: bool) -> None:
    wrote, removed = ("would write", "would remove") if dry_run else ("wrote", "removed")
    lines = [f"{removed} {path}" for path in outcome.removed] + [f"{wrote} {path}" for path in outcome.changed]
    for line in lines if dry_run else lines[:MAX_PATHS_SHOWN]:
        say(line, dim=True)
    if lines:
        written = counted(len(outcome.changed), "file")
        say(f"{wrote.capitalize()} {written}" + (f", {removed} {len(outcome.removed):,}." if outcome.removed else "."))
    elif not outcome.problems:
        say("Everything is up to date.")
