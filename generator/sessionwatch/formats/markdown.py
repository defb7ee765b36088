"""Other people's Markdown: its text in whatever encoding it was saved, its sections, and its code."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from sessionwatch.core.conflicts import conflict_line
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.text import EncodingError, decode, read_bytes

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Warn = Callable[[str], object]

_SAMPLE_BYTES = 1 << 20
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
# Python's "surrogateescape" gives each byte that is not UTF-8 one of these code points.
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_STRAY_RUN = re.compile("[\udc80-\udcff]{3}")


class Section(NamedTuple):
    heading: str  # empty for what stands above the first
    body: str


def read_markdown(path: str | os.PathLike[str], warn: Warn | None = None) -> str:
    """A file's text; a missing file reads as empty. `warn` is told of any encoding that had to be guessed."""
    return decode_markdown(read_bytes(path) or b"", path, warn)


def decode_markdown(data: bytes, name: object, warn: Warn | None = None) -> str:
    try:
        return decode(data, name)
    except EncodingError:
        guess = _guess(data)
    if guess is None:
        raise BadFileError(Problem(name, 0, "is not text in any encoding that we know", "Save it as UTF-8."))
    text, encoding = guess
    if warn:
        warn(f"{name} is not valid UTF-8, and was read as {encoding}. Check the text, and save the file as UTF-8.")
    return decode(text.encode(), name)


@cache
def block_parser() -> MarkdownIt:
    """A parser that finds blocks, and leaves their text as it was written."""
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")


def sections(markdown: str) -> list[Section]:
    """The text under each heading, without comments. A `#` line in a block of code is no heading."""
    markdown = without_comments(markdown)
    lines = markdown.split("\n")
    tokens = block_parser().parse(markdown)
    found = []
    heading = ""
    start = 0
    for place, token in enumerate(tokens):
        # Underlined headings are left as text: the `---` that closes a frontmatter looks just like one.
        if token.type == "heading_open" and token.markup.startswith("#") and token.map:
            found.append(Section(heading, "\n".join(lines[start : token.map[0]]).strip()))
            heading = tokens[place + 1].content
            start = token.map[1]
    found.append(Section(heading, "\n".join(lines[start:]).strip()))
    return [section for section in found if section.heading or section.body]


def without_comments(markdown: str) -> str:
    """Markdown with its HTML comments blanked. Every line keeps its number."""
    return _COMMENT.sub(blanked, markdown)


def blanked(match: re.Match[str]) -> str:
    """The line ends of a match, and nothing else of it."""
    return "\n" * match[0].count("\n")


def without_code(markdown: str) -> str:
    """Markdown with its fenced blocks blanked. Every line keeps its number."""
    lines = markdown.split("\n")
    for token in block_parser().parse(markdown):
        if token.type == "fence" and token.map:
            first, end = token.map
            lines[first:end] = [""] * (end - first)
    return "\n".join(lines)


def prose_conflict_line(markdown: str) -> int:
    """The line of the first conflict marker outside code, or 0. A page about git may show markers in an example."""
    return conflict_line(without_code(markdown)) if conflict_line(markdown) else 0


def _guess(data: bytes) -> tuple[str, str] | None:
    """The text, and the name of the encoding that it was read in."""
    from charset_normalizer import from_bytes

    # No one encoding fits UTF-8 into which an editor pasted a Windows dash or quote, so no library can name it.
    text = data.decode("utf-8", "surrogateescape")
    if not _STRAY_RUN.search(text) and not _STRAY_BYTE.sub("", text).isascii():
        mended = _STRAY_BYTE.sub(lambda byte: bytes([ord(byte[0]) - 0xDC00]).decode("cp1252", "replace"), text)
        return mended, "UTF-8 with stray cp1252 bytes"
    # A few accents fit many code pages equally well. Windows-1252 is by far the commonest.
    sample = data[:_SAMPLE_BYTES]
    match = from_bytes(sample, cp_isolation=["cp1252"]).best() or from_bytes(sample).best()
    if match is None:
        return None
    return data.decode(match.encoding, "replace"), match.encoding
