"""Did a person edit this generated file? It carries the answer itself, so that a fresh clone knows too.

We record two fingerprints: of what we wrote, and of that without its layout. A file that has either is still ours,
whatever a formatter such as Prettier has done to it. A learned file has them in its stamp, and a mirror in its seal.
"""

import re
from hashlib import sha256
from typing import NamedTuple

from sessionwatch.core.conflicts import conflict_line, conflict_sides
from sessionwatch.core.errors import BadFileError
from sessionwatch.core.startup import digest
from sessionwatch.formats import frontmatter
from sessionwatch.migrate.deliveries import before_formatting

_MARKDOWN = ("md", "markdown", "mdx")
_CODE = tuple(
    "js jsx mjs cjs javascript ts tsx mts cts typescript json jsonc json5 yaml yml css scss less html vue".split()
)
_LAYOUT = b" \t\r\n'\"`~*_-+=#>|:;,()\\"
_LIST_NUMBER = re.compile(rb"\n[ \t>]*\d+[.)] ")  # far quicker to find than `^`
_SIGN = re.compile(rb"[-+*>=]")
_STAMP = re.compile(r"^<!-- sessionwatch lesson=(\S+) inputs=(\w+) content=(\w+)(?: meaning=(\w+))? -->$", re.MULTILINE)


class Stamp(NamedTuple):
    """The last line of a learned file."""

    lesson: str
    inputs: str  # a hash of what the file was made from, so that an unchanged skill needs no rendering
    is_edited: bool


def stamped(text: str, lesson: str, inputs: str) -> str:
    body = text.rstrip("\n")
    fields = f"lesson={lesson} inputs={digest(inputs)} content={digest(body)} meaning={_meaning(body.encode())}"
    return f"{body}\n\n<!-- sessionwatch {fields} -->\n"


def stamp_in(text: str) -> Stamp | None:
    """Return None for a file that was never ours. One that git left in conflict is unedited if both sides are."""
    stamp = _STAMP.search(text)
    if stamp is None:
        return None
    if conflict_line(text):
        return Stamp(stamp[1], "", is_edited=any(map(_is_edited, conflict_sides(text))))
    return Stamp(stamp[1], stamp[2], _is_edited(text))


def inputs_in(text: str, lesson: str) -> set[str]:
    """Return what a lesson's file was made from. One that git left in conflict has two stamps."""
    return {stamp[2] for stamp in _STAMP.finditer(text) if stamp[1] == lesson}


def as_we_wrote_it(text: str, checksum: str) -> str:
    """Return the text that has this checksum, if `text` is that or a formatter's version of it, and else ""."""
    if digest(text).startswith(checksum):
        return text
    try:
        fields = frontmatter.parse(text, "").fields
    except BadFileError:
        return ""
    for original in before_formatting(text, fields):
        if digest(original).startswith(checksum) and _words(original.encode()) == _words(text.encode()):
            return original
    return ""


def fingerprints(name: str, data: bytes) -> list[str]:
    """Return that of a file's exact content and, if a formatter may touch such a file, that of its words."""
    forms = [data, _words(data)] if _suffix(name) in _MARKDOWN + _CODE else [data]
    return [sha256(form).hexdigest()[:12] for form in forms]


def reads_the_same(name: str, one: bytes, other: bytes) -> bool:
    """Say whether two versions of a Markdown file differ in layout alone."""
    return _suffix(name) in _MARKDOWN and _words(one) == _words(other) and _meaning(one) == _meaning(other)


def differs_in_signs(name: str, one: bytes, other: bytes) -> bool:
    """Say whether two versions of code with the same words differ where no formatter would, as `>=` from `>`."""
    return _suffix(name) in _CODE and _SIGN.findall(one) != _SIGN.findall(other)


def _is_edited(text: str) -> bool:
    stamp = _STAMP.search(text)
    if stamp is None or text[stamp.end() :].strip():
        return True
    body = text[: stamp.start()].rstrip("\n")
    content, meaning = stamp.group(3, 4)
    if meaning is None:
        return not as_we_wrote_it(body, content)
    return digest(body) != content and _meaning(body.encode()) != meaning


def _words(data: bytes) -> bytes:
    """Return the text without the spaces, quotes, bullets and list numbers that a formatter may change."""
    return _LIST_NUMBER.sub(b"", b"\n" + data).translate(None, _LAYOUT)


def _meaning(data: bytes) -> str:
    """Return a fingerprint of Markdown that, unlike its words, tells `>=` from `>`. It takes longer."""
    from markdown_it import MarkdownIt

    try:
        document = frontmatter.parse(data.decode(errors="replace"), "")
    except BadFileError:
        return digest(data)
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    meaning: list[object] = [_words(data), document.fields]
    for token in parser.parse(document.body):
        if token.type == "inline":
            html = parser.renderer.renderInline(token.children, parser.options, {})  # type: ignore[attr-defined]
            meaning.append(html.split())
        elif token.type == "fence" and token.info.strip().lower() in _MARKDOWN + _CODE:  # Prettier formats these too
            meaning.append(_words(token.content.encode()))
        else:
            meaning.append((token.type, token.tag, token.content.rstrip()))
    return digest(ascii(meaning))


def _suffix(name: str) -> str:
    return name.rpartition(".")[2].lower()
