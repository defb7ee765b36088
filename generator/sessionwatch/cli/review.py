"""`review prepare` and `review apply`, and `learn` and `audit`, which run both through the user's own `claude`."""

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
from sessionwatch.core.errors import SessionwatchError, UsageError
from sessionwatch.core.text import MAX_FILE_BYTES, counted, decode, read_text

if TYPE_CHECKING:
    from sessionwatch.review.runner import Runner

Transcripts = Annotated[
    list[Path] | None,
    typer.Option("--transcript", metavar="PATH", help="Review this transcript or folder only. Can be repeated."),
]
Model = Annotated[str, typer.Option(metavar="NAME", help="The model that judges.")]
MaxCost = Annotated[float, typer.Option(min=0, metavar="USD", help="Stop once this much is spent.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Send without asking.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print what would be sent, and send nothing.")]

_NOTHING_WAITS = "Nothing is waiting to be reviewed."

app = typer.Typer()
review = typer.Typer(
    help="The steps of a review. /ai-session-watch --review runs them.",
    no_args_is_help=True,
    epilog=examples("sessionwatch review prepare", "sessionwatch review apply verdicts.json"),
)
app.add_typer(review, name="review")


@review.command(epilog=examples("sessionwatch review guide", "sessionwatch review guide --rules"))
def guide(
    rules: Annotated[bool, typer.Option("--rules", help="For the project's written rules, not sessions.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Print what a model must know to judge a brief and send its verdicts."""
    from sessionwatch.review import runner

    text = runner.guide(for_rules=rules, in_a_shell=True)
    if as_json:
        print_json({"instructions": text})
    else:
        say(text)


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
    current: Annotated[bool, typer.Option("--current", help="Give only the session that runs this.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Print the brief for a model to judge: what was said and what failed, lessons, and project context."""
    from sessionwatch.review import runner
    from sessionwatch.review.audit import RuleBriefs
    from sessionwatch.review.brief import draft_path
    from sessionwatch.review.session_brief import ALL, CURRENT, SessionBriefs

    if [rules, current, bool(transcripts)].count(True) > 1:
        raise UsageError("Give only one of --rules, --current and --transcript.")
    project = current_project()
    if rules:
        brief = runner.prepare(project, RuleBriefs(project, in_context=True))
    else:
        with progress("Reading sessions") as update:
            sessions = SessionBriefs(project, transcripts or (), update, CURRENT if current else ALL)
            brief = runner.prepare(project, sessions)
    if as_json:
        warn(*brief.warnings)
        print_json(brief.as_json())
    else:
        say(f"{brief.text}\n\nDraft file: {draft_path(project, brief.id).as_posix()}")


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
    from sessionwatch.cli.review_view import show_summary
    from sessionwatch.review.apply import apply
    from sessionwatch.review.brief import discard_draft
    from sessionwatch.review.verdicts import parse_verdicts

    project = current_project()
    summary = apply(project, parse_verdicts(*_read_verdicts(file, data)), work_items=not no_work_items)
    if file and file != "-":
        discard_draft(project, file)
    show_summary(summary, as_json)


@app.command(epilog=examples("sessionwatch audit", "sessionwatch audit --dry-run", "sessionwatch audit --yes --json"))
def audit(
    model: Model = "sonnet",
    max_cost: MaxCost = 2.0,
    yes: Yes = False,
    dry_run: DryRun = False,
    as_json: JsonFlag = False,
) -> None:
    """Find which of the project's written rules its agents break most, through your own `claude -p`."""
    from sessionwatch.cli.review_view import show_audit
    from sessionwatch.review.audit import RuleBriefs, audit_result
    from sessionwatch.review.runner import Runner, guide

    project = current_project()
    rules = RuleBriefs(project)
    runner = Runner(project, rules, guide(for_rules=True), model, max_cost)
    what = (
        f"{counted(runner.rows, 'redacted passage')} of the project's instruction files, with your lessons and the "
        "project's folders, scripts, git hooks, branches and commonest commands,"
    )
    if dry_run:
        warn(*rules.warnings)
        _show_dry_run(runner, what, as_json)
        return
    error = _send(runner, what, yes)
    with progress("Replaying") as update:
        result = audit_result(project, update)
    result.warnings += runner.summary.warnings
    warn(*result.warnings)
    if as_json:
        print_json(result.as_json() | {"cost_usd": round(runner.cost, 6)})
    elif not rules.passages:
        say(f"{rules.why_empty} Try `sessionwatch scan`.")
    elif result.checked or not error:
        show_audit(result)
    if error:
        left = counted(result.unjudged, "passage")
        raise SessionwatchError(f"{error}\nNothing is lost: run `sessionwatch audit` again for the {left} left.")


@app.command(epilog=examples("sessionwatch learn --dry-run", "sessionwatch learn --yes --model haiku --max-cost 0.5"))
def learn(
    transcripts: Transcripts = None,
    model: Model = "sonnet",
    max_cost: MaxCost = 2.0,
    yes: Yes = False,
    dry_run: DryRun = False,
    estimate: Annotated[bool, typer.Option("--estimate", help="Only say how much would be sent.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Review past sessions through your own `claude -p`."""
    from sessionwatch.cli.review_view import show_summary
    from sessionwatch.review.runner import Runner, guide
    from sessionwatch.review.session_brief import PAST, SessionBriefs

    project = current_project()
    with progress("Reading sessions") as update:
        sessions = SessionBriefs(project, transcripts or (), update, PAST)
        runner = Runner(project, sessions, guide(for_rules=False), model, max_cost)
    warn(*runner.warnings)
    quoted = {
        each.session for brief in runner.planned for key, each in brief.shown.anchors.items() if key != each.session
    }
    what = (
        f"{counted(runner.rows, 'redacted excerpt')} from {counted(len(quoted), 'session')}, "
        "with your lessons, passages of the project's instruction files and its folders, scripts and git hooks,"
    )
    if estimate:
        if not runner.planned:
            runner.run(lambda done, total: None)  # sessions that hold nothing must stop counting as unreviewed
        if as_json:
            print_json({"sessions": len(quoted), "excerpts": runner.rows, "briefs": len(runner.planned)})
        else:
            say(_describe_sending(runner, what) if runner.planned else _NOTHING_WAITS)
        return
    if dry_run:
        _show_dry_run(runner, what, as_json)
        return
    error = _send(runner, what, yes)
    if not runner.planned and not as_json:
        say(_NOTHING_WAITS)
    elif as_json or not error or runner.summary.extracted:
        show_summary(
            runner.summary, as_json, for_a_model=False, cost_usd=round(runner.cost, 6), remaining=runner.remaining
        )
    if error:
        left = counted(runner.remaining, "excerpt")
        raise SessionwatchError(f"{error}\nNothing is lost: run `sessionwatch learn` again for the {left} left.")


def _send(runner: Runner, what: str, yes: bool) -> str:
    """Asks the user first. Returns why it stopped early, if it did."""
    if runner.planned:
        runner.connect()
        typer.echo(wrapped(_describe_sending(runner, what), 0, sys.stderr), err=True)
        if not yes and not is_interactive():
            raise SessionwatchError("Nothing was sent. Add --yes to agree, or --dry-run to read it first.")
        if not yes and not typer.confirm("Send? (--dry-run shows the text)", err=True):
            typer.echo("Nothing was sent.", err=True)
            raise typer.Exit(1)
    with progress("Asking the model") as update:
        error = runner.run(update)
    if runner.planned:
        typer.echo(f"Spent ${runner.cost:.2f}.", err=True)
    return error


def _describe_sending(runner: Runner, what: str) -> str:
    size = counted(sum(len(brief.text) for brief in runner.planned), "character")
    return (
        f"This sends {what} to the model {runner.model} through your own `claude`: {size} in "
        f"{counted(len(runner.planned), 'brief')}. A check that the model should mend goes back to it with a few "
        f"excerpts of its replay. It stops at ${runner.max_cost:.2f}."
    )


def _show_dry_run(runner: Runner, what: str, as_json: bool) -> None:
    """Records the briefs too, so that `review apply` takes verdicts on them from any model."""
    from sessionwatch.review.brief import save_shown

    save_shown(runner.project, runner.planned, is_preview=True)
    texts = [brief.text for brief in runner.planned]
    if as_json:
        briefs = [brief.as_json() for brief in runner.planned]
        print_json({"instructions": runner.instructions, "briefs": briefs, "texts": texts})
    elif texts:
        sending = _describe_sending(runner, what)
        say("\n\n".join([*texts, f"Dry run: nothing was sent. {sending} Add --json to see its instructions too."]))
    else:
        say("Dry run: there is nothing new to send.")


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
