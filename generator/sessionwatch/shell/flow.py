"""Follow a line as its shell would: where each command runs, and which commands had to succeed before it.

Every command is taken to succeed, so a `cd` moves, unless it stands after `||` or in a subshell that has ended.
"""

from __future__ import annotations

from sessionwatch.shell import command as marks
from sessionwatch.shell.command import Command
from sessionwatch.shell.places import Place

MAX_NESTING = 40
MAX_NEEDS = 64

_OPENERS = (marks.SUBSHELL, marks.GROUP, marks.BLOCK)
_ENDS_ELEMENT = (marks.AND, marks.OR, marks.PIPE, marks.THEN, marks.BACKGROUND, marks.END, "")


class Flow:
    def __init__(self, steps: list[Command | str], start: Place) -> None:
        self.places: dict[Command, Place] = {}  # the shell's state as each command begins
        self.needs: dict[Command, list[Command]] = {}  # a command runs only if these have succeeded
        self.feeders: dict[Command, Command] = {}  # the command whose output is piped into each
        self.proven: list[Command] = []  # the line succeeds only if these do
        self.detached: list[Command] = []  # they go on in the background when the line has ended
        self._steps = steps
        self._survived: list[Command] = []
        self._at = 0
        self._nesting = 0
        self._place = start
        while self._at < len(steps):
            self.proven = self._follow_list([]) or self.proven
            self._at += 1  # past an END that closes nothing

    def _peek(self) -> Command | str:
        return self._steps[self._at] if self._at < len(self._steps) else ""

    def _follow_list(self, needs: list[Command]) -> list[Command]:
        """Follow commands up to the end of their group. Return those that the group's success proves."""
        proven: list[Command] = []
        while self._peek() not in (marks.END, ""):
            if self._peek() in (marks.THEN, marks.BACKGROUND):
                self._at += 1
                continue
            before = self._place
            start = self._at
            kept = proven[-MAX_NEEDS:] if before.stops_on_error else []
            proven = kept + self._follow_chain(needs + kept)
            if self._survived:
                needs = (needs + self._survived)[-MAX_NEEDS:]
                self._survived = []
            if self._peek() == marks.BACKGROUND:
                self.detached += [step for step in self._steps[start : self._at] if isinstance(step, Command)]
                self._place = before
                proven = kept
        return proven

    def _follow_chain(self, needs: list[Command]) -> list[Command]:
        """Follow pipelines that are joined by `&&` and `||`."""
        proven = self._follow_pipeline(needs)
        while self._peek() in (marks.AND, marks.OR):
            if self._take_operator() == marks.AND:
                proven = proven[-MAX_NEEDS:] + self._follow_pipeline(needs + proven)
            else:
                before = self._place
                fallback = self._follow_pipeline(needs)
                self._place = before
                if fallback and fallback[-1].program == "exit" and fallback[-1].words[1:] != ["0"]:
                    self._survived = proven  # nothing after `a || exit` runs unless `a` has succeeded
                else:
                    proven = []
        return proven

    def _follow_pipeline(self, needs: list[Command]) -> list[Command]:
        before = self._place
        proven = self._follow_element(needs)
        while self._peek() == marks.PIPE:
            feeder = self._steps[self._at - 1]
            self._take_operator()
            self._place = before
            last = self._follow_element(needs)
            fed = self._steps[self._at - 1]
            if isinstance(feeder, Command) and isinstance(fed, Command):
                self.feeders[fed] = feeder
            proven = proven[-MAX_NEEDS:] + last if before.pipes_fail else last
            self._place = before
        return proven

    def _follow_element(self, needs: list[Command]) -> list[Command]:
        """Follow one command with its substitutions, or one group with its redirections."""
        before = self._place
        proven: list[Command] = []
        is_definition = False
        while self._peek() not in _ENDS_ELEMENT:
            step = self._peek()
            self._at += 1
            if isinstance(step, Command):
                self.places[step] = before
                self.needs[step] = needs
                self._place = self._place.after(step)
                if step.program == "wait":
                    self.detached = []
                if step.words and not step.negated:
                    proven = [step]
            elif step == marks.DEFINITION:
                is_definition = True
            elif step in _OPENERS and self._nesting < MAX_NESTING:
                proven = self._follow_group(step, needs)
        if is_definition:
            self._place = before
            return []
        return proven

    def _follow_group(self, opener: str, needs: list[Command]) -> list[Command]:
        before = self._place
        self._nesting += 1
        proven = self._follow_list(needs)
        self._nesting -= 1
        self._at = min(self._at + 1, len(self._steps))
        if opener == marks.SUBSHELL:
            self._place = before
        return [] if opener == marks.BLOCK else proven

    def _take_operator(self) -> Command | str:
        operator = self._peek()
        self._at += 1
        while self._peek() == marks.THEN:  # the line goes on after a line break
            self._at += 1
        return operator
