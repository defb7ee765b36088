"""Read a skill's frontmatter as leniently as Claude Code does, and write it so that the strictest host loads it.

Every scalar is read as text, so `version: 1.10` and `name: no` keep their spelling.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import yaml

from sessionwatch.core.errors import BadFileError, ConflictProblem, Problem
from sessionwatch.formats import yamlfile
from sessionwatch.formats.markdown import prose_conflict_line

MAX_FRONTMATTER_CHARS = 256 * 1024
MAX_ALIASED_CHARS = 1024 * 1024

# What the reader had to forgive.
NO_FRONTMATTER = "no-frontmatter"
BANNER = "banner"
INVALID_YAML = "invalid-yaml"
TAB = "tab"
REPEATED_KEY = "repeated-key"
NOT_TEXT = "not-text"

_TEXT_KEYS = ("name", "description", "argument-hint")
_OPENING = re.compile(r"(\s*(?:<!--(?:(?!-->).)*-->\s*)*)---[ \t]*\n", re.DOTALL)
_CLOSING = re.compile(r"^---[ \t]*$\n?", re.MULTILINE)
_KEY = re.compile(r"""["']?(\w[\w.-]*)["']?[ \t]*:(?!//)""")
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)
_PLAIN = re.compile(r"(?!.*---)[A-Za-z_./][A-Za-z0-9_ ./,()'-]*(?<! )")
_READ_AS_ANOTHER_TYPE = re.compile(r"y|n|yes|no|on|off|true|false|null|\.inf|\.nan|[._][\d._e-]*", re.IGNORECASE)
# The Agent Skills validator ends the frontmatter at any three hyphens, even inside a value.
_NEEDS_ESCAPE = re.compile("(?<=--)-|[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Fault(NamedTuple):
    kind: str
    key: str
    line: int


class _Entry(NamedTuple):
    key: str
    value: Any
    rows: range  # within the frontmatter


@dataclass
class Document:
    body: str
    fields: dict[str, Any] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)  # where each key is
    written: dict[str, str] = field(default_factory=dict)  # what follows each key on that line
    faults: list[Fault] = field(default_factory=list)


def parse(text: str, file: object) -> Document:
    """Split decoded text into its frontmatter and body. Raises BadFileError for what cannot be forgiven."""
    line = prose_conflict_line(text)
    if line:
        remedy = "Settle the conflict in this file, then run `sessionwatch resolve`."
        raise BadFileError(ConflictProblem(file, line, remedy))
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not (closing or _KEY.match(text, opening.end())):
        return Document(text, faults=[Fault(NO_FRONTMATTER, "", 1)])
    first_line = opening[0].count("\n") + 1
    if not closing:
        cause = "the frontmatter never ends, so every host would refuse the skill"
        raise BadFileError(Problem(file, first_line - 1, cause, "Close it with a --- line."))
    header = text[opening.end() : closing.start()]
    if len(header) > MAX_FRONTMATTER_CHARS:
        cause = f"the frontmatter is longer than the limit of {MAX_FRONTMATTER_CHARS:,} characters"
        raise BadFileError(Problem(file, first_line, cause, "Simplify it."))
    document = Document(text[closing.end() :])
    if opening[1]:
        document.faults.append(Fault(BANNER, "", 1))
    if opening[1].strip():
        document.body = f"{opening[1].strip()}\n{document.body}"
    try:
        _read_header(header, first_line, document)
    except yamlfile.LimitError as error:
        cause = f"the frontmatter is too complex: {error.problems[0].cause}"
        raise BadFileError(Problem(file, first_line, cause, "Simplify it.")) from None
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


@lru_cache(maxsize=256, typed=True)  # a skill is written once for each host
def _scalar(value: object) -> str:
    if isinstance(value, str) and _PLAIN.fullmatch(value) and not _READ_AS_ANOTHER_TYPE.fullmatch(value):
        return value
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def _read_header(header: str, first_line: int, document: Document) -> None:
    rows = header.split("\n")
    entries = _entries(header, first_line, document)
    if entries is None:
        entries = list(_salvage(rows, first_line, document))
    for key, value, own_rows in entries:
        line = first_line + own_rows.start
        if key in document.fields:
            document.faults.append(Fault(REPEATED_KEY, key, line))
        if key in _TEXT_KEYS and not isinstance(value, str):
            document.faults.append(Fault(NOT_TEXT, key, line))
            value = _as_written(rows[own_rows.start : own_rows.stop])
        document.fields[key] = value
        document.lines[key] = line
        document.written[key] = rows[own_rows.start].partition(":")[2].strip()


def _entries(text: str, first_line: int, document: Document) -> list[_Entry] | None:
    """The top-level keys, or None if the text is not a YAML mapping. Repeated keys are recorded in `document`."""
    builder = yamlfile.Builder(text, "", as_text=True, max_aliased_chars=MAX_ALIASED_CHARS)
    try:
        mapping = builder.document()
    except yamlfile.LimitError:
        raise
    except (yaml.YAMLError, BadFileError, UnicodeError):
        return None
    if mapping is None:
        return []
    if not isinstance(mapping, yamlfile.Mapping):
        return None
    document.faults += [Fault(REPEATED_KEY, key, first_line + later.first) for key, _, later in builder.repeats]
    return [_Entry(key, mapping[key], range(span.first, span.last + 1)) for key, span in mapping.spans.items()]


def _salvage(rows: list[str], first_line: int, document: Document) -> Iterator[_Entry]:
    """Read invalid YAML key by key. A value that is still invalid is taken as it was written."""
    starts = [number for number, row in enumerate(rows) if _KEY.match(row)]
    faults = len(document.faults)
    for start, end in pairwise([*starts, len(rows)]):
        chunk = rows[start:end]
        key = chunk[0].partition(":")[0].strip("\"' \t")
        line = first_line + start
        text = "\n".join([*chunk, ""])
        entries = _entries(text, line, document)
        if not entries:
            entries = _entries(_INDENT.sub(lambda indent: indent[0].expandtabs(2), text), line, document)
            document.faults.append(Fault(TAB if entries else INVALID_YAML, key, line))
        yield _Entry(key, entries[0].value if entries else _as_written(chunk), range(start, end))
    if len(document.faults) == faults:
        document.faults.append(Fault(INVALID_YAML, "", first_line))


def _as_written(rows: list[str]) -> str:
    """A key's value as one line of text, without the quotes round it."""
    first = re.sub(r"^\s*[|>][+-]?\s*$", "", rows[0].partition(":")[2])
    text = " ".join(row.strip() for row in [first, *rows[1:]] if row.strip() and not row.startswith("#"))
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        return text[1:-1]
    return text
