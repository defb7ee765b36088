"""Merge two versions of one lesson: evidence is united, text and decisions merge three ways."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from sessionwatch.deliver.deliveries import as_flags
from sessionwatch.deliver.rewording import with_approval_of
from sessionwatch.formats.spelling import parse_day
from sessionwatch.lessons.fields import Role, keys_with
from sessionwatch.lessons.lesson import APPROVED, OBSERVED, PROPOSED, REJECTED, Lesson, derive_id
from sessionwatch.merge.sides import Merge, merge_keys

_EDITED = keys_with(Role.EDITED)
_WORDING = (*keys_with(Role.WORDS), "rewordedAs", "edited")  # with the keys that say whose words they are
_EITHER_WILL_DO = keys_with(Role.LABEL | Role.SIGHTINGS | Role.DECISION | Role.ADVICE)


def merge_lessons(base: Lesson | None, ours: Lesson, theirs: Lesson, merge: Merge) -> Lesson:
    """The result takes the place of `ours` in its file."""
    family = theirs.family if base and base.family == ours.family else ours.family
    if base and base.fields == ours.fields:
        return replace(ours, family=family, fields=theirs.fields)
    if theirs.fields == ours.fields or (base and base.fields == theirs.fields):
        return replace(ours, family=family)
    was_forgotten = base is not None and is_forgotten(base)
    if (is_forgotten(ours) or is_forgotten(theirs)) and not was_forgotten:
        was_approved = base is not None and base.status == APPROVED
        if APPROVED in (ours.status, theirs.status) and not was_approved:
            merge.warnings.append(f"{ours.id} was approved on one side and forgotten on the other. It stays forgotten.")
        ours = ours.changed(status=REJECTED).erased()
        theirs = theirs.changed(status=REJECTED).erased()
    old = base or _likely_base(ours, theirs)
    merged = replace(ours, family=family, fields=_fields(old, ours, theirs, merge))
    return _with_all_evidence(with_approval_of(merged, ours, theirs), ours, theirs)


def is_forgotten(lesson: Lesson) -> bool:
    return lesson.status == REJECTED and not lesson.action


def decision(lesson: Lesson) -> str:
    """What a person decided, in the words of the command line; empty if nothing. A file's name is no decision."""
    if lesson.is_open:
        return ""
    return " ".join([lesson.status, *sorted(map(as_flags, lesson.deliveries))])


def is_reworded(old: Lesson, new: Lesson) -> bool:
    """Whether a person changed its words."""
    return not _is_reworded_by_review(old, new) and _values(old, _EDITED) != _values(new, _EDITED)


def precedence(lesson: Lesson) -> tuple[object, ...]:
    """Sorts first the one to follow where either would do, whichever side it is on."""
    first_seen = min((sighting.date for sighting in lesson.evidence), default="")
    return (
        lesson.status != APPROVED,
        lesson.is_open,
        lesson.status != PROPOSED,
        lesson.approved_at,
        -lesson.count,
        first_seen,
        lesson.id,
        sorted(map(str, lesson.fields.items())),
    )


def _fields(old: Lesson, ours: Lesson, theirs: Lesson, merge: Merge) -> dict[str, Any]:
    ours, theirs = _without_outranked_rewording(old, ours, theirs)
    disputed: list[str] = []
    fields = merge_keys(old.fields, ours.fields, theirs.fields, partial(_settle, old, ours, theirs, disputed))
    decided = _decided(old, ours, theirs)
    if decided is None or _has_unapproved_words(old, decided, ours, theirs):
        # An approval is of one wording. So where it is in doubt, a side's wording and decision go together.
        shown = [key for key in _EDITED if ours.fields.get(key) != theirs.fields.get(key)] + disputed
        keeps_ours = merge.keeps_ours(ours.id, _with_decision(ours, shown), _with_decision(theirs, shown))
        decided = ours if keeps_ours else theirs
        fields = _taking(fields, decided, (*disputed, *_WORDING))
    elif disputed:
        keeps_ours = merge.keeps_ours(ours.id, _values(ours, disputed), _values(theirs, disputed))
        fields = _taking(fields, ours if keeps_ours else theirs, disputed)
    if decided.status == APPROVED and ours.status != theirs.status:
        fields = _taking(fields, decided, _WORDING)
    return _taking(fields, decided, keys_with(Role.DECISION))


def _settle(old: Lesson, ours: Lesson, theirs: Lesson, disputed: list[str], key: str, one: Any, other: Any) -> Any:
    """The value of a key that both sides changed. One that only a person can settle is added to `disputed`."""
    if key in keys_with(Role.SET):
        mine, yours = set(ours.texts(key)), set(theirs.texts(key))
        removed = set(old.texts(key)) - (mine & yours)
        return sorted((mine | yours) - removed) or None
    if key in keys_with(Role.DATE):
        return max(one, other, key=lambda value: (str(parse_day(value) or ""), str(value or "")))
    if key in keys_with(Role.FIGURE):  # another tool's counts may stand for the same sessions, so they are not added up
        return max(one, other, key=lambda value: float(value or 0))
    if key in _EITHER_WILL_DO or (key == "title" and _was_reviewed(old, ours, theirs)):
        return min(ours, theirs, key=precedence).fields.get(key) or one or other
    disputed.append(key)
    return one


def _without_outranked_rewording(old: Lesson, ours: Lesson, theirs: Lesson) -> tuple[Lesson, Lesson]:
    """Undo a review's rewording where the other side has words of its own or a decision, so that nobody is asked."""
    lead, other = sorted((ours, theirs), key=precedence)
    for side, rival in ((other, lead), (lead, other)):
        is_contested = not rival.is_open or _values(rival, _EDITED) != _values(old, _EDITED)
        if side.is_open and _is_reworded_by_review(old, side) and is_contested:
            undone = replace(side, fields=_taking(side.fields, rival, _WORDING))
            return (undone, theirs) if side is ours else (ours, undone)
    return ours, theirs


def _is_reworded_by_review(old: Lesson, new: Lesson) -> bool:
    return not new.is_edited and new.fields.get("rewordedAs") != old.fields.get("rewordedAs")


def _decided(old: Lesson, ours: Lesson, theirs: Lesson) -> Lesson | None:
    """The side whose decision stands. None if each made another."""
    before, mine, yours = decision(old), decision(ours), decision(theirs)
    if mine != yours and before in (mine, yours):
        return theirs if mine == before else ours
    redelivered = [side for side in (ours, theirs) if side.deliveries != old.deliveries]
    if mine == yours and len(redelivered) == 1:
        return redelivered[0]
    if mine == yours or not mine or not yours or APPROVED not in (ours.status, theirs.status):
        return min(ours, theirs, key=precedence)
    return None


def _has_unapproved_words(old: Lesson, decided: Lesson, ours: Lesson, theirs: Lesson) -> bool:
    other = theirs if decided is ours else ours
    if decided.status != APPROVED or other.status == APPROVED:
        return False
    return any(other.fields.get(key) not in (old.fields.get(key), decided.fields.get(key)) for key in _EDITED)


def _was_reviewed(old: Lesson, *sides: Lesson) -> bool:
    """Whether a review may have set a title, which it does as it adds evidence to a lesson that is only observed."""
    return old.status == OBSERVED and any(side.evidence != old.evidence for side in sides)


def _likely_base(ours: Lesson, theirs: Lesson) -> Lesson:
    """As much of the base as the two sides give away. What it lacks counts as added by whichever side has it."""
    lead, other = sorted((ours, theirs), key=precedence)
    fields: dict[str, Any] = {}
    if _were_learned_apart(lead, other):  # so each has words of its own, and the lead's stay
        outranked = [key for key in keys_with(Role.LEARNED) if lead.fields.get(key) or lead.status == APPROVED]
        fields = _taking(fields, other, outranked)
    for side in (other, lead):
        if derive_id(side.family, side.fields) == side.id:  # an id is a hash of the first wording
            fields |= _values(side, ("trigger", "action"))
            break
    is_same_approval = bool(lead.approved_at) and lead.approved_at == other.approved_at
    if is_same_approval and lead.status == APPROVED and other.status != APPROVED:
        fields = _taking(fields, lead, keys_with(Role.DECISION))  # the other side withdrew it
    return replace(ours, fields=fields)


def _were_learned_apart(one: Lesson, other: Lesson) -> bool:
    mine = {sighting.session for sighting in one.evidence}
    yours = {sighting.session for sighting in other.evidence}
    return bool(mine and yours) and mine.isdisjoint(yours)


def _with_all_evidence(merged: Lesson, *sides: Lesson) -> Lesson:
    counted = [side for side in sides if side.is_counted]
    if not counted:
        return merged
    items: dict[str, Any] = {key: [] for key in keys_with(Role.SIGHTINGS)}
    for side in counted:
        for key in items:
            items[key] += side.fields.get(key) or ()
    return merged.changed(**items, priorCount=max(side.prior_count for side in sides)).with_evidence()


def _values(side: Lesson, keys: Sequence[str]) -> dict[str, Any]:
    return {key: side.fields.get(key) for key in keys}


def _with_decision(side: Lesson, keys: Sequence[str]) -> dict[str, Any]:
    return {"decision": decision(side) or "undecided", **_values(side, keys)}


def _taking(fields: dict[str, Any], side: Lesson, keys: Sequence[str]) -> dict[str, Any]:
    """`fields`, with these keys as `side` has or lacks them."""
    lacking = set(keys) - side.fields.keys()
    taken = fields | {key: side.fields[key] for key in keys if key in side.fields}
    return {key: value for key, value in taken.items() if key not in lacking}
