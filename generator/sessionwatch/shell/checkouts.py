"""Tell where a path lies in a project's checkouts, on any system's disk."""

from __future__ import annotations

import os

from sessionwatch.core.events import POSIX
from sessionwatch.core.paths import ignores_case
from sessionwatch.shell.places import Place, is_windows_path, portable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_TEMPORARY = ("/tmp/", "/private/tmp/", "/var/tmp/", "/var/folders/", "/private/var/folders/")
_CLIENT_WORKTREES = "/.claude/worktrees/"  # each is a checkout, also after Claude Code has removed it


class Checkouts:
    def __init__(self, roots: Iterable[str], cwd: str, syntax: str) -> None:
        """The outermost root stands in for an empty `cwd`."""
        innermost_first = sorted(roots, key=len, reverse=True) or [cwd]
        outermost = innermost_first[-1]
        self._on_windows = is_windows_path(outermost)
        self.ignores_case = self._on_windows or ignores_case(outermost)
        self._roots = [(root, self._spelt(root).rstrip("/")) for root in innermost_first]
        folder = self._spelt(cwd or outermost)
        top = self._spelt(self._locate_as_spelt(folder)[0] or outermost)
        self.start = Place(folder, top, backslashes=self._on_windows or syntax != POSIX)

    def locate(self, path: str) -> tuple[str, str]:
        """Return the checkout that holds an absolute path and the path from there, or two empty strings."""
        if not path:
            return "", ""
        root, inside = self._locate_as_spelt(path)
        if root or self._on_windows:
            return root, inside
        try:
            return self._locate_as_spelt(os.path.realpath(path))  # it may lead there through a link
        except ValueError:  # no file can have this name
            return "", ""

    def is_scratch(self, folder: str) -> bool:
        """Return whether this is a temporary folder outside every checkout."""
        is_temporary = f"{folder}/".startswith(_TEMPORARY) or "/appdata/local/temp/" in f"{folder.lower()}/"
        return is_temporary and not self.locate(folder)[0]

    def _locate_as_spelt(self, path: str) -> tuple[str, str]:
        for root, spelt in self._roots:
            head, rest = path[: len(spelt)], path[len(spelt) :]
            is_same = head == spelt or (self.ignores_case and head.lower() == spelt.lower())
            if not is_same or rest[:1] not in ("", "/"):
                continue
            if rest.startswith(_CLIENT_WORKTREES):
                name, _, inside = rest.removeprefix(_CLIENT_WORKTREES).partition("/")
                return os.path.join(root, ".claude", "worktrees", name), inside or "."
            return root, rest.strip("/") or "."
        return "", ""

    def _spelt(self, path: str) -> str:
        return portable(path) if self._on_windows else path
