"""Find the chains of steps that several sessions share, each whole and once."""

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
        steps = [step for member in self.members for step in member.subject]
        runners = {"the user" if step.label == BY_PERSON else "the agent" for step in steps}
        return (("run by", " and ".join(sorted(runners, reverse=True))),)


class _Member(Candidate):
    @property
    def programs(self) -> tuple[str, ...]:
        if _is_of_skills(self):
            return ()
        return tuple(dict.fromkeys(label(step.text.split()) for step in self.subject if step.text))


class _Slice(NamedTuple):
    """The links `start:end` of a sequence, and so the steps `start:end + 1`."""

    sequence: Candidate
    start: int
    end: int

    def links(self) -> tuple[str, ...]:
        return self.sequence.keys[self.start : self.end]

    def places(self) -> set[tuple[str, str]]:
        """Return where its own steps were taken, leaving out those that any agent takes."""
        steps = self.sequence.subject[self.start : self.end + 1]
        return {(step.event_id or self.sequence.anchor, step.view) for step in steps if step.label != ROUTINE}


def find_chains(sequences: list[Candidate], origins: Origins) -> list[Chain]:
    """Return every chain of skills, and the commonest chains of commands. Each has one new member a session."""
    sequences = sorted(sequences, key=oldest_first)
    skills = _grow_all([sequence for sequence in sequences if _is_of_skills(sequence)], LEAST_SKILLS, origins)
    commands = _grow_all([sequence for sequence in sequences if not _is_of_skills(sequence)], LEAST_COMMANDS, origins)
    chains = [_chain(slices, SKILL_SCORE, origins) for slices in skills]
    return chains + [_chain(slices, COMMAND_SCORE, origins) for slices in commands[:MAX_COMMAND_CHAINS]]


def slices_of(sequence: Candidate) -> Iterator[Candidate]:
    """Yield every part of a sequence that a chain's member may have been."""
    for start in range(len(sequence.keys)):
        for end in range(start + 1, len(sequence.keys) + 1):
            yield _member(_Slice(sequence, start, end), sequence.score)


def _is_of_skills(sequence: Candidate) -> bool:
    return sequence.subject[0].view == COMMAND_NAME


def _grow_all(sequences: list[Candidate], least_steps: int, origins: Origins) -> list[list[_Slice]]:
    """Grow each shortest slice, the commonest first. A step that is in one chain can be in no other."""
    seeds: dict[tuple[str, ...], list[_Slice]] = {}
    for sequence in sequences:
        for start in range(len(sequence.subject) - least_steps + 1):
            piece = _Slice(sequence, start, start + least_steps - 1)
            seeds.setdefault(piece.links(), []).append(piece)
    repeated = [slices for slices in seeds.values() if len(slices) > 1]
    taken_places: set[tuple[str, str]] = set()
    taken_links: set[str] = set()
    chains = []
    for seed in sorted(repeated, key=lambda slices: -_sessions(slices, origins)):
        if not taken_links.isdisjoint(seed[0].links()) or not seed[0].places():
            continue
        free = [piece for piece in seed if taken_places.isdisjoint(piece.places())]
        if _sessions(free, origins) < 2:
            continue
        chains.append(_grown(free, origins))
        taken_links.update(chains[-1][0].links())
        for piece in free + chains[-1]:
            taken_places |= piece.places()
    return chains


def _grown(slices: list[_Slice], origins: Origins) -> list[_Slice]:
    least = max(2, KEPT_SHARE * _sessions(slices, origins))
    while True:
        longer: dict[tuple[str, ...], list[_Slice]] = {}
        for sequence, start, end in slices:
            for piece in (_Slice(sequence, start, end + 1), _Slice(sequence, start - 1, end)):
                if piece.start >= 0 and piece.end <= len(sequence.keys):
                    longer.setdefault(piece.links(), []).append(piece)
        best = max(longer.values(), key=lambda each: _sessions(each, origins), default=[])
        if _sessions(best, origins) < least:
            return slices
        slices = best


def _sessions(slices: list[_Slice], origins: Origins) -> int:
    return count_sessions([piece.sequence for piece in slices], origins)


def _chain(slices: list[_Slice], score: float, origins: Origins) -> Chain:
    score = lifted(score, _sessions(slices, origins))
    members: dict[str, Candidate] = {}
    for piece in slices:
        session = piece.sequence.session
        members.setdefault(origins.get(session, session), _member(piece, score))
    return Chain(members.values(), origins)


def _member(piece: _Slice, score: float) -> Candidate:
    sequence, start, end = piece
    return _Member(
        chain_anchor(sequence.subject[start].event_id or sequence.anchor, piece.links()),
        sequence.kind,
        score,
        session=sequence.session,
        host=sequence.host,
        timestamp=sequence.timestamp,
        keys=piece.links(),
        subject=sequence.subject[start : end + 1],
    )
