"""Tell where a path lies in a project's checkouts, on any system's disk."""

from __future__ import annotations

import os

from sessionwatch.core.events import POSIX
from sessionwatch.shell.places import Place, is_windows_path, portable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_TEMPORARY = ("/tmp/", "/private/tmp/", "/var/tmp/", "/var/folders/", "/private/var/folders/")
_ignores_case: dict[str, bool] = {}


class Checkouts:
    def __init__(self, roots: Iterable[str], cwd: str, syntax: str) -> None:
        """The first root stands in for an empty `cwd`."""
        given = list(roots)
        first = given[0] if given else cwd
        self._on_windows = is_windows_path(first)
        self.ignores_case = self._on_windows or disk_ignores_case(first)
        # A worktree may lie inside the main checkout, so the longest comes first.
        self._roots = [(root, self._spelt(root)) for root in sorted(given, key=len, reverse=True)]
        folder = self._spelt(cwd or first)
        top = self._spelt(self.locate(folder)[0] or first)
        self.start = Place(folder, top, backslashes=self._on_windows or syntax != POSIX)
        self.start.pipes_fail = syntax != POSIX

    def locate(self, path: str) -> tuple[str, str]:
        """Return the checkout that holds an absolute path and the path from there, or two empty strings."""
        if not path:
            return "", ""
        root, inside = self._locate_as_spelt(path)
        if not root and not self._on_windows and "\0" not in path:
            return self._locate_as_spelt(os.path.realpath(path))
        return root, inside

    def is_scratch(self, folder: str) -> bool:
        """Return whether this is a temporary folder outside every checkout."""
        is_temporary = f"{folder}/".startswith(_TEMPORARY) or "/appdata/local/temp/" in f"{folder.lower()}/"
        return is_temporary and not self.locate(folder)[0]

    def _locate_as_spelt(self, path: str) -> tuple[str, str]:
        for root, spelt in self._roots:
            size = len(spelt.rstrip("/"))
            head, rest = path[:size], path[size:]
            is_same = head == spelt[:size] or (self.ignores_case and head.lower() == spelt[:size].lower())
            if is_same and rest[:1] in ("", "/"):
                return root, rest.strip("/") or "."
        return "", ""

    def _spelt(self, path: str) -> str:
        return portable(path) if self._on_windows else path


def disk_ignores_case(folder: str) -> bool:
    """Return whether the folder can also be reached with the case of its name turned round."""
    if folder not in _ignores_case:
        parent, name = os.path.split(folder.rstrip("/"))
        other = os.path.join(parent, name.swapcase()) if name != name.swapcase() else folder.swapcase()
        try:
            _ignores_case[folder] = other != folder and os.path.samefile(folder, other)
        except (OSError, ValueError):
            _ignores_case[folder] = False
    return _ignores_case[folder]
