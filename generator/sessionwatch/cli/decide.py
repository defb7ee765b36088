"""`approve`, `reject`, `retire` and `combine`."""

from __future__ import annotations

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from sessionwatch.cli.output import JsonFlag, current_project, examples
from sessionwatch.cli.views import LessonId, lesson_ids, show_decision
from sessionwatch.core.errors import UsageError
from sessionwatch.deliver.kinds import KINDS

app = typer.Typer()


Form = Enum("Form", {form: form for form in KINDS}, type=str)  # type: ignore[misc]


@app.command(
    epilog=examples(
        "sessionwatch approve",
        "sessionwatch approve PROP-001 --as rule --path 'src/api/**'",
        "sessionwatch approve c3f9 --as guard --command 'npm install'",
        "sessionwatch approve c3f9 --check '{at: command, match: [git push], unless: {passed: [pytest]}, then: hold}'",
    )
)
def approve(
    lesson_id: Annotated[
        str | None,
        typer.Argument(
            metavar="[ID]", autocompletion=lesson_ids, help="A lesson. Without one, walk through all that are waiting."
        ),
    ] = None,
    forms: Annotated[
        list[Form] | None,
        typer.Option(
            "--as", case_sensitive=False, help="The delivery; can be repeated. Default: as suggested, else skill."
        ),
    ] = None,
    commands: Annotated[
        list[str] | None, typer.Option("--command", metavar="PREFIX", help="A command that the guard stops.")
    ] = None,
    paths: Annotated[
        list[str] | None,
        typer.Option("--path", metavar="GLOB", help="Files that the guard protects or the rule is for."),
    ] = None,
    ask: Annotated[bool, typer.Option("--ask", help="The guard asks you instead of denying.")] = False,
    once: Annotated[bool, typer.Option("--once", help="The guard stops only a session's first such call.")] = False,
    checks: Annotated[
        list[str] | None,
        typer.Option("--check", metavar="CHECK", help="A check, in JSON or YAML; can be repeated."),
    ] = None,
    dest: Annotated[Path | None, typer.Option(metavar="DIR", help="Put the skill in this skills folder.")] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace this lesson's files even if they were edited.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the draft, and write nothing.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Deliver a lesson as a skill, rule, recall, guard or check."""
    from sessionwatch.cli import approve
    from sessionwatch.deliver.request import Request, parse_checks

    request = Request(
        forms=tuple(form.value for form in forms or ()),
        commands=tuple(commands or ()),
        paths=tuple(paths or ()),
        ask=ask,
        once=once,
        dest=dest and dest.expanduser(),
        force=force,
        checks=parse_checks(checks or ()),
    )
    if lesson_id is not None:
        approve.approve_one(current_project(), lesson_id, request, dry_run=dry_run, as_json=as_json)
    elif request != Request():
        raise UsageError("Those options are for one lesson. Give its ID.")
    else:
        approve.walk(current_project(), only_list=dry_run, as_json=as_json)


@app.command(epilog=examples("sessionwatch reject PROP-002", "sessionwatch reject c3f9 --forget"))
def reject(
    lesson_id: LessonId,
    forget: Annotated[bool, typer.Option("--forget", help="Also erase its text from our files.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Refuse a lesson. It is not proposed again."""
    from sessionwatch.deliver import decisions

    show_decision(decisions.reject(current_project(), lesson_id, forget=forget), as_json)


@app.command(epilog=examples("sessionwatch retire c3f9"))
def retire(
    lesson_id: LessonId,
    force: Annotated[bool, typer.Option("--force", help="Remove its files even if they were edited.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Withdraw a delivered lesson, with its files and their mirrors."""
    from sessionwatch.deliver import decisions

    show_decision(decisions.retire(current_project(), lesson_id, force=force), as_json)


@app.command(epilog=examples("sessionwatch combine c3f9 c81d"))
def combine(lesson_id: LessonId, other_id: LessonId, as_json: JsonFlag = False) -> None:
    """Join two lessons that say one thing. The first one's text stays, unless more was decided on the second."""
    from sessionwatch.deliver import decisions

    show_decision(decisions.combine(current_project(), lesson_id, other_id), as_json)
