"""`doctor`."""

from __future__ import annotations

import sys

import typer

from sessionwatch.cli.output import JsonFlag, current_project, examples, print_json, show, styled, wrapped

app = typer.Typer()

_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "problem": ("✗", "red")}


@app.command(epilog=examples("sessionwatch doctor"))
def doctor(as_json: JsonFlag = False) -> None:
    """Prove that capture works, and check the set-up. Exits 1 on a problem."""
    from sessionwatch.setup.doctor import PROBLEM
    from sessionwatch.setup.doctor.examine import examine

    lines = examine(current_project())
    if as_json:
        print_json({"checks": [line._asdict() for line in lines]})
    else:
        for name, status, message in lines:
            show(styled(*_MARKS[status]), styled(f" {name:<13}", bold=True), wrapped(message, 15, sys.stdout))
    if any(line.status == PROBLEM for line in lines):
        raise typer.Exit(1)
