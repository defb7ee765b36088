"""What a tool call did, as far as detectors care, whether or not its text is still there."""

from __future__ import annotations

from sessionwatch.core import events, startup
from sessionwatch.shell import programs
from sessionwatch.shell.outline import outline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.events import Event

# Text is cut far beyond what is ever shown, so that redaction still meets each secret whole.
KEPT_CHARS = 1_200

_LOOKING_PROGRAMS = frozenset(("env", "lsof", "man", "nl", "printenv", "ps", "pgrep", "uname", "whereis", "whoami"))
_LOOKING_SUBCOMMANDS = frozenset(
    (
        *("blame", "describe", "diff", "doc", "env", "help", "info", "list", "log", "logs", "ls", "ls-files"),
        *("ls-remote", "ps", "rev-parse", "show", "status", "view", "--help", "--version"),
    )
)
_INTERPRETERS = ("python", "node", "ruby", "perl")
_RUNNERS = frozenset(("run", "exec", "dlx", "-m"))
_WORD_BREAKS = bytes(code if code > 127 or chr(code).isalnum() or chr(code) in "_-./:@" else 32 for code in range(256))


class Step:
    """One command that does something."""

    __slots__ = ("job", "label", "words")

    def __init__(self, words: list[str], label: str) -> None:
        self.words = words
        self.label = label  # as the log spells it
        self.job = _job(words, label)  # without options and operands: `git push`, `npm run build`, `pytest`


class Call:
    """A call that ran or changed something, with its command read once for all detectors."""

    words: set[str] | None = None  # kept here by `attempts`, which needs them of few calls, but often

    def __init__(self, event: Event, skill: str = "") -> None:
        self.event = event
        self.skill = skill
        self.failed = event.outcome == events.FAILED
        self.labels: list[str] = []
        self.steps: list[Step] = []
        self.commands: list[list[str]] = []
        if event.command:
            self.commands = outline(event.command)
        elif event.programs:
            self.commands = [*filter(None, map(str.split, event.programs))]
        for words in self.commands:
            if words[0] in programs.INCIDENTAL and words[0] != "sed":
                self.labels.append(words[0])
                continue
            self.labels.append(label := programs.label(words) if event.command else " ".join(words))
            if not _looks(words):
                self.steps.append(Step(words, label))

    def changes_something(self) -> bool:
        if self.event.action != events.RUN:
            return self.event.action == events.EDIT
        if self.steps:
            return any(step.words[0] != "curl" for step in self.steps)
        line = self.event.command.replace("> /dev/null", "")
        return " > " in line or " >> " in line

    def runs_inline_script(self) -> bool:
        return any(
            not {"-c", "-e", "-"}.isdisjoint(step.words) and "-m" not in step.words
            for step in self.steps
            if any(word.startswith(_INTERPRETERS) for word in step.words)
        )

    def runs_us(self) -> bool:
        if self.event.command and "sessionwatch" not in self.event.command:
            return False
        return any(words[0] == "sessionwatch" for words in self.commands) or any(
            "sessionwatch" in step.job.split() for step in self.steps
        )


def terms(text: str) -> set[str]:
    """The words of a command or an error, with each path reduced to its last name."""
    words = text[:KEPT_CHARS].encode("utf-8", "replace").translate(_WORD_BREAKS).decode().split()
    names = {word if word.isalpha() else word.rstrip("/.:").rpartition("/")[2] for word in set(words)}
    return names - {"", "-", "--", "1", "2"}


def kept(text: str) -> str:
    """Cut between words, since redaction would not know half a secret."""
    return text if len(text) <= KEPT_CHARS else " ".join(text[:KEPT_CHARS].split(" ")[:-1]) or text[:KEPT_CHARS]


def describe(call: Event) -> str:
    """A call as raw text, for a model or a person to read."""
    if call.action == events.RUN:
        return kept(call.command.removeprefix(f"cd {call.cwd} && ")) or ", ".join(call.programs) or call.tool
    if arguments := call.arguments:
        return f"{call.tool} {kept(startup.dumps(arguments))}"
    place = " ".join([call.tool, *(_from(call.cwd, path) for path in call.paths[:3])])
    return f"{place}: {kept(call.change[1])}" if call.change and call.change[1] else place


def _from(folder: str, path: str) -> str:
    """A path as the project knows it. One from elsewhere keeps only its end, and shows that it was cut."""
    folder, path = folder.replace("\\", "/").rstrip("/"), path.replace("\\", "/")
    if folder and path.startswith(f"{folder}/"):
        return path[len(folder) + 1 :]
    names = path.split("/")
    return path if len(names) <= 3 else "/".join(["…", *names[-3:]])


def _looks(words: list[str]) -> bool:
    """Whether a command leaves everything as it was."""
    program = words[0]
    if program == "sed":
        return not any(word.startswith("-i") for word in words)
    rest = words[1:3] if program == "gh" else programs.arguments(words)[:1] or words[1:2]
    if rest in (["version"], ["branch"], ["remote"]):  # these change something once they are given a name
        return all(word.startswith("-") for word in programs.arguments(words)[1:])
    if rest == ["config"]:
        return any(word.startswith(("--get", "--list", "get", "list")) for word in words)
    return program in _LOOKING_PROGRAMS or not _LOOKING_SUBCOMMANDS.isdisjoint(rest)


def _job(words: list[str], label: str) -> str:
    if " " not in label and words[1:2] != ["-m"]:
        return words[0]
    subcommand, *rest = programs.arguments(words)
    script = [word for word in rest if not word.startswith("-")][:1] if subcommand in _RUNNERS else []
    return " ".join([words[0], subcommand, *script])
