"""Which chores may run on this machine. Nothing that a pull, a clone or an archive brings can add to them.

Trust is a file for each command, in the user's home. It lies in a folder named after the repository's place and a
random token in its git folder, so another repository in the same place has none.
"""

from __future__ import annotations

import os

from sessionwatch.checks import language
from sessionwatch.checks.triggers import Trigger, checks_of, load_triggers
from sessionwatch.core.files import write_bytes
from sessionwatch.core.paths import within
from sessionwatch.core.startup import digest
from sessionwatch.core.text import read_lossy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from sessionwatch.checks.language import Check
    from sessionwatch.core.project import Project

MEANING = (
    "A trusted chore runs on this machine without asking, outside the agent's sandbox. As a git hook does, it runs "
    "whatever the project's scripts then hold."
)


def chores(project: Project) -> list[tuple[Trigger, Check]]:
    """Return the chores in force, each with its entry."""
    found = [(trigger, check) for trigger in load_triggers(project) for check in checks_of(trigger)]
    return [(trigger, check) for trigger, check in found if check["then"] == language.RUN]


def untrusted(project: Project) -> list[tuple[Trigger, Check]]:
    return [(trigger, check) for trigger, check in chores(project) if not is_trusted(project, check)]


def is_trusted(project: Project, check: Check) -> bool:
    folder = _folder(project)
    return bool(folder) and os.path.isfile(os.path.join(folder, digest(check["run"], 32)))


def shown(check: Check) -> str:
    """Return a chore's command for a person to judge, with nothing in it hidden."""
    return "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in check["run"])


def grant(project: Project, checks: Iterable[Check]) -> None:
    """Let those of these checks that are chores run. Call it only for commands that a person has seen."""
    for check in checks:
        if check["then"] != language.RUN:
            continue
        if not read_lossy(_token_path(project)):
            write_bytes(_token_path(project), os.urandom(16).hex().encode())
        if folder := _folder(project):
            record = f"{project.repository()}\n{check['run']}\n"
            write_bytes(os.path.join(folder, digest(check["run"], 32)), record.encode(errors="replace"), mode=0o600)


def revoke(project: Project) -> None:
    """Withdraw all trust from the repository, also that of chores which only another branch has."""
    import shutil

    folder = _folder(project)
    if os.path.isdir(folder):
        shutil.rmtree(folder)


def _folder(project: Project) -> str:
    """Return "" if there can be no trust: a project's own settings for an agent can point HOME into the project."""
    home, token = os.path.realpath(os.path.expanduser("~")), read_lossy(_token_path(project))
    if not token or within(project.root, home) is not None:
        return ""
    name = digest(f"{project.repository()}\n{token}", 32)
    return os.path.join(home, ".local", "state", "sessionwatch", "trust", name)


def _token_path(project: Project) -> str:
    return os.path.join(project.lasting, "token")
