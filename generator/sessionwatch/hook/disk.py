"""Answer from the disk what a payload does not tell: the checkouts, the branch, and a file as it is now."""

from __future__ import annotations

import os

from sessionwatch import hosts
from sessionwatch.core.paths import native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from sessionwatch.checks.calls import Edit
    from sessionwatch.checks.moment import Moment
    from sessionwatch.core.events import Event
    from sessionwatch.core.project import Project

_MAX_REPLACED_BYTES = 1024 * 1024
_BRANCH = "ref: refs/heads/"
_NOT_IN_HEAD = ".invalid"  # what HEAD names where git keeps its references in a table


class Disk:
    """The hook's `Surroundings`."""

    def __init__(self, project: Project, host: str) -> None:
        self.project = project
        self.context_before_call = hosts.record(host).context_before_call

    def roots(self) -> Iterator[str]:
        yield self.project.root  # the first stands in for an empty `cwd`
        yield from self.project.roots()

    def branch(self, now: Moment, folder: str) -> str:
        folder = native(folder)
        while not os.path.exists(os.path.join(folder, ".git")):
            if folder == os.path.dirname(folder):
                return ""
            folder = os.path.dirname(folder)
        git = os.path.join(folder, ".git")
        if not os.path.isdir(git):  # a worktree or a submodule
            git = os.path.join(folder, native(_first_line(git).removeprefix("gitdir:").strip()))
        head = _first_line(os.path.join(git, "HEAD"))
        if not head.startswith(_BRANCH) or head == _BRANCH + _NOT_IN_HEAD:
            return ""
        return head.removeprefix(_BRANCH)

    def is_new(self, now: Moment, edit: Edit) -> bool:
        return not os.path.lexists(native(edit.file))


def add_replaced_text(event: Event) -> None:
    """Give a call that writes a whole file the text that it replaces, so that lines which stay are not added ones."""
    if not event.change or len(event.paths) != 1:
        return
    path = os.path.join(native(event.cwd), native(event.paths[0]))
    try:
        if os.path.isfile(path):
            with open(path, "rb") as file:
                event.change = (file.read(_MAX_REPLACED_BYTES).decode("utf-8", "replace"), event.change[1])
    except OSError:
        pass


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.readline(4096).decode("utf-8", "replace").strip()
    except (OSError, ValueError):
        return ""
