"""Have a person confirm what only a person may decide, and show them what an approval would deliver."""

from __future__ import annotations

import os

from sessionwatch.checks.calls import Call
from sessionwatch.checks.reply import cut
from sessionwatch.core.events import OWN_VOICE, Event, Reply
from sessionwatch.core.paths import native
from sessionwatch.shell.command import Expanding, program_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.project import Project
    from sessionwatch.shell.command import Command

DECISIONS = ("approve", "combine", "edit", "reject", "retire")  # these change what later sessions are told
# The options of those commands that take no value. After any other, even `--dry-run` is only its value.
SWITCHES = frozenset(("--ask", "--dry-run", "--force", "--forget", "--help", "--json", "--once", "-h"))

_CHANGES_NOTHING = frozenset(("--dry-run", "--help", "-h"))
_KEEPS_WORDS = ("approve", "doctor", "list", "reject", "replay", "report", "retire", "scan", "show", "validate")
_HARMLESS = ("cd", "pushd", "popd", "echo", "head", "tail", "pwd", "true")
_RUNNERS = ("sessionwatch", "python", "py", "uv", "pipx", "poetry", "sh", "bash", "zsh", "dash", "cmd")


def question_about_us(project: Project, event: Event) -> Reply | None:
    """Return a question if the line would make a decision in the person's name."""
    call = Call(event, [project.root])
    questions = []
    can_preview = True  # no earlier command of the line can have changed what would be approved
    for command in call.commands:
        arguments = _our_arguments(command)
        name = arguments[0] if arguments else ""
        if name in DECISIONS and not _changes_nothing(arguments[1:]):
            preview = ""
            if name == "approve" and can_preview:
                preview = _previewed(call, command, arguments[1:])
            questions.append(preview or _plain_question(name))
        leaves_lessons = name in _KEEPS_WORDS or command.program in _HARMLESS
        if command.writes or not leaves_lessons:
            can_preview = False
    if not questions:
        return None
    text = "\n\n".join(dict.fromkeys(questions))
    if len(questions) > 1:  # the text may be cut, so this comes first
        text = f"This line makes {len(questions)} decisions.\n\n{text}"
    return Reply(ask=cut(f"{OWN_VOICE} {text}"))


def _our_arguments(command: Command) -> list[str]:
    """Return the words after `sessionwatch`, from its command on, or none if this is another program."""
    names = [program_name(word).lower().removesuffix(".ps1") for word in command.words]
    if "sessionwatch" not in names or not names[0].startswith(_RUNNERS):
        return []
    words = command.words[names.index("sessionwatch") + 1 :]
    while words and (words[0] == "--" or program_name(words[0]).lower() == "sessionwatch"):
        words = words[1:]  # as in `uvx --from sessionwatch sessionwatch`
    return words


def _changes_nothing(arguments: list[str]) -> bool:
    is_value = False
    for word in arguments:
        if is_value:
            is_value = False
        elif word == "--":
            return False
        elif word in _CHANGES_NOTHING:
            return True
        else:
            is_value = word.startswith("-") and word not in SWITCHES and "=" not in word
    return False


def _plain_question(decision: str) -> str:
    return f"`sessionwatch {decision}` changes what later sessions are told."


def _previewed(call: Call, command: Command, arguments: list[str]) -> str:
    """Return the dry run's question, or "" if we cannot be sure that it is about this very approval."""
    folder = native(call.flow.places[command].of(command).folder)
    is_plain = not any(isinstance(word, Expanding) for word in arguments)
    is_fed = any(spelling[0] == "xargs" for spelling in command.spellings)
    if not is_plain or is_fed or not os.path.isdir(folder):
        return ""
    from sessionwatch.hook.dry_run import approval_question

    return approval_question(arguments, folder)
