"""`list`, `show`, `add` and `edit`."""

from __future__ import annotations

from enum import Enum
from typing import Annotated

import typer

from sessionwatch.cli.output import JsonFlag, current_project, examples, is_interactive, print_json, say
from sessionwatch.cli.views import LessonId, show_decision
from sessionwatch.core.errors import UsageError

app = typer.Typer()


class Family(str, Enum):
    corrections = "corrections"
    recoveries = "recoveries"
    workflows = "workflows"


Trigger = Annotated[str | None, typer.Option(metavar="TEXT", help="When the lesson applies.")]
Action = Annotated[str | None, typer.Option(metavar="TEXT", help="What to do then.")]
Pattern = Annotated[str | None, typer.Option(metavar="TEXT", help="What went wrong.")]
Title = Annotated[str | None, typer.Option(metavar="TEXT", help="A heading. Default: the action.")]
Verify = Annotated[str | None, typer.Option(metavar="TEXT", help="How to tell that a procedure worked.")]
Steps = Annotated[
    list[str] | None, typer.Option("--step", metavar="TEXT", help="A step of a procedure. Can be repeated.")
]


@app.command("list", epilog=examples("sessionwatch list", "sessionwatch list --archived --json"))
def list_lessons(
    archived: Annotated[bool, typer.Option("--archived", help="List the lessons that faded instead.")] = False,
    waiting: Annotated[bool, typer.Option("--waiting", help="List only those that wait for a decision.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """List this project's lessons."""
    from sessionwatch.lessons.store import load_archive, load_store

    project = current_project()
    store = load_archive(project) if archived else load_store(project)
    lessons = list(store)
    if waiting:
        from sessionwatch.deliver.rewording import waiting_lessons

        lessons = waiting_lessons(project, store)
    if as_json:
        print_json({"lessons": [lesson.as_json() for lesson in lessons]})
    elif lessons:
        from sessionwatch.cli.views_lessons import show_table

        show_table(project, lessons)
    elif waiting:
        say("Nothing is waiting for a decision.")
    elif archived:
        say("The archive is empty.")
    else:
        say("No lessons yet. `sessionwatch scan` shows what could become one.")


@app.command(epilog=examples("sessionwatch show PROP-001", "sessionwatch show c3f9 --json"))
def show(lesson_id: LessonId, as_json: JsonFlag = False) -> None:
    """Show one lesson, with quotes of its evidence."""
    from sessionwatch.cli.views_lessons import lessons_with_quotes, show_lesson
    from sessionwatch.lessons.library import Library

    project = current_project()
    lesson = Library(project).require(lesson_id)
    if as_json:
        print_json(lessons_with_quotes(project, [lesson])[0])
    else:
        show_lesson(project, lesson)


@app.command(epilog=examples('sessionwatch add --trigger "Adding a dependency" --action "Run uv add, not pip install"'))
def add(
    trigger: Trigger = None,
    action: Action = None,
    pattern: Pattern = None,
    title: Title = None,
    steps: Steps = None,
    verify: Verify = None,
    family: Annotated[Family, typer.Option(case_sensitive=False, help="The kind of lesson.")] = Family.corrections,
    as_json: JsonFlag = False,
) -> None:
    """State a lesson directly. In a terminal it asks for what you leave out."""
    from sessionwatch.deliver import decisions

    project = current_project()
    if is_interactive():
        trigger = trigger or typer.prompt("When does it apply")
        action = action or typer.prompt("What should the agent do")
    given = _given(trigger=trigger, action=action, pattern=pattern, title=title, steps=steps, verify=verify)
    show_decision(decisions.add(project, family.value, given), as_json)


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
    from sessionwatch.cli.approve import ask_for_wording
    from sessionwatch.deliver import decisions
    from sessionwatch.lessons.library import Library

    project = current_project()
    given = _given(trigger=trigger, action=action, pattern=pattern, title=title, steps=steps, verify=verify)
    if not given:
        if not is_interactive():
            raise UsageError("Give the new text: --trigger, --action, --pattern, --title, --step or --verify.")
        given = dict(ask_for_wording(Library(project).require(lesson_id)))
    show_decision(decisions.reword(project, lesson_id, given), as_json)


def _given(**texts: str | list[str] | None) -> dict[str, str | list[str]]:
    return {key: text for key, text in texts.items() if text and "".join(text).strip()}
