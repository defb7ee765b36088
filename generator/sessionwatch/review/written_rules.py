"""The passages of a project's instruction files, each of which may state a rule, and whether a rule is still there."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.formats.markdown import Warn, block_parser
from sessionwatch.lessons.lesson import APPROVED, Lesson
from sessionwatch.review.instruction_files import InstructionFile, instruction_files

if TYPE_CHECKING:
    from markdown_it.token import Token

# What a formatter may change: emphasis, escapes, the fence's sign, a table's padding, and all white space.
_LAYOUT = re.compile(r"[\s*_\\~`|]+")


class Passage(NamedTuple):
    """A paragraph, an item of a list, a row of a table or a block of code."""

    file: str
    line: int
    heading: str
    text: str
    scope: str

    @property
    def digest(self) -> str:
        """Returns a hash of its words, which stays the same when it is moved or formatted anew."""
        return digest(_LAYOUT.sub("", self.text))

    @property
    def anchor(self) -> str:
        return "r" + digest(f"{self.scope}\n{self.digest}", 8)


def written_passages(project: Project, warn: Warn) -> list[Passage]:
    """Returns the passages in the order of their files. One that stands twice with the same scope is given once."""
    unique: dict[str, Passage] = {}
    for file in instruction_files(project, warn):
        for passage in _passages(file):
            unique.setdefault(passage.anchor, passage)
    return list(unique.values())


def changed_rules(project: Project, lessons: Iterable[Lesson]) -> dict[str, str]:
    """Returns a warning, by the lesson's id, for each lesson in force or waiting whose rule is no longer written."""
    audited = [lesson for lesson in lessons if lesson.written_rule and (lesson.is_open or lesson.status == APPROVED)]
    if not audited:
        return {}
    written = {passage.digest for passage in written_passages(project, lambda warning: None)}
    warnings = {}
    for lesson in audited:
        rule = lesson.written_rule
        if rule and rule.digest not in written:
            verb = "retire" if lesson.status == APPROVED else "reject"
            warnings[lesson.id] = (
                f'The rule in {rule.file} behind {lesson.id} ("{lesson.title}") has been changed or removed. '
                f"Run `sessionwatch audit` to read it again, or `sessionwatch {verb} {lesson.id}`."
            )
    return warnings


def _passages(file: InstructionFile) -> Iterator[Passage]:
    tokens = block_parser().parse(file.text)
    lines = file.text.split("\n")
    headings: dict[str, str] = {}
    for place, token in enumerate(tokens):
        if token.type == "heading_open":
            headings = {level: text for level, text in headings.items() if level < token.tag}
            headings[token.tag] = tokens[place + 1].content
            if _stands_alone(tokens, place) and token.map:
                yield Passage(file.path, token.map[0] + 1, _trail(headings), headings[token.tag], file.scope)
        elif token.map:
            text = _text(tokens, place, lines[token.map[0]])
            if any(char.isalpha() for char in text):
                yield Passage(file.path, token.map[0] + 1, _trail(headings), text, file.scope)


def _stands_alone(tokens: list[Token], place: int) -> bool:
    """Says whether a heading has nothing under it, so that it may be a rule in itself."""
    following = tokens[place + 3 : place + 4]
    return not following or (following[0].type == "heading_open" and following[0].tag <= tokens[place].tag)


def _text(tokens: list[Token], place: int, first_line: str) -> str:
    token = tokens[place]
    if token.type == "paragraph_open":
        return " ".join(tokens[place + 1].content.split())
    if token.type == "tr_open":
        return " ".join(first_line.split())
    if token.type in ("fence", "code_block"):
        return token.content.strip()
    return ""


def _trail(headings: dict[str, str]) -> str:
    return " > ".join(list(headings.values())[-2:])
