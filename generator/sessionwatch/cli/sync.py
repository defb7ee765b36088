"""`sync`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from sessionwatch.cli.output import JsonFlag, complain, current_project, examples, print_json, say, warn
from sessionwatch.core.config import MIRROR_HOSTS
from sessionwatch.core.text import counted

if TYPE_CHECKING:
    from sessionwatch.mirrors import SyncResult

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

    result = sync_project(current_project(), host or (), write=not (check or dry_run), force=force)
    for warning in result.warnings:
        warn(warning)
    if as_json:
        problems = [problem.as_json() for problem in result.problems]
        print_json(
            {"changed": result.changed, "removed": result.removed, "problems": problems, "warnings": result.warnings}
        )
    elif check:
        _show_drift(result)
    else:
        _show_changes(result, dry_run)
    for problem in result.problems:
        complain(problem)
    if result.problems or (check and result.changes):
        raise typer.Exit(1)


def _show_drift(result: SyncResult) -> None:
    for change in [*result.changes, *result.withheld]:
        for line in change.diff():
            say(line, _DIFF_COLORS.get(line[:1]))
    if result.changes:
        say(f"{counted(len(result.changes), 'file')} out of date. Run `sessionwatch sync`.", bold=True)
    elif not result.problems:
        say("Everything is up to date.")


def _show_changes(result: SyncResult, dry_run: bool) -> None:
    if not result.changes:
        if not result.problems:
            say("Everything is up to date.")
        return
    wrote = "would write" if dry_run else "wrote"
    removed = "would remove" if dry_run else "removed"
    lines = [f"{removed} {path}" for path in result.removed] + [f"{wrote} {path}" for path in result.changed]
    if not dry_run:
        del lines[MAX_PATHS_SHOWN:]
    for line in lines:
        say(line, dim=True)
    summary = f"{wrote.capitalize()} {counted(len(result.changed), 'file')}"
    if result.removed:
        summary += f", {removed} {len(result.removed):,}"
    say(f"{summary}.")
