"""Which lessons are about one thing. The model judges meaning; this only shortlists, and catches near repeats."""

import heapq
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, pairwise, zip_longest
from typing import Generic, TypeVar

from sessionwatch.lessons.lesson import Lesson

T = TypeVar("T")


def word_set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # scripts whose words we cannot tell apart
FILLER = word_set("""
    a always an and any are as at be by do for here i in is it its of on our please should that the their then this to
    use used uses using we with you your
""")
NEGATIONS = word_set("""
    no not dont doesnt didnt never without avoid cant cannot shouldnt mustnt wont isnt arent
    nunca sin não nao sem statt anstatt ohne kein keine keinen ne sans jamais non mai senza geen
    не нет без никогда вместо
""")
# These may stand anywhere in a clause, and turn all of it round.
CLAUSE_NEGATIONS = word_set("nicht nie niemals pas niet nooit inte ikke 마 마세요 말고 않 안")
UNSPACED_NEGATIONS = ("ない", "なく", "ません", "やめ", "禁止", "不", "别", "別", "勿", "没")

_BY_CHARACTER = f"{UNSPACED}\uac00-\ud7af"  # Korean too, whose words change their endings
_WORD = re.compile(rf"(?<![\w-])--?[A-Za-z][\w-]*|[{_BY_CHARACTER}]|(?:(?![{_BY_CHARACTER}])[^\W_])+(?:\+\+|#)?")
_IN_ANY_LESSON = word_set("call must run running when whenever")
# Words that turn a lesson round. A near repeat may add or drop other words, but none of these.
_TURNS = word_set("not after before except only or unless until first last off stop skip disable remove wrong")
_NEGATING_PHRASE = re.compile(
    r"n['’]t\b|\b(?:instead of|rather than|over)\b|" + "|".join(UNSPACED_NEGATIONS), re.IGNORECASE
)
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s|\n")
_MOSTLY, _PARTLY = 0.8, 0.35
_NEAR, _FAIRLY_NEAR = 0.7, 0.5  # the least share of the longer text's words that the shorter must have


def terms(text: str) -> list[str]:
    """Return the words that carry the meaning, in order and without their endings. A flag stays exactly as it is."""
    found = []
    for word in _WORD.findall(_NEGATING_PHRASE.sub(" not ", unicodedata.normalize("NFKC", text))):
        folded = word.casefold()
        if word.startswith("-"):
            found.append(word)
        elif folded in NEGATIONS or folded in CLAUSE_NEGATIONS:
            found.append("not")
        elif folded not in FILLER and folded not in _IN_ANY_LESSON:
            found.append(stem(folded))
    return found


def nearly_repeats(one: Lesson, other: Lesson) -> bool:
    """Say whether two lessons are the same but for a few added words. A swapped or moved word could be the point."""
    if not one.action or not other.action:
        return False
    has_near_action = _is_near(terms(one.action), terms(other.action), _NEAR)
    return has_near_action and _is_near(terms(one.trigger), terms(other.trigger), _FAIRLY_NEAR)


def are_opposed(one: Lesson, other: Lesson) -> bool:
    """Say whether one rules out what the other asks for, or they differ in before and after."""
    mine, yours = _order_words(one), _order_words(other)
    return _rules_out(one, other) or _rules_out(other, one) or bool(mine and yours and mine != yours)


def restates(prose: Lesson, lesson: Lesson) -> bool:
    """Say whether prose that opens with a rule, and goes on to explain it, holds this lesson in any order of words."""
    wanted = set(terms(lesson.action)) - {"not"}
    opening = set(terms(_SENTENCE_END.split(prose.action)[0])) - {"not"}
    whole = set(terms(" ".join([wording(prose), *prose.steps])))
    if len(wanted) < 2 or are_opposed(prose, lesson):
        return False
    return len(wanted & whole) >= _MOSTLY * len(wanted) and len(wanted & opening) >= _PARTLY * len(opening)


def says(passage: str, statement: str) -> bool:
    """Say whether one sentence of `passage` nearly repeats `statement`."""
    wanted = terms(statement)
    without_labels = (sentence.rpartition("**:")[2] for sentence in _SENTENCE_END.split(passage))
    return len(wanted) >= 2 and any(_is_near(wanted, terms(sentence), _FAIRLY_NEAR) for sentence in without_labels)


class Index(Generic[T]):
    """Ranks items by the rare words that their text shares with a query."""

    def __init__(self, items: Iterable[tuple[T, str]] = ()) -> None:
        self.items: list[T] = []
        self.words: list[set[str]] = []
        self.postings: dict[str, list[int]] = {}
        for item, text in items:
            self.add(item, text)

    def add(self, item: T, text: str) -> None:
        words = set(terms(text)) - {"not"}
        for word in words:
            self.postings.setdefault(word, []).append(len(self.items))
        self.items.append(item)
        self.words.append(words)

    def nearest(self, query: str, most: int) -> list[T]:
        return [self.items[place] for place in self._places(query, most)]

    def nearest_to_any(self, queries: Iterable[str], most: int) -> list[T]:
        """Return up to `most` for each query: every query's best, then every query's second best, and so on."""
        rounds = zip_longest(*(self._places(query, most) for query in queries))
        return [self.items[place] for place in dict.fromkeys(chain.from_iterable(rounds)) if place is not None]

    def _places(self, query: str, most: int) -> list[int]:
        scores: Counter[int] = Counter()
        for word in sorted(set(terms(query))):
            places = self.postings.get(word, ())
            weight = round(100 * math.log(1 + len(self.items) / (len(places) or 1)) ** 2)
            scores.update(dict.fromkeys(places, weight))
        return heapq.nlargest(most, scores, key=lambda place: scores[place] / math.sqrt(len(self.words[place]) + 8))


def index_lessons(lessons: Iterable[Lesson]) -> Index[Lesson]:
    return Index((lesson, wording(lesson)) for lesson in lessons)


def wording(lesson: Lesson) -> str:
    return " ".join([lesson.pattern, lesson.trigger, lesson.action, lesson.diagnostic, lesson.text("title")])


def find_twin(index: Index[Lesson], lesson: Lesson) -> Lesson | None:
    """Return another lesson in the index that this one nearly repeats."""
    nearest = index.nearest(f"{lesson.trigger} {lesson.action}", 20)
    return next((other for other in nearest if other is not lesson and nearly_repeats(lesson, other)), None)


def _rules_out(one: Lesson, other: Lesson) -> bool:
    return not (_banned(one) - _banned(other)).isdisjoint(terms(other.action))


def _banned(lesson: Lesson) -> set[str]:
    return {word for before, word in pairwise(terms(lesson.action)) if before == "not"}


def _order_words(lesson: Lesson) -> set[str]:
    return {"before", "after"}.intersection(terms(f"{lesson.trigger} {lesson.action}"))


def _is_near(one: Sequence[str], other: Sequence[str], least: float) -> bool:
    short, long = sorted((one, other), key=len)
    rest = iter(long)  # each search goes on from the last, so the words must come in the same order
    if len(short) < least * len(long) or not all(word in rest for word in short):
        return False
    added = Counter(long) - Counter(short)
    return not any(word in _TURNS or word.isdigit() or word[0] == "-" for word in added)


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """Return a word in lower case without its English ending."""
    if word in _TURNS or len(word) <= 3:
        return word
    for ending, replacement in (("ies", "y"), ("ied", "y"), ("ing", ""), ("ed", ""), ("es", ""), ("s", ""), ("e", "")):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            word = word.removesuffix(ending) + replacement
            break
    ends_doubled = word[-1] == word[-2] and word[-1].isalpha()
    return word[:-1] if ends_doubled else word
