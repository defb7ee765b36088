"""GitHub Copilot CLI."""

import os


def home() -> str:
    return os.environ.get("COPILOT_HOME") or os.path.expanduser(os.path.join("~", ".copilot"))
