"""Checks outside a session: `check` holds a diff to them, and `trust` lets their chores run."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from sessionwatch.cli.output import JsonFlag, current_project, examples, is_interactive, print_json, say, warn
from sessionwatch.core.errors import BadFileError, SessionwatchError, UsageError
from sessionwatch.core.text import counted

if TYPE_CHECKING:
    from sessionwatch.deliver.diff import Finding

app = typer.Typer()

ERROR, WARNING = "error", "warning"

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


@app.command(epilog=examples("sessionwatch check --staged", "sessionwatch check --base origin/main --format github"))
def check(
    staged: Annotated[bool, typer.Option("--staged", help="Check only what is staged.")] = False,
    base: Annotated[
        str | None, typer.Option("--base", metavar="REF", help="Check the commits made since HEAD parted from REF.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Count a hold or a question as an error too.")] = False,
    form: Annotated[
        Literal["text", "github"], typer.Option("--format", help="`github` annotates the lines in Actions.")
    ] = "text",
    as_json: JsonFlag = False,
) -> None:
    """Hold a diff to the approved checks: by default, all that is not committed. Exits 1 on an error."""
    from sessionwatch.checks.language import DENY
    from sessionwatch.core.git import run_git
    from sessionwatch.deliver.diff import check_diff

    if staged and base is not None:
        raise UsageError("--staged and --base name two different diffs. Give one of them.")
    project = current_project()
    result = check_diff(project, staged=staged, base=base)
    warn(*(f"{_one_line(path)} is too large, so its text was not searched." for path in dict.fromkeys(result.unread)))
    found = [(ERROR if strict or finding.strength == DENY else WARNING, finding) for finding in result.findings]
    errors = sum(level == ERROR for level, _ in found)
    if as_json:
        rows = [{**finding._asdict(), "level": level} for level, finding in found]
        print_json({**result._asdict(), "findings": rows, "errors": errors, "warnings": len(found) - errors})
        raise typer.Exit(min(errors, 1))
    if form == "github":
        folder = run_git(project.root, "rev-parse", "--show-prefix").decode(errors="replace").removesuffix("\n")
        for level, finding in found:
            file = (folder + finding.path).translate(_IN_PROPERTY)
            message = _words(finding).translate(_IN_MESSAGE)
            say(f"::{level} file={file},line={finding.line},title=sessionwatch::{message}")
    else:
        for level, finding in found:
            say(f"{_one_line(finding.path)}:{finding.line}: {level}: {' '.join(_words(finding).split())}")
    say(
        f"{counted(errors, ERROR)} and {counted(len(found) - errors, WARNING)} in {counted(result.files, 'file')}. "
        f"{counted(result.judged, 'check')} judged; {result.not_judged} could not be judged on a diff."
    )
    raise typer.Exit(min(errors, 1))


def _words(finding: Finding) -> str:
    return f"{finding.text} [{finding.lesson}]"


def _one_line(path: str) -> str:
    """Quote a name that would break the line, or that a CI runner would take for a command of its own."""
    if path.isprintable() and not path.lstrip().startswith("::"):
        return path
    return json.dumps(path, ensure_ascii=False)


@app.command(epilog=examples("sessionwatch trust", "sessionwatch trust --revoke"))
def trust(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Trust them without asking.")] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="Stop all of this project's chores from running.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show this project's chores, and let them run on this machine."""
    from sessionwatch.checks import trust
    from sessionwatch.checks.sentences import sentence
    from sessionwatch.checks.triggers import trigger_files

    project = current_project()
    if revoke:
        trust.revoke(project)
    elif problems := trigger_files(project).problems:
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
