"""What a tool call runs and changes, as guards and checks ask it. They catch habits; they are no sandbox."""

from __future__ import annotations

import os

from sessionwatch.core import events
from sessionwatch.shell import syntax
from sessionwatch.shell.programs import WRITERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from sessionwatch.shell.command import Command
    from sessionwatch.shell.flow import Flow
    from sessionwatch.shell.places import Checkouts

    Spellings = dict[str, list[tuple[Command, list[str]]]]


ANY_COMMAND = "*"


class Edit:
    """One file or folder of the project that a call changes."""

    __slots__ = ("command", "file", "path", "removes", "text")

    def __init__(self, root: str, path: str, text: str, removes: bool = False, command: Command | None = None) -> None:
        self.path = path  # from the root of its checkout, with forward slashes
        self.file = os.path.join(root, path)  # where it is on the disk
        self.text = text  # the lines that it gains, as far as the call tells
        self.removes = removes
        self.command = command  # the one of a shell line that does it


class Call:
    """A tool call, parsed once for all the triggers that look at it. Each answer is worked out on first use."""

    def __init__(self, event: events.Event, roots: Iterable[str]) -> None:
        """`roots` are the project's checkouts. They are read only if a path or a folder is asked about."""
        self.event = event
        self.steps = syntax.read_steps(event.command, event.syntax) if event.command else []
        self.commands = syntax.commands_of(self.steps)
        self._roots = roots
        self._spellings: dict[bool, Spellings] = {}
        self._checkouts: Checkouts | None = None
        self._flow: Flow | None = None
        self._edits: list[Edit] | None = None

    def programs(self, runners: bool = False) -> Iterable[str]:
        """Return the names that a matching prefix could have as its `prefix_program`."""
        return self._by_program(runners).keys()

    def runs(self, prefixes: Iterable[str], runners: bool = False) -> bool:
        return bool(self.matching(prefixes, runners))

    def matching(self, prefixes: Iterable[str], runners: bool = False) -> list[Command]:
        """Return the commands that start with one of the prefixes; with `runners`, also behind `uv run` and such."""
        spellings = self._by_program(runners)
        found: list[Command] = []
        for prefix in prefixes:
            if prefix == ANY_COMMAND:
                return list(self.commands)
            candidates = spellings.get(prefix_program(prefix))
            if not candidates:  # most prefixes end here, unparsed
                continue
            from sessionwatch.shell.prefixes import starts_with, wanted_words

            wanted = wanted_words(prefix)
            for command, words in candidates:
                is_match = wanted and starts_with(words, wanted) and self._is_same_program(words[0], wanted[0])
                if is_match and not self._is_in_scratch_repository(command):
                    found.append(command)
        return list(dict.fromkeys(found))

    def passes_before(self, command: Command, prefixes: Iterable[str]) -> bool:
        """Return whether `command` runs only once such a command, earlier in the line, has succeeded."""
        return any(earlier in self.flow.needs[command] for earlier in self.matching(prefixes, runners=True))

    def passed(self, command: Command) -> bool:
        """Return, for a result, whether the command ran without failing, even if the line hid its exit code."""
        from sessionwatch.shell.outcomes import PASSED, Outcomes

        return Outcomes(self.flow, self.event).of(command) == PASSED

    def folder(self, command: Command | None = None) -> str | None:
        """Return where a command (by default the call) runs: from the root, "." for it, None if outside or unknown."""
        place = self.checkouts.start if command is None else self.flow.places[command].of(command)
        return self.checkouts.locate(place.folder)[1] or None

    def runs_in(self, globs: Sequence[str], command: Command | None = None) -> bool:
        """Return whether a command (by default the call) runs in or below such a folder. "." is the root alone."""
        folder = self.folder(command)
        if folder is None:
            return False
        if folder == ".":
            return any(glob in (".", "./", "/") for glob in globs)
        return self.names(globs, folder)

    def changes(self, globs: Sequence[str]) -> bool:
        return bool(self.edits_of(globs))

    def edits_of(self, globs: Sequence[str]) -> list[Edit]:
        """Return the edits of such paths, and removals of a folder that holds them."""
        if not self.edits:
            return []
        from sessionwatch.checks.globs import lies_below, matches_any

        folded = self.checkouts.ignores_case
        return [
            edit
            for edit in self.edits
            if matches_any(globs, edit.path, folded) or (edit.removes and lies_below(globs, edit.path, folded))
        ]

    def names(self, globs: Sequence[str], path: str) -> bool:
        """Return whether the globs name a path from the root, ignoring case if the disk does."""
        from sessionwatch.checks.globs import matches_any

        return matches_any(globs, path, self.checkouts.ignores_case)

    @property
    def edits(self) -> list[Edit]:
        """What an editing tool names, or a shell line plainly writes, inside the project."""
        if self._edits is None:
            edits = self._tool_edits() + self._shell_edits()
            self._edits = [edit for edit in edits if edit.path not in ("", ".")]
        return self._edits

    @property
    def checkouts(self) -> Checkouts:
        if self._checkouts is None:
            from sessionwatch.shell.places import Checkouts

            self._checkouts = Checkouts(self._roots, self.event.cwd, self.event.syntax)
        return self._checkouts

    @property
    def flow(self) -> Flow:
        if self._flow is None:
            from sessionwatch.shell.flow import Flow

            self._flow = Flow(self.steps, self.checkouts.start)
        return self._flow

    def _tool_edits(self) -> list[Edit]:
        if self.event.action != events.EDIT:
            return []
        text = _added_lines(*self.event.change) if self.event.change else ""
        edits = []
        for path in self.event.paths:
            target = self.checkouts.start.absolute(os.path.expanduser(path.replace("\0", "")))
            edits.append(Edit(*self.checkouts.locate(target), text))
        return edits

    def _shell_edits(self) -> list[Edit]:
        edits = []
        for command in filter(_may_write, self.commands):
            from sessionwatch.shell.writes import writes_of

            for write in writes_of(command, self.flow):
                edits.append(Edit(*self.checkouts.locate(write.path), write.text, write.removes, command))
        return edits

    def _by_program(self, runners: bool) -> Spellings:
        """Return each way to spell each command, under its program's name in lower case."""
        if runners not in self._spellings:
            index: Spellings = {}
            for command in self.commands:
                spellings = [command.words, *command.spellings] if command.words else list(command.spellings)
                if runners and command.words:
                    from sessionwatch.shell.prefixes import readings

                    spellings += readings(command.words)
                for words in spellings:
                    index.setdefault(words[0].lower(), []).append((command, words))
            self._spellings[runners] = index
        return self._spellings[runners]

    def _is_same_program(self, typed: str, wanted: str) -> bool:
        """Return whether two names that differ at most in case are one program here."""
        return typed == wanted or self.event.syntax != events.POSIX or self.checkouts.ignores_case

    def _is_in_scratch_repository(self, command: Command) -> bool:
        """Return whether the line takes git to a temporary folder, where only a push can touch the project."""
        if command.program != "git" or "push" in command.words:
            return False
        if "-C" not in command.words and not any(other.program in ("cd", "pushd") for other in self.commands):
            return False
        return self.checkouts.is_scratch(self.flow.places[command].of(command).folder)


def prefix_program(prefix: str) -> str:
    """Return the key under which `Call.programs` would hold the prefix's program, or "" if it can match nothing."""
    first = prefix.partition(" ")[0]
    if first.replace("-", "").isalnum():
        return first.lower()
    from sessionwatch.shell.prefixes import wanted_words

    return "".join(wanted_words(prefix)[:1]).lower()


def _may_write(command: Command) -> bool:
    """Return False for most commands, so that they cost no reading of paths."""
    if command.program == "git":
        return "rm" in command.words or "mv" in command.words or bool(command.writes)
    return command.program in WRITERS or any(target != "/dev/null" for target in command.writes)


def _added_lines(before: str, after: str) -> str:
    """Return the lines that an edit adds. One that only moves or is indented anew is not added."""
    if not before:
        return after
    spare: dict[str, int] = {}
    for line in before.splitlines():
        spare[line.strip()] = spare.get(line.strip(), 0) + 1
    added = []
    for line in after.splitlines():
        if spare.get(line.strip()):
            spare[line.strip()] -= 1
        else:
            added.append(line)
    return "\n".join(added)
