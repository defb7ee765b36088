"""A lesson's words as an agent will read them. They stay text: no command, substitution or import."""

from __future__ import annotations

import re

from sessionwatch.core.redaction import excerpt
from sessionwatch.lessons.fields import MAX_FIELD_CHARS
from sessionwatch.lessons.lesson import Lesson

MAX_NAME_CHARS = 48

_STARTS_A_CLAUSE = ("when", "whenever", "before", "after", "if", "while", "on", "in", "during", "at", "for")
_SMALL_WORDS = frozenset("a an and for in is it of on or the this to when with".split())


def inert(text: str) -> str:
    """One line that a host takes literally in a skill, a rule or AGENTS.md."""
    line = excerpt(text, 4 * MAX_FIELD_CHARS).replace("<!--", "<! --")
    line = re.sub(r"(```+|~~~+)!", r"\1 !", line).replace("!`", "! `")  # both would run a command
    line = re.sub(r"\\*\$(?=ARGUMENTS|\d)", r"\\$", line)
    line = re.sub(r"\$\{(?=CLAUDE|ARGUMENTS|user_config|\d)", r"$\\{", line)  # a backslash before these does nothing
    # An @path pulls that file in. Within a code span only one that follows a space can.
    pieces = re.split(r"((?<![`\\])`[^`]+`(?!`))", line)
    pieces[::2] = [re.sub(r"(?<![A-Za-z0-9\\])(?:\\\\)*@", r"\\@", piece) for piece in pieces[::2]]
    pieces[1::2] = [piece.replace(" @", " \\@") for piece in pieces[1::2]]
    return "".join(pieces)


def sentence(text: str) -> str:
    line = excerpt(text, MAX_FIELD_CHARS)
    return line if not line or line.rstrip("\"'”)").endswith((".", "!", "?", "。", "…")) else line + "."


def situation(lesson: Lesson) -> str:
    """The trigger as a clause, such as "when adding a dependency"."""
    trigger = excerpt(lesson.trigger, MAX_FIELD_CHARS).rstrip(".:")
    trigger = re.sub(r"^use (?=when|before|after|if)", "", trigger, flags=re.IGNORECASE)
    first = trigger.partition(" ")[0]
    if first.isalpha() and first.istitle() and first != "I":
        trigger = trigger[0].lower() + trigger[1:]
    return trigger if first.lower() in _STARTS_A_CLAUSE else f"when {trigger}"


def heading(lesson: Lesson) -> str:
    """The same clause, to open a sentence."""
    clause = situation(lesson)
    return clause[0].upper() + clause[1:]


def statement(lesson: Lesson) -> str:
    """The whole lesson in one line: when it applies, and what to do."""
    return f"{heading(lesson)}: {sentence(lesson.action)}"


def with_steps(lesson: Lesson) -> str:
    steps = (f"({number}) {sentence(step)}" for number, step in enumerate(lesson.texts("steps"), 1))
    return " ".join([statement(lesson), *steps])


def slug(lesson: Lesson) -> str:
    """A name that explains itself, since some hosts show the model nothing else."""
    named = excerpt(lesson.text("name"), 200).lower().removeprefix("learned-")
    words = (
        re.findall(r"[a-z0-9]+", named)
        or [
            word for word in re.findall(r"[a-z0-9]+", excerpt(lesson.trigger, 200).lower()) if word not in _SMALL_WORDS
        ][:6]
    )
    while len("-".join(words)) > MAX_NAME_CHARS:
        words.pop()
    return "-".join(words) or plain_id(lesson)


def plain_id(lesson: Lesson) -> str:
    """The id as a part of a file's name or of a comment. Another tool's id may hold anything."""
    return "-".join(re.findall(r"[a-z0-9]+", lesson.id.lower()))[:MAX_NAME_CHARS].rstrip("-") or "lesson"
