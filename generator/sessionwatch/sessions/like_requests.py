"""Group the prompts that ask for one thing in like words, as a whole or in one clause."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, combinations

from sessionwatch.core import events
from sessionwatch.core.candidates import Candidate
from sessionwatch.core.redaction import redact
from sessionwatch.detect.lines import GAP, gist, without_log_lines
from sessionwatch.sessions.clauses import DECISIVE, ROLES, clauses_of, is_request, tells_something
from sessionwatch.sessions.groups import Group, Origins, count_sessions, lifted, oldest_first

MAX_COMPARED_CHARS = 400
SHARED_PART = 0.66  # of the longer of two like wordings
LEAST_WORDS_OF_A_TEMPLATE = 8  # fewer may be all that is left of two unlike logs
KEY_WORDS = 4
TRIED_PER_KEY = 6
LEAST_LIFTED_SCORE = 0.25


@dataclass(eq=False, slots=True)
class _Wording:
    """One set of telling words, and the prompts that use it."""

    words: frozenset[str]
    order: tuple[str, ...]
    texts: dict[Candidate, str] = field(default_factory=dict)  # each prompt, with its own text for these words
    whole: set[Candidate] = field(default_factory=set)  # those that say nothing else


class LikeRequests(Group):
    def __init__(self, texts: dict[Candidate, str], founder: _Wording, origins: Origins) -> None:
        super().__init__(texts, origins)
        self._texts = texts
        self._founder = founder

    @cached_property
    def lead(self) -> Candidate:
        """A member that has the commonest spelling of the commonest wording."""
        typical = [member for member in self.members if member in self._founder.texts] or self.members
        spellings = Counter(_plainly(self._texts[member]) for member in typical)

        def rank(member: Candidate) -> tuple[int, bool, float, str]:
            return spellings[_plainly(self._texts[member])], self.is_whole(member), member.score, member.timestamp

        return max(typical, key=rank)

    def is_whole(self, member: Candidate) -> bool:
        return member in self._founder.whole

    def wording_of(self, member: Candidate) -> str:
        """Return a member's own words for the request. Apart from its prompt, a clause may not be known as a secret."""
        text, safe = self._texts[member], redact(member.excerpt)
        return text if safe == member.excerpt or text in safe else safe


def group_requests(prompts: list[Candidate], origins: Origins) -> list[LikeRequests]:
    """Return the groups, and raise their members' scores. A prompt joins the weightiest group that it fits."""
    clusters = _clusters(_wordings(sorted(prompts, key=oldest_first)))
    clusters.sort(key=lambda cluster: _weight(cluster, origins), reverse=True)
    taken: set[Candidate] = set()
    groups = []
    for cluster in clusters:
        texts: dict[Candidate, str] = {}
        for wording in reversed(cluster):
            texts |= {prompt: text for prompt, text in wording.texts.items() if prompt not in taken}
        whole = [prompt for wording in cluster for prompt in wording.whole - taken]
        if _is_a_habit(cluster[0], count_sessions(texts, origins), count_sessions(whole, origins)):
            taken.update(texts)
            groups.append(LikeRequests(texts, cluster[0], origins))
            _lift(groups[-1])
    return groups


def _wordings(prompts: list[Candidate]) -> list[_Wording]:
    found: dict[frozenset[str], _Wording] = {}

    def add(order: tuple[str, ...], prompt: Candidate, text: str) -> _Wording:
        words = frozenset(order)
        if words not in found:
            found[words] = _Wording(words, order)
        found[words].texts[prompt] = text
        return found[words]

    for prompt in prompts:
        text = prompt.excerpt
        compared = gist(without_log_lines(text), MAX_COMPARED_CHARS)
        if prompt.subject[0].event_kind == events.SKILL and not _has_words(compared.partition(" ")[2]):
            continue  # `/review 12` asks for nothing that the skill does not do already
        is_cut = len(compared) != len(text) or f" {GAP} " in text
        clauses = clauses_of(compared)
        if len(clauses) > 1 or is_cut:
            for clause in clauses:
                if len(clause.words) > 1 and is_request(clause) and tells_something(clause.words):
                    add(clause.words, prompt, clause.text)
        every_word = tuple(chain.from_iterable(clause.words for clause in clauses))
        if not is_cut and tells_something(every_word):
            add(every_word, prompt, text).whole.add(prompt)
        elif len(every_word) >= LEAST_WORDS_OF_A_TEMPLATE:
            add(every_word, prompt, text)
    return list(found.values())


def _has_words(text: str) -> bool:
    return any(tells_something(clause.words) for clause in clauses_of(text))


def _clusters(wordings: list[_Wording]) -> list[list[_Wording]]:
    """Let each wording, the commonest first, join the first founder that it is like, or found a cluster.

    It is compared only with a few founders that share two of its rarest words, which keeps this linear.
    """
    counts = Counter(chain.from_iterable(wording.words for wording in wordings))
    rarity = {word: place for place, word in enumerate(sorted(sorted(counts), key=counts.__getitem__))}
    unshared = {word for word, count in counts.items() if count == 1}
    by_key: dict[tuple[str, str], list[list[_Wording]]] = {}
    clusters = []
    for wording in sorted(wordings, key=lambda each: (-len(each.texts), len(each.words))):
        shared = wording.words - unshared
        keys: list[tuple[str, str]] = []
        if len(shared) >= SHARED_PART * len(wording.words):
            keys = list(combinations(sorted(shared, key=rarity.__getitem__)[:KEY_WORDS], 2))
        if cluster := _first_like(wording, [by_key[key] for key in keys if key in by_key]):
            cluster.append(wording)
            continue
        clusters.append([wording])
        for key in keys:
            founders = by_key.setdefault(key, [])
            if len(founders) < TRIED_PER_KEY:
                founders.append(clusters[-1])
    return [cluster for cluster in clusters if len(cluster) > 1 or len(cluster[0].texts) > 1]


def _first_like(wording: _Wording, lists: list[list[list[_Wording]]]) -> list[_Wording] | None:
    for cluster in chain.from_iterable(lists):
        if _are_alike(wording, cluster[0]) and all(_agree(wording, other) for other in cluster[1:TRIED_PER_KEY]):
            return cluster
    return None


def _are_alike(ours: _Wording, theirs: _Wording) -> bool:
    """Return whether `ours` may join `theirs`. Two shared words will do only if ours is a case of theirs."""
    shared = ours.words & theirs.words
    if len(shared) < SHARED_PART * max(len(ours.words), len(theirs.words)):
        return False
    if len(shared) == 2:
        has_same_aim = ours.order[0] == theirs.order[0] or any(word[0] in ROLES for word in shared)
        if shared != theirs.words or not has_same_aim:
            return False
    return _agree(ours, theirs)


def _agree(ours: _Wording, theirs: _Wording) -> bool:
    """Return whether the words that only one of them has leave the request the same."""
    only_ours, only_theirs = ours.words - theirs.words, theirs.words - ours.words
    differing = [word.lstrip(ROLES) for word in only_ours | only_theirs]
    if not DECISIVE.isdisjoint(differing) or len(set(differing)) < len(differing):
        return False
    return _slots(ours, only_ours).isdisjoint(_slots(theirs, only_theirs))


def _slots(wording: _Wording, own_words: frozenset[str]) -> set[str]:
    """Return the shared word before each of its own. Two words in one slot are alternatives: tabs, or spaces."""
    slots = set()
    last_shared = ""
    for word in wording.order:
        if word in own_words:
            slots.add(last_shared)
        else:
            last_shared = word
    return slots


def _weight(cluster: list[_Wording], origins: Origins) -> tuple[int, int]:
    sessions = count_sessions(chain.from_iterable(wording.texts for wording in cluster), origins)
    return sessions * min(len(cluster[0].words), 3), sum(len(wording.whole) for wording in cluster)


def _is_a_habit(founder: _Wording, sessions: int, whole_sessions: int) -> bool:
    """Return whether a cluster is a group. Two words within two longer prompts are most often chance."""
    return sessions > 2 or whole_sessions > 1 or (sessions > 1 and len(founder.words) > 2)


def _lift(group: LikeRequests) -> None:
    """People repeat harmless prompts too, so weak ones gain less, and the weakest nothing."""
    for member in group.members:
        if member.score >= LEAST_LIFTED_SCORE:
            member.score = lifted(member.score, group.sessions, 0.3 if member.score < 0.4 else 0.45)


def _plainly(text: str) -> str:
    return " ".join(text.lower().rstrip(".?!").split())
