"""Merge two versions of one lesson: evidence is united, text and decisions merge three ways."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from sessionwatch.formats.dates import parse_day
from sessionwatch.lessons.lesson import APPROVED, OBSERVED, PROPOSED, REJECTED, Lesson, derive_id
from sessionwatch.team.merging.sides import Merge, merge_keys

_EDITED = ("trigger", "action", "pattern", "steps")  # a review never changes these, so a change is a person's
_DELIVERED = (*_EDITED, "title", "diagnostic", "skillIssue", "name", "key", "guidance")
_LEARNED = (*_DELIVERED[2:], "relatedSkill", "domain", "kind")
_ADVICE = ("target", "proposedFix", "capturedIn", "crossRef", "suggested", "explicit", "priorEvidence")
_DECISION = ("status", "deliveries", "approvedAt", "evidenceAtApproval")
_SETS = ("signatures", "programs", "aliases")
_DATES = ("lastSeen", "lastSeenAt", "reviewedOn")
_FIGURES = ("confidence", "evidenceCount", "priorCount")
_SIGHTINGS = ("evidence", "contradictions")
_NOT_TEXT = ("id", "status", "proposal", *_SETS, *_DATES, *_FIGURES, *_SIGHTINGS)
KNOWN_KEYS = frozenset({*_NOT_TEXT, *_DELIVERED, *_LEARNED, *_ADVICE, *_DECISION})


def merge_lessons(base: Lesson | None, ours: Lesson, theirs: Lesson, merge: Merge) -> Lesson:
    """The result takes the place of `ours` in its file."""
    family = theirs.family if base and ours.family == base.family else ours.family
    if theirs.fields == ours.fields or (base and base.fields in (ours.fields, theirs.fields)):
        return replace(
            ours, family=family, fields=theirs.fields if base and base.fields == ours.fields else ours.fields
        )
    tombstone = next((side for side in (ours, theirs) if is_forgotten(side)), None)
    if tombstone and not (base and is_forgotten(base)):
        if APPROVED in (ours.status, theirs.status) and not (base and base.status == APPROVED):
            merge.warnings.append(f"{ours.id} was approved on one side and forgotten on the other. It stays forgotten.")
        ours, theirs = (erased(side.changed(status=REJECTED)) for side in (ours, theirs))
    old = base or _likely_base(ours, theirs)
    return _with_all_evidence(replace(ours, family=family, fields=_fields(old, ours, theirs, merge)), ours, theirs)


def is_forgotten(lesson: Lesson) -> bool:
    return lesson.status == REJECTED and not lesson.action


def erased(lesson: Lesson) -> Lesson:
    return replace(lesson, fields={key: value for key, value in lesson.fields.items() if key in _NOT_TEXT})


def decision(lesson: Lesson) -> str:
    """What a person decided, in the words of the command line; empty if nothing. A file's name is no decision."""
    return "" if lesson.is_open else " ".join([lesson.status, *sorted(map(str, lesson.deliveries))])


def is_reworded(old: Lesson, new: Lesson) -> bool:
    return any(old.fields.get(key) != new.fields.get(key) for key in _EDITED)


def precedence(lesson: Lesson) -> tuple[object, ...]:
    """Sorts first the one to follow where either would do, whichever side it is on."""
    first_seen = min((sighting.date for sighting in lesson.evidence), default="")
    return (
        lesson.status != APPROVED,
        lesson.is_open,
        lesson.status != PROPOSED,
        lesson.text("approvedAt"),
        -lesson.count,
        first_seen,
        lesson.id,
        sorted(map(str, lesson.fields.items())),
    )


def _fields(old: Lesson, ours: Lesson, theirs: Lesson, merge: Merge) -> dict[str, Any]:
    lead = min(ours, theirs, key=precedence)
    disputed: list[str] = []

    def settle(key: str, one: Any, other: Any) -> Any:
        if key in _SETS:
            mine, yours = set(ours.texts(key)), set(theirs.texts(key))
            return sorted((mine | yours) - (set(old.texts(key)) - (mine & yours))) or None
        if key in _DATES:
            return max(one, other, key=lambda value: (str(parse_day(value) or ""), str(value or "")))
        if key in _FIGURES:  # another tool's counts may stand for the same sessions, so they are not added up
            return max(one, other, key=lambda value: float(value or 0))
        if (
            key in _NOT_TEXT
            or key in _DECISION
            or key in _ADVICE
            or (key == "title" and _was_reviewed(old, ours, theirs))
        ):
            return lead.fields.get(key) or one or other
        disputed.append(key)
        return one

    fields = merge_keys(old.fields, ours.fields, theirs.fields, settle)
    decided = _decided(old, ours, theirs)
    unapproved = _unapproved_changes(old, decided, theirs if decided is ours else ours) if decided else []
    # An approval is of one wording. So where it is in doubt, a side's wording and decision go together.
    as_a_whole = decided is None or bool(unapproved)
    if as_a_whole or disputed:
        shown = [key for key in _EDITED if as_a_whole and ours.fields.get(key) != theirs.fields.get(key)] + disputed
        chosen = (
            ours if merge.keeps_ours(ours.id, *(_shown(side, shown, as_a_whole) for side in (ours, theirs))) else theirs
        )
        fields = _taking(fields, chosen, (*disputed, *(_DELIVERED if as_a_whole else ())))
        decided = chosen if as_a_whole else decided
    assert decided
    if decided.status == APPROVED and ours.status != theirs.status:
        fields = _taking(fields, decided, _DELIVERED)
    return _taking(fields, decided, _DECISION)


def _decided(old: Lesson, ours: Lesson, theirs: Lesson) -> Lesson | None:
    """The side whose decision stands. None if each made another."""
    before, mine, yours = decision(old), decision(ours), decision(theirs)
    if mine != yours and before in (mine, yours):
        return theirs if mine == before else ours
    if (
        mine == yours
        and old.deliveries in (ours.deliveries, theirs.deliveries)
        and ours.deliveries != theirs.deliveries
    ):
        return theirs if ours.deliveries == old.deliveries else ours
    agree = mine == yours or not mine or not yours or APPROVED not in (ours.status, theirs.status)
    return min(ours, theirs, key=precedence) if agree else None


def _unapproved_changes(old: Lesson, decided: Lesson, other: Lesson) -> list[str]:
    if decided.status != APPROVED or other.status == APPROVED:
        return []
    return [key for key in _EDITED if other.fields.get(key) not in (old.fields.get(key), decided.fields.get(key))]


def _was_reviewed(old: Lesson, *sides: Lesson) -> bool:
    """Whether a review may have set a title, which it does as it adds evidence to a lesson that is only observed."""
    return old.status == OBSERVED and any(side.evidence != old.evidence for side in sides)


def _likely_base(ours: Lesson, theirs: Lesson) -> Lesson:
    """As much of the base as the two sides give away. What it lacks counts as added by whichever side has it."""
    lead, other = sorted((ours, theirs), key=precedence)
    fields: dict[str, Any] = {}
    sessions = [{sighting.session for sighting in side.evidence} for side in (lead, other)]
    if all(sessions) and sessions[0].isdisjoint(sessions[1]):  # two reviews learned it, each in words of its own
        fields |= {key: other.fields[key] for key in _LEARNED if key in other.fields and lead.fields.get(key)}
        fields |= {key: other.fields[key] for key in _LEARNED if key in other.fields and lead.status == APPROVED}
    if first := next((side for side in (other, lead) if derive_id(side.family, side.fields) == side.id), None):
        fields |= {key: first.fields.get(key) for key in ("trigger", "action")}  # an id is a hash of the first wording
    if lead.status == APPROVED != other.status and lead.text("approvedAt") == other.text("approvedAt") != "":
        fields = _taking(fields, lead, _DECISION)  # the other side withdrew this very approval
    return replace(ours, fields=fields)


def _with_all_evidence(merged: Lesson, *sides: Lesson) -> Lesson:
    counted = [side for side in sides if side.is_counted]
    if not counted:
        return merged
    items = {key: [item for side in counted for item in side.fields.get(key) or ()] for key in _SIGHTINGS}
    return merged.changed(**items, priorCount=max(side.prior_count for side in sides)).with_evidence()


def _shown(side: Lesson, keys: list[str], with_decision: bool) -> dict[str, Any]:
    shown = {"decision": decision(side) or "undecided"} if with_decision else {}
    return shown | {key: side.fields.get(key) for key in keys}


def _taking(fields: dict[str, Any], side: Lesson, keys: tuple[str, ...]) -> dict[str, Any]:
    taken = fields | {key: side.fields[key] for key in keys if key in side.fields}
    return {key: value for key, value in taken.items() if key not in keys or key in side.fields}
