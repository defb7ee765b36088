"""Find the chains of steps that several sessions share, each whole and once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from sessionwatch.core.candidates import Candidate
from sessionwatch.detect.lines import COMMAND_NAME
from sessionwatch.detect.workflows import BY_PERSON, LEAST_COMMANDS, LEAST_SKILLS, ROUTINE, SKILL_SCORE, chain_anchor
from sessionwatch.sessions.groups import Details, Group, Origins, count_sessions, lifted, oldest_first
from sessionwatch.shell.programs import label

MAX_COMMAND_CHAINS = 5
COMMAND_SCORE = 0.3
KEPT_SHARE = 0.6  # of a chain's sessions, in which one more step must follow for the chain to grow by it


class Chain(Group):
    @property
    def details(self) -> Details:
        steps = Counter(step.label == BY_PERSON for member in self.members for step in member.subject)
        if not steps[True]:
            return (("run by", "the agent"),)
        if not steps[False]:
            return (("run by", "the user"),)
        return (("run by", "the user and the agent"),)


class _Member(Candidate):
    @property
    def programs(self) -> tuple[str, ...]:
        if _is_of_skills(self):
            return ()
        return tuple(dict.fromkeys(label(step.text.split()) for step in self.subject if step.text))


class _Stretch(NamedTuple):
    """The links `start:end` of a trail, and so the steps `start:end + 1`."""

    trail: Candidate
    start: int
    end: int

    def links(self) -> tuple[str, ...]:
        return self.trail.keys[self.start : self.end]

    def places(self) -> set[tuple[str, str]]:
        """Return where its own steps were taken, leaving out those that any agent takes."""
        steps = self.trail.subject[self.start : self.end + 1]
        return {(step.event_id or self.trail.anchor, step.view) for step in steps if step.label != ROUTINE}


def find_chains(trails: list[Candidate], origins: Origins) -> list[Chain]:
    """Return every chain of skills, and the commonest chains of commands. Each has one new member a session."""
    trails = sorted(trails, key=oldest_first)
    skills = _grow_all([trail for trail in trails if _is_of_skills(trail)], LEAST_SKILLS, origins)
    commands = _grow_all([trail for trail in trails if not _is_of_skills(trail)], LEAST_COMMANDS, origins)
    chains = [_chain(stretches, SKILL_SCORE, origins) for stretches in skills]
    return chains + [_chain(stretches, COMMAND_SCORE, origins) for stretches in commands[:MAX_COMMAND_CHAINS]]


def stretches_of(trail: Candidate) -> Iterator[Candidate]:
    """Yield every part of a trail that a chain's member may have been."""
    for start in range(len(trail.keys)):
        for end in range(start + 1, len(trail.keys) + 1):
            yield _member(_Stretch(trail, start, end), trail.score)


def _is_of_skills(trail: Candidate) -> bool:
    return trail.subject[0].view == COMMAND_NAME


def _grow_all(trails: list[Candidate], least_steps: int, origins: Origins) -> list[list[_Stretch]]:
    """Grow each shortest stretch, the commonest first. A step that is in one chain can be in no other."""
    seeds: dict[tuple[str, ...], list[_Stretch]] = {}
    for trail in trails:
        for start in range(len(trail.subject) - least_steps + 1):
            stretch = _Stretch(trail, start, start + least_steps - 1)
            seeds.setdefault(stretch.links(), []).append(stretch)
    repeated = [stretches for stretches in seeds.values() if len(stretches) > 1]
    taken_places: set[tuple[str, str]] = set()
    taken_links: set[str] = set()
    chains = []
    for seed in sorted(repeated, key=lambda stretches: -_sessions(stretches, origins)):
        if not taken_links.isdisjoint(seed[0].links()) or not seed[0].places():
            continue
        free = [stretch for stretch in seed if taken_places.isdisjoint(stretch.places())]
        if _sessions(free, origins) < 2:
            continue
        chains.append(_grown(free, origins))
        taken_links.update(chains[-1][0].links())
        for stretch in free + chains[-1]:
            taken_places |= stretch.places()
    return chains


def _grown(stretches: list[_Stretch], origins: Origins) -> list[_Stretch]:
    least = max(2, KEPT_SHARE * _sessions(stretches, origins))
    while True:
        longer: dict[tuple[str, ...], list[_Stretch]] = {}
        for trail, start, end in stretches:
            for stretch in (_Stretch(trail, start, end + 1), _Stretch(trail, start - 1, end)):
                if stretch.start >= 0 and stretch.end <= len(trail.keys):
                    longer.setdefault(stretch.links(), []).append(stretch)
        best = max(longer.values(), key=lambda each: _sessions(each, origins), default=[])
        if _sessions(best, origins) < least:
            return stretches
        stretches = best


def _sessions(stretches: list[_Stretch], origins: Origins) -> int:
    return count_sessions([stretch.trail for stretch in stretches], origins)


def _chain(stretches: list[_Stretch], score: float, origins: Origins) -> Chain:
    score = lifted(score, _sessions(stretches, origins))
    members: dict[str, Candidate] = {}
    for stretch in stretches:
        session = stretch.trail.session
        members.setdefault(origins.get(session, session), _member(stretch, score))
    return Chain(members.values(), origins)


def _member(stretch: _Stretch, score: float) -> Candidate:
    trail, start, end = stretch
    return _Member(
        chain_anchor(trail.subject[start].event_id or trail.anchor, stretch.links()),
        trail.kind,
        score,
        session=trail.session,
        host=trail.host,
        timestamp=trail.timestamp,
        keys=stretch.links(),
        subject=trail.subject[start : end + 1],
    )
