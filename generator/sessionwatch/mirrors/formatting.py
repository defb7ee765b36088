"""Tell a formatter's work from a person's, so that Prettier and `sync` do not undo each other."""

from __future__ import annotations

import re

from sessionwatch.core.errors import BadFileError
from sessionwatch.formats import frontmatter

_MARKDOWN = ("md", "markdown", "mdx")
_CODE = tuple(
    "js jsx mjs cjs javascript ts tsx mts cts typescript json jsonc json5 yaml yml css scss less html vue".split()
)
_LAYOUT = b" \t\r\n'\"`~*_-+=#>|:;,()\\"
_LIST_NUMBER = re.compile(rb"^[ \t>]*\d+[.)] ", re.MULTILINE)


def can_be_formatted(name: str) -> bool:
    return _suffix(name) in _MARKDOWN + _CODE


def words_of(data: bytes) -> bytes:
    """The text without the spaces, quotes, bullets and list numbers that a formatter may change."""
    return _LIST_NUMBER.sub(b"", data).translate(None, _LAYOUT)


def reads_the_same(name: str, one: bytes, other: bytes) -> bool:
    """Whether two versions of a Markdown file differ in layout alone."""
    if _suffix(name) not in _MARKDOWN or words_of(one) != words_of(other):
        return False
    try:
        return _meaning(one) == _meaning(other)
    except BadFileError:
        return False


def _meaning(data: bytes) -> list[object]:
    from markdown_it import MarkdownIt

    document = frontmatter.parse(data.decode(errors="replace"), "")
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    meaning: list[object] = [document.fields]
    for token in parser.parse(document.body):
        if token.type == "inline":
            html = parser.renderer.renderInline(token.children, parser.options, {})  # type: ignore[attr-defined]
            meaning.append(html.split())
        elif token.type == "fence" and token.info.strip().lower() in _MARKDOWN + _CODE:  # Prettier formats these too
            meaning.append(words_of(token.content.encode()))
        else:
            meaning.append((token.type, token.tag, token.content.rstrip()))
    return meaning


def _suffix(name: str) -> str:
    return name.rpartition(".")[2].lower()
