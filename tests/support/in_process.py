"""Run the command line inside the test's own process, which saves a Python's start-up on every call."""

import contextlib
import gc
import io
import os
import sys
from unittest import mock

from sessionwatch.cli.main import main


def run_in_process(arguments, *, stdin, env, cwd):
    """Returns the exit code, stdout and stderr that a new process with this environment and folder would give."""
    stdout = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    stderr = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    replaced = {
        "argv": ["__main__.py", *arguments],
        "stdin": io.TextIOWrapper(io.BytesIO(stdin), encoding="utf-8"),
        "stdout": stdout,
        "stderr": stderr,
        "excepthook": sys.excepthook,  # typer installs its own
    }
    code = 0
    with contextlib.ExitStack() as stack:
        stack.callback(gc.set_threshold, *gc.get_threshold())
        stack.callback(os.chdir, os.getcwd())
        stack.enter_context(mock.patch.dict(os.environ, env, clear=True))
        stack.enter_context(mock.patch.multiple(sys, **replaced))
        os.chdir(cwd)
        try:
            main()
        except SystemExit as end:
            code = end.code or 0
    return code, stdout.buffer.getvalue(), stderr.buffer.getvalue()
