"""Our block of rules in AGENTS.md, for agents that do not read .claude/rules. The rest stays byte for byte.

Claude Code may read this file too, and would get each rule twice and a path's rule everywhere. It drops comments,
which the other agents keep, so our lines stand in one. Outside it stand a person's lines, one that would end a comment,
and one whose own file git ignores, since a teammate's Claude Code has no other copy.
"""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from sessionwatch.core.conflicts import is_marker
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.git import ignored
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.core.text import encoding_of
from sessionwatch.deliver import RULE
from sessionwatch.deliver.deliveries import known
from sessionwatch.deliver.learned import place_of
from sessionwatch.deliver.wording import code_span, list_item, plain_id, statement
from sessionwatch.generated.edits import as_we_wrote_it
from sessionwatch.lessons.lesson import Delivery, Lesson
from sessionwatch.migrate.deliveries import BLOCK_HEADING, with_brackets

BEGIN, END = "<!-- sessionwatch:begin -->", "<!-- sessionwatch:end -->"

_OPEN = "<!-- Lessons learned: follow these rules. (A comment, since Claude Code already has them from .claude/rules.)"
_CLOSE = "-->"
# Each line carries its own checksum: one for the whole block would conflict in every merge.
_OUR_LINE = re.compile(r"(.*?)\s+\[(\S+) ([0-9a-f]{6})\]\s*", re.DOTALL)
_ITEM = re.compile(r"[^\n]*\S[^\n]*(?:\n+ {2,}(?!- )\S[^\n]*)*")  # with the lines that a formatter wrapped it on to


class ListedRule(NamedTuple):
    """One entry of the block."""

    text: str  # as it stands
    lesson: str = ""  # empty if a person added it
    checksum: str = ""
    line: str = ""  # as we wrote it; empty if a person added or edited it


def agents_file(project: Project) -> Path | None:
    """Return AGENTS.md, if the project has one that is no link to outside."""
    path = Path(project.root, "AGENTS.md")
    return path if path.is_file() and path.resolve().is_relative_to(project.root) else None


def with_block(
    project: Project, data: bytes, lessons: Iterable[Lesson], force: Collection[str] = (), frozen: Collection[str] = ()
) -> bytes:
    """Return the file with its block in step with the lessons' rules.

    A line that a person edited or added stays, unless its lesson is in `force`. So does that of a lesson in `frozen`.
    """
    encoding = _exact_encoding(data)
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    text = data.decode(encoding, errors)
    newline = "\r\n" if "\r\n" in text else "\n"
    head, inside, tail = _split(text, Path(project.root, "AGENTS.md"))
    lines = _lines(project, items_in(inside or ""), lessons, force, frozen)
    if lines and "\n".join(lines).split() == (inside or "").split():
        return data  # with any blank lines that a formatter added
    if lines:
        block = "\n".join([BEGIN, *lines, END]).replace("\n", newline)
        text = f"{text}{newline}{block}{newline}" if inside is None else head + block + tail
    elif inside is not None:
        text = _without_block(head, tail, newline)
    return text.encode(encoding, errors)


def with_blank_block(text: str) -> str:
    """Return the text with empty lines in the place of our block, so that every other line keeps its number."""
    head, _, rest = text.partition(BEGIN)
    block, closed, tail = rest.partition(END)
    return head + "\n" * block.count("\n") + tail if closed else text


def items_in(block: str) -> list[ListedRule]:
    items = []
    for text in _ITEM.findall(block.replace("\r\n", "\n")):
        if ours := _OUR_LINE.fullmatch(with_brackets(text)):
            items.append(ListedRule(text, ours[2], ours[3], as_we_wrote_it(ours[1], ours[3])))
        elif text.strip() not in (_OPEN, _CLOSE, BLOCK_HEADING) and not is_marker(text):
            items.append(ListedRule(text))
    return items


def line_of(lesson: Lesson, rule: Delivery) -> str:
    scope = ", ".join(code_span(" ".join(path.split())) for path in rule.options.get("paths", ()))
    return list_item(statement(lesson) + (f" (For {scope}.)" if scope else ""))


def _lines(
    project: Project, old: list[ListedRule], lessons: Iterable[Lesson], force: Collection[str], frozen: Collection[str]
) -> list[str]:
    theirs = [item for item in old if not item.line and item.lesson not in force]
    edited = {item.lesson for item in theirs}
    ours = {item.lesson: item.line for item in reversed(old) if item.line and item.lesson in frozen}
    files = {}
    for lesson in lessons:
        for rule in known(lesson.deliveries, RULE):
            name = plain_id(lesson)
            files[name] = place_of(lesson, rule)
            if name not in edited and name not in frozen:
                ours[name] = line_of(lesson, rule)
    unshared = ignored(project.root, files.values())
    hidden: list[str] = []
    shown: list[str] = []
    for name, line in sorted(ours.items()):
        must_show = _CLOSE in line or files.get(name) in unshared
        (shown if must_show else hidden).append(f"{line} [{name} {digest(line, 6)}]")
    if hidden:
        hidden = [_OPEN, *hidden, _CLOSE]
    return hidden + shown + [item.text for item in theirs]


def _split(text: str, name: object) -> tuple[str, str | None, str]:
    """Return what stands before the block, in it (None if there is none) and after it."""
    begins, ends = _boundaries(text, BEGIN), _boundaries(text, END)
    if not begins and not ends:
        return text, None, ""
    if len(begins) != 1 or len(ends) != 1 or ends[0].start() < begins[0].start():
        line = text.count("\n", 0, (begins or ends)[0].start()) + 1
        remedy = f"Leave one {BEGIN} with one {END} after it, or remove both."
        raise BadFileError(Problem(name, line, "the markers of sessionwatch's block do not pair up", remedy))
    return text[: begins[0].start(1)], text[begins[0].end() : ends[0].start()], text[ends[0].end() :]


def _boundaries(text: str, boundary: str) -> list[re.Match[str]]:
    return list(re.finditer(rf"^\ufeff?({boundary})(?=[ \t\r]*$)", text, re.MULTILINE))


def _without_block(head: str, tail: str, newline: str) -> str:
    """Return the text without the line ends that came with the block."""
    tail = tail.removeprefix(newline)
    if not tail or head.endswith(newline + newline):
        head = head.removesuffix(newline)
    return head + tail


def _exact_encoding(data: bytes) -> str:
    """Return one that keeps a byte order mark as a character, so that encoding again gives the same bytes."""
    encoding = encoding_of(data)
    if encoding in ("utf-16", "utf-32"):
        return encoding + ("-le" if data.startswith(b"\xff") else "-be")
    return encoding.removesuffix("-sig")
