"""`validate`."""

from __future__ import annotations

from typing import Annotated

import typer

from sessionwatch.cli.output import JsonFlag, current_project, examples, print_json, say, warn
from sessionwatch.core.text import counted

app = typer.Typer()


@app.command(epilog=examples("sessionwatch validate", "sessionwatch validate .claude/skills/deploy --json"))
def validate(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH]...", help="Files or folders. Default: this project's files.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check our files, skills and plugin manifests. Reports every problem at once."""
    from sessionwatch.setup.validation.files import validate_files, validate_paths

    report = validate_paths(paths) if paths else validate_files(current_project())
    for warning in report.warnings:
        warn(warning)
    if as_json:
        problems, warnings = ([item.as_json() for item in items] for items in (report.problems, report.warnings))
        print_json({"checked": report.checked, "problems": problems, "warnings": warnings})
    else:
        for problem in report.problems:
            say(problem)
        found = counted(len(report.problems), "problem") if report.problems else "no problems"
        say(f"Checked {counted(len(report.checked), 'file')}: {found}.", "red" if report.problems else "green")
    if report.problems:
        raise typer.Exit(1)
