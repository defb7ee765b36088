"""A lesson: one entry of the store, ours or another tool's."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from sessionwatch.core.startup import digest
from sessionwatch.core.text import shorten
from sessionwatch.formats.spelling import as_list, parse_day
from sessionwatch.formats.yamlfile import inline
from sessionwatch.lessons.evidence import (
    PROPOSAL_CONFIDENCE,
    PROPOSAL_EVIDENCE,
    Sighting,
    confidence_for,
    to_stored,
    unite,
)
from sessionwatch.lessons.fields import Role, keys_with

CHECK = "check"  # the one kind that is stored under keys of its own: `checks` and `suggestedChecks`
FILE_FORMS = ("skill", "shortcut", "rule")  # a lesson has at most one delivery of each

OBSERVED, PROPOSED, APPROVED, REJECTED, RETIRED = STATUSES = ("observed", "proposed", "approved", "rejected", "retired")
MAX_TITLE_CHARS = 80

T = TypeVar("T")


@dataclass(frozen=True)
class Delivery:
    """One way in which a lesson reaches the agent. Its kind or its options may be those of a newer release."""

    form: str
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_stored(cls, item: str | dict[str, Any]) -> Delivery:
        """Read one from the store or a verdict, where a bare word stands for a delivery without options."""
        if isinstance(item, str):
            return cls(item.lower())
        return cls(str(item["as"]).lower(), {key: value for key, value in item.items() if key != "as"})

    def stored(self) -> dict[str, Any]:
        return inline({"as": self.form, **self.options})


class WrittenRule(NamedTuple):
    """The rule of the project's own that an audit made a lesson from."""

    file: str
    digest: str


class _Key(Generic[T]):
    """An attribute of a lesson that is one stored key, as `read` gives it."""

    def __init__(self, read: Callable[[Lesson, str], T], key: str) -> None:
        self.read, self.key = read, key

    def __get__(self, lesson: Lesson, _owner: type) -> T:
        return self.read(lesson, self.key)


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
        return [str(item) for item in as_list(self.fields.get(key) or [])]

    diagnostic = _Key(text, "diagnostic")
    verify = _Key(text, "verify")
    name = _Key(text, "name")
    related_skill = _Key(text, "relatedSkill")
    skill_issue = _Key(text, "skillIssue")
    target = _Key(text, "target")
    proposed_fix = _Key(text, "proposedFix")
    captured_in = _Key(text, "capturedIn")
    cross_ref = _Key(text, "crossRef")
    reviewed_on = _Key(text, "reviewedOn")
    approved_at = _Key(text, "approvedAt")
    checks_approved_at = _Key(text, "checksApprovedAt")  # when its checks last changed, if that was after its approval
    approved_wording = _Key(text, "approvedWording")
    steps = _Key(texts, "steps")
    signatures = _Key(texts, "signatures")
    programs = _Key(texts, "programs")
    aliases = _Key(texts, "aliases")
    evidence_at_approval = _Key(texts, "evidenceAtApproval")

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
    def references(self) -> set[str]:
        """What a person may call it, in lower case: its ids, its proposal, its name and the names of its files."""
        found = {self.id, *self.aliases, self.proposal}
        if number := self.proposal.removeprefix("PROP-").lstrip("0"):
            found |= {f"prop-{number}", f"prop-{number:0>2}"}
        for name in (self.name, *(str(delivery.options.get("name", "")) for delivery in self.deliveries)):
            if bare := name.removeprefix("learned-"):
                found |= {bare, f"learned-{bare}", f"learned-{bare}.md"}
        return {reference.lower() for reference in found if reference}

    @property
    def is_explicit(self) -> bool:
        """Whether the user stated it as a rule."""
        return bool(self.fields.get("explicit"))

    @property
    def is_edited(self) -> bool:
        """Whether a person gave it its words. Where no key says so, its id does: a hash of the first wording."""
        was_added = self.is_explicit and bool(self.fields.get("priorCount"))
        if was_added or self.fields.get("edited"):
            return True
        return derive_id(self.family, self.fields) not in (self.id, self.text("rewordedAs"))

    @property
    def written_rule(self) -> WrittenRule | None:
        rule = self.fields.get("writtenRule")
        if not isinstance(rule, dict):
            return None
        return WrittenRule(str(rule.get("file", "")), str(rule.get("digest", "")))

    @property
    def status(self) -> str:
        """One of STATUSES. Another tool's word for a status reads as `observed`."""
        status = self.text("status").lower()
        return status if status in STATUSES else OBSERVED

    @property
    def is_open(self) -> bool:
        """Whether nobody has decided on it yet."""
        return self.status in (OBSERVED, PROPOSED)

    @property
    def is_waiting(self) -> bool:
        """Whether a person should decide: it passed the threshold, was stated outright, or an audit can check it."""
        if not self.is_open:
            return False
        is_checkable_rule = self.written_rule is not None and self.suggestion is not None
        return self.status == PROPOSED or self.qualifies or self.is_explicit or is_checkable_rule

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
        key = "priorCount" if self.is_counted else "evidenceCount"
        return int(self.fields.get(key) or 0)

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
        """What was approved, with a delivery for each check. Empty unless the lesson is approved."""
        if self.status != APPROVED:
            return []
        deliveries = [Delivery.from_stored(item) for item in self.fields.get("deliveries") or ()]
        return deliveries + [Delivery(CHECK, {"checks": [check]}) for check in self._checks("checks")]

    @property
    def forms(self) -> list[str]:
        """The kinds of its deliveries, each once."""
        return list(dict.fromkeys(delivery.form for delivery in self.deliveries))

    @property
    def suggestion(self) -> Delivery | None:
        if checks := self._checks("suggestedChecks"):
            return Delivery(CHECK, {"checks": checks})
        if self.fields.get("suggested"):
            return Delivery.from_stored(self.fields["suggested"])
        return None

    def changed(self, **fields: Any) -> Lesson:
        """Return a copy with these stored keys set, or removed where the value is None. The copy stores its id."""
        merged = {"id": None, **self.fields, **fields} | {"id": self.id}
        removed = {key for key, value in fields.items() if value is None}
        return replace(self, fields={key: value for key, value in merged.items() if key not in removed})

    def with_deliveries(self, deliveries: Iterable[Delivery]) -> Lesson:
        """Return a copy that has these deliveries and no others."""
        plain = []
        checks: list[dict[str, Any]] = []
        for delivery in deliveries:
            if _is_checks(delivery):
                checks += map(inline, delivery.options["checks"])
            else:
                plain.append(delivery.stored())
        if not checks and not self._checks("checks"):
            return self.changed(deliveries=plain or None)  # another tool may have data under `checks`
        return self.changed(deliveries=plain or None, checks=checks or None)

    def without_approval(self) -> Lesson:
        """Return a copy without what was delivered. The approval's date stays, since a merge tells by it."""
        return self.with_deliveries(()).changed(approvedWording=None, checksApprovedAt=None)

    def with_suggestion(self, delivery: Delivery) -> Lesson:
        if _is_checks(delivery):
            return self.changed(suggested=None, suggestedChecks=list(map(inline, delivery.options["checks"])))
        return self.changed(suggested=delivery.stored(), suggestedChecks=None)

    def reworded_by_review(self, **fields: Any) -> Lesson:
        """Return a copy with a model's new words, which does not count as edited."""
        lesson = self.changed(**fields)
        new_id = derive_id(lesson.family, lesson.fields)
        return lesson.changed(rewordedAs=None if new_id == lesson.id else new_id)

    def erased(self) -> Lesson:
        """Return its tombstone, which holds no text."""
        return self.changed(**dict.fromkeys(set(self.fields) - set(keys_with(Role.TOMBSTONE))))

    def with_evidence(self, evidence: Iterable[Sighting] = (), contradictions: Iterable[Sighting] = ()) -> Lesson:
        """Return a copy with these sightings added, and the count, confidence and last sighting that follow."""
        support = unite([*self.evidence, *evidence])
        against = unite([*self.contradictions, *contradictions])
        count = self.prior_count + len(support)
        fields: dict[str, Any] = {"confidence": confidence_for(count - len(against)), "evidenceCount": count}
        newest = max((sighting.date for sighting in support), default="")
        if newest > str(self.last_seen or ""):
            fields["lastSeen"] = f"{newest}T00:00:00Z"
        stored = []
        if self.is_counted:
            stored = self.fields["evidence"]
        elif self.fields.get("evidence"):
            fields["priorEvidence"] = self.fields["evidence"]  # another tool's data under the same key
        return self.changed(
            **fields,
            priorCount=self.prior_count or None,
            evidence=to_stored(support, stored),
            contradictions=to_stored(against, self.fields.get("contradictions") or ()) or None,
        )

    def as_json(self) -> dict[str, Any]:
        fields = dict(self.fields)
        if self.is_counted:
            fields |= {"confidence": self.confidence, "evidenceCount": self.count}
        return {**fields, "id": self.id, "family": self.family, "status": self.status}

    def _sightings(self, key: str) -> list[Sighting]:
        items = self.fields.get(key)
        return unite(map(Sighting.from_stored, items)) if items and is_evidence(items) else []

    def _checks(self, key: str) -> list[dict[str, Any]]:
        """Return the checks under a key. Another tool's values under the same key are none."""
        return [item for item in as_list(self.fields.get(key)) if isinstance(item, dict)]


def _is_checks(delivery: Delivery) -> bool:
    return delivery.form == CHECK and delivery.options.keys() == {"checks"}


def is_evidence(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) and "session" in item for item in value)


def derive_id(family: str, fields: dict[str, Any]) -> str:
    """Return an id that is the same on every machine, so that teammates who learn or meet one lesson agree on it."""
    keys = ["key", "trigger", "action"]
    if not fields.get("action"):
        keys += ["pattern", "guidance"]
    return family[0] + digest("\n".join(_folded(str(fields.get(key) or "")) for key in keys), 8)


def _folded(text: str) -> str:
    """Return the text in lower case, but for its flags, whose case is their meaning."""
    return " ".join(word if word.startswith("-") else word.casefold() for word in text.split())


def new_lesson(family: str, today: date, **given: Any) -> Lesson:
    """Return a lesson without evidence, with every field that the store requires. `given` holds redacted text."""
    given = {key: value for key, value in given.items() if value}
    fields = {"pattern": given["trigger"], "trigger": given["trigger"], "action": given["action"], "relatedSkill": ""}
    if family != "workflows":
        fields |= {"diagnostic": given.get("pattern", given["trigger"]), "skillIssue": ""}
    fields |= {"confidence": confidence_for(0), "evidenceCount": 0, "domain": "project"}
    fields |= {"lastSeen": f"{today}T00:00:00Z", "evidence": [], "reviewedOn": str(today), **given}
    lesson_id = derive_id(family, fields)
    return Lesson(lesson_id, family, {"id": lesson_id, **fields})
