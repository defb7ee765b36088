"""Merge the versions of a store or an archive, and open one that a merge has left in disorder."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import partial

from sessionwatch.core.candidates import FAMILIES
from sessionwatch.core.conflicts import Versions, conflict_line, split
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.formats.yamledit import edit_yaml
from sessionwatch.lessons.lesson import Lesson, derive_id
from sessionwatch.lessons.store import Store
from sessionwatch.merge.merging.comments import with_comments
from sessionwatch.merge.merging.lesson import merge_lessons
from sessionwatch.merge.merging.repeated_keys import split_repeated_keys
from sessionwatch.merge.merging.sides import Merge, merge_keys

_OWN_KEYS = ("schemaVersion", *FAMILIES)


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
    if text == merged.text:
        return merged
    return Store(path, text)


def open_store(path: str, text: str, merge: Merge) -> Store:
    """The store in `text`, even if that holds conflict markers, a key twice or a lesson twice."""
    if conflict_line(text):
        return merge_stores(path, split(text, path), merge)
    try:
        store = Store(path, text)
    except BadFileError:
        versions = split_repeated_keys(text)
        if versions:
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
