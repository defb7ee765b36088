"""An instruction file's text as Claude Code reads it: what reaches the model, what it imports, and its passages."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from sessionwatch.core.startup import digest
from sessionwatch.formats.markdown import blanked

_WHOLE = MarkdownIt("commonmark").enable("table")
_HTML_BLOCKS = MarkdownIt("commonmark").disable("inline")
_BLOCKS = MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).enable("table").disable(["inline", "reference"])

_HEADING_OR_FENCE = re.compile(r"^#+ |^[ >*+\d.-]*(`{3,}|~{3,})[^`\n]*\n.*?(?:^[ >]*\1|\Z)", re.MULTILINE | re.DOTALL)
_FRONTMATTER = re.compile(r"---[ \t]*\n(.*?)---", re.DOTALL)  # the client ends it at any three hyphens
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_IMPORT = re.compile(r"(?<!\S)@((?=[A-Za-z0-9._/~-])(?:\\ |[^\s#])+)")
# What a formatter may change: emphasis, escapes, the fence's sign, a table's padding, and all white space.
_LAYOUT = re.compile(r"[\s*_\\~`|]+")
_LEAD_IN_CHARS = 80  # a longer one is a passage of its own, since every item would repeat it
_HEADING_CHARS = 160  # and so is a longer heading
_PIECE = re.compile(r".{1,6000}(?:\s|$)|.{6000}", re.DOTALL)  # a passage must fit in a brief


class Passage(NamedTuple):
    """A paragraph, an item of a list, a row of a table or a block of code."""

    line: int
    headings: tuple[str, ...]
    text: str

    @property
    def digest(self) -> str:
        """Returns a hash of its words, which stays the same when it is moved or formatted anew."""
        return digest(_LAYOUT.sub("", self.text))


def split_frontmatter(text: str) -> tuple[str, str]:
    """Returns the frontmatter, and what reaches the model. There every line keeps its number."""
    header = _FRONTMATTER.match(text)
    if header:
        return header[1], _without_comments(blanked(header) + text[header.end() :])
    return "", _without_comments(text)


def imports(body: str) -> Iterator[str]:
    """Yields each `@path` outside code and HTML. In a compact list the client takes one from there too."""
    if "@" not in body:
        return
    for opening, token in pairwise(_WHOLE.parse(body)):
        texts = [child.content for child in token.children or () if child.type == "text"]
        if opening.hidden:
            texts.append(token.content)
        for name in filter(str.isprintable, _IMPORT.findall("\n".join(texts))):
            yield name.replace("\\ ", " ").rstrip(".,;:!?)")


def passages(body: str) -> Iterator[Passage]:
    """Yields all of the text. A heading is a passage only if it may be a rule in itself."""
    headings: dict[str, str] = {}
    blocks = SyntaxTreeNode(_BLOCKS.parse(body)).children
    for node, text in _blocks(blocks, "", body.split("\n")):
        if node.type == "heading":
            headings = {level: words for level, words in headings.items() if level < node.tag}
            headings[node.tag] = text[:_HEADING_CHARS]
            if len(text) <= _HEADING_CHARS and not _stands_alone(node):
                continue
        if node.map and any(char.isalnum() for char in text):
            for piece in _PIECE.findall(text):
                yield Passage(node.map[0] + 1, tuple(headings.values()), piece.strip())


def digests(body: str) -> set[str]:
    """Returns the hash of every passage. The versions of a file share most sections, and each is parsed once."""
    starts = [match.start() for match in _HEADING_OR_FENCE.finditer(body) if not match[1]]
    return {key for start, end in pairwise([0, *starts, len(body)]) for key in _digests_in(body[start:end])}


@lru_cache(maxsize=1_000)
def _digests_in(section: str) -> list[str]:
    return [passage.digest for passage in passages(section)]


def _without_comments(text: str) -> str:
    """Only a comment that opens a block of its own is hidden from the model: none in a list, a sentence or code."""
    if "<!--" not in text:
        return text
    lines = text.split("\n")
    for token in _HTML_BLOCKS.parse(text):
        if token.type == "html_block" and not token.level and token.map and token.content.lstrip().startswith("<!--"):
            block = slice(*token.map)
            comments, end, rest = "\n".join(lines[block]).rpartition("-->")
            lines[block] = (_COMMENT.sub(blanked, comments + end) + rest).split("\n")
    return "\n".join(lines)


def _blocks(nodes: Iterable[SyntaxTreeNode], opening: str, lines: list[str]) -> Iterator[tuple[SyntaxTreeNode, str]]:
    """Yields each block with its text. The items after a line such as "Never:" open with that line."""
    lead_in = ""
    for node in nodes:
        start = opening + lead_in
        lead_in = ""
        text = _text(node, lines)
        if text is None:
            yield from _blocks(node.children, start, lines)
        elif _is_lead_in(node, text):
            lead_in = f"{text} "
        else:
            yield node, start + text


def _text(node: SyntaxTreeNode, lines: list[str]) -> str | None:
    """Returns a block's own text, or None for one that only holds other blocks."""
    if node.type in ("paragraph", "heading"):
        return " ".join(node.children[0].content.split())
    if node.type == "tr" and node.map:  # the parser drops what follows the last column, as after `a || b`
        return " ".join(lines[node.map[0]].lstrip("> \t").split()).strip("| ")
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
    following = heading.next_sibling
    while following and following.type == "hr":
        following = following.next_sibling
    return following is None or (following.type == "heading" and following.tag <= heading.tag)
