"""Which lessons are about one thing. The model judges meaning; this only shortlists, and catches near repeats."""

from __future__ import annotations

import heapq
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, zip_longest
from typing import Generic, TypeVar

from sessionwatch.lessons.lesson import Lesson

T = TypeVar("T")

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u0e00-\u0e7f"  # scripts whose words we cannot tell apart
_WORD = re.compile(rf"(?<![\w-])--?[A-Za-z][\w-]*|[{_UNSPACED}]|(?:(?![{_UNSPACED}])[^\W_])+(?:\+\+|#)?")
_FILLERS = frozenset(
    "a always an and any are as at be by call do for here i in is it its must of on our please run running should "
    "that the their then this to use used uses using we when whenever with you your".split()
)
# Words that turn a lesson round. A near repeat may add or drop other words, but none of these.
_TURNS = frozenset(
    "not after before except only or unless until first last off stop skip disable remove wrong nao não nunca sem "
    "nicht kein keine nie niemals ohne pas jamais sans non sin не нет 不 别 勿 禁 な 안 않".split()
)
_NEGATION = re.compile(
    r"n['’]t\b|\b(?:never|no|avoid|without|cannot|dont|instead of|rather than|over)\b", re.IGNORECASE
)
_NEAR = 0.7


def terms(text: str) -> list[str]:
    """The words that carry the meaning, in order and without their endings. A flag stays exactly as it is."""
    words = _WORD.findall(_NEGATION.sub(" not ", unicodedata.normalize("NFKC", text)))
    return [word if word[0] == "-" else _stem(word.casefold()) for word in words if word.casefold() not in _FILLERS]


def nearly_repeats(one: Lesson, other: Lesson) -> bool:
    """Whether two lessons say the same but for a few added words. A swapped or reordered word could be the point."""
    if not one.action or not other.action:
        return False
    return _is_near(terms(one.action), terms(other.action), _NEAR) and _is_near(
        terms(one.trigger), terms(other.trigger), 0.5
    )


def says(passage: str, statement: str) -> bool:
    """Whether one sentence of `passage` nearly repeats `statement`."""
    wanted = terms(statement)
    sentences = (terms(sentence.rpartition("**:")[2]) for sentence in re.split(r"(?<=[.!?。])\s|\n", passage))
    return len(wanted) >= 2 and any(_is_near(wanted, sentence, 0.5) for sentence in sentences)


class Index(Generic[T]):
    """Ranks items by the rare words that their text shares with a query."""

    def __init__(self, items: Iterable[tuple[T, str]] = ()) -> None:
        self.items: list[T] = []
        self.lengths: list[int] = []
        self.postings: dict[str, list[int]] = {}
        for item, text in items:
            self.add(item, text)

    def add(self, item: T, text: str) -> None:
        words = set(terms(text)) - {"not"}
        for word in words:
            self.postings.setdefault(word, []).append(len(self.items))
        self.items.append(item)
        self.lengths.append(len(words))

    def nearest(self, query: str, most: int) -> list[T]:
        return [self.items[place] for place in self._places(query, most)]

    def nearest_to_any(self, queries: Iterable[str], most: int) -> list[T]:
        """Up to `most` for each query: every query's best, then every query's second best, and so on."""
        rounds = zip_longest(*(self._places(query, most) for query in queries))
        return [self.items[place] for place in dict.fromkeys(chain.from_iterable(rounds)) if place is not None]

    def _places(self, query: str, most: int) -> list[int]:
        scores: Counter[int] = Counter()
        for word in sorted(set(terms(query))):
            places = self.postings.get(word, ())
            weight = round(100 * math.log(1 + len(self.items) / (len(places) or 1)) ** 2)
            scores.update(dict.fromkeys(places, weight))
        return heapq.nlargest(most, scores, key=lambda place: scores[place] / math.sqrt(self.lengths[place] + 8))


def index_lessons(lessons: Iterable[Lesson]) -> Index[Lesson]:
    return Index((lesson, wording(lesson)) for lesson in lessons)


def wording(lesson: Lesson) -> str:
    return " ".join([lesson.pattern, lesson.trigger, lesson.action, lesson.text("diagnostic"), lesson.text("title")])


def find_twin(index: Index[Lesson], lesson: Lesson) -> Lesson | None:
    """Another lesson in the index that this one nearly repeats."""
    near = index.nearest(f"{lesson.trigger} {lesson.action}", 20)
    return next((other for other in near if other is not lesson and nearly_repeats(lesson, other)), None)


def _is_near(one: Sequence[str], other: Sequence[str], least: float) -> bool:
    short, long = sorted((one, other), key=len)
    rest = iter(long)
    if len(short) < least * len(long) or not all(word in rest for word in short):
        return False
    added = Counter(long) - Counter(short)
    return not any(word in _TURNS or word.isdigit() or word[0] == "-" for word in added)


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    if word in _TURNS or len(word) <= 3:
        return word
    for ending, replacement in (("ies", "y"), ("ied", "y"), ("ing", ""), ("ed", ""), ("es", ""), ("s", ""), ("e", "")):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            word = word.removesuffix(ending) + replacement
            break
    return word[:-1] if word[-1] == word[-2] and word[-1].isalpha() else word
