"""A shell's folder and variables, and the paths that words stand for there.

Paths are absolute and have forward slashes. A Windows drive is spelt as Git Bash spells it: `/c/Users`.
"""

from __future__ import annotations

import os
import posixpath

from sessionwatch.core.events import POSIX
from sessionwatch.core.paths import brace_choices, ignores_case, in_checkouts, is_windows_path, portable
from sessionwatch.shell.command import EXPANSION, Command, template_of, word_from

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

UNKNOWN = ""  # a folder that the line alone does not tell
SCRATCH = "/tmp/$"  # what `mktemp` makes
MAX_VALUES = 32
MAX_VARIABLES = 64
MAX_PATH_CHARS = 1_024
MAX_STACK = 32

_TEMPORARY = ("/tmp/", "/private/tmp/", "/var/tmp/", "/var/folders/", "/private/var/folders/")
_UNKNOWN_PART = "\1"
_FOLDER_OPTIONS = {
    **dict.fromkeys(("go", "make", "poetry", "uv"), ("-C", "--directory")),
    "git": ("-C", "--git-dir"),
    "env": ("-C", "--chdir"),
    "sudo": ("-D", "--chdir"),
    "npm": ("--prefix",),
    "pnpm": ("-C", "--dir"),
    "yarn": ("--cwd",),
}


class Place:
    """A shell's state. It never changes: `after` gives the next one."""

    previous = UNKNOWN
    stack: tuple[str, ...] = ()
    stops_on_error = False  # set -e
    pipes_fail = False  # set -o pipefail

    def __init__(self, folder: str, top: str, backslashes: bool) -> None:
        """`top` is the top of the checkout; `backslashes` says that they part the names of a path."""
        self.backslashes = backslashes
        self.folder = UNKNOWN
        self.folder = self.absolute(folder)
        self.top = self.absolute(top)
        self.variables: dict[str, list[str]] = {}

    def absolute(self, path: str) -> str:
        """Return a literal path from this folder, or UNKNOWN."""
        if self.backslashes:
            path = portable(path)
        if len(path) > MAX_PATH_CHARS or not (self.folder or path.startswith("/")):
            return UNKNOWN
        return posixpath.normpath(posixpath.join(self.folder, path))

    def paths(self, word: str) -> list[str]:
        """Return the paths that a word stands for. One that begins with something unknown could be anywhere."""
        found = []
        for value in self._values(word):
            is_lost = value.startswith(_UNKNOWN_PART) or ".." in value.partition(_UNKNOWN_PART)[2]
            if value and not is_lost:
                found.append(self.absolute(value.replace(_UNKNOWN_PART, "$")))
        return [path for path in found if path]

    def of(self, command: Command) -> Place:
        """Return where the command's program works, which `git -C` and `env -C` change for it alone."""
        place = self
        for words in (*command.spellings, command.words):
            options = _FOLDER_OPTIONS.get(words[0]) if words else None
            at = 1
            while options and at + 1 < len(words) and words[at].startswith("-"):
                name, is_joined, value = template_of(words[at]).partition("=")
                if name in options:
                    folder = place._folder_named(word_from(value) if is_joined else words[at + 1])
                    place = place._moved(folder.removesuffix("/.git"))
                at += 2 if words[at] in (*options, "-c", "-u", "--work-tree") else 1
        return place

    def after(self, command: Command) -> Place:
        """Return the state once the command has succeeded."""
        place = self
        for name, words in command.assignments:
            place = place._with_variable(name, words)
        arguments = command.words[1:]
        if command.program == "set":
            return place._with_options(arguments)
        if command.program in ("read", "unset"):
            known = {name: values for name, values in place.variables.items() if name not in arguments}
            return place._with(variables=known)
        if command.program not in ("cd", "pushd", "popd"):
            return place
        operands = [word for word in arguments if word not in ("-L", "-P", "-e", "--")]
        if command.program == "cd":
            return place._moved(place._folder_named(operands[0]) if operands else place._home())
        return place._after_stack_command(command.program, operands)

    def _after_stack_command(self, program: str, operands: list[str]) -> Place:
        if program == "popd" and self.stack and not operands:
            return self._moved(self.stack[0])._with(stack=self.stack[1:])
        if program == "pushd" and operands and not operands[0].lstrip("+-").isdigit():
            return self._moved(self._folder_named(operands[0]))._with(stack=(self.folder, *self.stack[:MAX_STACK]))
        return self._moved(UNKNOWN)._with(stack=())  # it turns the stack round, or an earlier call left one

    def _with(self, **changes: object) -> Place:
        place = Place.__new__(Place)
        place.__dict__ = {**self.__dict__, **changes}
        return place

    def _moved(self, folder: str) -> Place:
        return self._with(folder=folder, previous=self.folder)

    def _with_variable(self, name: str, words: list[str]) -> Place:
        if len(self.variables) >= MAX_VARIABLES and name not in self.variables:
            return self
        values = [value for word in words[:MAX_VALUES] for value in self._values(word)]
        return self._with(variables={**self.variables, name: values[:MAX_VALUES]})

    def _with_options(self, arguments: list[str]) -> Place:
        place = self
        for flag, following in zip(arguments, [*arguments[1:], ""]):
            if flag.startswith(("-", "+")):
                named = following if flag.endswith("o") else ""
                if "e" in flag or named == "errexit":
                    place = place._with(stops_on_error=flag[0] == "-")
                if named == "pipefail":
                    place = place._with(pipes_fail=flag[0] == "-")
        return place

    def _folder_named(self, word: str) -> str:
        if word == "-":
            return self.previous
        paths = self.paths(word)
        return paths[0] if len(paths) == 1 else UNKNOWN

    def _home(self) -> str:
        return self.absolute(os.path.expanduser("~"))

    def _values(self, word: str) -> list[str]:
        """Return what the word expands to, with a stand-in for each part that is not known."""
        values = [""]
        for index, piece in enumerate(template_of(word).split(EXPANSION)):
            choices = self._expansion(piece) if index % 2 else brace_choices(piece, least=2)
            values = [value + choice for value in values for choice in choices[: MAX_VALUES // len(values)]]
            if max(map(len, values)) > MAX_PATH_CHARS:
                return [_UNKNOWN_PART]
        return values

    def _expansion(self, source: str) -> list[str]:
        name = source.removeprefix("$").removeprefix("{").removesuffix("}")
        if name in self.variables:
            return self.variables[name] or [_UNKNOWN_PART]
        if name in ("~", "HOME"):
            return [self._home() or _UNKNOWN_PART]
        known = {
            **dict.fromkeys(("PWD", "(pwd)"), self.folder),
            "OLDPWD": self.previous,
            **dict.fromkeys(("CLAUDE_PROJECT_DIR", "(git rev-parse --show-toplevel)"), self.top),
            **dict.fromkeys(("(mktemp)", "(mktemp -d)"), SCRATCH),
        }
        return [known.get(name) or _UNKNOWN_PART]


class Checkouts:
    """Tells where the paths of a call lie in a project's checkouts."""

    def __init__(self, roots: Iterable[str], cwd: str, syntax: str) -> None:
        """The outermost root stands in for an empty `cwd`."""
        self._roots = sorted(roots, key=len, reverse=True) or [cwd]
        outermost = self._roots[-1]
        self._on_windows = is_windows_path(outermost)
        self.ignores_case = ignores_case(outermost)
        folder = cwd or outermost
        top = in_checkouts(self._roots, folder)[0] or outermost
        self.start = Place(folder, top, backslashes=self._on_windows or syntax != POSIX)

    def locate(self, path: str) -> tuple[str, str]:
        """Return the checkout that holds an absolute path and the path from there, or two empty strings."""
        if not path:
            return "", ""
        root, inside = in_checkouts(self._roots, path)
        if root or self._on_windows:
            return root, inside
        try:
            return in_checkouts(self._roots, os.path.realpath(path))  # it may lead there through a link
        except ValueError:  # no file can have this name
            return "", ""

    def is_scratch(self, folder: str) -> bool:
        """Return whether this is a temporary folder outside every checkout."""
        is_temporary = f"{folder}/".startswith(_TEMPORARY) or "/appdata/local/temp/" in f"{folder.lower()}/"
        return is_temporary and not self.locate(folder)[0]
