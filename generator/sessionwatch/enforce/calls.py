"""What a tool call runs and changes, as guards and checks ask it. They catch habits; they are no sandbox."""

from __future__ import annotations

import os

from sessionwatch.core import events
from sessionwatch.shell import prefixes as prefix_matching
from sessionwatch.shell import syntax
from sessionwatch.shell.prefixes import prefix_words as prefix_words
from sessionwatch.shell.programs import WRITERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from sessionwatch.shell.checkouts import Checkouts
    from sessionwatch.shell.command import Command
    from sessionwatch.shell.flow import Flow

    Spellings = dict[str, list[tuple[Command, list[str]]]]


class Edit:
    """One file or folder of the project that a call changes."""

    __slots__ = ("file", "path", "removes", "text")

    def __init__(self, root: str, path: str, text: str, removes: bool) -> None:
        self.path = path  # from the root of its checkout, with forward slashes
        self.file = os.path.join(root, path)  # where it is on the disk
        self.text = text  # the lines that it gains, as far as the call tells
        self.removes = removes


class Call:
    """A tool call, parsed once for all the triggers that look at it. Each answer is worked out on first use."""

    def __init__(self, event: events.Event, roots: Iterable[str]) -> None:
        """`roots` are the project's checkouts. They are read only if a path or a folder is asked about."""
        self.event = event
        self.steps = syntax.read_steps(event.command, event.syntax) if event.command else []
        self.commands = syntax.commands_of(self.steps)
        self._roots = [roots] if isinstance(roots, str) else roots
        self._spellings: dict[bool, Spellings] = {}
        self._checkouts: Checkouts | None = None
        self._flow: Flow | None = None
        self._edits: list[Edit] | None = None

    def runs(self, prefixes: Iterable[str], runners: bool = False) -> bool:
        return bool(self.matching(prefixes, runners))

    def matching(self, prefixes: Iterable[str], runners: bool = False) -> list[Command]:
        """Return the commands that start with one of the prefixes; with `runners`, also behind `uv run` and such."""
        spellings = self._by_program(runners)
        found: list[Command] = []
        for prefix in prefixes:
            if prefix == prefix_matching.ANY:
                return list(self.commands)
            first = prefix.partition(" ")[0]
            if first.isalnum() and first.lower() not in spellings:  # most prefixes end here, unparsed
                continue
            wanted = prefix_matching.wanted_words(prefix)
            if not wanted:
                continue
            for command, words in spellings.get(wanted[0].lower(), ()):
                if self._starts_with(words, wanted) and not self._is_in_scratch_repository(command):
                    found.append(command)
        return list(dict.fromkeys(found))

    def passes_before(self, command: Command, prefixes: Iterable[str]) -> bool:
        """Return whether `command` runs only once such a command, earlier in the line, has succeeded."""
        return any(earlier in self.flow.needs[command] for earlier in self.matching(prefixes, runners=True))

    def passed(self, prefixes: Iterable[str]) -> bool:
        """Return, for a result, whether such a command ran without failing, even if its exit code was hidden."""
        commands = self.matching(prefixes, runners=True)
        if not commands or self.event.outcome not in (events.OK, events.FAILED):
            return False
        proven = set(self.flow.proven)
        if self.event.outcome == events.OK and proven.issuperset(commands):
            return True
        if self.event.outcome == events.FAILED and not proven.isdisjoint(commands):
            return False
        from sessionwatch.shell.signature import shows_failure

        return not shows_failure(self.event.text)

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
        from sessionwatch.enforce.globs import lies_below, matches_any

        folded = self.checkouts.ignores_case
        return [
            edit
            for edit in self.edits
            if matches_any(globs, edit.path, folded) or (edit.removes and lies_below(globs, edit.path, folded))
        ]

    def names(self, globs: Sequence[str], path: str) -> bool:
        """Return whether the globs name a path from the root, ignoring case if the disk does."""
        from sessionwatch.enforce.globs import matches_any

        return matches_any(globs, path, self.checkouts.ignores_case)

    @property
    def edits(self) -> list[Edit]:
        """What an editing tool names, or a shell line plainly writes, inside the project."""
        if self._edits is None:
            self._edits = []
            for target, text, removes in self._targets():
                root, path = self.checkouts.locate(target)
                if path not in ("", "."):
                    self._edits.append(Edit(root, path, text, removes))
        return self._edits

    @property
    def checkouts(self) -> Checkouts:
        if self._checkouts is None:
            from sessionwatch.shell.checkouts import Checkouts

            self._checkouts = Checkouts(self._roots, self.event.cwd, self.event.syntax)
        return self._checkouts

    @property
    def flow(self) -> Flow:
        if self._flow is None:
            from sessionwatch.shell.flow import Flow

            self._flow = Flow(self.steps, self.checkouts.start)
        return self._flow

    def _targets(self) -> list[tuple[str, str, bool]]:
        targets = []
        if self.event.action == events.EDIT:
            text = _added_lines(*self.event.change) if self.event.change else ""
            for path in self.event.paths:
                targets.append((self.checkouts.start.absolute(os.path.expanduser(path.replace("\0", ""))), text, False))
        if any(map(_may_write, self.commands)):
            from sessionwatch.shell.writes import writes_of

            for command in self.commands:
                targets += [(write.path, write.text, write.removes) for write in writes_of(command, self.flow)]
        return targets

    def _by_program(self, runners: bool) -> Spellings:
        """Return each way to spell each command, under its program's name in lower case."""
        if runners not in self._spellings:
            index: Spellings = {}
            for command in self.commands:
                spellings = [command.words, *command.spellings] if command.words else list(command.spellings)
                if runners and command.words:
                    from sessionwatch.shell.runners import readings

                    spellings += readings(command.words)
                for words in spellings:
                    index.setdefault(words[0].lower(), []).append((command, words))
            self._spellings[runners] = index
        return self._spellings[runners]

    def _starts_with(self, words: list[str], wanted: list[str]) -> bool:
        if words[0] != wanted[0] and self.event.syntax == events.POSIX and not self.checkouts.ignores_case:
            return False
        return prefix_matching.starts_with(words, wanted)

    def _is_in_scratch_repository(self, command: Command) -> bool:
        """Return whether the line takes git to a temporary folder, where only a push can touch the project."""
        if command.program != "git" or "push" in command.words:
            return False
        if "-C" not in command.words and not any(other.program in ("cd", "pushd") for other in self.commands):
            return False
        return self.checkouts.is_scratch(self.flow.places[command].of(command).folder)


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
