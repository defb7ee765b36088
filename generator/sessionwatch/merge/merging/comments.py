"""Carry the comments that one side added to a store into the merged text."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from sessionwatch.core.errors import BadFileError
from sessionwatch.formats.yamledit import COMMENT
from sessionwatch.formats.yamlfile import is_json, parse_yaml
from sessionwatch.formats.yamlvalues import Mapping, Span
from sessionwatch.lessons.store import Store
from sessionwatch.merge.merging.lesson import is_forgotten

_Key = tuple[str, str]  # a lesson's id, or "" at the top level, and a key


class _Comment(NamedTuple):
    line: int
    text: str
    is_trailing: bool  # a value stands before it


def with_comments(merged: Store, source: Store, base: str) -> str:
    """The text of `merged`, and each comment that only `source` has, by the key at which it stood."""
    known = {comment.text for comment in _comments(f"{merged.text}\n{base}")}
    new = [comment for comment in _comments(source.text) if comment.text not in known]
    if not new or is_json(merged.text):
        return merged.text
    origins = sorted((span.last, key) for key, span in _spans(source).items())
    targets = _spans(merged)
    lines = merged.text.split("\n")
    above = [""] * len(lines)
    for comment in new:
        span = None
        line = len(lines) - 1
        place = bisect_left(origins, (comment.line,))
        if place < len(origins):
            lesson_id, key = origins[place][1]
            lesson = merged.get(lesson_id)
            if lesson and is_forgotten(lesson):
                continue
            span = targets.get((lesson_id, key)) or targets.get((lesson_id, "id"))
            line = span.first if span else 0
        if comment.is_trailing and span and span.first == span.last:
            lines[line] += f"  {comment.text}"
        else:
            indent = len(lines[line]) - len(lines[line].lstrip(" "))
            above[line] += f"{' ' * indent}{comment.text}\n"
    text = "\n".join(comments + line for comments, line in zip(above, lines))
    if _holds(text, merged):
        return text
    return "".join(f"{comment.text}\n" for comment in new) + merged.text


def _comments(text: str) -> Iterator[_Comment]:
    for number, line in enumerate(text.split("\n")):
        if "#" not in line:
            continue
        for match in COMMENT.finditer(line):
            if match[1]:
                yield _Comment(number, match[1].rstrip(), bool(line[: match.start(1)].strip()))


def _spans(store: Store) -> dict[_Key, Span]:
    top = store.document.spans if isinstance(store.document, Mapping) else {}
    spans = {("", str(key)): span._replace(last=span.first) for key, span in top.items()}
    for lesson in store:
        if isinstance(lesson.original, Mapping):
            spans |= {(lesson.id, str(key)): span for key, span in lesson.original.spans.items()}
    return spans


def _holds(text: str, store: Store) -> bool:
    try:
        return bool((parse_yaml(text, store.path) or {}) == store.document)
    except BadFileError:
        return False
