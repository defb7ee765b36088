"""What a tool call runs and changes, as checks ask it. They catch habits; they are no sandbox."""

from __future__ import annotations

import os

from sessionwatch.checks.language import ANY_COMMAND
from sessionwatch.core import events
from sessionwatch.core.startup import cached_property
from sessionwatch.shell import syntax
from sessionwatch.shell.command import UNREAD, Command
from sessionwatch.shell.programs import WRITERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

    from sessionwatch.shell.flow import Flow
    from sessionwatch.shell.outcomes import Outcomes
    from sessionwatch.shell.places import Checkouts

    Spellings = dict[str, list[tuple[Command, list[str]]]]


_CLUE_BREAKS = str.maketrans("*?", "  ")


class Edit:
    """One file or folder of the project that a call changes."""

    def __init__(
        self, root: str, path: str, command: Command | None = None, text: str = "", removes: bool = False
    ) -> None:
        self.root = root  # its checkout
        self.path = path  # from there, with forward slashes
        self.file = os.path.join(root, path)
        self.command = command  # the one of a shell line that does it
        self.text = text  # what a shell line plainly puts there
        self.removes = removes


class Index:
    """Finds, among many items, the few that a text may concern. Each item has clues, of which one must be in it."""

    def __init__(self, items: Iterable[Any], clues: Callable[[Any], Iterable[str]]) -> None:
        self.items = list(items)
        self._places: dict[str, list[int]] = {}
        for place, item in enumerate(self.items):
            for clue in clues(item):
                self._places.setdefault(clue, []).append(place)

    def within(self, text: str) -> list[Any]:
        """Return them in their first order. `text` is in lower case."""
        places = {place for clue in filter(text.__contains__, self._places) for place in self._places[clue]}
        return [self.items[place] for place in sorted(places)]


class Call:
    """A tool call, parsed once for all the checks that look at it. Each answer is worked out on first use."""

    def __init__(
        self, event: events.Event, roots: Iterable[str], is_elsewhere: Callable[[str], bool] = lambda _: False
    ) -> None:
        """`roots` are the project's checkouts. All but the first are read only if a path or a folder is asked about."""
        self.event = event
        self.steps = syntax.read_steps(event.command, event.syntax) if event.command else []
        self.is_cut = self.steps[-1:] == [UNREAD]  # the line is too long or too deep to be followed
        self.commands = syntax.commands_of(self.steps)
        self._more_roots = iter(roots)
        self.home = next(self._more_roots, event.cwd)
        self._is_foreign = is_elsewhere
        self._spellings: dict[bool, Spellings] = {}
        self._matches: dict[tuple[str, bool], list[Command]] = {}

    def spelt(self, runners: bool = False) -> str:
        """Return a text that has the `prefix_clue` of every prefix which matches."""
        spellings = self._by_program(runners).values()
        return "\n".join(" ".join(words) for each in spellings for _, words in each).lower()

    def runs(self, prefixes: Iterable[str], runners: bool = False) -> bool:
        return bool(self.matching(prefixes, runners))

    def matching(self, prefixes: Iterable[str], runners: bool = False) -> list[Command]:
        """Return the commands that start with one of the prefixes; with `runners`, also behind `uv run` and such."""
        found: list[Command] = []
        for prefix in prefixes:
            if (prefix, runners) not in self._matches:
                commands = self.commands if prefix == ANY_COMMAND else self._starting_with(prefix, runners)
                self._matches[prefix, runners] = [each for each in commands if not self.is_elsewhere(each)]
            found += self._matches[prefix, runners]
        return list(dict.fromkeys(found))

    def folder_of(self, command: Command | None) -> str:
        """Return the absolute folder in which a command (by default the call) runs, or "" if the line does not tell."""
        if command is None:
            return self.checkouts.start.folder
        return self.flow.places[command].of(command).folder

    def folder(self, command: Command | None = None) -> str | None:
        """Return that folder from the root, "." for the root itself, and None if it is outside or unknown."""
        return self.checkouts.locate(self.folder_of(command))[1] or None

    def root_of(self, command: Command | None) -> str:
        """Return the checkout in which a command runs, or else the one where the call began."""
        if self._stays_at_home:
            return self.home
        locate = self.checkouts.locate
        return locate(self.folder_of(command))[0] or locate(self.folder_of(None))[0] or self.home

    def is_outside(self, command: Command) -> bool:
        """Return whether a command runs on other files than the project's."""
        if self._stays_at_home or not self.folder_of(command):
            return False
        return self.folder(command) is None or self._is_foreign(self.folder_of(command))

    def is_elsewhere(self, command: Command) -> bool:
        """Return whether a command is none of the project's business, since it runs in another repository.

        In one that lies inside the project, that goes for git and gh alone. In a temporary folder it goes for git too.
        """
        if not self.is_outside(command):
            return False
        folder = self.folder_of(command)
        if self._is_foreign(folder):
            return command.program in ("git", "gh") or self.folder(command) is None
        is_scratch = self.checkouts.is_scratch(folder) and not self.home.startswith(f"{folder}/")
        return command.program == "git" and "push" not in command.words and is_scratch

    def passes_before(self, command: Command, prefixes: Iterable[str], after: int = -1) -> bool:
        """Return whether `command` runs only once such a command, which ends at or after that place, has succeeded."""
        earlier = set(self.matching(prefixes, runners=True)).intersection(self.flow.needs[command])
        return any(self.end_of_pipeline(each) >= after and not self.is_outside(each) for each in earlier)

    def runs_in(self, globs: Sequence[str], command: Command | None = None) -> bool:
        """Return whether a command (by default the call) runs in or below such a folder. "." is the root alone."""
        folder = self.folder(command)
        if folder == ".":
            return any(glob in (".", "./", "/") for glob in globs)
        return folder is not None and self.names(globs, folder)

    def works_only_on(self, globs: Sequence[str], command: Command | None) -> bool:
        """Return whether a command's last operands name such paths, and no operand names any other file."""
        if command is None:
            return False
        place = self.flow.places[command].of(command)
        files = [path for word in command.words[1:] if word[:1] != "-" for path in place.paths(word)]
        named = [self.names(globs, self.checkouts.locate(file)[1] or "/") for file in files]
        others = [file for file, is_named in zip(files, named) if not is_named]
        return any(named[-1:]) and not any(map(os.path.lexists, others))

    def edits_of(self, globs: Sequence[str]) -> list[Edit]:
        return [edit for edit in self.edits if self.fits(globs, edit)]

    def edits_before(self, command: Command | None) -> list[Edit]:
        """Return the edits that stand earlier in a line that is about to run, in the command's checkout."""
        if command is None or self.event.kind != events.CALL or not self.edits:
            return []
        root, place = self.root_of(command), self.place_of(command)
        return [edit for edit in self.edits if edit.root == root and self.place_of(edit.command) < place]

    def fits(self, globs: Sequence[str], edit: Edit) -> bool:
        """Return whether an edit is of such a path, or removes a folder that holds one."""
        from sessionwatch.checks.matching import lies_below

        if self.names(globs, edit.path):
            return True
        return edit.removes and lies_below(globs, edit.path, self.checkouts.ignores_case)

    def place_of(self, command: Command | None) -> int:
        return -1 if command is None else self.flow.order[command]

    def end_of_pipeline(self, command: Command) -> int:
        """Return the place of the last command that this one's output is piped to."""
        place = self.place_of(command)
        while self.commands[place].piped and place + 1 < len(self.commands):
            place += 1
        return place

    def names(self, globs: Sequence[str], path: str) -> bool:
        """Return whether the globs name a path from the root, ignoring case if the disk does."""
        from sessionwatch.checks.matching import matches_any

        return matches_any(globs, path, self.checkouts.ignores_case)

    @cached_property
    def edits(self) -> list[Edit]:
        """What an editing tool names, a shell line plainly writes, or the host saw it change, inside the project."""
        paths = self.event.paths if self.event.action == events.EDIT else self.event.changed_files
        targets = [self.checkouts.start.absolute(os.path.expanduser(path.replace("\0", ""))) for path in paths]
        edits = [Edit(*self.checkouts.locate(target)) for target in targets]
        for command in filter(_names_its_targets, self.commands):
            from sessionwatch.shell.writes import writes_of

            for write in writes_of(command, self.flow):
                edits.append(Edit(*self.checkouts.locate(write.path), command, write.text, write.removes))
        return [edit for edit in edits if edit.path not in ("", ".")]

    @cached_property
    def roots(self) -> list[str]:
        return list(dict.fromkeys([self.home, *self._more_roots]))

    @cached_property
    def checkouts(self) -> Checkouts:
        from sessionwatch.shell.places import Checkouts

        return Checkouts(self.roots, self.event.cwd, self.event.syntax)

    @cached_property
    def flow(self) -> Flow:
        from sessionwatch.shell.flow import Flow

        return Flow(self.steps, self.checkouts.start)

    @cached_property
    def outcomes(self) -> Outcomes:
        from sessionwatch.shell.outcomes import Outcomes

        return Outcomes(self.flow, self.event)

    @cached_property
    def _stays_at_home(self) -> bool:
        """Say whether it is plain, with no reading of paths, that all of the call happens at the project's root."""
        moves = any(
            word in self.event.command for word in ("cd", "pushd", "popd", "-C", "-D", "dir", "--prefix", "--cwd")
        )
        return self.event.cwd in ("", self.home) and self.event.syntax == events.POSIX and not moves

    def _starting_with(self, prefix: str, runners: bool) -> list[Command]:
        candidates = self._by_program(runners).get(_program_of(prefix))
        if not candidates:  # most prefixes end here, unparsed
            return []
        from sessionwatch.shell.prefixes import starts_with, wanted_words

        wanted = wanted_words(prefix)
        found = [(command, words) for command, words in candidates if wanted and starts_with(words, wanted)]
        return [command for command, words in found if self._is_same_program(words[0], wanted[0])]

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


def prefix_clue(prefix: str) -> str:
    """Return a word that any command which matches has: the last plain one before a flag, or else the program."""
    last = prefix.partition(" -")[0].rpartition(" ")[2]
    if prefix == ANY_COMMAND or last.isalnum():
        return last.lower().removesuffix(ANY_COMMAND)
    return _program_of(prefix)


def glob_clues(globs: Iterable[str]) -> list[str]:
    """Return, for each glob that names files, the longest text that any such path has."""
    clues = []
    for glob in globs:
        if not glob.startswith("!"):
            plain = glob.removeprefix("./").partition("{")[0].partition("[")[0].partition("\\")[0]
            clues.append(max(plain.translate(_CLUE_BREAKS).split(" "), key=len).strip("/").lower())
    return clues


def _program_of(prefix: str) -> str:
    first = prefix.partition(" ")[0]
    if first.replace("-", "").isalnum():
        return first.lower()
    from sessionwatch.shell.prefixes import wanted_words

    return "".join(wanted_words(prefix)[:1]).lower()


def _names_its_targets(command: Command) -> bool:
    """Return False for most commands, so that they cost no reading of paths."""
    if command.program == "git":
        return "rm" in command.words or "mv" in command.words or bool(command.writes)
    return command.program in WRITERS or any(target != "/dev/null" for target in command.writes)
