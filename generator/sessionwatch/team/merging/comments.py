"""Carry the comments that one side added to a store into the merged text."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator

from sessionwatch.core.errors import BadFileError
from sessionwatch.formats.yamledit import COMMENT
from sessionwatch.formats.yamlfile import is_json, parse_yaml
from sessionwatch.formats.yamlvalues import Mapping, Span
from sessionwatch.lessons.store import Store
from sessionwatch.team.merging.lesson import is_forgotten

Anchor = tuple[str, str]  # a lesson's id, or "" at the top level, and a key


def with_comments(merged: Store, source: Store, base: str) -> str:
    """The text of `merged`, and each comment that only `source` has, by the key at which it stood."""
    known = {comment for _, comment, _ in _comments(f"{merged.text}\n{base}")}
    new = [found for found in _comments(source.text) if found[1] not in known]
    if not new or is_json(merged.text):
        return merged.text
    origins = sorted((span.last, anchor) for anchor, span in _spans(source).items())
    targets, lines = _spans(merged), merged.text.split("\n")
    above: dict[int, str] = {}
    for number, comment, is_trailing in new:
        place = bisect_left(origins, (number,))
        anchor = origins[place][1] if place < len(origins) else None
        if anchor and (lesson := merged.get(anchor[0])) and is_forgotten(lesson):
            continue
        span = (targets.get(anchor) or targets.get((anchor[0], "id"))) if anchor else None
        line = span.first if span else 0 if anchor else len(lines) - 1
        if is_trailing and span and span.first == span.last:
            lines[line] += f"  {comment}"
        else:
            indent = lines[line][: len(lines[line]) - len(lines[line].lstrip(" "))]
            above[line] = f"{above.get(line, '')}{indent}{comment}\n"
    text = "\n".join(above.get(number, "") + line for number, line in enumerate(lines))
    return text if _holds(text, merged) else "".join(f"{comment}\n" for _, comment, _ in new) + merged.text


def _comments(text: str) -> Iterator[tuple[int, str, bool]]:
    """Each comment's line and text, and whether a value stands before it."""
    for number, line in enumerate(text.split("\n")):
        for match in COMMENT.finditer(line) if "#" in line else ():
            if match[1]:
                yield number, match[1].rstrip(), bool(line[: match.start(1)].strip())


def _spans(store: Store) -> dict[Anchor, Span]:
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
