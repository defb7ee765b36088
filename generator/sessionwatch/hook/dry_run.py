"""Learn about stored lessons in a hook, which cannot read YAML: from our command line, or the copy that it left."""

from __future__ import annotations

import os
import sys
import time

from sessionwatch.core import local_state, processes, startup
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.paths import within
from sessionwatch.core.project import Project, plugin_root
from sessionwatch.records.index import WORDS, store_stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DEADLINE_SECONDS = 6  # for all the decisions of one line; hosts end a hook after 10

_began = time.monotonic()


def approval_question(project: Project, arguments: list[str], folder: str) -> str:
    """Return the question of `approve --dry-run`, or "" if it cannot run or is late. Raise if it refuses."""
    output = _preview(project, arguments, folder)
    return str(startup.loads(output).get("question", "")) if output.startswith("{") else ""


def stored_lesson(project: Project, reference: str) -> dict[str, Any]:
    """Return the one lesson that a reference can mean, or raise what the agent should run instead."""
    if local_state.load(project, WORDS).get("stamp") != store_stamp(project):
        _preview(project, [], project.root)
    copy = local_state.load(project, WORDS)
    if copy.get("stamp") != store_stamp(project):
        raise SessionwatchError(
            f"The lesson's words cannot be shown yet. Run `sessionwatch show {reference}`, and then this again."
        )
    wanted = reference.strip().lower()
    lessons: list[dict[str, Any]] = copy["lessons"]
    found = [lesson for lesson in lessons if lesson["id"] == reference]
    if not found:
        found = [each for each in lessons if wanted in each["references"] or each["id"].lower().startswith(wanted)]
    if len(found) != 1:
        raise SessionwatchError(f"{reference} is not one lesson's id or name. `sessionwatch list` shows them all.")
    return found[0]


def must_install() -> bool:
    """Say whether our command's first use is still to come, at which the launcher installs its packages."""
    cache = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "sessionwatch")
    signs = [os.path.join(plugin_root(), "installed-python"), os.environ.get("SESSIONWATCH_PYTHON", "")]
    if os.path.isdir(cache):
        signs += [os.path.join(cache, name, "ready") for name in os.listdir(cache)]
    return not any(map(os.path.exists, signs)) and not processes.find_program("sessionwatch")


def _preview(project: Project, arguments: list[str], folder: str) -> str:
    """Have our command line renew its copy of the lessons and, given arguments, try that approval.

    What runs is our launcher or the user's own installation, never the model's line or a file of the project. The
    arguments go by the environment, where no shell reads them. That variable also keeps the launcher from installing.
    """
    launcher = os.path.join(plugin_root(), "bin", "sessionwatch")
    commands = [[f"{launcher}.cmd"] if sys.platform == "win32" else ["/bin/sh", launcher]]
    installed = processes.find_program("sessionwatch")
    if installed and within(project.root, installed) is None:
        commands.append([installed])
    for command in commands:
        patience = _began + DEADLINE_SECONDS - time.monotonic()
        if patience <= 0:
            break
        startup.give_up_after(int(patience) + 3)
        environment = {startup.PREVIEW_VARIABLE: startup.dumps(arguments)}
        try:
            done = processes.run(command, timeout=patience, cwd=folder, env=environment)
        except processes.ProcessError:
            continue
        if done.code == 0:
            return done.out.decode(errors="replace")
        complaint = "\n" + done.err.decode(errors="replace")
        if refusal := complaint.replace("\nError: ", "\nerror: ").partition("\nerror: ")[2]:
            raise SessionwatchError(f"It would fail: {refusal.strip()[:1500]}")
    return ""
