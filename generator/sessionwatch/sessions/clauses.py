"""Reduce a prompt, and each of its clauses, to the words that say what is asked."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from sessionwatch.sessions import vocabulary
from sessionwatch.sessions.vocabulary import CLAUSE_NEGATIONS, DIRECTIONS, EXCHANGES, JOINERS, NEGATIONS, NUMBERED
from sessionwatch.shell.e1_line import holds_any

NOT_WANTED = "!"
MARKS = "!<>@="  # what may open a word, to say what part it plays

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_UNSPACED_RUN = f"[{_UNSPACED}]+"  # compiled on first use, since that takes long
_BREAK = re.compile(r"[.,;:!?](?!\S)|[\n…。、，；！？]| [-–—+&] ")
_JOINER = re.compile(rf"(?:^| )(?:{'|'.join(sorted(JOINERS))})(?= |$)", re.IGNORECASE)
_ATTACHMENT = re.compile(r"https?://\S+|\[(?:Image|Pasted)[^\]\n]{0,200}\]")
_PUNCTUATION = str.maketrans(dict.fromkeys('()[]{}"“”«»`*,;!?¿¡#@<>=|', " ") | dict.fromkeys("'’"))
_PHRASES = (("pull request", "pr"), ("never mind", ""), ("dont forget", ""), ("do not forget", ""), ("no problem", ""))
_ASKING = tuple(f" {phrase}" for phrase in vocabulary.ASKING)
_FOREIGN = vocabulary.OTHER_FILLER - vocabulary.ENGLISH_FILLER
_STEERING = NEGATIONS | CLAUSE_NEGATIONS | DIRECTIONS.keys() | NUMBERED | EXCHANGES


class Clause(NamedTuple):
    text: str
    spelt: list[str]  # all its words, in lower case
    words: tuple[str, ...]  # stems in order, each marked if it is not wanted or follows a word such as "before"


def clauses_of(prompt: str) -> list[Clause]:
    """Return the clauses that ask or tell something. A bare "yes" or "go on" has none."""
    if "://" in prompt or "[" in prompt:
        prompt = _ATTACHMENT.sub("", prompt)
    parts = _BREAK.split(prompt)
    plain = "\n".join(parts).lower().translate(_PUNCTUATION)
    for phrase, short in _PHRASES:
        plain = plain.replace(phrase, short)
    found = []
    for part, plain_part in zip(parts, plain.split("\n")):
        is_refusal = False
        for text, spelt in _between_joiners(part, plain_part.split()):
            words = _telling_words(spelt, is_refusal)
            if words and _is_about_the_person(spelt):
                words = (*words, "myself")
            if words:
                found.append(Clause(text, spelt, words))
                is_refusal = words[0][0] == NOT_WANTED  # "don't commit and push" wants neither
    return found


def _between_joiners(text: str, spelt: list[str]) -> list[tuple[str, list[str]]]:
    if JOINERS.isdisjoint(spelt):
        return [(text.strip(), spelt)]
    clauses: list[list[str]] = [[]]
    for word in spelt:
        if word in JOINERS:
            clauses.append([])
        else:
            clauses[-1].append(word)
    texts = _JOINER.split(text)
    if len(texts) != len(clauses):  # a joiner stood in quotes or brackets
        texts = [" ".join(words) for words in clauses]
    return [(each.strip(), words) for each, words in zip(texts, clauses)]


def tells_something(words: tuple[str, ...]) -> bool:
    """Return whether the words are more than a go-ahead, or a choice among options such as "1 and 2"."""
    if _VAGUE_STEMS.issuperset(words):
        return False
    if len(words[0]) > 2 and words[0].isalpha():  # as most are
        return True
    if len(words) > 1 and not words[0].isascii():
        return True
    return any(len(word.lstrip(MARKS)) > 1 and not word[-1].isdigit() for word in words)


def is_request(clause: Clause) -> bool:
    """Return whether a clause asks for something. In another language than English, any clause may."""
    words = clause.spelt
    if clause.words[0][0] == NOT_WANTED or clause.words[0] in _VERB_STEMS:
        return True
    if not vocabulary.OBJECT_OPENERS.isdisjoint(words[1:2]) and _stem(words[0]):
        return True
    opening = f" {' '.join(words[:5])} "
    if holds_any(opening, _ASKING):
        return True
    return not _FOREIGN.isdisjoint(words) or (not clause.text.isascii() and not clause.words[0].isascii())


def _is_about_the_person(spelt: list[str]) -> bool:
    """Return whether a clause is like "I'll open a PR" or "I merged it", which ask the agent for nothing."""
    if spelt[0] in ("ill", "ive"):
        return True
    if spelt[0] != "i" or len(spelt) < 2:
        return False
    return spelt[1] == "will" or (spelt[1].endswith("ed") and spelt[1] not in ("need", "asked", "wanted"))


def _telling_words(spelt: list[str], is_refusal: bool) -> tuple[str, ...]:
    text = " ".join(spelt)
    if not text.isascii() and re.search(_UNSPACED_RUN, text):
        return _unspaced_words(text)
    if is_refusal or not _STEERING.isdisjoint(spelt):
        return _marked(spelt, is_refusal)
    return tuple(filter(None, map(_stem, spelt)))


def _marked(words: list[str], is_refusal: bool) -> tuple[str, ...]:
    wanted = ""
    if is_refusal or not CLAUSE_NEGATIONS.isdisjoint(words):
        wanted = NOT_WANTED
    direction = ""
    exchanges = not EXCHANGES.isdisjoint(words)
    found = []
    for previous, word in zip(["", *words], words):
        if word in NEGATIONS or word in CLAUSE_NEGATIONS:
            wanted = NOT_WANTED
        elif word in DIRECTIONS:
            direction = DIRECTIONS[word]
        elif exchanges and word in ("to", "with", "for", "on"):
            direction = "="
        elif _stem(word) and not (previous in NUMBERED and word[-1].isdigit()):
            found.append(wanted + direction + _stem(word))
    if wanted and not any(word[0] == NOT_WANTED for word in found):  # the negation came last
        return tuple(wanted + word for word in found)
    return tuple(found)


def _unspaced_words(text: str) -> tuple[str, ...]:
    """Return the pairs of characters of a script without spaces, and any words of another script among them."""
    for filler in vocabulary.UNSPACED_FILLER:
        text = text.replace(filler, " ")
    wanted = ""
    if any(negation in text for negation in vocabulary.UNSPACED_NEGATIONS):
        wanted = NOT_WANTED
    found = []
    for word in re.sub(_UNSPACED_RUN, r" \g<0> ", text).split():
        if re.match(_UNSPACED_RUN, word):
            found += [word[at : at + 2] for at in range(max(1, len(word) - 1))]
        elif _stem(word):
            found.append(_stem(word))
    return tuple(wanted + word for word in found)


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    """Return a word without its English ending, or "" if it is filler."""
    word = word.strip(".:-_")
    word = vocabulary.SYNONYMS.get(word, word)
    if word in vocabulary.FILLER:
        return ""
    if word in vocabulary.DECISIVE or not (word.isalpha() and word.isascii()):
        return word if any(map(str.isalnum, word)) else ""
    for ending in ("ing", "ed", "es", "s", "e"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            word = word.removesuffix(ending)
            break
    if len(word) > 3 and word[-1] == word[-2]:  # committed, running
        return word[:-1]
    return word


_VERB_STEMS = frozenset(map(_stem, vocabulary.REQUEST_VERBS))
_VAGUE_STEMS = frozenset(map(_stem, vocabulary.VAGUE))
