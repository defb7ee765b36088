"""`import`."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from sessionwatch.cli.output import (
    JsonFlag,
    complain,
    current_project,
    examples,
    plain,
    print_json,
    say,
    show,
    styled,
    warn,
)
from sessionwatch.core.text import counted

if TYPE_CHECKING:
    from sessionwatch.importers import Intake

app = typer.Typer()


@app.command(
    "import",
    epilog=examples(
        "sessionwatch import .ai-engineering/instincts/instincts.yml",
        "sessionwatch import ~/.claude/skills/learned --dry-run",
    ),
)
def import_(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files or folders. The format is detected.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write nothing; list what would be imported.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Take over lessons from other tools. Reads ai-engineering's and ECC's files, and Claude Code's auto memory."""
    from sessionwatch.importers import import_lessons

    intake = import_lessons(current_project(), paths, write=not dry_run)
    for warning in intake.warnings:
        warn(warning)
    if as_json:
        print_json(intake.as_json())
    else:
        _show(intake, dry_run)
    for problem in intake.problems:
        complain(problem)
    if intake.problems:
        raise typer.Exit(1)


def _show(intake: Intake, dry_run: bool) -> None:
    for _, lesson in intake.imported:
        show(styled(lesson.id, "cyan"), "  ", plain(lesson.title))
    for file, omissions in groupby(intake.left_out, key=lambda omission: omission.file):
        say(f"Not carried over from {file}:", "yellow")
        for _, line, reason in omissions:
            say(f"  line {line}: {reason}" if line else f"  {reason}")
    verb = "Would import" if dry_run else "Imported"
    summary = f"{verb} {counted(len(intake.imported), 'lesson')}"
    if intake.known:
        summary += f"; {len(intake.known):,} already known"
    refused = sum(lesson.status in ("rejected", "retired") for _, lesson in intake.known)
    if refused:
        summary += f", of which {refused:,} rejected or retired here"
    say(f"{summary}.", bold=True)
    if intake.imported and not dry_run:
        say("None is approved. See them with `sessionwatch list`, and deliver one with `sessionwatch approve ID`.")
