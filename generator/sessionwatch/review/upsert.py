"""Enter verdicts in the books. The model named the lessons and the anchors; every count and date is made here."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from datetime import date
from functools import cached_property
from typing import Any

from sessionwatch.core.config import Config
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.text import shorten
from sessionwatch.deliver.matchers import normal_glob, normal_prefix
from sessionwatch.formats.schemas import Violation
from sessionwatch.lessons import joining
from sessionwatch.lessons.delivery import GUARD, Delivery
from sessionwatch.lessons.evidence import Sighting
from sessionwatch.lessons.fields import clean_fields
from sessionwatch.lessons.lesson import APPROVED, OBSERVED, Lesson, new_lesson
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.matching import Index, find_twin, index_lessons, wording
from sessionwatch.review.ledger import Anchor, Ledger
from sessionwatch.review.verdicts import Verdicts
from sessionwatch.shell.programs import INCIDENTAL

_LESSON_TEXT = (
    "pattern",
    "trigger",
    "action",
    "relatedSkill",
    "diagnostic",
    "skillIssue",
    "domain",
    "kind",
    "name",
    "steps",
)
_PROPOSAL_TEXT = ("title", "target", "proposedFix", "capturedIn", "crossRef")


def unknown_references(verdicts: Verdicts, ledger: Ledger, library: Library) -> Iterator[Violation]:
    if verdicts.brief and verdicts.brief not in ledger.briefs:
        yield Violation(("brief",), "is not a brief of this project", "Copy it from the first line of the brief.")
    for place, verdict in enumerate(verdicts.items):
        for number, anchor in _strings(verdict, "anchors"):
            if not ledger.anchor(anchor):
                cause = f"is in no brief ({shorten(anchor, 60)})"
                remedy = "Copy an anchor or a session's id, whole, from `sessionwatch review prepare`."
                yield Violation(("verdicts", place, "anchors", *number), cause, remedy)
        for key in ("lesson", "lessons"):
            for number, reference in _strings(verdict, key):
                if len(library.store.find(reference) or library.archive.find(reference)) != 1:
                    cause = f"is not the id of one lesson ({shorten(reference, 40)})"
                    yield Violation(("verdicts", place, key, *number), cause, "Copy an id from the brief.")


class Upsert:
    def __init__(self, library: Library, ledger: Ledger, config: Config, today: date) -> None:
        self.library, self.ledger, self.config, self.today = library, ledger, config, today
        self.extracted: Counter[str] = Counter()
        self.new: list[str] = []
        self.updated: list[str] = []
        self.recurred: list[str] = []
        self.contradicted: list[str] = []
        self.credits: dict[Anchor, list[str]] = {}
        self.warnings: list[str] = []

    def enter(self, verdict: dict[str, Any]) -> None:
        anchors = [anchor for name in verdict.get("anchors", ()) if (anchor := self.ledger.anchor(name))]
        for anchor in anchors:
            self.credits.setdefault(anchor, [])
        if verdict["verdict"] == "new":
            self._new(verdict, anchors)
        elif verdict["verdict"] == "reinforce":
            self._reinforce(self.library.require(verdict["lesson"]), verdict, anchors)
        elif verdict["verdict"] == "contradict":
            self._contradict(self.library.require(verdict["lesson"]), anchors)
        elif verdict["verdict"] == "combine":
            self._combine(*verdict["lessons"])

    @cached_property
    def _index(self) -> Index[Lesson]:
        return index_lessons(self.library)

    def _new(self, verdict: dict[str, Any], anchors: list[Anchor]) -> None:
        if "kind" in verdict and verdict["kind"] not in self.config.patterns_to_detect:
            self.warnings.append(f"A lesson was left out, because patterns_to_detect does not list {verdict['kind']}.")
            return
        fields = {"pattern": "-", "trigger": "-", "action": "-", **clean_fields(verdict, _LESSON_TEXT)}
        fields["relatedSkill"] = next((item.skill for item in anchors if item.skill), fields.get("relatedSkill", ""))
        lesson = new_lesson(verdict["family"], self.today, **fields)
        if known := self.library.get(lesson.id) or find_twin(self._index, lesson):
            self._reinforce(self.library.require(known.id), verdict, anchors)
            return
        self._index.add(lesson, wording(lesson))
        self.new.append(lesson.id)
        self.library.store.put(lesson.changed(lastSeen=f"{max(item.date for item in anchors)}T00:00:00Z"))
        self._reinforce(self.library.require(lesson.id), verdict, anchors)

    def _reinforce(self, lesson: Lesson, verdict: dict[str, Any], anchors: list[Anchor]) -> None:
        self.extracted[lesson.family] += 1
        self._credit(lesson, anchors)
        fresh = anchors if lesson.id in self.new else _not_among(anchors, lesson.evidence)
        if not fresh:
            return
        lesson = self.library.take(lesson.id).with_evidence(anchor.sighting for anchor in fresh)
        self.library.store.put(lesson.changed(**self._additions(lesson, verdict, fresh), reviewedOn=str(self.today)))
        self.recurred.append(lesson.id)
        self._note_update(lesson)

    def _additions(self, lesson: Lesson, verdict: dict[str, Any], anchors: list[Anchor]) -> dict[str, Any]:
        """Only a lesson that is still just observed takes the model's words: a title reaches the agent."""
        fields = clean_fields(verdict, (*_PROPOSAL_TEXT, "explicit")) if lesson.status == OBSERVED else {}
        if "delivery" in verdict and (lesson.is_open or lesson.status == APPROVED):
            fields |= self._suggestion(lesson, Delivery.from_stored(verdict["delivery"]))
        found = {
            "signatures": {anchor.signature for anchor in anchors if anchor.signature},
            "programs": {program for anchor in anchors for program in anchor.programs} - INCIDENTAL,
        }
        return fields | {key: sorted({*lesson.texts(key), *values}) for key, values in found.items() if values}

    def _suggestion(self, lesson: Lesson, delivery: Delivery) -> dict[str, Any]:
        try:
            commands = tuple(map(normal_prefix, delivery.commands))
            paths = tuple(normal_glob(path, is_guard=delivery.form == GUARD) for path in delivery.paths)
        except SessionwatchError as error:
            self.warnings.append(f"The delivery suggested for {lesson.id} was left out: {error}")
            return {}
        if delivery.form == GUARD and not commands and not paths:
            self.warnings.append(f"The guard suggested for {lesson.id} was left out: it has no commands or paths.")
            return {}
        return {"suggested": delivery._replace(commands=commands, paths=paths).stored()}

    def _contradict(self, lesson: Lesson, anchors: list[Anchor]) -> None:
        self._credit(lesson, anchors)
        if fresh := _not_among(anchors, lesson.contradictions):
            lesson = self.library.take(lesson.id).with_evidence(contradictions=(anchor.sighting for anchor in fresh))
            self.contradicted.append(self.library.store.put(lesson).id)
            self._note_update(lesson)

    def _combine(self, *references: str) -> None:
        one, other = map(self.library.require, references)
        if one.id == other.id:
            return
        if not one.is_open and not other.is_open:
            remedy = f"If they are one, run `sessionwatch combine {one.id} {other.id}`."
            self.warnings.append(f"{one.id} and {other.id} stay apart, since a person decided on each. {remedy}")
            return
        one, other = self.library.take(one.id), self.library.take(other.id)
        self._note_update(joining.combine(self.library.store, self.library.proposals, one, other))

    def _credit(self, lesson: Lesson, anchors: list[Anchor]) -> None:
        for anchor in anchors:
            self.credits[anchor].append(lesson.id)

    def _note_update(self, lesson: Lesson) -> None:
        if lesson.id not in self.new and lesson.id not in self.updated:
            self.updated.append(lesson.id)


def _not_among(anchors: list[Anchor], sightings: list[Sighting]) -> list[Anchor]:
    """Those from sessions that are not counted yet, as themselves or as a fork."""
    known = {key for sighting in sightings for key in (sighting.session, *sighting.anchors)}
    return [anchor for anchor in anchors if not known & {anchor.hash, anchor.session, anchor.origin}]


def _strings(verdict: object, key: str) -> Iterator[tuple[tuple[int, ...], str]]:
    """The texts under a key of a verdict that may not have passed the schema, each with its place in the list."""
    value = verdict.get(key) if isinstance(verdict, dict) else None
    if isinstance(value, list):
        yield from (((number,), item) for number, item in enumerate(value) if isinstance(item, str))
    elif isinstance(value, str) and value.strip():
        yield (), value
