"""What a tool call did, as far as detectors care, whether or not its text is still there."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.core.candidates import Line
from sessionwatch.core.events import Event
from sessionwatch.core.startup import cached_property
from sessionwatch.shell import programs, syntax
from sessionwatch.shell.results import ResultFacts

MAX_COMPARED_CHARS = 1_200

_LOOKING_SUBCOMMANDS = frozenset(
    (
        *("blame", "describe", "diff", "doc", "env", "help", "info", "list", "log", "logs", "ls", "ls-files"),
        *("ls-remote", "ps", "rev-parse", "show", "status", "tasks", "view", "--help", "--version"),
    )
)
_SHAPING = frozenset(("head", "tail", "echo", "printf", "sleep", "tee", "wc", "sort", "true", "cd", "pwd", "export"))
_INTERPRETERS = ("python", "node", "ruby", "perl")
_INLINE_FLAGS = frozenset(("-c", "-e", "-"))
_RUNNERS = frozenset(("run", "exec", "dlx", "-m"))
_SIGNS = bytes(range(32)) + b"!\"#$%&'()*+,;<=>?[\\]^`{|}~\x7f"  # all but those of names and paths
_WORD_BREAKS = bytes.maketrans(_SIGNS, b" " * len(_SIGNS))


class Step:
    """One command that does something."""

    def __init__(self, words: list[str]) -> None:
        self.words = words
        self.job = _job(words)  # without options and operands: `git push`, `npm run build`, `pytest`


class ToolCall:
    """A call that ran or changed something, with its command read once for all detectors."""

    def __init__(self, event: Event, skill: tuple[Line, ...] = ()) -> None:
        self.event = event
        self.facts = ResultFacts(event)
        self.skill = skill  # the fact that names the active skill, if there is one
        self.failed = event.outcome == events.FAILED
        if event.command:
            self.commands = [command.words for command in syntax.parse(event.command, event.syntax) if command.words]
        else:
            self.commands = [label.split() for label in event.programs if label.strip()]
        self.steps = [Step(words) for words in self.commands if not _looks(words)]

    @cached_property
    def labels(self) -> list[str]:
        """Its commands, as the log spells them."""
        return list(map(programs.label if self.event.command else " ".join, self.commands))

    @cached_property
    def words(self) -> set[str]:
        """The line's words, quoted ones too, without those of commands that only move about or shape output."""
        if not self.event.command:
            return set(self.labels)
        shaping = " ".join([word for words in self.commands if words[0] in _SHAPING for word in words])
        working = " ".join([word for step in self.steps for word in step.words])
        return name_words(self.event.command) - (name_words(shaping) - name_words(working))

    def changes_something(self) -> bool:
        if self.event.action != events.RUN:
            return self.event.action == events.EDIT
        if self.steps:
            return any(step.words[0] != "curl" for step in self.steps)
        line = self.event.command.replace("> /dev/null", "")
        return " > " in line or " >> " in line

    def runs_inline_script(self) -> bool:
        return any(_is_inline_script(step.words) for step in self.steps)

    def runs_us(self) -> bool:
        if self.event.command and "sessionwatch" not in self.event.command:
            return False
        programs_run = [words[0] for words in self.commands]
        return "sessionwatch" in programs_run or any("sessionwatch" in step.job.split() for step in self.steps)


def name_words(text: str) -> set[str]:
    """Return the words of a command or an error, with each path reduced to its last name."""
    words = text[:MAX_COMPARED_CHARS].encode("utf-8", "replace").translate(_WORD_BREAKS).decode().split()
    names = {word.rstrip("/.:").rpartition("/")[2] for word in set(words)}
    return names - {"", "-", "--", "1", "2"}


def _looks(words: list[str]) -> bool:
    """Return whether a command leaves everything as it was."""
    program = words[0]
    if program == "sed":
        return not any(word.startswith("-i") for word in words)
    if program in programs.INCIDENTAL:
        return True
    if program == "gh":
        rest = words[1:3]
    else:
        rest = programs.arguments(words)[:1] or words[1:2]
    if rest in (["version"], ["branch"], ["remote"]):  # these change something once they are given a name
        return all(word.startswith("-") for word in programs.arguments(words)[1:])
    if rest == ["config"]:
        return any(word.startswith(("--get", "--list", "get", "list")) for word in words)
    return program in programs.LOOKING or not _LOOKING_SUBCOMMANDS.isdisjoint(rest)


def _job(words: list[str]) -> str:
    has_subcommand = words[0] in programs.WITH_SUBCOMMANDS or words[1:2] == ["-m"]
    rest = programs.arguments(words) if has_subcommand else []
    if not rest or rest[0] not in _RUNNERS:
        return " ".join(words[:1] + rest[:1])
    operands = [word for word in rest[1:] if not word.startswith("-")]
    return " ".join([words[0], rest[0], *operands[:1]])


def _is_inline_script(words: list[str]) -> bool:
    if "-m" in words or _INLINE_FLAGS.isdisjoint(words):
        return False
    return any(word.startswith(_INTERPRETERS) for word in words)
