"""Checks outside a session: `check` holds a diff to them, and `trust` lets their chores run."""

from __future__ import annotations

from typing import Annotated

import typer

from sessionwatch.cli.output import JsonFlag, current_project, examples, is_interactive, print_json, say
from sessionwatch.core.errors import BadFileError, SessionwatchError

app = typer.Typer()


@app.command(epilog=examples("sessionwatch trust", "sessionwatch trust --revoke"))
def trust(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Trust them without asking.")] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="Stop all of this project's chores from running.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show this project's chores, and let them run on this machine."""
    from sessionwatch.checks import trust
    from sessionwatch.checks.sentences import sentence
    from sessionwatch.checks.triggers import trigger_problems

    project = current_project()
    if revoke:
        trust.revoke(project)
    elif problems := trigger_problems(project):
        raise BadFileError(*problems)
    chores = trust.chores(project)
    waiting = [check for _, check in chores if not revoke and not trust.is_trusted(project, check)]
    if not as_json:
        for trigger, check in chores:
            state = "trusted" if trust.is_trusted(project, check) else "not trusted"
            say(f"{trust.shown(check)}  ({state})", bold=True)
            say("  " + " ".join(f"{trigger['lesson']}: {sentence(check)}".split()))
        if waiting:
            say(f"\n{trust.MEANING}")
            yes = yes or (is_interactive() and typer.confirm("Let them run?"))
    if yes:
        trust.grant(project, waiting)
    rows = [
        {"lesson": trigger["lesson"], "run": check["run"], "check": check, "trusted": trust.is_trusted(project, check)}
        for trigger, check in chores
    ]
    if as_json:
        print_json({"chores": rows})
    if not all(trust.is_trusted(project, check) for check in waiting):
        raise SessionwatchError("Nothing was trusted. To let these chores run: sessionwatch trust --yes")
    if as_json:
        return
    if revoke:
        say("No chore of this project runs on this machine now. The agent is asked to run them.")
    elif chores:
        say("These chores run on this machine. `sessionwatch trust --revoke` stops that.", "green")
    else:
        say("This project has no chores.")
