"""Merge the versions of a store or an archive, with their comments, and open one that a merge left in disorder."""

import os
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import yaml

from sessionwatch.core.candidates import FAMILIES
from sessionwatch.core.conflicts import Versions, conflict_line, split
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.formats.yamledit import COMMENT, edit_yaml, reads_as
from sessionwatch.formats.yamlfile import Builder, Mapping, Span, is_json
from sessionwatch.lessons.lesson import Lesson, derive_id
from sessionwatch.lessons.store import Store
from sessionwatch.merge.lesson import is_forgotten, merge_lessons
from sessionwatch.merge.sides import Merge, merge_keys

_OWN_KEYS = ("schemaVersion", *FAMILIES)

_Key = tuple[str, str]  # a lesson's id, or "" at the top level, and a key


def merge_stores(path: str, versions: Versions, merge: Merge) -> Store:
    if versions.ours == versions.theirs:
        return open_store(path, versions.ours, merge)
    ours, theirs = (_open_side(path, text, merge) for text in (versions.ours, versions.theirs))
    base = _open_base(path, versions.base or "", merge)
    for lesson_id in dict.fromkeys(lesson.id for lesson in (*ours, *theirs)):
        old, mine, yours = (store.get(lesson_id) for store in (base, ours, theirs))
        only = mine or yours
        if mine and yours:
            ours.put(merge_lessons(old, mine, yours, merge))
        elif only and not old:
            ours.put(only)
        elif only and old and only.fields != old.fields:
            ours.put(only)
            merge.removed[lesson_id] = old
        elif mine:
            ours.remove(lesson_id)
    merged = _with_top_keys(Store(path, ours.render()), base, theirs, merge)
    text = with_comments(merged, theirs, versions.base or "")
    return merged if text == merged.text else Store(path, text)


def open_store(path: str, text: str, merge: Merge) -> Store:
    """The store in `text`, even if that holds conflict markers, a key twice or a lesson twice."""
    if conflict_line(text):
        return merge_stores(path, split(text, path), merge)
    try:
        store = Store(path, text)
    except BadFileError:
        if versions := split_repeated_keys(text):
            return merge_stores(path, versions, merge)
        raise
    for lesson in store:
        first = store.get(str(lesson.fields.get("id") or derive_id(lesson.family, lesson.fields)))
        if first and first.id != lesson.id and _is_repeat(lesson, first):
            store.remove(lesson.id)
            lesson = replace(lesson, id=first.id)
            store.put(merge_lessons(None, first, lesson, merge))
        merge.seen.setdefault(lesson.id, []).append(lesson)
    return store


def _is_repeat(lesson: Lesson, first: Lesson) -> bool:
    """Another tool's entries have no id of their own, and two of them may differ in nothing but the pattern."""
    return "id" in lesson.fields or lesson.pattern == first.pattern


def _open_side(path: str, text: str, merge: Merge) -> Store:
    try:
        return open_store(path, text, merge)
    except BadFileError as error:
        remedy = "Settle this file's conflicts by hand, then run `sessionwatch resolve` again."
        first = error.problems[0]
        cause = f"one side of the merge cannot be read (its line {first.line}: {first.cause})"
        raise BadFileError(Problem(path, 0, cause, remedy)) from None


def _open_base(path: str, text: str, merge: Merge) -> Store:
    """After criss-cross merges, git's base is itself a merge. What is in dispute there has no base."""
    trial = Merge(seen=merge.seen)
    try:
        base = open_store(path, text, trial)
    except BadFileError:
        return Store(path, "")
    for lesson_id in filter(base.get, trial.conflicts):
        base.remove(lesson_id)
    return base


def _with_top_keys(merged: Store, base: Store, theirs: Store, merge: Merge) -> Store:
    """`merged`, with the keys that other tools keep beside the families merged too."""
    document = {key: merged.document[key] for key in _OWN_KEYS if key in merged.document}
    settle = partial(merge.settle, os.path.basename(merged.path))
    document |= merge_keys(_other_keys(base), _other_keys(merged), _other_keys(theirs), settle)
    if document == merged.document:
        return merged
    return Store(merged.path, edit_yaml(merged.text, merged.document, document))


def _other_keys(store: Store) -> dict[str, object]:
    return {key: value for key, value in store.document.items() if key not in _OWN_KEYS}


def split_repeated_keys(text: str) -> Versions | None:
    """Ours has each repeated key's first value, and theirs the rest. None if no key can be taken out."""
    builder = Builder(text, "", as_text=True)
    try:
        builder.document()
    except (yaml.YAMLError, BadFileError):
        return None
    later = {repeat.later for repeat in builder.repeats}
    first = {repeat.earlier for repeat in builder.repeats} - later
    lines = text.split("\n")
    if not later or not all(_opens_its_line(span, lines) for span in first | later):
        return None
    return Versions(None, _without(lines, later), _without(lines, first))


def _opens_its_line(span: Span, lines: list[str]) -> bool:
    return span.last < len(lines) and not lines[span.first][: span.start_column].strip()


def _without(lines: list[str], spans: Iterable[Span]) -> str:
    gone = set().union(*(range(span.first, span.last + 1) for span in spans))
    return "\n".join(line for number, line in enumerate(lines) if number not in gone)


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
    ends = sorted((span.last, key) for key, span in _spans(source).items())
    targets = _spans(merged)
    lines = merged.text.split("\n")
    above = [""] * len(lines)
    for comment in new:
        span = None
        line = len(lines) - 1
        place = bisect_left(ends, (comment.line,))
        if place < len(ends):
            lesson_id, key = ends[place][1]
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
    if reads_as(text, merged.document):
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
