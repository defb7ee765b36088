"""Follow a line as its shell would: where each command runs, and which commands had to succeed before it.

Every command is taken to succeed, so a `cd` moves, unless it stands after `||` or in a subshell that has ended.
"""

from __future__ import annotations

from sessionwatch.shell.command import AND, BACKGROUND, BLOCK, DEFINITION, END, GROUP, OR, PIPE, SUBSHELL, THEN, Command
from sessionwatch.shell.places import Place

MAX_NESTING = 40
MAX_NEEDS = 64

_OPENERS = (SUBSHELL, GROUP, BLOCK)
_ENDS_ELEMENT = (AND, OR, PIPE, THEN, BACKGROUND, END, "")


class Flow:
    def __init__(self, steps: list[Command | str], start: Place) -> None:
        self.commands = [step for step in steps if isinstance(step, Command)]
        self.order = {command: number for number, command in enumerate(self.commands)}
        self.places: dict[Command, Place] = {}  # the shell's state as each command begins
        self.needs: dict[Command, list[Command]] = {}  # a command runs only if these have succeeded
        self.feeders: dict[Command, Command] = {}  # the command whose output is piped into each
        self.readers: dict[Command, Command] = {}  # the command that takes the output of each, also from a group
        self.proven: list[Command] = []  # the line succeeds only if these do
        self.detached: set[Command] = set()  # they go on in the background when the line has ended
        self.previous: dict[Command, list[Command]] = {}  # as each begins, `$?` is 0 only if these have succeeded
        self.fallbacks: set[Command] = set()  # they stand right after `||`
        self.optional: set[Command] = set()  # they stand in a branch, a loop or a function, so they may never run
        self._steps = steps
        self._survived: list[Command] = []
        self._latest: list[Command] = []
        self._at = 0
        self._nesting = 0
        self._place = start
        while self._at < len(steps):
            self.proven = self._follow_list([]) or self.proven
            self._at += 1  # past an END that closes nothing

    def source_of(self, command: Command) -> Command:
        """Return the command with which this one's pipeline begins."""
        while command in self.feeders:
            command = self.feeders[command]
        return command

    def _peek(self) -> Command | str:
        return self._steps[self._at] if self._at < len(self._steps) else ""

    def _follow_list(self, needs: list[Command]) -> list[Command]:
        """Follow commands up to the end of their group. Return those that the group's success proves."""
        proven: list[Command] = []
        while self._peek() not in (END, ""):
            if self._peek() in (THEN, BACKGROUND):
                self._at += 1
                continue
            before = self._place
            start = self._at
            kept = proven[-MAX_NEEDS:] if before.stops_on_error else []
            self._latest = self._follow_chain(needs + kept)
            proven = kept + self._latest
            if self._survived:
                needs = (needs + self._survived)[-MAX_NEEDS:]
                self._survived = []
            if self._peek() == BACKGROUND:
                self.detached.update(self._commands_since(start))
                self._place = before
                proven = kept
        return proven

    def _follow_chain(self, needs: list[Command]) -> list[Command]:
        """Follow pipelines that are joined by `&&` and `||`."""
        proven = self._follow_pipeline(needs)
        while self._peek() in (AND, OR):
            if self._take_operator() == AND:
                proven = proven[-MAX_NEEDS:] + self._follow_pipeline(needs + proven)
            else:
                before, start = self._place, self._at
                self._latest = proven
                fallback = self._follow_pipeline(needs)
                self.fallbacks.update(self._commands_since(start)[:1])
                self.optional.update(self._commands_since(start))
                self._place = before
                if fallback and fallback[-1].program == "exit" and fallback[-1].words[1:] != ["0"]:
                    self._survived = proven  # nothing after `a || exit` runs unless `a` has succeeded
                else:
                    proven = []
        return proven

    def _follow_pipeline(self, needs: list[Command]) -> list[Command]:
        before, start = self._place, self._at
        proven = self._follow_element(needs)
        while self._peek() == PIPE:
            feeding = self._commands_since(start)
            self._take_operator()
            self._place, start = before, self._at
            last = self._follow_element(needs)
            fed = self._steps[self._at - 1]
            if feeding and isinstance(fed, Command):
                self.feeders[fed] = feeding[-1]
                self.readers.update({command: fed for command in feeding if command not in self.readers})
            proven = proven[-MAX_NEEDS:] + last if before.pipes_fail else last
            self._place = before
        return proven

    def _follow_element(self, needs: list[Command]) -> list[Command]:
        """Follow one command with its substitutions, or one group with its redirections."""
        before, start = self._place, self._at
        proven: list[Command] = []
        is_definition = False
        while self._peek() not in _ENDS_ELEMENT:
            step = self._peek()
            self._at += 1
            if isinstance(step, Command):
                self.places[step] = before
                self.needs[step] = needs
                for inner in self._commands_since(start)[:-1]:  # in its substitutions, or the group that it redirects
                    self.readers.setdefault(inner, step)
                self.previous[step] = self._latest
                self._place = self._place.after(step)
                if step.program == "wait":
                    self.detached.clear()
                if step.words and not step.negated:
                    proven = [step]
            elif step == DEFINITION:
                is_definition = True
            elif step in _OPENERS and self._nesting < MAX_NESTING:
                proven = self._follow_group(step, needs)
        if is_definition:
            self.optional.update(self._commands_since(start))
            self._place = before
            return []
        return proven

    def _follow_group(self, opener: str, needs: list[Command]) -> list[Command]:
        before, start = self._place, self._at
        self._nesting += 1
        proven = self._follow_list(needs)
        self._nesting -= 1
        self._at = min(self._at + 1, len(self._steps))
        if opener == SUBSHELL:
            self._place = before
        if opener == BLOCK:
            self.optional.update(self._commands_since(start))
            return []
        return proven

    def _commands_since(self, start: int) -> list[Command]:
        return [step for step in self._steps[start : self._at] if isinstance(step, Command)]

    def _take_operator(self) -> Command | str:
        operator = self._peek()
        self._at += 1
        while self._peek() == THEN:  # the line goes on after a line break
            self._at += 1
        return operator
