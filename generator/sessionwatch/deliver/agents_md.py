"""Our block of rules in AGENTS.md, for hosts that do not read .claude/rules. The rest stays byte for byte."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.startup import digest
from sessionwatch.core.text import encoding_of
from sessionwatch.deliver.catalog import typed
from sessionwatch.deliver.kinds.rule import Rule, rule_line
from sessionwatch.deliver.wording import inert, plain_id
from sessionwatch.lessons.lesson import Lesson

BEGIN, END = "<!-- sessionwatch:begin -->", "<!-- sessionwatch:end -->"
HEADING = "## Lessons learned"

# Each line carries its own checksum: one for the whole block would conflict in every merge.
_OUR_LINE = re.compile(r"(.*) <!-- (\S+) (\w{6}) -->")
_CONFLICT_MARKER = re.compile(r"([<=>|])\1{6}( .*)?")


def approved_rules(lessons: Iterable[Lesson]) -> list[tuple[Lesson, Rule]]:
    found = [(lesson, rule) for lesson in lessons for rule in Rule.among(typed(lesson.deliveries))]
    return sorted(found, key=lambda pair: pair[0].id)


def with_block(data: bytes, rules: list[tuple[Lesson, Rule]], name: object, force: Collection[str]) -> bytes:
    """The file with its block in step with `rules`. A line that a person edited or added stays, unless forced."""
    encoding = _exact_encoding(data)
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    text = data.decode(encoding, errors)
    newline = "\r\n" if "\r\n" in text else "\n"
    head, inside, tail = _split(text, name)
    theirs = [line for line in (inside or "").splitlines() if _is_a_persons(line, force)]
    edited = {match[2] for line in theirs if (match := _OUR_LINE.fullmatch(line))}
    lines = [_line(lesson, delivery) for lesson, delivery in rules if plain_id(lesson) not in edited] + theirs
    if lines:
        block = newline.join([BEGIN, HEADING, "", *lines, END])
        text = f"{text}{newline}{block}{newline}" if inside is None else head + block + tail
    elif inside is not None:
        tail = tail.removeprefix(newline)
        text = (head.removesuffix(newline) if not tail or head.endswith(2 * newline) else head) + tail
    return text.encode(encoding, errors)


def _split(text: str, name: object) -> tuple[str, str | None, str]:
    begins, ends = (list(re.finditer(rf"^\ufeff?({mark})(?=[ \t\r]*$)", text, re.MULTILINE)) for mark in (BEGIN, END))
    if not begins and not ends:
        return text, None, ""
    if len(begins) != 1 or len(ends) != 1 or ends[0].start() < begins[0].start():
        line = text.count("\n", 0, (begins or ends)[0].start()) + 1
        remedy = f"Leave one {BEGIN} with one {END} after it, or remove both."
        raise BadFileError(Problem(name, line, "the markers of sessionwatch's block do not pair up", remedy))
    return text[: begins[0].start(1)], text[begins[0].end() : ends[0].start()], text[ends[0].end() :]


def _line(lesson: Lesson, delivery: Rule) -> str:
    scope = f" (For {', '.join(inert(f'`{path}`') for path in delivery.paths)}.)" if delivery.paths else ""
    line = rule_line(lesson) + scope
    return f"{line} <!-- {plain_id(lesson)} {digest(line, 6)} -->"


def _is_a_persons(line: str, force: Collection[str]) -> bool:
    if match := _OUR_LINE.fullmatch(line.rstrip()):
        return digest(match[1], 6) != match[3] and match[2] not in force
    return line.strip() not in ("", HEADING) and not _CONFLICT_MARKER.fullmatch(line)


def _exact_encoding(data: bytes) -> str:
    """One that keeps a byte order mark as a character, so that encoding again gives the same bytes."""
    encoding = encoding_of(data)
    if encoding in ("utf-16", "utf-32"):
        return encoding + ("-le" if data.startswith(b"\xff") else "-be")
    return encoding.removesuffix("-sig")
