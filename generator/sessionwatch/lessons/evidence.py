"""Evidence is a set of sessions, so that nothing counts one twice. Confidence follows from it, and fades."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date
from typing import Any, NamedTuple

from sessionwatch.formats.spelling import parse_day
from sessionwatch.formats.yamlfile import inline

PROPOSAL_CONFIDENCE = 0.7
PROPOSAL_EVIDENCE = 3
DECAY_PER_WEEK = 0.02
ARCHIVE_BELOW = 0.2

_STEPS = ((5, 0.85), (3, 0.7), (2, 0.5))  # from this many sessions on, this confidence
_AT_FIRST = 0.3


class Sighting(NamedTuple):
    """One session's support for a lesson. `session` and `anchors` are hashes (`core.startup.digest` of the ids)."""

    session: str
    date: str
    anchors: frozenset[str]

    @classmethod
    def from_stored(cls, item: dict[str, Any]) -> Sighting:
        anchors = frozenset(map(str, item.get("anchors") or ()))
        return cls(str(item["session"]), str(parse_day(item.get("date")) or ""), anchors)

    @property
    def hashes(self) -> tuple[str, ...]:
        return (self.session, *self.anchors)

    def stored(self) -> dict[str, Any]:
        return inline(session=self.session, date=self.date, anchors=sorted(self.anchors))


def unite(sightings: Iterable[Sighting]) -> list[Sighting]:
    """Return one sighting for each session, whatever their order. Those that share an anchor are forks of one."""
    groups: dict[str, frozenset[Sighting]] = {}  # by each of their sessions and anchors
    for sighting in sightings:
        touched = {groups[key] for key in sighting.hashes if key in groups}
        joined = frozenset([sighting]).union(*touched)
        for member in joined:
            groups.update(dict.fromkeys(member.hashes, joined))
    # Sorted by hash, so that teammates' additions land on different lines.
    return sorted(map(_join, set(groups.values())))


def to_stored(sightings: list[Sighting], old: Iterable[dict[str, Any]] = ()) -> list[dict[str, Any]]:
    """Return the items to store. Those that did not change stay as they are, with any keys that we do not know."""
    unchanged = {Sighting.from_stored(item): item for item in old}
    return [unchanged.get(sighting) or sighting.stored() for sighting in sightings]


def _join(group: frozenset[Sighting]) -> Sighting:
    first = min(group, key=lambda sighting: (sighting.date, sighting.session))
    forks = {sighting.session for sighting in group} - {first.session}
    return first._replace(anchors=frozenset().union(forks, *(sighting.anchors for sighting in group)))


def confidence_for(sessions: int) -> float:
    return next((confidence for least, confidence in _STEPS if sessions >= least), _AT_FIRST)


def has_decayed(confidence: float, touched: date, today: date) -> bool:
    weeks = max((today - touched).days // 7, 0)
    return round(confidence - DECAY_PER_WEEK * weeks, 6) < ARCHIVE_BELOW
