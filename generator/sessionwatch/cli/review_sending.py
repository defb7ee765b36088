"""What `learn` and `audit` share: their flags, the question before anything is sent, and the dry run."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from sessionwatch.cli.output import is_interactive, print_json, say, wrapped
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.text import counted

Transcripts = Annotated[
    list[Path] | None,
    typer.Option("--transcript", metavar="PATH", help="Review this transcript or folder only. Can be repeated."),
]
Model = Annotated[str, typer.Option(metavar="NAME", help="The model that judges.")]
MaxCost = Annotated[float, typer.Option(min=0, metavar="USD", help="Stop once this much is spent.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Send without asking.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print what would be sent, and send nothing.")]


def describe_sending(what: str, texts: list[str], model: str, max_cost: float) -> str:
    size = counted(sum(map(len, texts)), "character")
    return (
        f"This sends {what} to the model {model} through your own `claude`: {size} in {counted(len(texts), 'brief')}. "
        f"A check that the model should mend goes back to it with a few excerpts of its replay. "
        f"It stops at ${max_cost:.2f}."
    )


def get_consent(sending: str, yes: bool) -> None:
    typer.echo(wrapped(sending, 0, sys.stderr), err=True)
    if yes:
        return
    if not is_interactive():
        raise SessionwatchError("Nothing was sent. Add --yes to agree, or --dry-run to read it first.")
    if not typer.confirm("Send? (--dry-run shows the text)", err=True):
        typer.echo("Nothing was sent.", err=True)
        raise typer.Exit(1)


def show_dry_run(
    instructions: str, briefs: list[dict[str, Any]], texts: list[str], sending: str, as_json: bool
) -> None:
    if as_json:
        print_json({"instructions": instructions, "briefs": briefs, "texts": texts})
    elif texts:
        say("\n\n".join([*texts, f"Dry run: nothing was sent. {sending} Add --json to see its instructions too."]))
    else:
        say("Dry run: there is nothing new to send.")
