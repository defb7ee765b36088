"""Our block of rules in AGENTS.md, for hosts that do not read .claude/rules. The rest stays byte for byte."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from sessionwatch.core.conflicts import is_marker
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.core.text import encoding_of
from sessionwatch.deliver import first_release
from sessionwatch.deliver.catalog import typed
from sessionwatch.deliver.escapes import code_span, list_item
from sessionwatch.deliver.formatted import originals
from sessionwatch.deliver.kinds.rule import Rule
from sessionwatch.deliver.wording import plain_id, statement
from sessionwatch.lessons.lesson import Lesson

BEGIN, END = "<!-- sessionwatch:begin -->", "<!-- sessionwatch:end -->"
HEADING = "## Lessons learned"

# Each line carries its own checksum: one for the whole block would conflict in every merge.
_OUR_LINE = re.compile(r"(.*?)\s+<!-- (\S+) (\w{6}) -->\s*", re.DOTALL)
_ITEM = re.compile(r"[^\n]*\S[^\n]*(?:\n+ {2,}(?!- )\S[^\n]*)*")  # with the lines that a formatter wrapped it on to


class ListedRule(NamedTuple):
    """One entry of the block."""

    text: str  # as it stands
    lesson: str = ""  # empty if a person added it
    checksum: str = ""
    is_edited: bool = True


def agents_file(project: Project) -> Path | None:
    """Return AGENTS.md, if the project has one that is no link to outside."""
    path = Path(project.root, "AGENTS.md")
    if path.is_file() and path.resolve().is_relative_to(project.root):
        return path
    return None


def approved_rules(lessons: Iterable[Lesson]) -> list[tuple[Lesson, Rule]]:
    found = [(lesson, rule) for lesson in lessons for rule in Rule.among(typed(lesson.deliveries))]
    return sorted(found, key=lambda pair: pair[0].id)


def with_block(
    data: bytes, rules: list[tuple[Lesson, Rule]], name: object, force: Collection[str], frozen: Collection[str] = ()
) -> bytes:
    """Return the file with its block in step with `rules`.

    A line that a person edited or added stays, unless its lesson is in `force`. So does that of a lesson in `frozen`.
    """
    encoding = _exact_encoding(data)
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    text = data.decode(encoding, errors)
    newline = "\r\n" if "\r\n" in text else "\n"
    head, inside, tail = _split(text, name)
    old = items_in(inside or "")
    lines = _lines(old, rules, force, frozen)
    has_conflict = any(map(is_marker, (inside or "").splitlines()))
    if lines and sorted(lines) == sorted(item.text for item in old) and not has_conflict:
        return data  # with any blank lines that a formatter added
    if lines:
        block = "\n".join([BEGIN, HEADING, "", *lines, END]).replace("\n", newline)
        if inside is None:
            text = f"{text}{newline}{block}{newline}"
        else:
            text = head + block + tail
    elif inside is not None:
        text = _without_block(head, tail, newline)
    return text.encode(encoding, errors)


def items_in(block: str) -> list[ListedRule]:
    items = []
    for text in _ITEM.findall(block.replace("\r\n", "\n")):
        if ours := _OUR_LINE.fullmatch(text):
            is_intact = any(_checksum(line) == ours[3] for line in originals(ours[1]))
            items.append(ListedRule(text, ours[2], ours[3], is_edited=not is_intact))
        elif text.strip() != HEADING and not is_marker(text):
            items.append(ListedRule(text))
    return items


def checksums_of(lesson: Lesson, rule: Rule) -> set[str]:
    """Return those that a line for the lesson's present words has, whichever release wrote it."""
    return {_checksum(_line(lesson, rule)), _checksum(_first_release_line(lesson, rule))}


def _lines(
    old: list[ListedRule], rules: list[tuple[Lesson, Rule]], force: Collection[str], frozen: Collection[str]
) -> list[str]:
    theirs = [item for item in old if item.is_edited and item.lesson not in force]
    edited = {item.lesson for item in theirs}
    ours: dict[str, str] = {}
    for item in old:
        if item.lesson in frozen and not item.is_edited:
            ours.setdefault(item.lesson, item.text)
    intact = {(item.lesson, item.checksum): item.text for item in old if not item.is_edited}
    for lesson, rule in rules:
        name = plain_id(lesson)
        if name not in edited and name not in frozen:
            ours[name] = _current_line(lesson, rule, intact)
    return [ours[name] for name in sorted(ours)] + [item.text for item in theirs]


def _current_line(lesson: Lesson, rule: Rule, intact: dict[tuple[str, str], str]) -> str:
    """Return the line that is there if it is right, however it is formatted, and else a new one."""
    line = _line(lesson, rule)
    if standing := intact.get((plain_id(lesson), _checksum(line))):
        return standing
    unescaped = f"- {_words(lesson, rule)}"
    if unescaped == _first_release_line(lesson, rule):
        standing = intact.get((plain_id(lesson), _checksum(unescaped)), "")
        if standing.startswith(unescaped):
            return standing
    return f"{line} <!-- {plain_id(lesson)} {_checksum(line)} -->"


def _line(lesson: Lesson, rule: Rule) -> str:
    return list_item(_words(lesson, rule))


def _words(lesson: Lesson, rule: Rule) -> str:
    return statement(lesson) + _scope(code_span(" ".join(path.split())) for path in rule.paths)


def _first_release_line(lesson: Lesson, rule: Rule) -> str:
    return first_release.rule_line(lesson) + _scope(first_release.escaped(f"`{path}`") for path in rule.paths)


def _scope(paths: Iterable[str]) -> str:
    listed = ", ".join(paths)
    return f" (For {listed}.)" if listed else ""


def _checksum(line: str) -> str:
    return digest(line, 6)


def _split(text: str, name: object) -> tuple[str, str | None, str]:
    """Return what stands before the block, in it (None if there is none) and after it."""
    begins, ends = _markers(text, BEGIN), _markers(text, END)
    if not begins and not ends:
        return text, None, ""
    if len(begins) != 1 or len(ends) != 1 or ends[0].start() < begins[0].start():
        line = text.count("\n", 0, (begins or ends)[0].start()) + 1
        remedy = f"Leave one {BEGIN} with one {END} after it, or remove both."
        raise BadFileError(Problem(name, line, "the markers of sessionwatch's block do not pair up", remedy))
    return text[: begins[0].start(1)], text[begins[0].end() : ends[0].start()], text[ends[0].end() :]


def _markers(text: str, marker: str) -> list[re.Match[str]]:
    return list(re.finditer(rf"^\ufeff?({marker})(?=[ \t\r]*$)", text, re.MULTILINE))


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
