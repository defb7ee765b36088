"""A lesson's words as sentences. `escapes` keeps them from being acted on in a file."""

from __future__ import annotations

import re

from sessionwatch.core.redaction import excerpt
from sessionwatch.core.text import MAX_FIELD_CHARS
from sessionwatch.lessons.lesson import Lesson

MAX_NAME_CHARS = 48

_STARTS_A_CLAUSE = ("when", "whenever", "before", "after", "if", "while", "on", "in", "during", "at", "for")
_SMALL_WORDS = frozenset("a an and for in is it of on or the this to when with".split())
_MOST_WORDS_IN_A_NAME = 6


def sentence(text: str) -> str:
    line = excerpt(text, MAX_FIELD_CHARS)
    if not line or line.rstrip("\"'”)").endswith((".", "!", "?", "。", "…")):
        return line
    return line + "."


def situation(lesson: Lesson) -> str:
    """Return the trigger as a clause, such as "when adding a dependency"."""
    trigger = excerpt(lesson.trigger, MAX_FIELD_CHARS).rstrip(".:")
    trigger = re.sub(r"^use (?=when|before|after|if)", "", trigger, flags=re.IGNORECASE)
    first = trigger.partition(" ")[0]
    if first.isalpha() and first.istitle() and first != "I":
        trigger = trigger[0].lower() + trigger[1:]
    if first.lower() in _STARTS_A_CLAUSE:
        return trigger
    return f"when {trigger}"


def heading(lesson: Lesson) -> str:
    """Return the same clause, to open a sentence."""
    clause = situation(lesson)
    return clause[0].upper() + clause[1:]


def statement(lesson: Lesson) -> str:
    """Return the lesson in one line: when it applies, and what to do."""
    return f"{heading(lesson)}: {sentence(lesson.action)}"


def with_steps(lesson: Lesson) -> str:
    steps = [f"({number}) {sentence(step)}" for number, step in enumerate(lesson.steps, 1)]
    return " ".join([statement(lesson), *steps])


def symptom(lesson: Lesson) -> str:
    """Return the error that announces a recovery, unless its trigger or pattern says that already."""
    if lesson.family != "recoveries":
        return ""
    error = excerpt(lesson.diagnostic, 120)
    if error == lesson.pattern or error.casefold() in lesson.trigger.casefold():
        return ""
    return error


def slug(lesson: Lesson) -> str:
    """Return a name that explains itself, since some hosts show the model nothing else."""
    words = _words(excerpt(lesson.name, 200).lower().removeprefix("learned-"))
    if not words:
        words = [word for word in _words(excerpt(lesson.trigger, 200)) if word not in _SMALL_WORDS]
        del words[_MOST_WORDS_IN_A_NAME:]
    while len("-".join(words)) > MAX_NAME_CHARS:
        words.pop()
    return "-".join(words) or plain_id(lesson)


def plain_id(lesson: Lesson) -> str:
    """Return the id as a part of a file's name or of a comment. Another tool's id may hold anything."""
    return "-".join(_words(lesson.id))[:MAX_NAME_CHARS].rstrip("-") or "lesson"


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", text.lower())
