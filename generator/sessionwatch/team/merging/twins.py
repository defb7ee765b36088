"""After a merge one lesson may stand in several places: in both files, under an alias, or in other words."""

from __future__ import annotations

from collections.abc import Iterator
from heapq import nlargest
from itertools import pairwise

from sessionwatch.lessons.joining import join
from sessionwatch.lessons.lesson import APPROVED, Lesson
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.matching import nearly_repeats, terms
from sessionwatch.team.merging.lesson import (
    KNOWN_KEYS,
    decision,
    erased,
    is_forgotten,
    is_reworded,
    merge_lessons,
    precedence,
)
from sessionwatch.team.merging.sides import Merge

RARE_WORDS = 3
NEIGHBOURS = 8
LIKELY_OVERLAP = 0.4

Pair = tuple[str, str]


def join_repeats(library: Library, merge: Merge) -> list[Pair]:
    """Leaves each lesson once, with figures that follow from its evidence. Returns (kept, gone) for each join."""
    for archived in library.archive:
        if live := library.store.get(archived.id):
            library.store.put(merge_lessons(merge.removed.get(live.id), live, archived, merge))
            library.archive.remove(archived.id)
    joined: list[Pair] = []
    while link := _next_link(library):
        joined += _follow_alias(library, *link, merge)
    while found := list(_join_twins(library)):
        joined += found
    for store in (library.store, library.archive):
        for lesson in store:
            tidy = erased(lesson) if is_forgotten(lesson) else lesson
            tidy = tidy.with_evidence() if tidy.is_counted and "id" in tidy.fields else tidy
            if tidy.fields != lesson.fields:
                store.put(tidy)
    return joined


def likely_twins(library: Library) -> list[tuple[Lesson, Lesson]]:
    """Pairs that share most of their words, the likeliest first. Only a person or a review can tell."""
    return [
        (one, other)
        for one, other in _neighbours(library)
        if any(lesson.is_open or lesson.status == APPROVED for lesson in (one, other))
        and not set(terms(one.action)).isdisjoint(set(terms(other.action)) - {"not"})
        and not _are_opposed(one, other)
    ]


def _next_link(library: Library) -> tuple[Lesson, Lesson, str] | None:
    """A lesson, one of its aliases, and another lesson that has that name too, as its id or as an alias."""
    names = {lesson.id: lesson for lesson in library}
    for holder in sorted((lesson for lesson in library if lesson.texts("aliases")), key=precedence):
        for alias in holder.texts("aliases"):
            if (other := names.setdefault(alias, holder)).id != holder.id:
                return holder, other, alias
    return None


def _follow_alias(library: Library, holder: Lesson, other: Lesson, alias: str, merge: Merge) -> list[Pair]:
    """One side joined `other` into `holder`. That stands, unless it would undo what a person did on the other side."""
    old = merge.removed.get(other.id)
    is_mutual = holder.id in other.texts("aliases") or alias != other.id
    reworded = old is not None and is_reworded(old, other)
    only_reinforced = old is not None and not reworded and decision(old) == decision(other)
    if not is_mutual and (only_reinforced or is_forgotten(holder)):
        return [_join(library, holder, other.changed(status=None))]
    if _may_join(holder, other) and not (reworded and other.is_open) and not is_forgotten(other):
        return [_join(library, *(sorted((holder, other), key=precedence) if is_mutual else (holder, other)))]
    if is_mutual and only_reinforced and decision(holder) == decision(other):
        return [_join(library, holder, other)]
    shelf = library.store if library.store.get(holder.id) else library.archive
    shelf.put(holder.changed(aliases=[name for name in holder.texts("aliases") if name != alias] or None))
    merge.warnings.append(
        f"One side combined {holder.id} and {other.id}, and the other changed one of them, so they stay apart. "
        f"If they are one, run `sessionwatch combine {holder.id} {other.id}`."
    )
    return []


def _join_twins(library: Library) -> Iterator[Pair]:
    touched: set[str] = set()
    for one, other in _neighbours(library):
        if touched.isdisjoint((one.id, other.id)) and nearly_repeats(one, other) and _may_join(one, other):
            touched |= {one.id, other.id}
            yield _join(library, one, other)


def _neighbours(library: Library) -> list[tuple[Lesson, Lesson]]:
    """Pairs that are alike, each led by the one to keep. Two entries of another tool's are its own affair."""
    lessons = sorted(library, key=precedence)
    pairs = ((lessons[first], lessons[second]) for first, second in _overlapping(lessons))
    return [
        pair
        for pair in pairs
        if any(lesson.is_counted for lesson in pair) and any(library.store.get(lesson.id) for lesson in pair)
    ]


def _overlapping(lessons: list[Lesson]) -> list[tuple[int, int]]:
    """The places of lessons with many words in common, most first. Only those that share a rare word are compared."""
    words = [set(terms(f"{lesson.trigger} {lesson.action}")) - {"not"} for lesson in lessons]
    places: dict[str, list[int]] = {}
    for place, own in enumerate(words):
        for word in own:
            places.setdefault(word, []).append(place)
    overlaps = {}
    for place, own in enumerate(words):
        rare = sorted((len(places[word]), word) for word in own if len(places[word]) > 1)[:RARE_WORDS]
        others = {other for _, word in rare for other in places[word]} - {place}
        scores = ((len(own & words[other]) / len(own | words[other]), other) for other in others)
        for overlap, other in nlargest(NEIGHBOURS, scores):
            if overlap >= LIKELY_OVERLAP:
                overlaps[min(place, other), max(place, other)] = overlap
    return sorted(overlaps, key=lambda pair: (-overlaps[pair], pair))


def _may_join(one: Lesson, other: Lesson) -> bool:
    """No decision is overruled: at most one was decided on, or both are tombstones."""
    return one.is_open or other.is_open or APPROVED not in (one.status, other.status)


def _join(library: Library, one: Lesson, other: Lesson) -> Pair:
    joined = join(one, other)
    gone = other if joined.id == one.id else one
    carried = {key: value for key, value in gone.fields.items() if key not in KNOWN_KEYS or key == "explicit"}
    shelf = library.store if library.store.get(one.id) or library.store.get(other.id) else library.archive
    for store in (library.store, library.archive):
        for lesson in filter(None, map(store.get, (one.id, other.id))):
            store.remove(lesson.id)
    shelf.put(joined.changed(**{str(key): value for key, value in carried.items() if key not in joined.fields}))
    return joined.id, gone.id


def _are_opposed(one: Lesson, other: Lesson) -> bool:
    """One rules out what the other asks for, or they differ in before and after."""
    mine, yours = terms(one.action), terms(other.action)
    banned = [{word for before, word in pairwise(words) if before == "not"} for words in (mine, yours)]
    orders = [{"before", "after"}.intersection(terms(f"{item.trigger} {item.action}")) for item in (one, other)]
    contested = (banned[0] - banned[1]).intersection(yours) | (banned[1] - banned[0]).intersection(mine)
    return bool(contested) or (all(orders) and orders[0] != orders[1])
