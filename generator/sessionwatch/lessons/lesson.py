"""A lesson: one entry of the store, ours or another tool's."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Any

from sessionwatch.core.startup import digest
from sessionwatch.core.text import shorten
from sessionwatch.formats.dates import parse_day
from sessionwatch.lessons.confidence import PROPOSAL_CONFIDENCE, PROPOSAL_EVIDENCE, confidence_for
from sessionwatch.lessons.delivery import Delivery
from sessionwatch.lessons.evidence import Sighting, to_stored, unite

OBSERVED, PROPOSED, APPROVED, REJECTED, RETIRED = STATUSES = ("observed", "proposed", "approved", "rejected", "retired")
MAX_TITLE_CHARS = 80


@dataclass(frozen=True)
class Lesson:
    """`fields` is the entry as stored, unknown keys included. Change it only through `changed`."""

    id: str
    family: str
    fields: dict[str, Any]
    original: object = field(default=None, compare=False, repr=False)  # the entry as the file holds it

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return "" if value is None else str(value).strip()

    def texts(self, key: str) -> list[str]:
        value = self.fields.get(key) or []
        return [str(item) for item in value] if isinstance(value, list) else [str(value)]

    @property
    def pattern(self) -> str:
        return self.text("pattern") or self.text("key")

    @property
    def trigger(self) -> str:
        return self.text("trigger") or self.pattern

    @property
    def action(self) -> str:
        return self.text("action") or self.text("guidance") or self.pattern

    @property
    def title(self) -> str:
        return shorten(self.text("title") or self.action or "(text erased)", MAX_TITLE_CHARS).rstrip(".")

    @property
    def status(self) -> str:
        """Another tool's word for a status reads as `observed`."""
        status = self.text("status").lower()
        return status if status in STATUSES else OBSERVED

    @property
    def is_open(self) -> bool:
        """Nobody has decided on it yet."""
        return self.status in (OBSERVED, PROPOSED)

    @property
    def is_waiting(self) -> bool:
        """For a person's decision: it has passed the threshold, or the user stated it outright."""
        return self.status == PROPOSED or (self.is_open and (self.qualifies or bool(self.fields.get("explicit"))))

    @property
    def proposal(self) -> str:
        return self.text("proposal").upper()

    @cached_property
    def evidence(self) -> list[Sighting]:
        return self._sightings("evidence")

    @cached_property
    def contradictions(self) -> list[Sighting]:
        return self._sightings("contradictions")

    @property
    def is_counted(self) -> bool:
        """Whether its count comes from our evidence. Until we touch another tool's entry, its own figures stand."""
        evidence = self.fields.get("evidence")
        return is_evidence(evidence) and bool(evidence or "priorCount" in self.fields or "reviewedOn" in self.fields)

    @property
    def prior_count(self) -> int:
        """The count that the entry had before we met it."""
        return int(self.fields.get("priorCount" if self.is_counted else "evidenceCount") or 0)

    @property
    def count(self) -> int:
        return self.prior_count + len(self.evidence)

    @property
    def confidence(self) -> float:
        if not self.is_counted and self.text("confidence"):
            return float(self.fields["confidence"])
        return confidence_for(self.count - len(self.contradictions))

    @property
    def qualifies(self) -> bool:
        return self.confidence >= PROPOSAL_CONFIDENCE and self.count >= PROPOSAL_EVIDENCE

    @property
    def last_seen(self) -> date | None:
        return parse_day(self.text("lastSeen") or self.text("lastSeenAt"))

    @property
    def deliveries(self) -> list[Delivery]:
        return (
            [Delivery.from_stored(item) for item in self.fields.get("deliveries") or ()]
            if self.status == APPROVED
            else []
        )

    @property
    def suggestion(self) -> Delivery | None:
        return Delivery.from_stored(self.fields["suggested"]) if self.fields.get("suggested") else None

    def changed(self, **fields: Any) -> Lesson:
        """A copy with these stored keys set, or removed where the value is None. It stores its id from now on."""
        merged = {"id": self.id, **self.fields, **fields}
        if self.fields.get("id") not in (None, self.id):
            merged["id"] = self.id
        return replace(self, fields={key: value for key, value in merged.items() if fields.get(key, "") is not None})

    def with_evidence(self, evidence: Iterable[Sighting] = (), contradictions: Iterable[Sighting] = ()) -> Lesson:
        """A copy with these sightings added, and the count, confidence and last sighting that follow from them."""
        support = unite([*self.evidence, *evidence])
        against = unite([*self.contradictions, *contradictions])
        count = self.prior_count + len(support)
        fields: dict[str, Any] = {"confidence": confidence_for(count - len(against)), "evidenceCount": count}
        newest = max((sighting.date for sighting in support), default="")
        if newest > str(self.last_seen or ""):
            fields["lastSeen"] = f"{newest}T00:00:00Z"
        if not self.is_counted and self.fields.get("evidence"):
            fields["priorEvidence"] = self.fields["evidence"]  # another tool's notes under the same key
        return self.changed(
            **fields,
            priorCount=self.prior_count or None,
            evidence=to_stored(support, self.fields["evidence"] if self.is_counted else ()),
            contradictions=to_stored(against, self.fields.get("contradictions") or ()) or None,
        )

    def as_json(self) -> dict[str, Any]:
        counted = {"confidence": self.confidence, "evidenceCount": self.count} if self.is_counted else {}
        return {**self.fields, **counted, "id": self.id, "family": self.family, "status": self.status}

    def _sightings(self, key: str) -> list[Sighting]:
        items = self.fields.get(key)
        return unite(map(Sighting.from_stored, self.fields[key])) if items and is_evidence(items) else []


def is_evidence(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) and "session" in item for item in value)


def derive_id(family: str, fields: dict[str, Any]) -> str:
    """The same on every machine, so that teammates who learn or meet one lesson agree on its id."""
    words = [str(fields.get(key) or "") for key in ("key", "trigger", "action")]
    words += [] if fields.get("action") else [str(fields.get(key) or "") for key in ("pattern", "guidance")]
    folded = (" ".join(word if word[0] == "-" else word.casefold() for word in text.split()) for text in words)
    return family[0] + digest("\n".join(folded), 8)


def new_lesson(family: str, today: date, **given: Any) -> Lesson:
    """A lesson without evidence, with every field that the store requires. `given` holds redacted text."""
    given = {key: value for key, value in given.items() if value}
    fields = {"pattern": given["trigger"], "trigger": given["trigger"], "action": given["action"], "relatedSkill": ""}
    if family != "workflows":
        fields |= {"diagnostic": given.get("pattern", given["trigger"]), "skillIssue": ""}
    fields |= {"confidence": confidence_for(0), "evidenceCount": 0, "domain": "project"}
    fields |= {"lastSeen": f"{today}T00:00:00Z", "evidence": [], "reviewedOn": str(today), **given}
    lesson_id = derive_id(family, fields)
    return Lesson(lesson_id, family, {"id": lesson_id, **fields})
