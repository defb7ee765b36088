"""Join the candidates of many sessions: what comes back in other sessions matters more."""

from __future__ import annotations

from collections import Counter
from itertools import chain

from sessionwatch.core.candidates import ARROW, CORRECTIONS, WORKFLOWS
from sessionwatch.detect.cues import words_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from sessionwatch.core.candidates import Candidate

MAX_COMMAND_SEQUENCES = 5
MIN_SHARED_WORDS = 2
KEY_WORDS = 3
GROUPS_PER_WORD = 8

_FILLER_WORDS = """
    . a about again all also always an and any are as at be been but by can could did do does dont for from get had
    has have here how i if in instead into is it its just let lets like make me more my need never no not now of ok on
    one only or our out please project repo should so stop that thats the them then there these they this to too up us
    use used uses using want was we were what when which why will with would yes you your
"""
_FILLER = frozenset(_FILLER_WORDS.split())


def apply_recurrence(candidates: list[Candidate], origins: Mapping[str, str]) -> list[Candidate]:
    """Sets `group`, `sessions` and `score`. `origins` gives the sessions that are forks of each other one name."""
    _group_corrections([each for each in candidates if each.family == CORRECTIONS])
    groups: dict[tuple[str, str], list[Candidate]] = {}
    for each in candidates:
        if each.keys:
            each.group = each.keys[0]
        groups.setdefault((each.family, each.group or each.anchor), []).append(each)
    for members in groups.values():
        sessions = len({origins.get(each.session, each.session) for each in members})
        for each in members:
            each.sessions = sessions
            each.score += (1 - each.score) * _lift(each, sessions)
    workflows = [members for (family, _), members in groups.items() if family == WORKFLOWS]
    others = [each for each in candidates if each.family != WORKFLOWS]
    return others + [each for members in _distinct(workflows) for each in _one_per_session(members)]


def _lift(candidate: Candidate, sessions: int) -> float:
    """The share of its distance from 1 that a score gains. People repeat harmless prompts too, so those gain less."""
    repeats = 1 - 1 / sessions
    return repeats * (0.3 if candidate.family == CORRECTIONS and candidate.score < 0.4 else 0.45)


def _group_corrections(corrections: list[Candidate]) -> None:
    """Each joins an earlier correction with which it shares half of its telling words, or founds a group.

    Only groups that share one of its rarest words are tried, which keeps this linear.
    """
    words = {each.anchor: _telling_words(each.excerpt) for each in corrections}
    counts = Counter(chain.from_iterable(words.values()))
    rarity = {word: place for place, word in enumerate(sorted(sorted(counts), key=counts.__getitem__))}
    unshared = {word for word, count in counts.items() if count == 1}
    founders: dict[str, list[str]] = {}
    for each in sorted(corrections, key=lambda each: (each.timestamp, each.anchor)):
        own = words[each.anchor]
        keys = sorted(own - unshared, key=rarity.__getitem__)[:KEY_WORDS]
        tried = dict.fromkeys([anchor for key in keys for anchor in founders.get(key, ())[-GROUPS_PER_WORD:]])
        each.group = next((anchor for anchor in tried if _are_alike(own, words[anchor])), each.anchor)
        for key in keys if each.group == each.anchor else ():
            founders.setdefault(key, []).append(each.anchor)


def _are_alike(ours: frozenset[str], theirs: frozenset[str]) -> bool:
    shared = len(ours & theirs)
    return shared >= MIN_SHARED_WORDS and 4 * shared >= len(ours) + len(theirs)


def _telling_words(text: str) -> frozenset[str]:
    words = set(words_of(text[:300])) - _FILLER
    if not text.isascii() and max(text[:300]) >= "\u3000":  # scripts without spaces are compared by pairs of characters
        unspaced = {word for word in words if max(word) >= "\u3000"}
        words = (words - unspaced) | {word[at : at + 2] for word in unspaced for at in range(len(word) - 1)}
    return frozenset(words)


def _distinct(workflows: list[list[Candidate]]) -> list[list[Candidate]]:
    """Every skill sequence, and the commonest command sequences that are not mere shifts of each other."""
    skills = [members for members in workflows if not members[0].programs]
    chosen: list[tuple[set[str], list[Candidate]]] = []
    for members in sorted(workflows, key=lambda members: (-members[0].sessions, members[0].excerpt)):
        if len(chosen) == MAX_COMMAND_SEQUENCES or members[0].sessions < 2:
            break
        steps = set(members[0].excerpt.split(ARROW))
        if members[0].programs and all(len(steps & other) < 2 for other, _ in chosen):
            chosen.append((steps, members))
    return skills + [members for _, members in chosen]


def _one_per_session(members: list[Candidate]) -> list[Candidate]:
    return list({each.session: each for each in reversed(members)}.values())[::-1]
