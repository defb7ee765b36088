"""What commands share: their common arguments, and how they speak. Results go to stdout, all else to stderr."""

import json
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, TextIO

import typer

from sessionwatch.core.errors import SessionwatchError, UsageError
from sessionwatch.core.project import Project, find_project

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]

# Text from sessions and stores must not steer the terminal.
_CONTROLS = dict.fromkeys([*range(9), *range(11, 32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A)])


def current_project() -> Project:
    project = find_project(os.getcwd())
    if project is None:
        raise UsageError(f"{os.getcwd()} is not in a project. Change to a git repository, or run `git init` here.")
    return project


def lesson_ids() -> list[str]:
    """Return the ids for shell completion, which must not fail."""
    from sessionwatch.lessons.store import load_store

    try:
        return [name for lesson in load_store(current_project()) for name in (lesson.id, lesson.proposal) if name]
    except SessionwatchError:
        return []


LessonId = Annotated[
    str,
    typer.Argument(
        metavar="ID", autocompletion=lesson_ids, help="A lesson's id, a unique prefix of it, its name or its PROP-NNN."
    ),
]


def plain(text: object) -> str:
    return str(text).translate(_CONTROLS)


def styled(text: object, color: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    """Text for `show`, in colour unless NO_COLOR is set. Colour is dropped when the output is not a terminal."""
    if os.environ.get("NO_COLOR"):
        return plain(text)
    return typer.style(plain(text), fg=color, bold=bold or None, dim=dim or None)


def show(*pieces: str) -> None:
    """One line of results, from pieces that `styled` or `plain` made."""
    typer.echo("".join(pieces))


def say(text: object = "", color: str | None = None, *, bold: bool = False, dim: bool = False) -> None:
    show(styled(text, color, bold=bold, dim=dim))


def warn(*texts: object) -> None:
    for text in texts:
        typer.echo(styled("warning: ", "yellow") + wrapped(text, len("warning: "), sys.stderr), err=True)


def complain(*texts: object) -> None:
    for text in texts:
        typer.echo(styled("error: ", "red") + wrapped(text, len("error: "), sys.stderr), err=True)


def wrapped(text: object, margin: int = 0, stream: TextIO | None = None) -> str:
    """Prose from `margin` on, broken between words if `stream` or stdout is a terminal. A command stays on one line."""
    if not (stream or sys.stdout).isatty():
        return plain(text)
    width = max(shutil.get_terminal_size().columns - margin, 30)
    lines = []
    for line in plain(text).split("\n"):
        glued = re.sub(r"`[^`]*`|^ .*", lambda command: command[0].replace(" ", "\0"), line)
        lines += textwrap.wrap(glued, width, break_long_words=False, break_on_hyphens=False)
    return ("\n" + " " * margin).join(lines).replace("\0", " ")


def print_json(document: object) -> None:
    typer.echo(json.dumps(document, ensure_ascii=False, separators=(",", ":"), default=str))


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def choose(question: str, choices: list[str], default: str | None = None) -> str:
    """Return the user's choice. Any start of one that fits no other will do."""
    while True:
        answer = typer.prompt(f"\n{question}{' / '.join(choices)}", default=default).strip().lower()
        fitting = [choice for choice in choices if choice.startswith(answer)]
        if len(fitting) == 1:
            return fitting[0]
        say("Type one of those, or its first letters.", dim=True)


@contextmanager
def progress(description: str) -> Iterator[Callable[[int, int], None]]:
    """Gives `update(done, total)`, which draws a bar on stderr if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def examples(*lines: str) -> str:
    """The end of a command's help. `\\b` keeps the lines as they are."""
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)
