"""Keep the paths in a skill's Markdown working from its mirror's folder."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from sessionwatch.mirrors.sources import Source

_OWN_FOLDER = re.compile(r"\$(?:\{CLAUDE_SKILL_DIR\}|CLAUDE_SKILL_DIR\b)(?P<up>(?:/\.\.)*)")
# What may stand before and after a skill's folder, for the path to mean that folder and no other.
_BEFORE = re.compile(r"(?:(?P<root>\$\{?CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT)\}?/)|(?<![\w./\\~-])(?:\./)?)\Z")
_GOES_ON = re.compile(r"\.?[\w-]|/\.\./")
_UPWARD = r"(?P<up>(?:\.\./)+)(?P<rest>[\w%@+./-]*[\w/])"
_UPWARD_LINK = re.compile(rf"(?<![\w./\\~-])(?:\./)?{_UPWARD}")
_UPWARD_PATH = re.compile(rf"(?<!\.\./){_UPWARD}")  # also after a variable, as in a script


@dataclass(frozen=True)
class Move:
    """One skill on its way to a mirror's folder."""

    source: Source
    target: str  # from the project's root
    neighbours: Collection[str]  # the skills that are mirrored beside it, by their folders from the root

    def relocated(self, text: str, name: str) -> str:
        """The text of the skill's file `name`, as the mirror must have it."""
        if "../" in text:
            text = _UPWARD_LINK.sub(lambda path: self._way_to(path, name) or path[0], text)
        return _OWN_FOLDER.sub(self._expanded, self._with_own_folder_moved(text))

    def broken_paths(self, text: str, name: str) -> Iterator[str]:
        """The relative paths in a file that lead somewhere from the source, but not from the mirror."""
        for path in _UPWARD_PATH.finditer(text):
            if self._way_to(path, name):
                yield path[0]

    def _way_to(self, path: re.Match[str], name: str) -> str:
        """The path from the mirror to what `path` names. Empty if it works as it is, or names nothing."""
        inner = posixpath.dirname(name)
        here = posixpath.join(self.target, inner)
        meant = posixpath.normpath(posixpath.join(self.source.folder, inner, path[0]))
        reached = posixpath.normpath(posixpath.join(here, path[0]))
        if self.source.bundled or meant.startswith("..") or reached in (meant, self._mirror_of(meant)):
            return ""
        if not os.path.exists(os.path.join(self.source.root, unquote(meant))):
            return ""
        way = posixpath.relpath(f"/{meant}", f"/{here}")
        return f"{way}/" if path[0].endswith("/") else way

    def _mirror_of(self, path: str) -> str:
        """Where the mirrors hold a file of this skill or of a neighbour, or else ""."""
        if f"{path}/".startswith(f"{self.source.folder}/"):
            return self.target + path.removeprefix(self.source.folder)
        top = posixpath.dirname(self.source.folder)
        inside = path.removeprefix(f"{top}/")
        if f"{top}/{inside.partition('/')[0]}" in self.neighbours:
            return f"{posixpath.dirname(self.target)}/{inside}"
        return ""

    def _with_own_folder_moved(self, text: str) -> str:
        first, *pieces = text.split(self.source.folder)
        moved = [first]
        for rest in pieces:
            before = _BEFORE.search(moved[-1][-32:])
            if not before or _GOES_ON.match(rest):
                moved.append(self.source.folder + rest)
                continue
            moved[-1] = moved[-1].removesuffix(before["root"] or "")
            moved.append(self.target + rest)
        return "".join(moved)

    def _expanded(self, variable: re.Match[str]) -> str:
        up = variable["up"]
        if not up:
            return self.target
        if not self.source.bundled:  # what lies outside the skill may have no mirror
            return self.source.folder + up
        if up == "/..":
            return self.target + up
        return variable[0]
