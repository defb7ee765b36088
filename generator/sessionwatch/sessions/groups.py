"""A group is the candidates, in two or more sessions, that look like repeats of one thing."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from sessionwatch.core.candidates import Candidate
from sessionwatch.core.startup import digest

Item = TypeVar("Item")
Key = TypeVar("Key")
Origins = Mapping[str, str]  # gives a session and its forks one name
Details = tuple[tuple[str, str], ...]


class Group:
    """Its text is raw, like a candidate's, and is there once its members have theirs."""

    def __init__(self, members: Iterable[Candidate], origins: Origins) -> None:
        self.members = sorted(members, key=oldest_first)
        self.sessions = count_sessions(self.members, origins)
        self.family = self.members[0].family
        self.anchor = "g-" + digest(self.members[0].anchor)

    @property
    def lead(self) -> Candidate:
        """The member that stands for the group."""
        return max(self.members, key=lambda member: (member.score, member.timestamp))

    @property
    def wording(self) -> str:
        """What the members share: a request, an error or a chain of steps."""
        return self.wording_of(self.lead)

    @property
    def details(self) -> Details:
        """Labelled lines that help to judge it."""
        return ()

    def wording_of(self, member: Candidate) -> str:
        """Return a member's own words for what the group shares."""
        return member.excerpt

    def is_whole(self, member: Candidate) -> bool:
        """Return whether the wording says all that this member does."""
        return True


def lists_by(items: Iterable[Item], key: Callable[[Item], Key]) -> defaultdict[Key, list[Item]]:
    """Return the items that share each key, in their order."""
    found = defaultdict(list)
    for item in items:
        found[key(item)].append(item)
    return found


def count_sessions(candidates: Iterable[Candidate], origins: Origins) -> int:
    return len({origins.get(candidate.session, candidate.session) for candidate in candidates})


def oldest_first(candidate: Candidate) -> tuple[str, str]:
    return candidate.timestamp, candidate.anchor


def lifted(score: float, sessions: int, share: float = 0.45) -> float:
    """Return the score of a candidate seen in so many sessions: it gains up to `share` of its distance from 1."""
    return score + (1 - score) * (1 - 1 / sessions) * share
