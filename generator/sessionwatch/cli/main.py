"""The entry point: the list of commands, and the one place where an error becomes a message."""

import atexit
import gc
import io
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from sessionwatch import __version__
from sessionwatch.cli.output import complain, examples, say
from sessionwatch.core import local_state
from sessionwatch.core.errors import SessionwatchError, UsageError
from sessionwatch.core.project import Project, find_project
from sessionwatch.core.startup import PREVIEW_VARIABLE, loads
from sessionwatch.records.index import WORDS, store_stamp

# Each module has a typer `app`. It imports the code behind a command inside that command, so that `--help` is quick.
COMMANDS = {
    "lessons": "list show remember add edit approve except snooze reject retire combine",
    "scan": "scan",
    "review": "review audit learn",
    "report": "replay report",
    "checks": "check trust",
    "sharing": "sync resolve import work-items",
    "setup": "demo install uninstall link doctor validate",
}


def _print_version(wanted: bool) -> None:
    if wanted:
        say(f"sessionwatch {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Turn the corrections that you keep giving your coding agent into lessons that stick."""


def build_app(command: str = "") -> typer.Typer:
    """Return the app with the module of one command, or with all if none has it."""
    app = typer.Typer(
        name="sessionwatch",
        callback=_root,
        no_args_is_help=True,
        rich_markup_mode=None,  # rich would double the time of --help
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
        epilog=examples("sessionwatch demo", "sessionwatch list", "sessionwatch approve"),
    )
    wanted = [module for module, commands in COMMANDS.items() if command in commands.split()]
    for module in wanted or COMMANDS:
        app.add_typer(import_module(f"sessionwatch.cli.{module}").app)
    return app


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    gc.set_threshold(100_000)  # commands build many objects and few cycles; frequent collections only cost time
    atexit.register(gc.freeze)  # and so does the last one
    try:
        _run(sys.argv[1:])
    except SessionwatchError as error:
        _fail(error, error.exit_code)
    except OSError as error:
        place = error.filename or _current_folder()
        _fail(f"{place}: {error.strerror}. Check the path, its permissions and the disk.", 1)


def _run(arguments: list[str]) -> None:
    """Run a command, and leave the hook a current copy of the lessons if it changed or showed them."""
    project = find_project(_current_folder())
    if PREVIEW_VARIABLE in os.environ:  # a hook is asking
        _save_words(project)
        approval = loads(os.environ[PREVIEW_VARIABLE])
        if not approval:
            return
        arguments = ["approve", "--dry-run", "--json", *approval]
    command = arguments[0] if arguments else ""
    before = project and store_stamp(project)
    try:
        build_app(command)(args=arguments, prog_name="sessionwatch")
    finally:
        if project and (command in ("list", "show") or store_stamp(project) != before):
            _save_words(project)


def _save_words(project: Project | None) -> None:
    if project is None or not os.path.isdir(project.private):  # no hook has run here
        return
    if store_stamp(project) not in ("", local_state.load(project, WORDS).get("stamp")):
        from sessionwatch.cli.lesson_view import save_words

        with suppress(SessionwatchError, OSError):  # without the copy, the hook has the agent run `show`
            save_words(project)


def _current_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:  # as after `git worktree remove`
        _fail("The current folder no longer exists. Change to your project's folder.", UsageError.exit_code)


def _fail(message: object, exit_code: int) -> NoReturn:
    complain(message)
    sys.exit(exit_code)
