"""What a tool call did, as far as detectors care, whether or not its text is still there."""

from __future__ import annotations

from sessionwatch.core import events, fast, programs, shell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.events import Event

# Text is cut far beyond what is ever shown, so that redaction still meets each secret whole.
KEPT_CHARS = 1_200

_LOOKING = frozenset(
    "blame branch describe diff doc env graph help info list log logs ls ls-files ls-remote ps remote rev-parse show "
    "status version view --help --version -h -v".split()
)
_LOOKING_PROGRAMS = frozenset("curl env lsof man nl printenv ps pgrep uname whereis whoami xxd".split())
_RUNNERS = frozenset(("run", "exec", "dlx", "-m"))


def commands_of(call: Event) -> list[shell.Command]:
    return shell.parse(call.command)


def only_looks(words: list[str]) -> bool:
    """Whether a command leaves everything as it was."""
    program = words[0]
    if program in programs.INCIDENTAL:
        return not (program == "sed" and any(word.startswith("-i") for word in words))
    return program in _LOOKING_PROGRAMS or not _LOOKING.isdisjoint(programs.arguments(words)[: 1 + (program == "gh")])


def labels_of(call: Event) -> tuple[str, ...]:
    return programs.labels(commands_of(call)) if call.command else call.programs


def working_commands(call: Event) -> list[list[str]]:
    """The commands of a line that do something. A logged call has only their labels."""
    found = [each.words for each in commands_of(call)] if call.command else [name.split() for name in call.programs]
    return [words for words in found if words and not only_looks(words)]


def changes_something(call: Event) -> bool:
    if call.action != events.RUN:
        return call.action == events.EDIT
    return bool(working_commands(call)) or any(
        not path.startswith("/dev/") for command in commands_of(call) for path in command.writes
    )


def job(words: list[str]) -> str:
    """A command without its options and operands: `git push`, `npm run build`, `pytest`."""
    rest = programs.arguments(words)
    if not rest or (" " not in programs.label(words) and rest[0] != "-m"):
        return words[0]
    script = [word for word in rest[1:] if not word.startswith("-")][:1] if rest[0] in _RUNNERS else []
    return " ".join([words[0], rest[0], *script])


def is_ours(call: Event) -> bool:
    if not call.command:
        return any(name.startswith("sessionwatch") for name in call.programs)
    return "sessionwatch" in call.command and any(
        "sessionwatch" in job(command.words).split() for command in commands_of(call) if command.words
    )


def describe(call: Event) -> str:
    """A call in one raw line, for a model or a person to read."""
    if call.action == events.RUN:
        return call.command[:KEPT_CHARS] or ", ".join(call.programs) or call.tool
    if arguments := getattr(call, "arguments", None):
        return f"{call.tool} {fast.dumps(arguments)[:KEPT_CHARS]}"
    place = " ".join([call.tool, *(short_path(path) for path in call.paths[:3])])
    return f"{place}: {call.change[1][:KEPT_CHARS]}" if call.change and call.change[1] else place


def short_path(path: str) -> str:
    return "/".join(path.replace("\\", "/").split("/")[-3:])
