"""Read a skill's frontmatter as leniently as Claude Code does, and write it so that the strictest host loads it.

Every scalar is read as text, so `version: 1.10` and `name: no` keep their spelling.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Any

import yaml

from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.text import MAX_NESTING, conflict_line

MAX_FRONTMATTER_CHARS = 256 * 1024
MAX_VALUES = 20_000  # an alias counts as everything that it stands for

# What the reader had to forgive.
NO_FRONTMATTER = "no-frontmatter"
BANNER = "banner"
INVALID_YAML = "invalid-yaml"
TAB = "tab"
REPEATED_KEY = "repeated-key"
NOT_TEXT = "not-text"

_TOO_DEEP = f"is nested deeper than the limit of {MAX_NESTING} levels"
_TEXT_KEYS = ("name", "description", "argument-hint")
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_OPENING = re.compile(r"(\s*(?:<!--(?:(?!-->).)*-->\s*)*)---[ \t]*\n", re.DOTALL)
_CLOSING = re.compile(r"^---[ \t]*$\n?", re.MULTILINE)
_KEY = re.compile(r"""["']?(\w[\w.-]*)["']?[ \t]*:(?!//)""")
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)
_FENCED = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)", re.MULTILINE | re.DOTALL)
_PLAIN = re.compile(r"(?!.*---)[A-Za-z_./][A-Za-z0-9_ ./,()'-]*(?<! )")
_READ_AS_ANOTHER_TYPE = re.compile(r"y|n|yes|no|on|off|true|false|null|\.inf|\.nan|[._][\d._e-]*", re.IGNORECASE)
# The Agent Skills validator ends the frontmatter at any three hyphens, even inside a value.
_NEEDS_ESCAPE = re.compile("(?<=--)-|[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


@dataclass
class Document:
    body: str
    fields: dict[str, Any] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)  # where each key is
    written: dict[str, str] = field(default_factory=dict)  # what follows each key on that line
    faults: list[tuple[str, str, int]] = field(default_factory=list)  # kind, key and line


def parse(text: str, file: object) -> Document:
    """Split text that `core.text` decoded. Raises BadFileError for what cannot be forgiven."""
    _refuse_conflicts(text, file)
    opening = _OPENING.match(text)
    if not opening:
        return Document(text, faults=[(NO_FRONTMATTER, "", 1)])
    first_line = opening[0].count("\n") + 1
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        if not _KEY.match(text, opening.end()):
            return Document(text, faults=[(NO_FRONTMATTER, "", 1)])
        cause = "the frontmatter never ends, so every host would refuse the skill"
        raise BadFileError(Problem(file, first_line - 1, cause, "Close it with a --- line."))
    banner = opening[1].strip()
    document = Document((banner and f"{banner}\n") + text[closing.end() :])
    if opening[1]:
        document.faults.append((BANNER, "", 1))
    try:
        _read_header(text[opening.end() : closing.start()], first_line, document)
    except OverflowError as limit:
        raise BadFileError(Problem(file, first_line, f"the frontmatter {limit}", "Simplify it.")) from None
    return document


def render(fields: Mapping[str, Any], body: str) -> str:
    """A document. A value is text, a boolean, or a list or mapping of text; each takes one line."""
    lines = ["---"]
    for key, value in fields.items():
        if isinstance(value, Mapping):
            lines += [f"{_scalar(key)}:", *(f"  {_scalar(name)}: {_scalar(item)}" for name, item in value.items())]
        elif isinstance(value, list):
            lines += [f"{_scalar(key)}:", *(f"  - {_scalar(item)}" for item in value)]
        else:
            lines.append(f"{_scalar(key)}: {_scalar(value)}")
    return "\n".join([*lines, "---", body])


def without_code(body: str) -> str:
    """Markdown with its fenced blocks blanked. Every line keeps its number."""
    return _FENCED.sub(lambda block: "\n" * block[0].count("\n"), body)


def _refuse_conflicts(text: str, file: object) -> None:
    """A skill about git may show conflict markers in an example."""
    if conflict_line(text) and (line := conflict_line(without_code(text))):
        remedy = "Settle the conflict in this file, then run `sessionwatch resolve`."
        raise BadFileError(Problem(file, line, "holds git conflict markers", remedy))


@lru_cache(maxsize=256, typed=True)  # a skill is written once for each host
def _scalar(value: object) -> str:
    if isinstance(value, str) and _PLAIN.fullmatch(value) and not _READ_AS_ANOTHER_TYPE.fullmatch(value):
        return value
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def _read_header(header: str, first_line: int, document: Document) -> None:
    if len(header) > MAX_FRONTMATTER_CHARS:
        raise OverflowError(f"is longer than the limit of {MAX_FRONTMATTER_CHARS:,} characters")
    rows = header.split("\n")
    reader = _Reader()
    entries = reader.entries(header)
    if entries is None:
        entries = list(_salvage(rows, reader, first_line, document))
    for (key, value, start), (_, _, end) in pairwise([*entries, ("", "", len(rows))]):
        line = first_line + start
        if key in document.fields:
            document.faults.append((REPEATED_KEY, key, line))
        if key in _TEXT_KEYS and not isinstance(value, str):
            document.faults.append((NOT_TEXT, key, line))
            value = _as_written(rows[start:end])
        document.fields[key], document.lines[key] = value, line
        document.written[key] = rows[start].partition(":")[2].strip()
    document.faults += [(REPEATED_KEY, key, first_line + row) for key, row in reader.repeats]


def _salvage(rows: list[str], reader: _Reader, first_line: int, document: Document) -> Iterator[tuple[str, Any, int]]:
    """Read invalid YAML key by key. A value that is still invalid is taken as it was written."""
    starts = [number for number, row in enumerate(rows) if _KEY.match(row)]
    faults = len(document.faults)
    for start, end in pairwise([*starts, len(rows)]):
        chunk = rows[start:end]
        key = chunk[0].partition(":")[0].strip("\"' \t")
        entries = reader.entries(text := "\n".join([*chunk, ""]))
        if not entries:
            entries = reader.entries(_INDENT.sub(lambda indent: indent[0].expandtabs(2), text))
            document.faults.append((TAB if entries else INVALID_YAML, key, first_line + start))
        yield key, entries[0][1] if entries else _as_written(chunk), start
    if len(document.faults) == faults:
        document.faults.append((INVALID_YAML, "", first_line))


def _as_written(rows: list[str]) -> str:
    first = re.sub(r"^\s*[|>][+-]?\s*$", "", rows[0].partition(":")[2]) if rows else ""
    text = " ".join(row.strip() for row in [first, *rows[1:]] if row.strip() and not row.startswith("#"))
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text


class _Reader:
    """Builds values from the parser's events, which lets it stop at a limit before the cost is paid."""

    def __init__(self) -> None:
        self.repeats: list[tuple[str, int]] = []  # keys given twice below the top level, with their rows
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._values = self._characters = 0

    def entries(self, text: str) -> list[tuple[str, Any, int]] | None:
        """Each top-level key with its value and row, or None if the text is not a YAML mapping."""
        try:
            self._events: Iterator[Any] = yaml.parse(text, _LOADER)
            next(self._events)
            if isinstance(next(self._events), yaml.StreamEndEvent):
                return []
            if not isinstance(next(self._events), yaml.MappingStartEvent):
                return None
            entries = list(self._pairs(1))
            return entries if len(list(self._events)) == 2 else None
        except (yaml.YAMLError, KeyError, UnicodeError) as error:  # KeyError: *text* looks like an alias
            if "maximum nesting" in str(error):  # the parser reads ahead, and may meet its own limit first
                raise OverflowError(_TOO_DEEP) from None
            return None

    def _pairs(self, depth: int) -> Iterator[tuple[str, Any, int]]:
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            yield str(self._value(event, depth)), self._value(next(self._events), depth), event.start_mark.line

    def _value(self, event: Any, depth: int) -> Any:
        if depth > MAX_NESTING:
            raise OverflowError(_TOO_DEEP)
        if isinstance(event, yaml.AliasEvent):
            value, values, characters = self._anchors[str(event.anchor)]
            self._count(values, characters)
            return value
        values, characters = self._values, self._characters
        self._count(1, len(getattr(event, "value", "")))
        value = event.value if isinstance(event, yaml.ScalarEvent) else self._collection(event, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - values, self._characters - characters
        return value

    def _collection(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.SequenceStartEvent):
            items = []
            while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
                items.append(self._value(event, depth))
            return items
        mapping: dict[str, Any] = {}
        for key, value, row in self._pairs(depth):
            if key in mapping:
                self.repeats.append((key, row))
            mapping[key] = value
        return mapping

    def _count(self, values: int, characters: int) -> None:
        self._values += values
        self._characters += characters
        if self._values > MAX_VALUES or self._characters > 4 * MAX_FRONTMATTER_CHARS:
            raise OverflowError(f"is over the limit of {MAX_VALUES:,} values or 1 MB, with its aliases expanded")
