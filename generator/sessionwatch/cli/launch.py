"""The launchers in bin/ end here: run the command line on this Python if it has our packages, else on one that does.

Usage: launch.py ROLE NAME [ARGUMENT...]. ROLE is `ready` for a Python that is said to have the packages, else
`found`. NAME is that of the private environment. Python compiles this file on each call, so it stays short.
"""

import os
import sys
from importlib.util import find_spec


def launch(role: str, name: str, *arguments: str) -> None:
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))
    # An environment loses sight of its packages when its Python is upgraded under it.
    if role == "ready" and find_spec("typer"):
        from sessionwatch.cli.main import main

        sys.argv[1:] = arguments
        main()
    else:
        from sessionwatch.setup.bootstrap import run_in_environment

        run_in_environment(name, arguments)


if __name__ == "__main__":
    launch(*sys.argv[1:])
