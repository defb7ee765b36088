"""Have a person confirm what only a person may decide, and show them what an approval would deliver."""

from __future__ import annotations

import os

from sessionwatch.core.events import OWN_VOICE, Event, Reply
from sessionwatch.enforce.calls import Call
from sessionwatch.enforce.reply import cut
from sessionwatch.shell.command import Expanding, program_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.project import Project
    from sessionwatch.shell.command import Command

DECISIONS = ("approve", "combine", "edit", "reject", "retire")  # these change what later sessions are told
# The options of those commands that take no value. After any other, even `--dry-run` is only its value.
SWITCHES = frozenset(("--ask", "--dry-run", "--force", "--forget", "--help", "--json", "--once", "-h"))

_CHANGES_NOTHING = frozenset(("--dry-run", "--help", "-h"))
_ONLY_READS = ("doctor", "list", "replay", "report", "scan", "show", "validate")
_RUNNERS = ("sessionwatch", "python", "py", "uv", "pipx", "poetry", "sh", "bash", "zsh", "dash", "cmd")


def question_about_us(project: Project, event: Event) -> Reply | None:
    """Return a question if the line would make a decision in the person's name."""
    call = Call(event, [project.root])
    questions = []
    is_store_as_now = True  # no earlier command of the line can have changed what would be approved
    for command in call.commands:
        arguments = _our_arguments(command)
        if not arguments or arguments[0] in _ONLY_READS or _changes_nothing(arguments[1:]):
            continue
        if arguments[0] == "approve" and is_store_as_now:
            questions.append(_previewed(call, command, arguments[1:]) or _plain_question("approve"))
            continue
        is_store_as_now = False
        if arguments[0] in DECISIONS:
            questions.append(_plain_question(arguments[0]))
    if not questions:
        return None
    text = "\n\n".join(dict.fromkeys(questions))
    if len(questions) > 1 and cut(f"{OWN_VOICE} {text}") != f"{OWN_VOICE} {text}":
        text = f"This line makes {len(questions)} decisions, too many to show in full.\n\n{text}"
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
    folder = call.flow.places[command].of(command).folder
    is_plain = not any(isinstance(word, Expanding) for word in arguments)
    is_fed = any(spelling[0] == "xargs" for spelling in command.spellings)
    if not is_plain or is_fed or not os.path.isdir(folder):
        return ""
    from sessionwatch.hook.dry_run import approval_question

    return approval_question(arguments, folder)
