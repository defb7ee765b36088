"""What a person typed into one of Claude Code's questions."""

from __future__ import annotations

from sessionwatch.hosts.fields import decoded, object_at, objects_in, text_at, texts_in
from sessionwatch.hosts.words import option_labels, typed_answers

TOOL = "AskUserQuestion"
CLARIFY = "The user wants to clarify these questions"

_PREVIEW = '" selected preview:\n'
_CLOSINGS = (". You can now continue", ". Read the answers carefully")
_NOTES = " user notes: "


def typed_words(arguments: object, told: str, result: object) -> str:
    """Returns the typed answers and notes, from the row's `result` or else from what the model was `told`."""
    questions = decoded(arguments).get("questions")
    answers = []
    for question, answer in object_at(result, "answers").items():
        notes = text_at(object_at(result, "annotations").get(question), "notes")
        answers += [*texts_in(answer), *texts_in([answer]), notes]
    if not answers:
        answers = _answers_in(told, [text_at(question, "question") for question in objects_in(questions)])
    return typed_answers(answers, option_labels(questions))


def typed_before_clarifying(arguments: object, told: str) -> str:
    """Returns what was typed before the person left the questions to talk about them."""
    questions = decoded(arguments).get("questions")
    answers = [piece.partition('\n- "')[0] for piece in told.split("\n  Answer: ")[1:]]
    return typed_answers(answers, option_labels(questions))


def _answers_in(told: str, questions: list[str]) -> list[str]:
    """Returns the answers and notes in `"QUESTION"="ANSWER" user notes: NOTES, "QUESTION"=…`, which has no escapes."""
    rest = told
    for closing in _CLOSINGS:
        rest = rest.rpartition(closing)[0] or rest
    answers: list[str] = []
    for question in reversed(questions):
        before, found, piece = rest.rpartition(f'"{question}"="')
        if found:
            rest = before.removesuffix(", ")
            piece, _, notes = piece.partition(_NOTES)
            answers = [piece.partition(_PREVIEW)[0].removesuffix('"'), notes, *answers]
    return answers
