"""`replay`: where checks and guards would have spoken in the project's past sessions."""

from __future__ import annotations

from typing import Annotated

import typer

from sessionwatch.cli.output import JsonFlag, current_project, examples, lesson_ids, print_json, progress, warn

app = typer.Typer()


@app.command(
    epilog=examples(
        "sessionwatch replay",
        "sessionwatch replay c3f9",
        "sessionwatch replay --check '{at: command, match: [git commit], if: {branch: [main]}, then: deny}'",
    )
)
def replay(
    references: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ID]...",
            autocompletion=lesson_ids,
            help="Lessons. Default: all that have an approved or suggested check or guard.",
        ),
    ] = None,
    checks: Annotated[
        list[str] | None,
        typer.Option("--check", metavar="CHECK", help="A check to try, in JSON or YAML; can be repeated."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show where checks and guards would have spoken in past sessions. It calls no model and writes nothing."""
    from sessionwatch.cli import replay_view
    from sessionwatch.deliver.replay_subjects import chosen_subjects
    from sessionwatch.replay import replay

    project = current_project()
    subjects = chosen_subjects(project, references or [], checks or [], warn)
    with progress("Replaying sessions") as update:
        result = replay.replay(project, [trigger for subject in subjects for trigger in subject.triggers], update)
    if as_json:
        print_json(replay_view.as_json(result, subjects))
    else:
        replay_view.show_subjects(result, subjects)
