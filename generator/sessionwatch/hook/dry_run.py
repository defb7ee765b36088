"""Ask `approve --dry-run` for its question. This is the only process that a hook ever starts."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time

from sessionwatch.core import startup
from sessionwatch.core.project import plugin_root

DEADLINE_SECONDS = 6  # for all the approvals of one line; hosts end a hook after 10

_began = time.monotonic()


def approval_question(arguments: list[str], folder: str) -> str:
    """Return our text about this approval, or "" if the dry run fails or is late.

    What runs is our own launcher, never the model's line. The arguments go by the environment, where no shell reads
    them, and that variable also keeps the launcher from installing anything.
    """
    patience = _began + DEADLINE_SECONDS - time.monotonic()
    if patience <= 0:
        return ""
    startup.give_up_after(int(patience) + 3)
    launcher = os.path.join(plugin_root(), "bin", "sessionwatch")
    command = ["/bin/sh", launcher]
    if sys.platform == "win32":
        command = [f"{launcher}.cmd"]
    environment = {**os.environ, startup.PREVIEW_VARIABLE: startup.dumps(arguments)}
    try:
        answer = startup.loads(_output(command, folder, environment, patience).decode())
    except (OSError, ValueError):
        return ""
    if not isinstance(answer, dict):
        return ""
    return str(answer.get("question") or "")


def _output(command: list[str], folder: str, environment: dict[str, str], patience: float) -> bytes:
    process = subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        output, _ = process.communicate(timeout=patience)
    except subprocess.TimeoutExpired:
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)  # with the workers of its replay
        return b""
    return output if process.returncode == 0 else b""
