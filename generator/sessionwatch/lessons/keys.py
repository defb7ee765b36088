"""The keys of a lesson in the store, and what each is for. Every list of keys elsewhere comes from this table."""

from __future__ import annotations

from enum import Flag, auto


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


def keys_with(roles: Role) -> tuple[str, ...]:
    """Return the keys that have any of these roles, in the table's order."""
    return tuple(key for key, own in _ROLES.items() if own & roles)
