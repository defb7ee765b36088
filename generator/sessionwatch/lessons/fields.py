"""The fields of a lesson: what each key is for, and how text is made fit to be committed."""

from collections.abc import Iterable, Mapping
from enum import Flag, auto
from functools import cache
from typing import Any

from sessionwatch.core.redaction import MASK, for_sharing, line_for_sharing
from sessionwatch.core.text import MAX_FIELD_CHARS, shorten, without_colours
from sessionwatch.formats.spelling import as_list

MAX_STEPS = 12

_SEARCHED_CHARS = 4000  # far enough past the cut that a secret which straddles it is still recognised


class Role(Flag):
    WORDS = auto()  # text that a delivery can show to the agent, or that names one
    EDITED = auto()  # the core of the wording, which a person changes with `edit`
    LEARNED = auto()  # text that two reviews may word differently for one lesson
    ADVICE = auto()  # what a review proposes; either side's will do in a merge
    DECISION = auto()  # what a person decided; these keys go together
    LABEL = auto()  # names the lesson or its state
    SET = auto()  # a list that is united in a merge
    DATE = auto()
    FIGURE = auto()
    SIGHTINGS = auto()
    TOMBSTONE = auto()  # stays when the text is erased: hashes, numbers and dates
    EXACT = auto()  # a store that spells it another way is refused, since its value would not count


_ROLES = {
    "id": Role.LABEL | Role.TOMBSTONE | Role.EXACT,
    "proposal": Role.LABEL | Role.TOMBSTONE | Role.EXACT,
    "status": Role.LABEL | Role.DECISION | Role.TOMBSTONE | Role.EXACT,
    "trigger": Role.WORDS | Role.EDITED | Role.EXACT,
    "action": Role.WORDS | Role.EDITED | Role.EXACT,
    "pattern": Role.WORDS | Role.EDITED | Role.LEARNED | Role.EXACT,
    "steps": Role.WORDS | Role.EDITED | Role.LEARNED | Role.EXACT,
    "verify": Role.WORDS | Role.EDITED | Role.LEARNED,
    "title": Role.WORDS | Role.LEARNED,
    "diagnostic": Role.WORDS | Role.LEARNED | Role.EXACT,
    "skillIssue": Role.WORDS | Role.LEARNED | Role.EXACT,
    "name": Role.WORDS | Role.LEARNED,
    "key": Role.WORDS | Role.LEARNED | Role.EXACT,
    "guidance": Role.WORDS | Role.LEARNED | Role.EXACT,
    "relatedSkill": Role.LEARNED | Role.EXACT,
    "domain": Role.LEARNED | Role.EXACT,
    "kind": Role.LEARNED,
    "target": Role.ADVICE,
    "proposedFix": Role.ADVICE,
    "capturedIn": Role.ADVICE,
    "crossRef": Role.ADVICE,
    "suggested": Role.ADVICE | Role.EXACT,
    "suggestedChecks": Role.ADVICE,
    "explicit": Role.ADVICE,
    "writtenRule": Role.ADVICE,
    "edited": Role.ADVICE,
    "rewordedAs": Role.ADVICE,
    "priorEvidence": Role.ADVICE,
    "deliveries": Role.DECISION | Role.EXACT,
    "checks": Role.DECISION,
    "approvedAt": Role.DECISION | Role.EXACT,
    "checksApprovedAt": Role.DECISION,
    "approvedWording": Role.DECISION,
    "evidenceAtApproval": Role.DECISION,
    "signatures": Role.SET | Role.TOMBSTONE | Role.EXACT,
    "programs": Role.SET | Role.EXACT,
    "aliases": Role.SET | Role.TOMBSTONE,
    "lastSeen": Role.DATE | Role.TOMBSTONE | Role.EXACT,
    "lastSeenAt": Role.DATE | Role.TOMBSTONE | Role.EXACT,
    "reviewedOn": Role.DATE | Role.TOMBSTONE | Role.EXACT,
    "confidence": Role.FIGURE | Role.TOMBSTONE | Role.EXACT,
    "evidenceCount": Role.FIGURE | Role.TOMBSTONE | Role.EXACT,
    "priorCount": Role.FIGURE | Role.TOMBSTONE | Role.EXACT,
    "evidence": Role.SIGHTINGS | Role.TOMBSTONE | Role.EXACT,
    "contradictions": Role.SIGHTINGS | Role.TOMBSTONE | Role.EXACT,
}

KNOWN_KEYS = frozenset(_ROLES)


@cache
def keys_with(roles: Role) -> tuple[str, ...]:
    """Return the keys that have any of these roles, in the table's order."""
    return tuple(key for key, own in _ROLES.items() if own & roles)


def clean_fields(given: Mapping[str, Any], keys: Iterable[str], root: str = "") -> dict[str, Any]:
    """Return those of `keys` that have a value. Paths inside the project's `root` are written from there."""
    cleaned = {key: _clean(given[key], root) for key in keys if given.get(key)}
    return {key: value for key, value in cleaned.items() if value}


def redaction_warnings(given: Mapping[str, Any], keys: Iterable[str], root: str = "") -> list[str]:
    """Return a sentence for each text that `clean_fields` stores with a part left out."""
    warnings = []
    for key in keys:
        for text in as_list(given.get(key)):
            if not isinstance(text, str):
                continue
            original = _printable(text)
            shared = for_sharing(original, root)
            if shared.count(MASK) > original.count(MASK):
                cause = "what looks like a secret or an e-mail address, which is masked"
            elif shared != original:
                cause = "a path of one machine, which is shortened"
            else:
                continue
            warnings.append(f"The lesson's {key} held {cause}. It is stored as: {shorten(shared, MAX_FIELD_CHARS)}")
    return warnings


def _clean(value: Any, root: str) -> Any:
    if isinstance(value, str):
        return line_for_sharing(_printable(value), root, MAX_FIELD_CHARS)
    if isinstance(value, list):
        return list(filter(None, (_clean(item, root) for item in value[:MAX_STEPS])))
    return value


def _printable(text: str) -> str:
    uncoloured = without_colours(text[:_SEARCHED_CHARS])
    return "".join(char if char.isprintable() or char in "\n\u200c\u200d" else " " for char in uncoloured)
