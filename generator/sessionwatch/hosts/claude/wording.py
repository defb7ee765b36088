"""The fixed phrases and tags by which Claude Code's own text is told from a person's."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.hosts import words
from sessionwatch.hosts.claude.hooks import element
from sessionwatch.hosts.fields import decoded, object_at, objects_in, text_at, texts_in

INTERRUPTED = "[Request interrupted by user"
CLARIFY = "The user wants to clarify these questions"
# The call never ran, because another in its batch failed.
CANCELLED = ("<tool_use_error>Cancelled", "<tool_use_error>Sibling tool call")

_PLAN = "Implement the following plan:"
_NOT_A_PERSON = (
    *("<command-name>", "<command-message>", "<command-args>", "<local-command-", "<bash-input>", "<bash-stdout>"),
    *("<bash-stderr>", "<task-notification>", "<teammate-message", "<scheduled-task", "<user-memory-input>"),
    *(INTERRUPTED, _PLAN, "This session is being continued", "Operation stopped by hook"),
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
_PLAN_FEEDBACK = "\n\nUser feedback on this plan:"
# What programs that drive the client say when a person refuses a call and gives no reason.
_BARE_REFUSALS = ("user declined", "user denied", "user rejected", "user refused", "user cancelled", "denied by user")
_PREVIEW = '" selected preview:\n'
_CLOSINGS = (". You can now continue", ". Read the answers carefully")
_REMARKS = " user notes: "


def own_words(text: str) -> str:
    """Returns what a person typed in a user row, or "" if the client wrote it all."""
    return words.own_words(text, _NOT_A_PERSON)


def plan_feedback(text: str) -> str:
    """Returns what a person added on approving a plan, which the client sends on with the whole plan."""
    return own_words(text.partition(_PLAN_FEEDBACK)[2]) if text.startswith(_PLAN) else ""


def plan_request(text: str) -> str:
    """Returns the task typed after `/plan`, the one command of the client's own whose arguments go to the model."""
    if not text.startswith("<command-name>/plan</command-name>"):
        return ""
    task = element(text, "command-args")
    return "" if task == "open" else task


def typed_skill(text: str) -> tuple[str, str]:
    """Returns the name and arguments of the skill that a user row invokes. The client's own commands are no skills."""
    if "<command-name>" not in text:
        return "", ""
    text = words.without_context(text)
    name = element(text, "command-name").removeprefix("/")
    is_built_in = name in _BUILT_IN_COMMANDS.split() and text.startswith("<command-name>")
    if is_built_in or not text.startswith("<command-"):
        return "", ""
    return name, element(text, "command-args")


def outcome_of_error(text: str, denial_kind: object) -> str:
    """Returns how a call ended that has an error. Only recent clients say in a field that it was refused."""
    if denial_kind == "user-rejected" or text.startswith(_REJECTIONS):
        return events.REJECTED
    is_denial = not text.startswith("Exit code") and any(phrase in text[:2000] for phrase in _DENIALS)
    return events.DENIED if denial_kind or is_denial else events.FAILED


def rejection_reason(text: str, *, is_persons: bool) -> str:
    """Returns the person's reason. The client wraps it in its own sentences; a program that drives it need not."""
    if text.startswith(_REJECTIONS) or not is_persons:
        text = text.partition("the user said:")[2] or text.partition("reason for the rejection:")[2]
    elif text.lower().removeprefix("the ").startswith(_BARE_REFUSALS):
        text = text.partition(": ")[2]
    return own_words(text.partition("\n\nNote: The user's next message")[0])


def typed_answers(arguments: object, told: str, result: object) -> str:
    """Returns the typed answers and remarks, from the row's `result` or else from what the model was `told`."""
    questions = objects_in(decoded(arguments).get("questions"))
    answers = []
    for question, answer in object_at(result, "answers").items():
        remarks = text_at(object_at(result, "annotations").get(question), "notes")
        answers += [*texts_in(answer), *texts_in([answer]), remarks]
    if not answers:
        answers = _answers_in(told, [text_at(question, "question") for question in questions])
    return words.typed_answers(answers, arguments)


def typed_before_clarifying(arguments: object, told: str) -> str:
    """Returns what was typed before the person left the questions to talk about them."""
    answers = [piece.partition('\n- "')[0] for piece in told.split("\n  Answer: ")[1:]]
    return words.typed_answers(answers, arguments)


def _answers_in(told: str, questions: list[str]) -> list[str]:
    """Returns what was typed in `"QUESTION"="ANSWER" user notes: REMARKS, "QUESTION"=…`, which has no escapes."""
    rest = told
    for closing in _CLOSINGS:
        rest = rest.rpartition(closing)[0] or rest
    answers: list[str] = []
    for question in reversed(questions):
        before, found, piece = rest.rpartition(f'"{question}"="')
        if found:
            rest = before.removesuffix(", ")
            piece, _, remarks = piece.partition(_REMARKS)
            answers = [piece.partition(_PREVIEW)[0].removesuffix('"'), remarks, *answers]
    return answers
