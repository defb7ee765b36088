"""The fixed phrases and tags by which Claude Code's own text is told from a person's."""

from __future__ import annotations

from sessionwatch.core import events

INTERRUPTED = "[Request interrupted by user"

_ADDED_ELEMENTS = (
    *("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics"),
    *("system_instruction", "system-instruction"),
)
_NOT_A_PERSON = (
    *("<command-name>", "<command-message>", "<command-args>", "<local-command-", "<bash-input>", "<bash-stdout>"),
    *("<bash-stderr>", "<task-notification>", "<teammate-message", "<scheduled-task", "<user-memory-input>"),
    *(INTERRUPTED, "Implement the following plan:", "This session is being continued", "Operation stopped by hook"),
    *("Caveat: The messages below", "Unknown skill:", "Unknown slash command", "Unknown command:"),
)
_BUILT_IN_COMMANDS = """
    add-dir agents bug clear compact config context copy cost doctor effort exit export fast help hooks ide login logout
    mcp memory model permissions plan plugin plugins quit reload-plugins rename resume rewind sandbox skills stats
    status tasks theme usage vim voice
"""
_REJECTIONS = ("The user doesn't want to", INTERRUPTED)
_DENIALS = (
    *("requires approval", "require approval", "requested permissions to", "was blocked. For security", "hook error:"),
    *("Permission to use", "Permission for this", "denied by your permission", "blocked by hook", "Blocked by hook"),
    *("operation blocked by", "Hook PreToolUse", "PreToolUse:", events.OWN_VOICE),
)
_CANCELLED = ("<tool_use_error>Cancelled", "<tool_use_error>Sibling tool call")


def own_words(text: str) -> str:
    """What a person typed in a user row, or "" if the client wrote it all."""
    for name in _ADDED_ELEMENTS if "<" in text else ():
        text = _without_element(text, name)
    text = text.strip()
    return "" if text.startswith(_NOT_A_PERSON) else text


def typed_skill(text: str) -> tuple[str, str]:
    """The name and arguments of the skill that a user row invokes. The client's own commands are no skills."""
    if not text.lstrip().startswith("<command-"):
        return "", ""
    name = _element(text, "command-name").removeprefix("/")
    is_built_in = name in _BUILT_IN_COMMANDS.split() and text.lstrip().startswith("<command-name>")
    return ("", "") if is_built_in else (name, _element(text, "command-args"))


def outcome_of_error(text: str, denial_kind: object) -> str:
    """Only recent clients say in a field that a call was refused."""
    if denial_kind == "user-rejected" or text.startswith(_REJECTIONS):
        return events.REJECTED
    if denial_kind or (not text.startswith("Exit code") and any(phrase in text[:2000] for phrase in _DENIALS)):
        return events.DENIED
    return events.FAILED


def was_cancelled(text: str) -> bool:
    """The call never ran, because another in its batch failed."""
    return text.startswith(_CANCELLED)


def rejection_reason(text: str) -> str:
    reason = text.partition("the user said:")[2] or text.partition("reason for the rejection:")[2]
    return own_words(reason.partition("\n\nNote: The user's next message")[0])


def _element(text: str, name: str) -> str:
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()


def _without_element(text: str, name: str) -> str:
    *closed, last = text.split(f"</{name}>")
    return "".join(piece.partition(f"<{name}>")[0] for piece in closed) + last
