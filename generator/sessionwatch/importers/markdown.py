"""Markdown as a flat list of blocks, and the advice that a run of them gives."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sessionwatch.core.candidates import CORRECTIONS, RECOVERIES, WORKFLOWS
from sessionwatch.core.redaction import redact
from sessionwatch.core.text import counted
from sessionwatch.formats.frontmatter import parse
from sessionwatch.formats.markdown import blanked, block_parser
from sessionwatch.importers.found import MAX_STEP_CHARS

HEADING, PROSE, ITEM, SNIPPET, CODE, TABLE = "heading", "prose", "item", "snippet", "code block", "table"

_LABELS = "why|how to apply|context|extracted|problem|solution|when to use"
_LABEL = re.compile(rf"^[ \t]*(?:\*\*|__)?({_LABELS})(?:\*\*|__)?[ \t]*:(?:\*\*|__)?", re.IGNORECASE | re.MULTILINE)
_COMMENT = re.compile(r"^[ \t]*<!--(?:(?!<!--).)*?-->", re.DOTALL | re.MULTILINE)
_SHELLS = ("", "sh", "bash", "zsh", "shell", "console", "powershell")
_TROUBLE = re.compile(r"\b(?:fail(?:s|ed|ing|ure)?|error|\w+Error|exception|crash(?:es)?|breaks)\b", re.IGNORECASE)


class Block(NamedTuple):
    kind: str
    text: str  # one redacted line. A snippet is code that fits one; other code, and a table, has no text
    line: int
    level: int = 0  # of a heading
    label: str = ""  # "why" for text that followed **Why:**


class MarkdownFile(NamedTuple):
    """A Markdown file. `header` is its frontmatter, with the keys under `metadata` lifted up."""

    file: str
    header: dict[str, str]
    blocks: list[Block]


class Part(NamedTuple):
    heading: Block
    blocks: list[Block]


class Advice(NamedTuple):
    action: str
    steps: list[str]
    dropped: list[str]


def parse_file(file: str, text: str) -> MarkdownFile:
    document = parse(text, file)
    fields = {key.lower(): value for key, value in document.fields.items()}
    if isinstance(fields.get("metadata"), dict):
        fields = {key.lower(): value for key, value in fields["metadata"].items()} | fields
    header = {key: value.strip() for key, value in fields.items() if isinstance(value, str)}
    return MarkdownFile(file, header, list(blocks(document.body, text.count("\n") - document.body.count("\n") + 1)))


def blocks(markdown: str, first_line: int) -> Iterator[Block]:
    tokens = block_parser().parse(_COMMENT.sub(blanked, markdown))
    for at, token in enumerate(tokens):
        line = first_line + (token.map[0] if token.map else 0)
        if token.type == "heading_open":
            yield Block(HEADING, _one_line(tokens[at + 1].content), line, int(token.tag[1]))
        elif token.type == "paragraph_open":
            kind = ITEM if at and tokens[at - 1].type == "list_item_open" else PROSE
            yield from _paragraph(kind, tokens[at + 1].content, line)
        elif token.type in ("fence", "code_block"):
            snippet = _snippet(token.content, token.info.strip().lower())
            yield Block(SNIPPET if snippet else CODE, snippet, line)
        elif token.type == "table_open":
            yield Block(TABLE, "", line)


def parts_of(found: list[Block]) -> list[Part]:
    """What stands under the title, then each main section with its subsections. A label opens a section too."""
    headings = [block for block in found if block.kind == HEADING]
    has_title = bool(headings) and headings[0].level == 1 and all(block.level > 1 for block in headings[1:])
    title = headings.pop(0) if has_title else Block(HEADING, "", 1)
    level = min((block.level for block in headings), default=0)
    result = [Part(title, [])]
    for block in found:
        if block.kind == HEADING and block.level == level:
            result.append(Part(block, []))
        elif block.label and (len(result) == 1 or result[-1].heading.label):
            result.append(Part(block._replace(text=block.label), [block._replace(label="")]))
        elif block is not result[0].heading:
            result[-1].blocks.append(block)
    return result


def named(found: Iterable[Part], pattern: str) -> Part | None:
    return next((section for section in found if re.match(rf"(?i)[\W\d]*(?:{pattern})\b", section.heading.text)), None)


def advice(found: Iterable[Block]) -> Advice:
    """The opening prose is the action, and what follows are steps. A list alone gives its first item as the action."""
    kept: list[Block] = []
    lost = Counter[str]()
    for block in found:
        if block.kind in (CODE, TABLE):
            lost[block.kind] += 1
            while kept and kept[-1].text.rstrip("*").endswith(":") and (len(kept) > 1 or kept[0].kind == HEADING):
                kept.pop()  # it only announced what is lost
        elif block.kind == SNIPPET and kept:
            kept[-1] = kept[-1]._replace(text=f"{kept[-1].text} {block.text}")
        elif block.kind == HEADING and block.level > 1:  # "Avoid" or "Wrong" turns round what follows
            kept.append(block._replace(text=f"{block.text.rstrip(':')}:"))
        elif block.kind != HEADING and block.text:
            kept.append(block)
    opening = next((at for at, block in enumerate(kept) if at and block.kind in (ITEM, HEADING)), len(kept))
    lines = [block.text for block in kept]
    action = " ".join(lines[:opening]).rstrip(":：")
    return Advice(action, lines[opening:], [counted(number, kind) for kind, number in lost.items()])


def family_for(problem: str, steps: list[str]) -> str:
    """For formats that have no families."""
    if _TROUBLE.search(problem):
        return RECOVERIES
    return WORKFLOWS if steps else CORRECTIONS


def _paragraph(kind: str, text: str, line: int) -> Iterator[Block]:
    """A label starts a new block, even in the middle of a paragraph."""
    parts = ["", *_LABEL.split(re.sub(r"^\[[ xX]\]\s+", "", text))]
    for label, part in zip(parts[::2], parts[1::2]):
        if label or part.strip():
            yield Block(PROSE if label else kind, _one_line(part), line, label=label.lower())
        line += part.count("\n")


def _snippet(code: str, language: str) -> str:
    """One line of any code, or a few commands with their comments, as one line of Markdown."""
    lines = [line.rstrip() for line in redact(code).replace("\\\n", " ").split("\n") if line.strip()]
    if len(lines) > (5 if language in _SHELLS else 1) or any(line[0].isspace() or "`" in line for line in lines):
        return ""
    spans = (f"({line[2:]})" if line.startswith("# ") else f"`{line.removeprefix('$ ')}`" for line in lines)
    snippet = " ".join(", ".join(spans).replace("), `", ") `").split())
    return snippet if len(snippet) <= MAX_STEP_CHARS else ""


def _one_line(text: str) -> str:
    """Redacted while it still has its lines, by which some secrets are known."""
    return " ".join(redact(text).split())
