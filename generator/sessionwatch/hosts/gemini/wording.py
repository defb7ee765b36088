"""The fixed phrases by which Gemini CLI's own text is told from a person's."""

from __future__ import annotations

from sessionwatch.hosts import words
from sessionwatch.hosts.fields import decoded, object_at, texts_in

_NOT_A_PERSON = (
    *("<session_context>", "<state_snapshot>", "System: ", "Here is the user's editor context"),
    *("Here is a summary of changes in the user's editor context", "I ran the following shell command:"),
)
_REFERENCED_FILES = "\n--- Content from referenced files ---"
_PLAN_FEEDBACK = "Plan rejected. User feedback:"


def own_words(text: str) -> str:
    """Returns what a person typed, or "" if the client wrote it all."""
    text = words.own_words(text.partition(_REFERENCED_FILES)[0])
    return "" if text.startswith(_NOT_A_PERSON) else text


def typed_answers(arguments: object, output: str) -> str:
    """Returns what a person typed into the questions of `ask_user`."""
    answers = texts_in(list(object_at(decoded(output), "answers").values()))
    labels = words.option_labels(decoded(arguments).get("questions"))
    return words.typed_answers(answers, [*labels, "Yes", "No"])


def plan_feedback(output: str) -> str:
    """Returns a person's reason for turning a plan down."""
    return output.partition(_PLAN_FEEDBACK)[2].partition("\n\nThe plan is stored at")[0].strip()
