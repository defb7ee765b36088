"""Reduce a prompt, and each of its clauses, to the words that say what is asked."""

import re
from functools import lru_cache
from typing import NamedTuple

from sessionwatch.core.text import holds_any
from sessionwatch.detect.lines import ASKING, REQUEST_VERBS
from sessionwatch.lessons.matching import (
    CLAUSE_NEGATIONS,
    FILLER,
    NEGATIONS,
    UNSPACED,
    UNSPACED_NEGATIONS,
    stem,
    word_set,
)

NOT_WANTED = "!"
ROLES = "!<>@="  # what may open a word, to say what part it plays

# A language that is missing from these lists is compared strictly.
# Like filler, these say nothing of what is asked: courtesy, assent, and a plain "go on".
_CHATTER = word_set("""
    about actually again ah ahead alright also am another anything awesome been being but can carry cheers continue
    cool could did does doing done else ensure every everything excellent fine first forget forgot get getting go
    going good got great had has have hey hi hello hm hmm id if ill im ive just k kindly let lets lgtm like look looks
    make maybe me mind my need needed needs next nice now oh ok okay one perfect pls plz proceed quick quickly really
    remember resume retry right seems so some sorry sound sounds still sure thank thanks thats them there these they
    thing things think those thx time too try us very want was well were will would y ya yeah yep yes yet youre yup
    yea agreed agree approved approve correct exactly makes sense way keep option both all everywhere
""")
_OTHER_CHATTER = word_set("""
    al continua continúa continuar dale de del el en es esto favor gracias la las lo los por que sí si sigue un una vale
    adelante as com da do isso o obrigado os para pode prossiga segue sim um uma
    bitte danke das dem den der die ein eine einen es genau gut ist ja mach mal weiter weitermachen
    accord continuez daccord des du le les merci oui plaît sil te une vas vous
    avanti grazie il sì va bene tak dalej doorgaan evet tamam devam
    да давай дальше ок пожалуйста продолжай продолжи спасибо хорошо
    네 응 예 계속 좋아 좋아요 계속해 계속해줘 진행해 진행해줘
""")
_EMPTY = FILLER | _CHATTER | _OTHER_CHATTER
# The same, in scripts that have no spaces. Longer ones come first.
UNSPACED_FILLER = """
    お願いします おねがいします 続けて 進めて ください ありがとう ございます それで はい うん お願い 了解
    继续 繼續 好的 是的 可以 谢谢 请 吧 好 嗯
""".split()
# Alone, one of these only lets the agent go on, or asks nothing in particular: "yes, fix it", "what next?".
VAGUE = word_set("fix implement show check apply start begin finish ship see take know what whats why how which where")
OBJECT_OPENERS = word_set("the a an all any our your every")  # after a clause's first word, one shows it to be a verb
# They begin a new clause.
JOINERS = word_set(
    "and then but plus afterwards also y luego pero e depois mas und dann aber et puis mais poi и потом но"
)
# What follows one of these is not wanted.
_REFUSALS = NEGATIONS | CLAUSE_NEGATIONS | {"stop", "skip", "instead", "than"}
# What follows one of these has another part to play than what precedes it.
DIRECTIONS = {
    **dict.fromkeys(word_set("before until antes vor bevor avant prima перед"), "<"),
    **dict.fromkeys(word_set("after once when después despues após nach nachdem après dopo после"), ">"),
    **dict.fromkeys(word_set("into onto over from"), "@"),
}
# After one of these verbs, "to" and "with" give a direction too.
EXCHANGES = word_set("replace switch change rename move migrate convert swap merge rebase prefer")
# One of these makes a request another one, however much else they share.
DECISIVE = word_set("off only less more fewer disable remove delete revert undo drop except un up down force myself")
# A number after one of these names a thing of the day, and is no part of the request.
NUMBERED = word_set("pr issue ticket bug task step phase item")
SYNONYMS = {
    **dict.fromkeys(word_set("open launch raise"), "create"),
    **dict.fromkeys(word_set("ran rerun execute"), "run"),
    "remove": "delete",
    "prs": "pr",
}

_UNSPACED_RUN = f"[{UNSPACED}]+"  # compiled on first use, since that takes long
_BREAK = re.compile(r"[.,;:!?](?!\S)|[\n…。、，；！？]| [-–—+&] ")
_JOINER = re.compile(rf"(?:^| )(?:{'|'.join(sorted(JOINERS))})(?= |$)", re.IGNORECASE)
_ATTACHMENT = re.compile(r"https?://\S+|\[(?:Image|Pasted)[^\]\n]{0,200}\]")
_PUNCTUATION = str.maketrans(dict.fromkeys('()[]{}"“”«»`*,;!?¿¡#@<>=|', " ") | dict.fromkeys("'’"))
_PHRASES = (("pull request", "pr"), ("never mind", ""), ("dont forget", ""), ("do not forget", ""), ("no problem", ""))
_ASKING = tuple(f" {phrase}" for phrase in ASKING)
_FOREIGN = _OTHER_CHATTER - FILLER - _CHATTER
_STEERING = _REFUSALS | DIRECTIONS.keys() | NUMBERED | EXCHANGES


class Clause(NamedTuple):
    text: str
    spelt: list[str]  # all its words, in lower case
    words: tuple[str, ...]  # stems in order, each with a sign if it is not wanted or follows a word such as "before"


def clauses_of(prompt: str) -> list[Clause]:
    """Return the clauses that ask or tell something. A bare "yes" or "go on" has none."""
    parts = _BREAK.split(_ATTACHMENT.sub("", prompt))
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
    clauses = _JOINER.split(" ".join(spelt))
    texts = _JOINER.split(text)
    if len(texts) != len(clauses):  # a joiner stood in quotes or brackets
        texts = clauses
    return [(each.strip(), words.split()) for each, words in zip(texts, clauses)]


def tells_something(words: tuple[str, ...]) -> bool:
    """Return whether the words are more than a go-ahead, or a choice among options such as "1 and 2"."""
    if _VAGUE_STEMS.issuperset(words):
        return False
    if len(words) > 1 and not words[0].isascii():
        return True
    return any(len(word.lstrip(ROLES)) > 1 and not word[-1].isdigit() for word in words)


def is_request(clause: Clause) -> bool:
    """Return whether a clause asks for something. In another language than English, any clause may."""
    words = clause.spelt
    if clause.words[0][0] == NOT_WANTED or clause.words[0] in _VERB_STEMS:
        return True
    if not OBJECT_OPENERS.isdisjoint(words[1:2]) and _telling(words[0]):
        return True
    if holds_any(f" {' '.join(words[:5])} ", _ASKING):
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
        return _with_roles(spelt, is_refusal)
    return tuple(filter(None, map(_telling, spelt)))


def _with_roles(words: list[str], is_refusal: bool) -> tuple[str, ...]:
    wanted = NOT_WANTED if is_refusal or not CLAUSE_NEGATIONS.isdisjoint(words) else ""
    direction = ""
    exchanges = not EXCHANGES.isdisjoint(words)
    found = []
    for previous, word in zip(["", *words], words):
        if word in _REFUSALS:
            wanted = NOT_WANTED
        elif word in DIRECTIONS:
            direction = DIRECTIONS[word]
        elif exchanges and word in ("to", "with", "for", "on"):
            direction = "="
        elif _telling(word) and not (previous in NUMBERED and word[-1].isdigit()):
            found.append(wanted + direction + _telling(word))
    if wanted and not any(word[0] == NOT_WANTED for word in found):  # the negation came last
        return tuple(wanted + word for word in found)
    return tuple(found)


def _unspaced_words(text: str) -> tuple[str, ...]:
    """Return the pairs of characters of a script without spaces, and any words of another script among them."""
    for filler in UNSPACED_FILLER:
        text = text.replace(filler, " ")
    wanted = NOT_WANTED if holds_any(text, UNSPACED_NEGATIONS) else ""
    found = []
    for word in re.sub(_UNSPACED_RUN, r" \g<0> ", text).split():
        if re.match(_UNSPACED_RUN, word):
            found += [word[at : at + 2] for at in range(max(1, len(word) - 1))]
        elif _telling(word):
            found.append(_telling(word))
    return tuple(wanted + word for word in found)


@lru_cache(maxsize=50_000)
def _telling(word: str) -> str:
    """Return a word without its English ending, or "" if it is filler."""
    word = word.strip(".:-_")
    word = SYNONYMS.get(word, word)
    if word in _EMPTY:
        return ""
    if word in DECISIVE or not (word.isalpha() and word.isascii()):
        return word if any(map(str.isalnum, word)) else ""
    return stem(word)


_VERB_STEMS = frozenset(map(_telling, REQUEST_VERBS))
_VAGUE_STEMS = frozenset(map(_telling, VAGUE))
