"""Answer from the disk what a payload does not tell: the checkouts, the branch, and whether a file exists."""

from __future__ import annotations

import os

from sessionwatch import hosts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from sessionwatch.core.project import Project
    from sessionwatch.enforce.calls import Edit
    from sessionwatch.enforce.moment import Moment

_BRANCH = "ref: refs/heads/"
_NOT_IN_HEAD = ".invalid"  # what HEAD names where git keeps its references in a table


class Disk:
    """The hook's `Surroundings`."""

    def __init__(self, project: Project, host: str) -> None:
        self.project = project
        self.context_before_call = hosts.hooks_of(host).CONTEXT_BEFORE_CALL

    def roots(self) -> Iterator[str]:
        yield self.project.root  # the first stands in for an empty `cwd`
        yield from self.project.roots()

    def branch(self, now: Moment, folder: str) -> str:
        while not os.path.exists(os.path.join(folder, ".git")):
            if folder == os.path.dirname(folder):
                return ""
            folder = os.path.dirname(folder)
        git = os.path.join(folder, ".git")
        if not os.path.isdir(git):  # a worktree or a submodule
            git = os.path.join(folder, _first_line(git).removeprefix("gitdir:").strip())
        head = _first_line(os.path.join(git, "HEAD"))
        if not head.startswith(_BRANCH) or head == _BRANCH + _NOT_IN_HEAD:
            return ""
        return head.removeprefix(_BRANCH)

    def is_new(self, now: Moment, edit: Edit) -> bool:
        return not os.path.lexists(edit.file)


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.readline(4096).decode("utf-8", "replace").strip()
    except (OSError, ValueError):
        return ""
