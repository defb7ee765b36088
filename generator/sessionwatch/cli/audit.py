"""`audit`."""

from __future__ import annotations

import typer

from sessionwatch.cli.output import JsonFlag, current_project, examples, print_json, progress, say, warn
from sessionwatch.cli.review_sending import DryRun, MaxCost, Model, Yes, describe_sending, get_consent, show_dry_run
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.text import counted

app = typer.Typer()


@app.command(epilog=examples("sessionwatch audit", "sessionwatch audit --dry-run", "sessionwatch audit --yes --json"))
def audit(
    model: Model = "sonnet",
    max_cost: MaxCost = 2.0,
    yes: Yes = False,
    dry_run: DryRun = False,
    as_json: JsonFlag = False,
) -> None:
    """Find which of the project's written rules its agents break most, through your own `claude -p`."""
    from sessionwatch.cli.audit_view import show_audit
    from sessionwatch.review.audit import Auditor, audit_result
    from sessionwatch.review.judge import ModelJudge

    project = current_project()
    auditor = Auditor(project)
    passages = counted(sum(len(brief.rules) for brief in auditor.briefs), "redacted passage")
    what = (
        f"{passages} of the project's instruction files, with your lessons and the names of its commonest folders, "
        "branches and commands,"
    )
    sending = describe_sending(what, auditor.texts, model, max_cost)
    if dry_run:
        for warning in auditor.warnings:
            warn(warning)
        auditor.record_preview()
        briefs = [brief.as_json() for brief in auditor.briefs]
        show_dry_run(auditor.instructions, briefs, auditor.texts, sending, as_json)
        return
    judge = ModelJudge(project, auditor.instructions, model, max_cost)
    error = ""
    if auditor.briefs:
        judge.connect()
        get_consent(sending, yes)
        with progress("Writing checks") as update:
            error = auditor.run(judge, update)
        typer.echo(f"Spent ${judge.cost:.2f}.", err=True)
    with progress("Replaying") as update:
        result = audit_result(project, update)
    result.warnings += judge.summary.warnings
    for warning in result.warnings:
        warn(warning)
    if as_json:
        print_json(result.as_json() | {"cost_usd": round(judge.cost, 6)})
    elif not auditor.has_rules:
        say("This project has no CLAUDE.md, AGENTS.md or .claude/rules to audit. Try `sessionwatch scan`.")
    elif result.checked or not error:
        show_audit(result)
    if error:
        left = counted(result.unjudged, "passage")
        raise SessionwatchError(f"{error}\nNothing is lost: run `sessionwatch audit` again for the {left} left.")
