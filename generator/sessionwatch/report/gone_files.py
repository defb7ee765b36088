"""Which of the files that a lesson names have been deleted."""

from __future__ import annotations

import os
import re
from functools import cached_property

from sessionwatch.checks import globs
from sessionwatch.core.git import git_names, ignored
from sessionwatch.core.project import Project

_FILE_NAME = re.compile(r"(?<![\w./~$-])(?:\./)?((?:[\w.-]+/)*[\w-]*(?:\.[\w-]+)+|(?:[\w.-]+/)+[\w-]*|[A-Z]\w+file)")
_DELETIONS = ("-z", "--diff-filter=D", "--no-renames", "--relative", "--name-only")


class ProjectFiles:
    """The project's files, now and in its history. Without git nothing is known to be gone."""

    def __init__(self, project: Project) -> None:
        self.root = project.root

    def gone(self, paths: list[str], text: str) -> list[str]:
        """Return those of the globs, and of the file names in the text, whose files were deleted."""
        named = [name.rstrip(".") for name in _FILE_NAME.findall(text)]
        return [name for name in dict.fromkeys([*paths, *named]) if name.strip("./") and self._is_gone(name)]

    def _is_gone(self, name: str) -> bool:
        # A name that never was a file is not gone: it may be `Node.js`, or a file that must never be made.
        if os.path.lexists(os.path.join(self.root, name)) or not _names_any(name, self._removed):
            return False
        # A file that left git for .gitignore, such as .env, is one that people still have.
        return not _names_any(name, self._present) and not ignored(self.root, [name])

    @cached_property
    def _present(self) -> set[str]:
        listed = git_names(self.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return {path for path in listed if os.path.lexists(os.path.join(self.root, path))}

    @cached_property
    def _removed(self) -> set[str]:
        committed = git_names(self.root, "log", "--max-count=500", "--format=", *_DELETIONS)
        return {*committed, *git_names(self.root, "diff", *_DELETIONS, "HEAD")}


def _names_any(glob: str, paths: set[str]) -> bool:
    """Say whether the glob matches one of the paths from any folder, as prose may name it."""
    literal = max(re.split(r"\{.*?\}|\[.*?\]|[*?/]", glob), key=len)
    return any(globs.matches_any([f"**/{glob}"], path) for path in paths if literal in path)
