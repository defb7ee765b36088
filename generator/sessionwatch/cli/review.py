"""`review prepare` and `review apply`, beside the two commands that run both for you."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from sessionwatch.cli import audit, learn
from sessionwatch.cli.output import JsonFlag, current_project, examples, print_json, progress, say, warn
from sessionwatch.cli.review_sending import Transcripts
from sessionwatch.cli.review_view import show_summary
from sessionwatch.core.errors import UsageError
from sessionwatch.core.text import MAX_FILE_BYTES, decode, read_text

app = typer.Typer()
review = typer.Typer(
    help="The two halves of a review. /ai-session-watch --review runs them.",
    no_args_is_help=True,
    epilog=examples("sessionwatch review prepare", "sessionwatch review apply verdicts.json"),
)
app.add_typer(review, name="review")
app.add_typer(audit.app)
app.add_typer(learn.app)


@review.command(
    epilog=examples(
        "sessionwatch review prepare",
        "sessionwatch review prepare --transcript a.jsonl --json",
        "sessionwatch review prepare --rules",
    )
)
def prepare(
    transcripts: Transcripts = None,
    rules: Annotated[bool, typer.Option("--rules", help="Give the project's written rules, not sessions.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Print the brief for a model to judge: what was said and what failed, lessons, and project context."""
    from sessionwatch.review.brief import Brief
    from sessionwatch.review.brief_text import render_brief
    from sessionwatch.review.drafts import draft_path
    from sessionwatch.review.prepare import prepare
    from sessionwatch.review.rules_brief import RulesBrief, prepare_rules, render_rules

    if rules and transcripts:
        raise UsageError("--rules reads instruction files, not sessions. Leave out --transcript.")
    project = current_project()
    brief: Brief | RulesBrief
    if rules:
        brief = prepare_rules(project)
        text = render_rules(brief)
    else:
        with progress("Reading sessions") as update:
            brief = prepare(project, transcripts or (), update)
        text = render_brief(brief)
    for warning in brief.warnings:
        warn(warning)
    if as_json:
        print_json(brief.as_json())
    else:
        say(f"{text}\n\nDraft file: {draft_path(project, brief.id).as_posix()}")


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
    """Take a model's verdicts. Writes the store, proposals and work items, and replays the suggested checks."""
    from sessionwatch.review.apply import apply
    from sessionwatch.review.drafts import discard_draft
    from sessionwatch.review.verdicts import parse_verdicts

    project = current_project()
    summary = apply(project, parse_verdicts(*_read_verdicts(file, data)), work_items=not no_work_items)
    if file and file != "-":
        discard_draft(project, file)
    show_summary(summary, as_json)


def _read_verdicts(file: str | None, data: str | None) -> tuple[str, str]:
    """Returns the text, and its name for messages."""
    if data is not None:
        if file:
            raise UsageError("Give the verdicts once: as a file or with --data.")
        return data, "--data"
    if file is None or file == "-":
        if sys.stdin.isatty():
            raise UsageError("Give the verdicts as a file, on stdin or with --data.")
        return decode(sys.stdin.buffer.read(MAX_FILE_BYTES), "stdin"), "stdin"
    if not Path(file).exists():
        raise UsageError(f"{file}: there is no such file. Check the path, or pass the verdicts with --data.")
    return read_text(file), file
