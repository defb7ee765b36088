"""The entry point: the list of commands, and the one place where an error becomes a message."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from sessionwatch import __version__
from sessionwatch.cli.output import complain, examples, say
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.startup import PREVIEW_VARIABLE, loads

# Each module has a typer `app`. It imports the code behind a command inside that command, so that `--help` is quick.
COMMANDS = {
    "demo": "demo",
    "lessons": "list show add edit approve reject retire combine",
    "scan": "scan",
    "review": "review audit learn",
    "report": "replay report",
    "checks": "check trust",
    "sharing": "sync resolve import work-items",
    "setup": "install uninstall link doctor validate",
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
        epilog=examples("sessionwatch demo", "sessionwatch scan", "sessionwatch approve"),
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
        arguments = _previewed_approval() or sys.argv[1:]
        build_app(arguments[0] if arguments else "")(args=arguments, prog_name="sessionwatch")
    except SessionwatchError as error:
        _fail(error, error.exit_code)
    except OSError as error:
        _fail(f"{error.filename or os.getcwd()}: {error.strerror}. Check the path, its permissions and the disk.", 1)


def _previewed_approval() -> list[str] | None:
    """Return the dry run that a hook has asked for in place of the command line, if one has."""
    if PREVIEW_VARIABLE not in os.environ:
        return None
    return ["approve", "--dry-run", "--json", *loads(os.environ[PREVIEW_VARIABLE])]


def _fail(message: object, exit_code: int) -> None:
    complain(message)
    sys.exit(exit_code)
