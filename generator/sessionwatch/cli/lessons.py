"""`list`, `show`, `add` and `edit`."""

from __future__ import annotations

from enum import Enum
from typing import Annotated, Any

import typer

from sessionwatch.cli.output import JsonFlag, current_project, examples, is_interactive, print_json, say
from sessionwatch.cli.views import LessonId, show_decision, show_lesson, show_table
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
Steps = Annotated[
    list[str] | None, typer.Option("--step", metavar="TEXT", help="A step of a procedure. Can be repeated.")
]


@app.command("list", epilog=examples("sessionwatch list", "sessionwatch list --archived --json"))
def list_lessons(
    archived: Annotated[bool, typer.Option("--archived", help="List the lessons that faded instead.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """List this project's lessons."""
    from sessionwatch.lessons.store import load_archive, load_store

    lessons = list((load_archive if archived else load_store)(current_project()))
    if as_json:
        print_json({"lessons": [lesson.as_json() for lesson in lessons]})
    elif lessons:
        show_table(lessons)
    else:
        say("The archive is empty." if archived else "No lessons yet. `sessionwatch scan` shows what could become one.")


@app.command(epilog=examples("sessionwatch show PROP-001", "sessionwatch show c3f9 --json"))
def show(lesson_id: LessonId, as_json: JsonFlag = False) -> None:
    """Show one lesson, and when it was seen."""
    from sessionwatch.lessons.library import Library

    lesson = Library(current_project()).require(lesson_id)
    if as_json:
        print_json(lesson.as_json())
    else:
        show_lesson(lesson)


@app.command(epilog=examples('sessionwatch add --trigger "Adding a dependency" --action "Run uv add, not pip install"'))
def add(
    trigger: Trigger = None,
    action: Action = None,
    pattern: Pattern = None,
    title: Title = None,
    steps: Steps = None,
    family: Annotated[Family, typer.Option(case_sensitive=False, help="The kind of lesson.")] = Family.corrections,
    as_json: JsonFlag = False,
) -> None:
    """State a lesson directly. In a terminal it asks for what you leave out."""
    from sessionwatch.deliver import decisions

    project = current_project()
    if is_interactive():
        trigger = trigger or typer.prompt("When does it apply")
        action = action or typer.prompt("What should the agent do")
    fields = _cleaned(trigger=trigger, action=action, pattern=pattern, title=title, steps=steps)
    if "trigger" not in fields or "action" not in fields:
        raise UsageError("A lesson needs --trigger (when it applies) and --action (what to do).")
    decision = decisions.add(project, family.value, fields)
    show_decision("Kept" if decision.warnings else "Added", decision, as_json)


@app.command(epilog=examples('sessionwatch edit c3f9 --action "Run uv add; for tools, uv add --dev"'))
def edit(
    lesson_id: LessonId,
    trigger: Trigger = None,
    action: Action = None,
    pattern: Pattern = None,
    title: Title = None,
    steps: Steps = None,
    as_json: JsonFlag = False,
) -> None:
    """Reword a lesson, and whatever was made from it. In a terminal it asks, if you give no text."""
    from sessionwatch.cli.approve import ask_for_wording
    from sessionwatch.deliver import decisions
    from sessionwatch.lessons.library import Library

    project = current_project()
    fields = _cleaned(trigger=trigger, action=action, pattern=pattern, title=title, steps=steps)
    if not fields and not is_interactive():
        raise UsageError("Give the new text: --trigger, --action, --pattern, --title or --step.")
    fields = fields or ask_for_wording(Library(project).require(lesson_id))
    show_decision("Reworded", decisions.reword(project, lesson_id, fields), as_json)


def _cleaned(**given: Any) -> dict[str, Any]:
    from sessionwatch.lessons.fields import MAX_FIELD_CHARS, MAX_STEPS, clean_fields

    texts = [text for value in given.values() if value for text in (value if isinstance(value, list) else [value])]
    if any(len(text) > MAX_FIELD_CHARS for text in texts) or len(given["steps"] or ()) > MAX_STEPS:
        raise UsageError(f"Keep each text to {MAX_FIELD_CHARS} characters, and a procedure to {MAX_STEPS} steps.")
    return clean_fields(given, given)
