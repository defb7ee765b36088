"""Undo what a formatter such as Prettier does to a file of ours, so that its checksum shows that nobody edited it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from sessionwatch.core.errors import BadFileError
from sessionwatch.formats import frontmatter
from sessionwatch.mirrors.formatting import words_of

_FRONTMATTER = re.compile(r"---\n.*?\n---\n\n*", re.DOTALL)
_WRAP = re.compile(r"(?<=\S)\n(?![-#] |\d+\. |\n)|\n+(?= +<!--)")
_CODE_ITEM = re.compile(r"-\s{5,}")


def originals(text: str) -> Iterator[str]:
    """Yield what we may have written, if `text` is a formatter's version of it. The likeliest comes first."""
    yield text
    head = _FRONTMATTER.match(text)
    start = head.end() if head else 0
    lines = _WRAP.sub(" ", text[start:]).split("\n")
    original = _our_frontmatter(text[:start]) + "\n".join(map(_with_single_spaces, lines))
    if words_of(original.encode(errors="replace")) == words_of(text.encode(errors="replace")):
        yield original
        # The first release did not protect these from a formatter.
        unescaped = re.sub(r"\\([*_])", r"\1", original)
        yield unescaped
        yield re.sub(r"\*\*(\w+)\*\*", r"__\1__", unescaped)


def _with_single_spaces(line: str) -> str:
    words = line.split()
    if _CODE_ITEM.match(line):
        return "-     " + " ".join(words[1:])
    return " ".join(words)


def _our_frontmatter(head: str) -> str:
    if not head:
        return ""
    try:
        fields = frontmatter.parse(head, "").fields
    except BadFileError:
        return head
    lines = []
    for key, value in fields.items():
        if isinstance(value, list):
            lines += [f"{key}:", *(f"  - {_quoted(item)}" for item in value)]
        elif key == "name":
            lines.append(f"{key}: {value}")
        else:
            lines.append(f"{key}: {_quoted(value)}")
    return "\n".join(["---", *lines, "---", "", ""])


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
