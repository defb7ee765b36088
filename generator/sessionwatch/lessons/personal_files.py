"""Tell a person's files from the team's. What a brief quotes may reach the store, which is in git."""

import os
from collections.abc import Iterable
from pathlib import Path

from sessionwatch.core.git import ask_git, ignored
from sessionwatch.core.project import Project, git_folder

LOCAL_NAME = "claude.local.md"


class PersonalFiles:
    """Holds back what git ignores, CLAUDE.local.md and all that lies outside the project, and keeps their names."""

    def __init__(self, project: Project) -> None:
        self.root = Path(project.root).resolve()
        self._held: list[Path] = []
        self._git_fails = bool(git_folder(str(self.root))) and ask_git(str(self.root), "rev-parse") is None

    def shared(self, paths: Iterable[Path]) -> list[Path]:
        """Returns the files among `paths` that may be read. Both a link and its target must be the team's."""
        places = {path: self._places(path) for path in paths if os.path.isfile(path)}
        hidden = ignored(str(self.root), {str(place) for each in places.values() for place in each})
        shared = []
        for path, each in places.items():
            if self._git_fails or any(str(place) in hidden or self._is_personal(place) for place in each):
                self._held.append(path)
            else:
                shared.append(path)
        return shared

    def warnings(self) -> list[str]:
        """Returns one warning for all of them, so that they crowd out no other."""
        if not self._held:
            return []
        names = ", ".join(dict.fromkeys(map(self._name, self._held)))
        if self._git_fails:
            return [f"Not read, since git cannot say which files are personal (see `git status`): {names}"]
        return [f"Not read, since lessons are shared and these files are personal or ignored by git: {names}"]

    def _places(self, path: Path) -> list[Path]:
        """Returns the file, its target, and the inner repositories around that, since one may be ignored as a whole."""
        real = path.resolve()
        inner = [each for each in real.parents if self.root in each.parents and os.path.exists(each / ".git")]
        return [path.parent.resolve() / path.name, real, *inner]

    def _is_personal(self, place: Path) -> bool:
        if not place.is_relative_to(self.root):
            return True
        return place.name.lower() == LOCAL_NAME or ".git" in place.relative_to(self.root).parts

    def _name(self, path: Path) -> str:
        path = Path(os.path.normpath(path))
        for folder, prefix in ((self.root, ""), (Path(os.path.expanduser("~")), "~/")):
            if path.is_relative_to(folder):
                return prefix + path.relative_to(folder).as_posix()
        return path.as_posix()
