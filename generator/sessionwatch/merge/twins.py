"""After a merge one lesson may stand in several places: in both files, under an alias, or in other words."""

from collections.abc import Iterator
from heapq import nlargest

from sessionwatch.lessons.fields import KNOWN_KEYS
from sessionwatch.lessons.lesson import APPROVED, Lesson
from sessionwatch.lessons.library import Library, join
from sessionwatch.lessons.matching import Index, are_opposed, nearly_repeats, terms
from sessionwatch.merge.lesson import (
    decision,
    is_forgotten,
    is_reworded,
    merge_lessons,
    precedence,
)
from sessionwatch.merge.sides import Merge

RARE_WORDS = 3
NEIGHBOURS = 8
LIKELY_OVERLAP = 0.4

Pair = tuple[str, str]


def join_repeats(library: Library, merge: Merge) -> list[Pair]:
    """Leave each lesson once, with figures that follow from its evidence. Returns (kept, gone) for each join."""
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
            tidy = _tidied(lesson)
            if tidy.fields != lesson.fields:
                store.put(tidy)
    return joined


def likely_twins(library: Library) -> list[tuple[Lesson, Lesson]]:
    """Pairs that share most of their words, the likeliest first. Only a person or a review can tell."""
    pairs = []
    for one, other in _neighbours(library):
        is_live = any(lesson.is_open or lesson.status == APPROVED for lesson in (one, other))
        shared = set(terms(one.action)) & set(terms(other.action))
        if is_live and shared - {"not"} and not are_opposed(one, other):
            pairs.append((one, other))
    return pairs


def _tidied(lesson: Lesson) -> Lesson:
    if is_forgotten(lesson):
        lesson = lesson.erased()
    if lesson.is_counted and "id" in lesson.fields:
        lesson = lesson.with_evidence()
    return lesson


def _next_link(library: Library) -> tuple[Lesson, Lesson, str] | None:
    """A lesson, one of its aliases, and another lesson that has that name too, as its id or as an alias."""
    names = {lesson.id: lesson for lesson in library}
    for holder in sorted((lesson for lesson in library if lesson.aliases), key=precedence):
        for alias in holder.aliases:
            other = names.setdefault(alias, holder)
            if other.id != holder.id:
                return holder, other, alias
    return None


def _follow_alias(library: Library, holder: Lesson, other: Lesson, alias: str, merge: Merge) -> list[Pair]:
    """One side joined `other` into `holder`. That stands, unless it would undo what a person did on the other side."""
    old = merge.removed.get(other.id)
    is_mutual = holder.id in other.aliases or alias != other.id
    reworded = old is not None and is_reworded(old, other)
    only_reinforced = old is not None and not reworded and decision(old) == decision(other)
    if not is_mutual and (only_reinforced or is_forgotten(holder)):
        return [_join(library, holder, other.changed(status=None))]
    if _may_join(holder, other) and not (reworded and other.is_open) and not is_forgotten(other):
        if is_mutual:
            holder, other = sorted((holder, other), key=precedence)
        return [_join(library, holder, other)]
    if is_mutual and only_reinforced and decision(holder) == decision(other):
        return [_join(library, holder, other)]
    library.shelf_of(holder).put(holder.changed(aliases=[name for name in holder.aliases if name != alias] or None))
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
    index = Index((lesson, f"{lesson.trigger} {lesson.action}") for lesson in sorted(library, key=precedence))
    pairs = []
    for first, second in _overlapping(index):
        one, other = index.items[first], index.items[second]
        if library.shelf_of(one, other) is library.store and (one.is_counted or other.is_counted):
            pairs.append((one, other))
    return pairs


def _overlapping(index: Index[Lesson]) -> list[tuple[int, int]]:
    """The places of lessons with many words in common, most first. Only those that share a rare word are compared."""
    words, places = index.words, index.postings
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
    shelf = library.shelf_of(one, other)
    for store in (library.store, library.archive):
        for lesson in filter(None, map(store.get, (one.id, other.id))):
            store.remove(lesson.id)
    shelf.put(joined.changed(**{str(key): value for key, value in carried.items() if key not in joined.fields}))
    return joined.id, gone.id
