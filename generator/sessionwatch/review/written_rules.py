"""The passages of a project's instruction files, each of which may state a rule, and whether a rule is still there."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.formats.markdown import Warn, block_parser
from sessionwatch.lessons.lesson import APPROVED, Lesson
from sessionwatch.review.instruction_files import InstructionFile, instruction_files
from sessionwatch.review.personal_files import PersonalFiles

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

# What a formatter may change: emphasis, escapes, the fence's sign, a table's padding, and all white space.
_LAYOUT = re.compile(r"[\s*_\\~`|]+")
_LEAD_IN_CHARS = 80  # a longer one is a passage of its own, since every item would repeat it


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
            behind = f'The rule in {rule.file} behind {lesson.id} ("{lesson.title}")'
            path = Path(project.root, rule.file)
            if os.path.isfile(path) and not PersonalFiles(project).shared([path]):
                warnings[lesson.id] = (
                    f"{behind} is in a personal file, which is not read. If its words are private, "
                    f"take them out of {project.relative(project.observations)} before you commit."
                )
                continue
            warnings[lesson.id] = (
                f"{behind} has been changed or removed. "
                f"Run `sessionwatch audit` to read it again, or `sessionwatch {verb} {lesson.id}`."
            )
    return warnings


def _passages(file: InstructionFile) -> Iterator[Passage]:
    from markdown_it.tree import SyntaxTreeNode

    headings: dict[str, str] = {}
    for node, text in _blocks(SyntaxTreeNode(block_parser().parse(file.text)).children, ""):
        if node.type == "heading":
            headings = {level: words for level, words in headings.items() if level < node.tag} | {node.tag: text}
            if not _stands_alone(node):
                continue
        if node.map and any(char.isalpha() for char in text):
            trail = " > ".join(list(headings.values())[-2:])
            yield Passage(file.path, node.map[0] + 1, trail, text, file.scope)


def _blocks(nodes: Iterable[SyntaxTreeNode], opening: str) -> Iterator[tuple[SyntaxTreeNode, str]]:
    """Yields each block with its text. The items after a line such as "Never:" open with that line."""
    lead_in = ""
    for node in nodes:
        start = opening + lead_in
        lead_in = ""
        text = _text(node)
        if text is None:
            yield from _blocks(node.children, start)
        elif _is_lead_in(node, text):
            lead_in = f"{text} "
        else:
            yield node, start + text


def _text(node: SyntaxTreeNode) -> str | None:
    """Returns a block's own text, or None for one that only holds other blocks."""
    if node.type in ("paragraph", "heading"):
        return " ".join(node.children[0].content.split())
    if node.type == "tr":
        return " | ".join(cell.children[0].content for cell in node.children)
    if node.type in ("fence", "code_block"):
        return node.content.strip()
    return None


def _is_lead_in(node: SyntaxTreeNode, text: str) -> bool:
    if node.type != "paragraph" or not node.next_sibling or not text.rstrip("*_").endswith((":", "\uff1a")):
        return False
    if node.next_sibling.type in ("bullet_list", "ordered_list"):
        return len(text) <= _LEAD_IN_CHARS
    return node.next_sibling.type in ("fence", "code_block")


def _stands_alone(heading: SyntaxTreeNode) -> bool:
    """Says whether a heading has nothing under it, so that it may be a rule in itself."""
    following = heading.next_sibling
    return following is None or (following.type == "heading" and following.tag <= heading.tag)
