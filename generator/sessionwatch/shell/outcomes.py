"""How each command of a finished line ended, from the exit code, the line's flow and the output.

An exit code, or an `echo` that tells one, is believed first. Only where the line hides it, as `| tail` does, is the
output asked. What neither tells is UNKNOWN.
"""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.core.text import holds_any, without_colours, without_middle
from sessionwatch.shell import programs
from sessionwatch.shell.command import EXPANSION, Command, template_of
from sessionwatch.shell.flow import Flow
from sessionwatch.shell.prefixes import readings, skips_tests, tasks
from sessionwatch.shell.summaries import (
    DONE,
    EMPTY_PART,
    FAILED,
    FAILURES,
    LINT,
    MESSAGE,
    NO_TEST_HINTS,
    NOT_FOUND,
    NOT_RUN,
    PASSED,
    SKIPPED_PART,
    TESTS,
    UNKNOWN,
    Sign,
    signs_in,
)

__all__ = ["FAILED", "NOT_RUN", "PASSED", "UNKNOWN", "Outcomes", "once_ended"]

MAX_COMMANDS = 100  # of a longer line, only the last are judged by the output
END_CHARS = 20_000

# How much of a command's output is shown: some lines or none; its last line; its last few lines; all.
_SOME, _LAST, _END, _WHOLE = range(4)
_END_LINES = 3
_MAX_READERS = 12

_TEST_RUNNERS = frozenset("ava ctest jest mocha nextest nox phpunit pytest rspec tap tox unittest vitest".split())
# Whenever one of these fails, the end of its output says so.
_LOUD = frozenset("cargo dotnet eslint flake8 go golangci-lint gradle just make mise mvn mypy rake task tsc".split())
_LINTERS = frozenset("biome clippy eslint flake8 pylint rubocop ruff".split())
_NEVER_FAILING = frozenset("date echo export head printf pwd set sleep sort tail tee true wc".split())
_CHORES = frozenset((*programs.WRITERS, "git", "mkdir"))  # no summary is theirs unless it names them
_FILE_READERS = frozenset(("cat", "head", "tail", "sed", "awk", "jq", "less"))
_ONLY_ASKING = frozenset(
    "--help --version --dry-run --collect-only --co --listTests --list-tests --list -list --no-run --just-print".split()
)
_REFUSALS_OF_GIT = ("nothing to commit", "no changes added", "nothing added to", "hook", "husky", "fatal:", "Aborting")
_KILLED = (124, 130, 137, 143)
_NAME_BREAKS = str.maketrans(":-_./", "     ")
_WORD_BREAKS = str.maketrans(":'\"`[]", "      ")


class Outcomes:
    def __init__(self, flow: Flow, event: events.Event) -> None:
        """`event` is the line's result, or the end of its run in the background, whose text may be missing."""
        self._flow = flow
        self._event = event
        self._ended: dict[Command, str] = {}
        self._default = UNKNOWN
        if event.kind != events.TASK_END and event.outcome not in (events.OK, events.FAILED):
            self._default = NOT_RUN
        elif not event.background:
            self._output = _Output(flow, event)
            self._settle()

    def of(self, command: Command, prefix: str = "") -> str:
        """Return PASSED, FAILED, UNKNOWN or NOT_RUN. With a prefix such as `make test`, that is of the one task."""
        ended = self._ended.get(command, self._default)
        if _only_asks(command) or _runs_on_other_files(command, self._flow):
            return NOT_RUN
        if command in self._flow.detached:
            return UNKNOWN
        if ended not in (PASSED, FAILED):
            return ended
        is_other_task = prefix and tasks(command.words) and TESTS not in prefix
        if not self.started(command) or (self._output.ran_no_test(command) and not is_other_task):
            return NOT_RUN
        return self._of_task(command, prefix.rpartition(" ")[2]) if ended == FAILED else ended

    def started(self, command: Command) -> bool:
        """Return False if the command is known never to have begun its job."""
        ended = self._ended.get(command, self._default)
        is_missing = ended == FAILED and self._output.is_not_found(command)
        return not (ended == NOT_RUN or is_missing or _only_asks(command))

    @property
    def shows_failure(self) -> bool:
        """Some command that does work has failed, whether or not it can be told which."""
        suspects = [command for command, ended in self._ended.items() if ended == FAILED]
        suspects += [each for _, owners in self._output.failures for each in owners if self._ended[each] == UNKNOWN]
        return any(programs.does_work(command.words) or command.program == "cd" for command in suspects)

    def _settle(self) -> None:
        flow, output = self._flow, self._output
        succeeded = self._event.outcome == events.OK
        if not self._event.hides_exit:
            self._learn(flow.proven, succeeded)
            self._learn([last for last in flow.commands[-1:] if last.negated and not last.piped], not succeeded)
        for command in output.commands:
            if command.program == "echo" and output.is_given and not (command.piped or command.writes):
                self._learn_from_echo(command)
        for command in output.commands:
            if output.has_spoken(command):
                self._learn(flow.needs[command], True)
        for command in output.commands:
            if command not in self._ended:
                self._ended[command] = self._by_output(command)

    def _learn(self, chain: list[Command], succeeded: bool) -> None:
        """Record that these commands, of which each needs the one before, have all succeeded, or that one has not."""
        if succeeded or all(self._ended.get(command) == PASSED for command in chain):
            self._ended.update({command: PASSED for command in chain if command not in self._ended})
            return
        needed = dict.fromkeys([*self._flow.needs[chain[-1]], *chain])
        chain = [command for command in needed if self._ended.get(command) != PASSED]
        suspects = self._suspects(chain)
        first, last = chain.index(suspects[0]), chain.index(suspects[-1])
        self._learn(chain[:first], True)
        self._ended.update(dict.fromkeys(chain[first:last], UNKNOWN) | dict.fromkeys(chain[last + 1 :], NOT_RUN))
        is_explained = first < last and self._output.failures and not self._output.has_spoken(chain[last])
        self._ended[chain[last]] = NOT_RUN if is_explained and self._output.is_test(chain[last]) else FAILED
        if chain[last].program in _NEVER_FAILING:  # its pipeline was killed, or the shell has `pipefail` set
            self._ended[self._flow.source_of(chain[last])] = FAILED

    def _suspects(self, chain: list[Command]) -> list[Command]:
        """Return those of a failed chain that may be the one that failed."""
        output = self._output
        blamed = [command for command in chain if output.is_blamed(command)]
        reached = max((at for at, command in enumerate(chain) if output.has_spoken(command)), default=0)
        possible = [command for command in chain[reached:] if command.program not in _NEVER_FAILING]
        likely = [command for command in possible if command.program != "cd" and output.shown(command) != PASSED]
        if holds_any(output.text, _REFUSALS_OF_GIT) and not output.failures:
            likely = [command for command in likely if command.program == "git"] or likely
        if self._event.exit_code in _KILLED or not output.is_given:
            possible = []
        return blamed[:1] or likely or possible[-1:] or chain[-1:]

    def _learn_from_echo(self, echo: Command) -> None:
        """Learn from `a && echo fine`, `a || echo broken`, `a; echo $?` and `a | b; echo ${PIPESTATUS[0]}`."""
        flow = self._flow
        start, _, expansion = " ".join(map(template_of, echo.words[1:])).partition(EXPANSION)
        before = flow.needs[echo] or flow.previous[echo]
        if expansion.lower().startswith(("${pipestatus", "$pipestatus")) and before:
            before = [flow.source_of(before[-1])]
        elif expansion and not expansion.startswith((f"${EXPANSION}?", "$lastexitcode")):
            return
        said = [line[len(start) :].strip(" =-)]") for line in self._output.lines if line.startswith(start)]
        codes = [code for code in said if code.isdecimal()]
        if expansion and codes:
            self._learn(before, codes[-1] == "0")
        elif not expansion and start.strip() and "\\" not in start and not start.startswith("-"):
            has_run = start.strip() in self._output.text
            if echo in flow.fallbacks:
                self._learn(flow.previous[echo], not has_run)
            elif has_run or echo not in flow.optional:
                self._learn(flow.needs[echo], has_run)

    def _by_output(self, command: Command) -> str:
        needed = {self._ended.get(each, UNKNOWN) for each in self._flow.needs[command] if each.program != "cd"}
        if any(self._ended.get(each) in (FAILED, NOT_RUN) for each in self._flow.needs[command]):
            return NOT_RUN
        is_sure_to_run = needed <= {PASSED} and command not in self._flow.optional
        if not is_sure_to_run and self._output.is_quiet(command):
            return UNKNOWN
        return self._output.shown(command)

    def _of_task(self, command: Command, task: str) -> str:
        """Return how one task of a failed `make lint test` ended. Tasks run in order, up to the one that fails."""
        named = tasks(command.words)
        if len(named) < 2 or task not in named:
            return FAILED
        blamed = {word for sign, _ in self._output.failures for word in _words(sign.line)}
        failed = next((at for at, name in enumerate(named) if name in blamed), None)
        is_in_order = not any(word.startswith(("-j", "-k", "--parallel", "--continue")) for word in command.words)
        if task in blamed or (failed is None and task == named[-1]):
            return FAILED
        if failed is None or not is_in_order or command.program == "turbo":
            return UNKNOWN
        return PASSED if named.index(task) < failed else NOT_RUN


class _Output:
    """What a line printed, with each sign put down to the commands that may have printed it."""

    def __init__(self, flow: Flow, event: events.Event) -> None:
        self._flow = flow
        self.text = without_middle(event.text, END_CHARS, END_CHARS)
        self.is_given = event.kind != events.TASK_END
        if event.exit_code in _KILLED or event.outcome == events.REJECTED:
            self.text += "\nKilled"
        self._is_complete = self.is_given and self.text == event.text and " truncated" not in self.text
        self.lines = [line.strip() for line in self.text.splitlines()]
        self.commands = flow.commands[-MAX_COMMANDS:]
        self._names = {command: _names(command) for command in self.commands}
        self._working = [command for command in self.commands if programs.does_work(command.words)]
        self._signs: dict[Command, list[Sign]] = {}
        self._own: dict[Command, list[Sign]] = {}  # those that no other command can have printed
        self.failures: list[tuple[Sign, list[Command]]] = []
        is_proven = event.outcome == events.OK and not event.hides_exit and set(self._working) <= set(flow.proven)
        if is_proven and not holds_any(f"\n{without_colours(self.text)}", NO_TEST_HINTS):
            return
        signs = signs_in(self.text)
        logs = {log for command in self.commands for log in command.writes}
        viewers = [each for each in self.commands if each not in flow.feeders and logs.isdisjoint(each.words)]
        if any(map(_shows_other_text, viewers)):
            has_summary = any(sign.is_final for sign in signs)  # then no other line is taken for the tests'
            signs = [sign for sign in signs if sign.is_final or not (has_summary and sign.topic == TESTS)]
            signs = [sign for sign in signs if sign.kind != MESSAGE]
        tests = list(filter(self.is_test, self._working))
        finals = [sign for sign in signs if sign.is_final]
        if len(tests) == len(finals) > 1:  # each run has its summary, in order
            for command, sign in zip(tests, finals):
                self._give(sign, [command])
            signs = [sign for sign in signs if sign.topic != TESTS and sign.kind != MESSAGE]
        for sign in sorted(signs, key=lambda sign: sign.kind in FAILURES):
            self._give(sign, self._owners(sign))

    def is_test(self, command: Command) -> bool:
        return TESTS in self._names.get(command, ())

    def has_spoken(self, command: Command) -> bool:
        return any(sign.topic and sign.kind != MESSAGE for sign in self._own.get(command, ()))

    def is_blamed(self, command: Command) -> bool:
        return any(sign.kind in FAILURES for sign in self._own.get(command, ()))

    def is_not_found(self, command: Command) -> bool:
        lines = [sign.line for sign in self._own.get(command, ()) if sign.kind == NOT_FOUND]
        return not self.has_spoken(command) and any(self._names[command] & _words(line) for line in lines)

    def ran_no_test(self, command: Command) -> bool:
        kinds = self._kinds(command)
        if not self.is_test(command) or PASSED in kinds or FAILED in kinds:
            return False
        is_every_part = not kinds.isdisjoint((SKIPPED_PART, EMPTY_PART)) and self._view(command) == _WHOLE
        return NOT_RUN in kinds or is_every_part or skips_tests(command.words)

    def is_quiet(self, command: Command) -> bool:
        """Return whether nothing but the lack of a complaint speaks for the command."""
        return self._kinds(command) <= {EMPTY_PART}

    def shown(self, command: Command) -> str:
        """Return what the output says of a command, if it has started."""
        kinds, view = self._kinds(command), self._view(command)
        if self.is_blamed(command) or (self.is_test(command) and not kinds.isdisjoint(FAILURES)):
            return FAILED
        if self.ran_no_test(command):
            return NOT_RUN
        if any(sign.is_final and sign.kind == PASSED for sign in self._signs.get(command, ())):
            return PASSED
        own = {sign.kind for sign in self._own.get(command, ())}
        if not kinds.isdisjoint(FAILURES) and DONE not in own:
            return UNKNOWN
        is_timed = any(spelling[0].endswith("timeout") for spelling in command.spellings)
        has_ended = DONE in own or any(self.text.rstrip().endswith(sign.line) for sign in self._signs.get(command, ()))
        if is_timed and not has_ended:  # `timeout` kills in silence, and what passed until then proves nothing
            lacks_summary = self.is_test(command) and view > _SOME and not kinds and not self._is_loud(command)
            return FAILED if lacks_summary else UNKNOWN
        may_be_empty = SKIPPED_PART in kinds or (EMPTY_PART in kinds and len(self.lines) < _END_LINES)
        if view == _SOME or (may_be_empty and PASSED not in kinds):
            return UNKNOWN
        if PASSED in kinds or DONE in own:
            return PASSED
        return PASSED if view >= _END and self._is_complete and self._is_loud(command) else UNKNOWN

    def _is_loud(self, command: Command) -> bool:
        if command.program == "npm":  # it only passes on what its script prints
            return not self.is_test(command) and all(line.startswith("> ") for line in self.lines if line)
        if command.program in ("bun", "pnpm") and {"exec", "dlx", "x"}.isdisjoint(command.words[:4]):
            return True
        return not _LOUD.isdisjoint(self._names.get(command, ()))

    def _kinds(self, command: Command) -> set[str]:
        return {sign.kind for sign in self._signs.get(command, ())}

    def _give(self, sign: Sign, owners: list[Command]) -> None:
        if sign.kind in FAILURES and owners:
            self.failures.append((sign, owners))
        for command in owners:
            self._signs.setdefault(command, []).append(sign)
            if len(owners) == 1:
                self._own.setdefault(command, []).append(sign)

    def _owners(self, sign: Sign) -> list[Command]:
        """Return the commands that may have printed a sign: those that it names best, or else those that it suits."""
        words = {sign.topic}
        if sign.kind in FAILURES and sign.topic != TESTS:
            words |= _words(sign.line)
        pool = self.commands if sign.kind == NOT_FOUND else self._working
        scores = {command: len(self._names[command] & words) for command in pool}
        best = max(scores.values(), default=0)
        if best:
            return [command for command in pool if scores[command] == best]
        owners = self._working
        if sign.kind in FAILURES:
            owners = [command for command in owners if PASSED not in self._kinds(command)] or owners
        return [command for command in owners if command.program not in _CHORES] or owners

    def _view(self, command: Command) -> int:
        """Return how much of its output the rest of the line lets through, by pipes or by reading its log."""
        flow, view = self._flow, _WHOLE
        for _ in range(_MAX_READERS):
            logs = set(command.writes)
            if "/dev/null" in logs:  # its complaints may have gone there
                view = min(view, _LAST)
            later = flow.commands[flow.order[command] + 1 : flow.order[command] + _MAX_READERS]
            reader = flow.readers.get(command) or next((each for each in later if logs & set(each.words[1:])), None)
            if reader is None:
                return _SOME if logs or command.piped else view
            command = reader
            view = min(view, _let_through(reader, len(self.lines)))
        return _SOME


def once_ended(flow: Flow, command: Command, prefix: str = "") -> tuple[str, str]:
    """Return a background command's outcome if its line exits 0, and if it does not."""
    good, bad = (Outcomes(flow, events.Event(events.TASK_END, outcome=each)) for each in (events.OK, events.FAILED))
    return good.of(command, prefix), bad.of(command, prefix)


def _let_through(viewer: Command, printed: int) -> int:
    words = [word.lower() for word in viewer.words]
    if viewer.program in ("cat", "tee", "out-string", "out-host") or not (viewer.words or viewer.assignments):
        return _WHOLE
    if viewer.program in ("grep", "egrep", "rg"):
        names_failures = holds_any(" ".join(words), ("fail", "error"))
        if any(word.startswith("-") and "v" in word for word in words):
            return _SOME if names_failures else _END
        return _LAST if "fail" in " ".join(words) else _SOME
    if viewer.program not in ("head", "tail", "select", "select-object"):
        return _SOME
    limit = next((int(word.lstrip("-n")) for word in words[1:] if word.lstrip("-n").isdecimal()), 10)
    if printed < limit - 2 and "-c" not in words:  # hosts trim blank lines
        return _WHOLE
    if viewer.program != "tail" and "-last" not in words:
        return _SOME
    return _END if limit >= _END_LINES else _LAST


def _names(command: Command) -> set[str]:
    """Return the words by which an output may name the command, with TESTS or LINT if it runs those."""
    if command.program == "cd":
        return set(command.words)
    if not programs.does_work(command.words) or command.program in _CHORES:
        return {command.program} - {TESTS}
    spellings = [command.words, *readings(command.words)]
    operands = [word for word in programs.arguments(spellings[-1])[:3] + tasks(spellings[-1]) if word[:1] != "-"]
    names = {words[0] for words in spellings} | {word for word in operands if "." not in word and "/" not in word}
    scripts = operands[:1] if command.program.startswith(("python", "ruby", "node")) else []
    parts = " ".join([*names, *scripts]).translate(_NAME_BREAKS).split()
    is_test = (
        any(part.startswith(("test", "spec")) or part in _TEST_RUNNERS for part in parts) or "--test" in command.words
    )
    if is_test and (tasks(command.words) or names.isdisjoint(("install", "add"))):
        names.add(TESTS)
    if LINT in parts or not _LINTERS.isdisjoint(parts):
        names.add(LINT)
    return names


def _words(line: str) -> set[str]:
    return {word.rpartition("/")[2] for word in line.translate(_WORD_BREAKS).split()}


def _only_asks(command: Command) -> bool:
    if command.program == "make" and not {"-n", "-q"}.isdisjoint(command.words):
        return True
    return not _ONLY_ASKING.isdisjoint(command.words) or command.words[1:] == ["-h"]


def _runs_on_other_files(command: Command, flow: Flow) -> bool:
    """Return whether the line brings the files back afterwards, from a stash or from another branch."""
    at = flow.order[command]
    before = _git_steps(flow.commands[max(0, at - MAX_COMMANDS) : at])
    after = _git_steps(flow.commands[at + 1 : at + MAX_COMMANDS])
    next_stash = next((step for step in after if step.startswith("stash")), "")
    is_away = any(map(_switches, before)) and any(map(_switches, after))
    return command.program != "git" and (is_away or next_stash in ("stash pop", "stash apply"))


def _git_steps(commands: list[Command]) -> list[str]:
    return [" ".join(programs.arguments(command.words)[:2]) for command in commands if command.program == "git"]


def _switches(step: str) -> bool:
    return step.startswith(("checkout ", "switch ")) and not step.endswith((" -b", " -c"))


def _shows_other_text(command: Command) -> bool:
    reads_a_file = command.program in _FILE_READERS and not command.inputs
    is_shown = command.writes in ([], ["/dev/null"])
    return is_shown and (reads_a_file or not programs.VIEWERS.isdisjoint(command.words[:4]))
