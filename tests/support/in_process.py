"""Run the command line inside the test's own process, which saves a Python's start-up on every call."""

import contextlib
import functools
import gc
import io
import os
import sys
from unittest import mock

import typer

from sessionwatch.cli.main import build_app, main


@functools.cache
def _parser_of(command):
    """typer would make it anew for every call, which takes as long as most commands do."""
    return typer.main.get_command(build_app(command))


def run_in_process(arguments, *, stdin, env, cwd):
    """Returns the exit code, stdout and stderr that a new process with this environment and folder would give."""
    stdout = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    stderr = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    replaced = {
        "argv": ["__main__.py", *arguments],
        "stdin": io.TextIOWrapper(io.BytesIO(stdin), encoding="utf-8"),
        "stdout": stdout,
        "stderr": stderr,
    }
    code = 0
    with contextlib.ExitStack() as stack:
        stack.callback(gc.set_threshold, *gc.get_threshold())
        stack.callback(os.chdir, os.getcwd())
        stack.enter_context(mock.patch.dict(os.environ, env, clear=True))
        stack.enter_context(mock.patch.multiple(sys, **replaced))
        stack.enter_context(mock.patch("sessionwatch.cli.main.build_app", _parser_of))
        os.chdir(cwd)
        try:
            main()
        except SystemExit as end:
            code = end.code or 0
    return code, stdout.buffer.getvalue(), stderr.buffer.getvalue()
