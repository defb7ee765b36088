"""`learn`."""

from __future__ import annotations

import typer

from sessionwatch.cli.output import JsonFlag, current_project, examples, progress, say, warn
from sessionwatch.cli.review_sending import (
    DryRun,
    MaxCost,
    Model,
    Transcripts,
    Yes,
    describe_sending,
    get_consent,
    show_dry_run,
)
from sessionwatch.cli.review_view import show_summary
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.text import counted

app = typer.Typer()


@app.command(epilog=examples("sessionwatch learn --dry-run", "sessionwatch learn --yes --model haiku --max-cost 0.5"))
def learn(
    transcripts: Transcripts = None,
    model: Model = "sonnet",
    max_cost: MaxCost = 2.0,
    yes: Yes = False,
    dry_run: DryRun = False,
    as_json: JsonFlag = False,
) -> None:
    """Review past sessions through your own `claude -p`."""
    from sessionwatch.review.judge import ModelJudge
    from sessionwatch.review.learn import Learner

    project = current_project()
    with progress("Reading sessions") as update:
        learner = Learner(project, transcripts or (), update)
    for warning in learner.context.warnings:
        warn(warning)
    plan = learner.plan
    what = (
        f"{counted(plan.excerpts, 'redacted excerpt')} from {counted(plan.sessions, 'session')}, "
        "with your lessons and passages of the project's instruction files,"
    )
    sending = describe_sending(what, plan.texts, model, max_cost)
    if dry_run:
        learner.record_preview()
        show_dry_run(learner.instructions, [brief.as_json() for brief in plan.briefs], plan.texts, sending, as_json)
        return
    judge = ModelJudge(project, learner.instructions, model, max_cost)
    if plan.briefs:
        judge.connect()
        get_consent(sending, yes)
    with progress("Reviewing") as update:
        error = learner.run(judge, update)
    if not plan.briefs and not as_json:
        say("Nothing is waiting to be reviewed.")
        return
    if as_json or not error or judge.summary.extracted:
        show_summary(judge.summary, as_json, cost_usd=round(judge.cost, 6), remaining=learner.remaining)
    typer.echo(f"Spent ${judge.cost:.2f}.", err=True)
    if error:
        left = counted(learner.remaining, "excerpt")
        raise SessionwatchError(f"{error}\nNothing is lost: run `sessionwatch learn` again for the {left} left.")
