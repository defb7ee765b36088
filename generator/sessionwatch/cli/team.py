"""`resolve`."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Annotated

import typer

from sessionwatch.cli.output import (
    JsonFlag,
    current_project,
    examples,
    is_interactive,
    plain,
    print_json,
    say,
    show,
    styled,
    warn,
)
from sessionwatch.core.errors import SessionwatchError, UsageError, did_you_mean
from sessionwatch.core.text import counted

if TYPE_CHECKING:
    from sessionwatch.merge.resolve import Resolution
    from sessionwatch.merge.sides import Conflict

app = typer.Typer()

_SIDES = ("ours", "theirs")
_WHOSE = "Ours is what was checked out (in a rebase, the branch that you rebase onto); theirs is what came in."


@app.command(
    epilog=examples(
        "git pull --no-rebase; sessionwatch resolve",
        "sessionwatch resolve --keep c3f91a2b0=theirs",
        "sessionwatch resolve --keep ours",
    )
)
def resolve(
    keep: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[ID=]SIDE", help="Where both sides changed one thing, keep ours or theirs. Can be repeated."
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Mend our files after a git merge or rebase, and stage them. Commits nothing."""
    from sessionwatch.merge import resolve as resolving

    project = current_project()
    choices = dict(map(_choice, keep or ()))
    result = resolving.resolve(project, choices)
    while result.conflicts and is_interactive() and not as_json:
        say(_WHOSE, dim=True)
        choices |= {conflict.subject.lower(): _ask(conflict) for conflict in result.conflicts}
        result = resolving.resolve(project, choices)
    if as_json:
        print_json(result.as_json())
    else:
        _show(result)
    for warning in result.warnings:
        warn(warning)
    if result.conflicts:
        subjects = [conflict.subject for conflict in result.conflicts]
        raise SessionwatchError(
            f"Both sides changed {', '.join(subjects)}, so nothing was written. Run `sessionwatch resolve` in a "
            f"terminal, or choose for each with `--keep {subjects[0]}=ours` or `=theirs`. {_WHOSE}"
        )
    if result.problems:
        raise SessionwatchError("\n".join(map(str, result.problems)))


def _choice(word: str) -> tuple[str, str]:
    subject, _, side = word.strip().lower().rpartition("=")
    if side not in _SIDES:
        raise UsageError(f"--keep takes a side, and {side!r} is none. {did_you_mean(side, _SIDES)}")
    return subject, side


def _ask(conflict: Conflict) -> str:
    _show_conflict(conflict)
    while True:
        answer = typer.prompt("Keep [o]urs or [t]heirs").strip().lower()
        for side in _SIDES:
            if answer and side.startswith(answer):
                return side


def _show_conflict(conflict: Conflict) -> None:
    say(f"Both sides changed {': '.join(filter(None, (conflict.subject, conflict.title)))}", bold=True)
    for side, fields in zip(_SIDES, (conflict.ours, conflict.theirs)):
        for key, value in fields.items():
            show(styled(f"  {side:<7}", "cyan"), styled(f"{key}: ", dim=True), plain(_as_text(value)))


def _as_text(value: object) -> str:
    if value is None:
        return "(none)"
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)


def _show(result: Resolution) -> None:
    for conflict in result.conflicts:
        _show_conflict(conflict)
    for kept, gone in result.joined:
        say(f"Joined {gone} into {kept}.")
    for item in result.renumbered:
        say(f"{item.old} was taken twice. This one is now {item.new}: {item.title}")
    for lesson in result.proposals:
        say(f"Proposed {lesson.proposal}: {lesson.title} ({counted(lesson.count, 'session')})", "yellow")
    if result.proposals:
        say("Decide with `sessionwatch approve`. If you use a tracker, `sessionwatch work-items` files them.", dim=True)
    for one, other in result.likely_twins:
        say(f"These may be one lesson. If so: sessionwatch combine {one.id} {other.id}")
        say(f"  {one.id}  {one.title}\n  {other.id}  {other.title}", dim=True)
    if result.staged:
        say("Staged our files. Commit them, or continue the rebase.", "green")
    elif result.changed:
        say(f"Mended {counted(len(result.changed), 'file')}.", "green")
    elif not result.conflicts and not result.problems:
        say("Nothing to mend.")
