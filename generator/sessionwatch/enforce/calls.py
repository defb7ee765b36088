"""Whether a tool call is one that a guard names. Guards catch habits; they are no sandbox."""

from __future__ import annotations

import os

from sessionwatch.core import events
from sessionwatch.shell import programs, syntax

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_CHANGES_ITS_ARGUMENTS = frozenset(("rm", "mv", "tee", "touch", "truncate", "unlink"))
_MESSAGE_FLAGS = ("-m", "--message", "--title", "--body")


class Call:
    """A tool call, parsed once for all the guards that look at it."""

    def __init__(self, event: events.Event, root: str) -> None:
        self.event = event
        self.root = root
        self.commands = syntax.parse(event.command)
        self._lines = [command.words for command in self.commands if command.words]
        self._lines += [["sudo", *command.words] for command in self.commands if command.sudo]
        self._programs = {words[0] for words in self._lines}
        self._changed: list[str] | None = None

    def runs(self, prefixes: Iterable[str]) -> bool:
        """Each prefix starts with a bare program's name, as `approve` stores it."""
        for prefix in prefixes:
            if prefix.partition(" ")[0] in self._programs:
                wanted = prefix_words(prefix)
                if any(_starts_with(words, wanted) for words in self._lines):
                    return True
        return False

    def changes(self, globs: Iterable[str]) -> bool:
        if self._changed is None:
            self._changed = [path for path in map(self._from_root, self._targets()) if path]
        if not self._changed:
            return False
        from sessionwatch.enforce.globs import matches

        return any(matches(glob, path) for glob in globs for path in self._changed)

    def _targets(self) -> list[str]:
        """The files that an editing tool names, or that a shell line plainly writes."""
        targets = list(self.event.paths) if self.event.action == events.EDIT else []
        folder = ""
        for command in self.commands:
            operands = [word for word in command.words[1:] if not word.startswith("-")]
            written = list(command.writes)
            if command.program in _CHANGES_ITS_ARGUMENTS:
                written += operands
            elif command.program == "cp":
                written += operands[-1:]
            elif command.program == "sed" and any(word.startswith(("-i", "--in-place")) for word in command.words):
                written += operands[1:]
            targets += [os.path.join(folder, path) for path in written if path and path != "/dev/null"]
            if command.program == "cd" and operands:
                folder = os.path.join(folder, operands[0])
        return targets

    def _from_root(self, path: str) -> str:
        """The path from the project's root, or "" for one outside it."""
        prefix = self.root.rstrip(os.sep) + os.sep
        full = os.path.normpath(os.path.join(self.event.cwd or self.root, os.path.expanduser(path.replace("\0", ""))))
        if not full.startswith(prefix):
            full = os.path.realpath(full)
        return full[len(prefix) :].replace(os.sep, "/") if full.startswith(prefix) else ""


def prefix_words(prefix: str) -> list[str]:
    """The words that a guard's prefix stands for; none unless it is exactly one command."""
    commands = syntax.parse(prefix)
    if len(commands) != 1 or commands[0].writes:
        return []
    return ["sudo"] * commands[0].sudo + commands[0].words


def _starts_with(words: list[str], wanted: list[str]) -> bool:
    """The prefix's words must come first and in order, but flags at its end may stand anywhere later."""
    if words[:1] != wanted[:1]:
        return False
    if words[: len(wanted)] == wanted:
        return True
    leading = wanted[1:]
    flags = []
    while leading and leading[-1].startswith("-"):
        flags.append(leading.pop())
    rest = programs.arguments(words) if leading else words[1:]
    if rest[: len(leading)] != leading:
        return False
    given = _flags(rest[len(leading) :])
    return all(_spell_out(flag) <= given for flag in flags)


def _flags(words: list[str]) -> set[str]:
    found: set[str] = set()
    for before, word in zip(["", *words], words):
        if word == "--":
            break
        if word.startswith("-") and before not in _MESSAGE_FLAGS:
            found |= _spell_out(word) | {word.partition("=")[0]}
    return found


def _spell_out(flag: str) -> set[str]:
    """`-rf` is `-r` and `-f`."""
    letters = flag[1:]
    return {f"-{letter}" for letter in letters} if letters.isalpha() and len(letters) <= 3 else {flag}
