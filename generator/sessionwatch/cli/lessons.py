"""The commands that show lessons, and those with which a person decides on one."""

# No `from __future__ import annotations`: typer would evaluate each string four times, at every start.
from enum import Enum
from pathlib import Path
from typing import Annotated, Literal

import typer

from sessionwatch.cli.output import (
    JsonFlag,
    LessonId,
    current_project,
    examples,
    is_interactive,
    lesson_ids,
    print_json,
    say,
)
from sessionwatch.core.errors import UsageError
from sessionwatch.core.paths import within
from sessionwatch.deliver import KINDS

app = typer.Typer()


Form = Enum("Form", {form: form for form in KINDS}, type=str)  # type: ignore[misc]


Family = Literal["corrections", "recoveries", "workflows"]


Trigger = Annotated[str | None, typer.Option(metavar="TEXT", help="When the lesson applies.")]
Action = Annotated[str | None, typer.Option(metavar="TEXT", help="What to do then.")]
Pattern = Annotated[str | None, typer.Option(metavar="TEXT", help="What went wrong.")]
Title = Annotated[str | None, typer.Option(metavar="TEXT", help="A heading. Default: the action.")]
Verify = Annotated[str | None, typer.Option(metavar="TEXT", help="How to tell that a procedure worked.")]
Steps = Annotated[
    list[str] | None, typer.Option("--step", metavar="TEXT", help="A step of a procedure. Can be repeated.")
]
Checks = Annotated[
    list[str] | None, typer.Option("--check", metavar="CHECK", help="A check, in JSON or YAML; can be repeated.")
]


@app.command(
    "list", epilog=examples("sessionwatch list", "sessionwatch list --search pnpm", "sessionwatch list --json")
)
def list_lessons(
    search: Annotated[str, typer.Option(metavar="TEXT", help="List only those that hold these words.")] = "",
    waiting: Annotated[bool, typer.Option("--waiting", help="List only those that wait for a decision.")] = False,
    archived: Annotated[bool, typer.Option("--archived", help="List the lessons that faded instead.")] = False,
    brief: Annotated[bool, typer.Option("--brief", help="A line each, and no more than fit on a screen.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """List this project's lessons, those that wait for you first."""
    from sessionwatch.cli import lesson_view

    project = current_project()
    lessons = lesson_view.chosen(project, search, waiting=waiting, archived=archived)
    if as_json:
        print_json(lesson_view.list_json(project, lessons))
    elif lessons:
        lesson_view.show_list(project, lessons, brief=brief)
    elif search:
        say("No lesson holds those words.")
    elif waiting:
        say("Nothing is waiting for a decision.")
    elif archived:
        say("The archive is empty.")
    else:
        say("No lessons yet. Correct your agent, and it offers to keep one. `sessionwatch scan` looks at the past.")


@app.command(epilog=examples("sessionwatch show PROP-001", "sessionwatch show c3f9 --json"))
def show(lesson_id: LessonId, as_json: JsonFlag = False) -> None:
    """Show one lesson, with quotes of its evidence."""
    from sessionwatch.cli.lesson_view import lessons_with_quotes, show_lesson
    from sessionwatch.lessons.library import Library

    project = current_project()
    lesson = Library(project).require(lesson_id)
    if as_json:
        print_json(lessons_with_quotes(project, [lesson])[0])
    else:
        show_lesson(project, lesson)


@app.command(
    epilog=examples("sessionwatch remember --trigger 'logging in src' --action 'Use log.info, not console.log'")
)
def remember(
    trigger: Trigger = None,
    action: Action = None,
    paths: Annotated[
        list[str] | None, typer.Option("--path", metavar="GLOB", help="Files that the rule is for. Default: all.")
    ] = None,
    checks: Checks = None,
    as_json: JsonFlag = False,
) -> None:
    """Keep a lesson now: state it, and approve it as a rule and any checks."""
    from sessionwatch.cli.approval import show_remembered

    show_remembered({"trigger": trigger or "", "action": action or ""}, _globs(paths), checks or [], as_json=as_json)


@app.command(epilog=examples('sessionwatch add --trigger "Adding a dependency" --action "Run uv add, not pip install"'))
def add(
    trigger: Trigger = None,
    action: Action = None,
    pattern: Pattern = None,
    title: Title = None,
    steps: Steps = None,
    verify: Verify = None,
    family: Annotated[Family, typer.Option(case_sensitive=False, help="The kind of lesson.")] = "corrections",
    as_json: JsonFlag = False,
) -> None:
    """State a lesson directly. In a terminal it asks for what you leave out."""
    from sessionwatch.cli.lesson_view import show_decision
    from sessionwatch.deliver import decisions

    project = current_project()
    if is_interactive():
        trigger = trigger or typer.prompt("When does it apply")
        action = action or typer.prompt("What should the agent do")
    given = _given(trigger=trigger, action=action, pattern=pattern, title=title, steps=steps, verify=verify)
    show_decision(decisions.add(project, family, given), as_json)


@app.command(epilog=examples('sessionwatch edit c3f9 --action "Run uv add; for tools, uv add --dev"'))
def edit(
    lesson_id: LessonId,
    trigger: Trigger = None,
    action: Action = None,
    pattern: Pattern = None,
    title: Title = None,
    steps: Steps = None,
    verify: Verify = None,
    as_json: JsonFlag = False,
) -> None:
    """Reword a lesson, and whatever was made from it. In a terminal it asks, if you give no text."""
    from sessionwatch.cli.approval import ask_for_wording
    from sessionwatch.cli.lesson_view import show_decision
    from sessionwatch.deliver import decisions
    from sessionwatch.lessons.library import Library

    project = current_project()
    given = _given(trigger=trigger, action=action, pattern=pattern, title=title, steps=steps, verify=verify)
    if not given:
        if not is_interactive():
            raise UsageError("Give the new text: --trigger, --action, --pattern, --title, --step or --verify.")
        given = dict(ask_for_wording(Library(project).require(lesson_id)))
    show_decision(decisions.reword(project, lesson_id, given), as_json)


@app.command(
    epilog=examples(
        "sessionwatch approve",
        "sessionwatch approve PROP-001 PROP-002 use-pnpm",
        "sessionwatch approve PROP-001 --as rule --path 'src/api/**'",
        "sessionwatch approve c3f9 --as guard --command 'npm install'",
        "sessionwatch approve c3f9 --check '{at: command, match: [git push], unless: {passed: [pytest]}, then: hold}'",
    )
)
def approve(
    references: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ID]...", autocompletion=lesson_ids, help="Lessons. Without any, walk through all that wait."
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
    checks: Checks = None,
    dest: Annotated[Path | None, typer.Option(metavar="DIR", help="Put the skill in this skills folder.")] = None,
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="The shortcut's name, as in /NAME.")] = "",
    force: Annotated[
        bool, typer.Option("--force", help="Replace this lesson's files even if they were edited.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the draft, and write nothing.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Deliver lessons, all or none, as a skill, shortcut, rule, recall, guard or check."""
    from sessionwatch.cli import approval
    from sessionwatch.deliver.plan import Request, parse_checks

    request = Request(
        forms=tuple(form.value for form in forms or ()),
        commands=tuple(commands or ()),
        paths=tuple(_globs(paths)),
        ask=ask,
        once=once,
        dest=dest and dest.expanduser(),
        name=name,
        force=force,
        checks=parse_checks(checks or ()),
    )
    if references and len(references) > 1 and (commands or checks or name):
        raise UsageError("--command, --check and --name describe one lesson. Approve that one by itself.")
    if references:
        approval.approve_named(current_project(), references, request, dry_run=dry_run, as_json=as_json)
    elif request != Request():
        raise UsageError("Those options are for one lesson. Give its ID.")
    else:
        approval.walk(current_project(), only_list=dry_run, as_json=as_json)


@app.command("except", epilog=examples("sessionwatch except logging-src --path src/cli.js"))
def except_(
    lesson_id: LessonId,
    paths: Annotated[
        list[str] | None, typer.Option("--path", metavar="GLOB", help="Files to leave out. Can be repeated.")
    ] = None,
    texts: Annotated[
        list[str] | None, typer.Option("--text", metavar="PHRASE", help="Let through what holds this phrase.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Narrow a lesson's checks and guards, for the whole team."""
    from sessionwatch.cli.approval import narrow

    if not paths and not texts:
        raise UsageError("Say what to let through: --path GLOB or --text PHRASE.")
    narrow(current_project(), lesson_id, _globs(paths), texts or [], as_json=as_json)


@app.command(epilog=examples("sessionwatch snooze logging-src", "sessionwatch snooze c3f9 --days 0"))
def snooze(
    lesson_id: LessonId,
    days: Annotated[int, typer.Option(metavar="N", min=0, max=365, help="How long. 0 ends the pause.")] = 1,
    as_json: JsonFlag = False,
) -> None:
    """Pause a lesson's checks and guards, for you alone."""
    from sessionwatch.cli.lesson_view import show_snooze
    from sessionwatch.deliver import decisions

    project = current_project()
    show_snooze(project, decisions.snooze(project, lesson_id, days), as_json)


@app.command(epilog=examples("sessionwatch reject PROP-002", "sessionwatch reject c3f9 --forget"))
def reject(
    lesson_id: LessonId,
    forget: Annotated[bool, typer.Option("--forget", help="Also erase its text from our files.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Refuse a lesson. It is not proposed again."""
    from sessionwatch.cli.lesson_view import show_decision
    from sessionwatch.deliver import decisions

    show_decision(decisions.reject(current_project(), lesson_id, forget=forget), as_json)


@app.command(epilog=examples("sessionwatch retire c3f9"))
def retire(
    lesson_id: LessonId,
    force: Annotated[bool, typer.Option("--force", help="Remove its files even if they were edited.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Withdraw a delivered lesson, with its files and their mirrors."""
    from sessionwatch.cli.lesson_view import show_decision
    from sessionwatch.deliver import decisions

    show_decision(decisions.retire(current_project(), lesson_id, force=force), as_json)


@app.command(epilog=examples("sessionwatch combine c3f9 c81d"))
def combine(lesson_id: LessonId, other_id: LessonId, as_json: JsonFlag = False) -> None:
    """Join two lessons that say one thing. The first one's text stays, unless more was decided on the second."""
    from sessionwatch.cli.lesson_view import show_decision
    from sessionwatch.deliver import decisions

    show_decision(decisions.combine(current_project(), lesson_id, other_id), as_json)


def _globs(paths: list[str] | None) -> list[str]:
    """Write from the project's root what was given as a whole path, as an agent's tools spell files."""
    return [within(current_project().root, path) or path for path in paths or ()]


def _given(**texts: str | list[str] | None) -> dict[str, str | list[str]]:
    return {key: text for key, text in texts.items() if text and "".join(text).strip()}
