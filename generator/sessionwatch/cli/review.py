"""`review prepare`, `review apply` and `learn`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessionwatch.cli.output import (
    JsonFlag,
    current_project,
    examples,
    is_interactive,
    print_json,
    progress,
    say,
    warn,
    wrapped,
)
from sessionwatch.cli.review_view import show_summary
from sessionwatch.core.errors import SessionwatchError, UsageError
from sessionwatch.core.text import MAX_FILE_BYTES, counted, decode, read_text

if TYPE_CHECKING:
    from sessionwatch.review.learn import Learner

app = typer.Typer()
review = typer.Typer(
    help="The two halves of a review. /ai-session-watch --review runs them.",
    no_args_is_help=True,
    epilog=examples("sessionwatch review prepare", "sessionwatch review apply verdicts.json"),
)
app.add_typer(review, name="review")

Transcripts = Annotated[
    list[Path] | None,
    typer.Option("--transcript", metavar="PATH", help="Review this transcript or folder only. Can be repeated."),
]


@review.command(
    epilog=examples("sessionwatch review prepare", "sessionwatch review prepare --transcript a.jsonl --json")
)
def prepare(transcripts: Transcripts = None, as_json: JsonFlag = False) -> None:
    """Print the brief for a model to judge. It holds candidates, nearby lessons and project context."""
    from sessionwatch.review.brief_text import render_brief
    from sessionwatch.review.prepare import prepare

    with progress("Reading sessions") as update:
        brief = prepare(current_project(), transcripts or (), update)
    for warning in brief.warnings:
        warn(warning)
    if as_json:
        print_json(brief.as_json())
    else:
        say(render_brief(brief))


@review.command(
    epilog=examples("sessionwatch review apply verdicts.yml", """sessionwatch review apply --data '{"verdicts": []}'""")
)
def apply(
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE|-]", help="Verdicts in JSON or YAML. Default: stdin.")
    ] = None,
    data: Annotated[str | None, typer.Option(metavar="JSON", help="The verdicts themselves.")] = None,
    no_work_items: Annotated[bool, typer.Option("--no-work-items", help="File nothing in the tracker.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Take a model's verdicts. Writes the store, proposals and work items."""
    from sessionwatch.review.apply import apply
    from sessionwatch.review.verdicts import parse_verdicts

    summary = apply(current_project(), parse_verdicts(*_read_verdicts(file, data)), work_items=not no_work_items)
    show_summary(summary, as_json)


@app.command(epilog=examples("sessionwatch learn --dry-run", "sessionwatch learn --yes --model haiku --max-cost 0.5"))
def learn(
    transcripts: Transcripts = None,
    model: Annotated[str, typer.Option(metavar="NAME", help="The model that judges.")] = "sonnet",
    max_cost: Annotated[float, typer.Option(min=0, metavar="USD", help="Stop once this much is spent.")] = 2.0,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Send without asking.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print what would be sent, and send nothing.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Review past sessions through your own `claude -p`."""
    from sessionwatch.hosts.claude.headless import find_client
    from sessionwatch.review.learn import Learner

    with progress("Reading sessions") as update:
        learner = Learner(current_project(), transcripts or (), update)
    result = learner.result
    if dry_run:
        _show_briefs(learner, _plan(learner, model, max_cost), as_json)
        return
    if result.remaining:
        client = find_client()
        _get_consent(_plan(learner, model, max_cost), yes)
        try:
            with progress("Reviewing") as update:
                learner.run(client, model, max_cost, update)
        except KeyboardInterrupt:
            result.error = "interrupted"
    elif not as_json:
        say("Nothing is waiting to be reviewed.")
        return
    if as_json or not result.error or result.summary.extracted:
        show_summary(result.summary, as_json, cost_usd=round(result.cost, 6), remaining=result.remaining)
    typer.echo(f"Spent ${result.cost:.2f}.", err=True)
    if result.error:
        left = counted(result.remaining, "candidate")
        raise SessionwatchError(f"{result.error}\nNothing is lost: run `sessionwatch learn` again for the {left} left.")


def _read_verdicts(file: str | None, data: str | None) -> tuple[str, str]:
    if data is not None:
        if file:
            raise UsageError("Give the verdicts once: as a file or with --data.")
        return data, "--data"
    if file in (None, "-"):
        if sys.stdin.isatty():
            raise UsageError("Give the verdicts as a file, on stdin or with --data.")
        return decode(sys.stdin.buffer.read(MAX_FILE_BYTES), "stdin"), "stdin"
    if not Path(str(file)).exists():
        raise UsageError(f"{file}: there is no such file. Check the path, or pass the verdicts with --data.")
    return read_text(str(file)), str(file)


def _plan(learner: Learner, model: str, max_cost: float) -> str:
    sessions = sum(bool(session.candidates) for session in learner.pending())
    return (
        f"This sends {counted(learner.result.remaining, 'redacted excerpt')} from {counted(sessions, 'session')}, "
        f"with your lessons and passages of the project's instruction files, to the model {model} through your own "
        f"`claude`. It stops at ${max_cost:.2f}."
    )


def _get_consent(plan: str, yes: bool) -> None:
    typer.echo(wrapped(plan, 0, sys.stderr), err=True)
    if yes:
        return
    if not is_interactive():
        raise SessionwatchError("Nothing was sent. Add --yes to agree, or --dry-run to read it first.")
    if not typer.confirm("Send? (--dry-run shows the text)", err=True):
        typer.echo("Nothing was sent.", err=True)
        raise typer.Exit(1)


def _show_briefs(learner: Learner, plan: str, as_json: bool) -> None:
    from sessionwatch.review.brief_text import render_brief

    briefs = learner.briefs()
    if as_json:
        print_json({"briefs": [brief.as_json() for brief in briefs]})
    else:
        say("\n\n".join([*map(render_brief, briefs), f"Dry run: nothing was sent. {plan}"]))
