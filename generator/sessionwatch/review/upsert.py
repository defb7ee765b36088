"""Enter verdicts in the books. The model named the lessons and the anchors; every count and date is made here."""

from __future__ import annotations

from collections import Counter
from datetime import date
from functools import cached_property
from typing import Any

import msgspec

from sessionwatch.core.config import Config
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.deliver.matchers import normal_glob, normal_prefix
from sessionwatch.lessons import joining
from sessionwatch.lessons.delivery import GUARD, Delivery
from sessionwatch.lessons.evidence import Sighting
from sessionwatch.lessons.fields import clean_fields
from sessionwatch.lessons.lesson import APPROVED, OBSERVED, Lesson, new_lesson
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.matching import Index, find_twin, index_lessons, wording
from sessionwatch.review.ledger import Cited, Ledger
from sessionwatch.review.verdicts import Combine, Contradict, New, Reinforce, Support, Verdict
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


class Upsert:
    def __init__(self, library: Library, ledger: Ledger, config: Config, today: date) -> None:
        self.library, self.ledger, self.config, self.today = library, ledger, config, today
        self.extracted: Counter[str] = Counter()
        self.new: list[str] = []
        self.updated: list[str] = []
        self.recurred: list[str] = []
        self.contradicted: list[str] = []
        self.credits: dict[Cited, list[str]] = {}
        self.warnings: list[str] = []

    def enter(self, verdict: Verdict) -> None:
        anchors = [cited for anchor in verdict.anchors for cited in self.ledger.moments(anchor)]
        for anchor in anchors:
            self.credits.setdefault(anchor, [])
        if isinstance(verdict, New):
            self._new(verdict, anchors)
        elif isinstance(verdict, Reinforce):
            self._reinforce(self.library.require(verdict.lesson), verdict, anchors)
        elif isinstance(verdict, Contradict):
            self._contradict(self.library.require(verdict.lesson), anchors)
        elif isinstance(verdict, Combine):
            self._combine(*verdict.lessons)

    @cached_property
    def _index(self) -> Index[Lesson]:
        return index_lessons(self.library)

    def _new(self, verdict: New, anchors: list[Cited]) -> None:
        if verdict.kind and verdict.kind not in self.config.patterns_to_detect:
            self.warnings.append(f"A lesson was left out, because patterns_to_detect does not list {verdict.kind}.")
            return
        fields = {
            "pattern": "-",
            "trigger": "-",
            "action": "-",
            **clean_fields(msgspec.to_builtins(verdict), _LESSON_TEXT),
        }
        fields["relatedSkill"] = next(
            (item.seen.skill for item in anchors if item.seen.skill), fields.get("relatedSkill", "")
        )
        lesson = new_lesson(verdict.family, self.today, **fields)
        if known := self.library.get(lesson.id) or find_twin(self._index, lesson):
            self._reinforce(self.library.require(known.id), verdict, anchors)
            return
        self._index.add(lesson, wording(lesson))
        self.new.append(lesson.id)
        self.library.store.put(lesson.changed(lastSeen=f"{max(item.seen.date for item in anchors)}T00:00:00Z"))
        self._reinforce(self.library.require(lesson.id), verdict, anchors)

    def _reinforce(self, lesson: Lesson, verdict: Support, anchors: list[Cited]) -> None:
        self.extracted[lesson.family] += 1
        self._credit(lesson, anchors)
        fresh = anchors if lesson.id in self.new else _not_among(anchors, lesson.evidence)
        if not fresh:
            return
        lesson = self.library.take(lesson.id).with_evidence(anchor.sighting for anchor in fresh)
        self.library.store.put(lesson.changed(**self._additions(lesson, verdict, fresh), reviewedOn=str(self.today)))
        self.recurred.append(lesson.id)
        self._note_update(lesson)

    def _additions(self, lesson: Lesson, verdict: Support, anchors: list[Cited]) -> dict[str, Any]:
        """Only a lesson that is still just observed takes the model's words: a title reaches the agent."""
        fields = (
            clean_fields(msgspec.to_builtins(verdict), (*_PROPOSAL_TEXT, "explicit"))
            if lesson.status == OBSERVED
            else {}
        )
        if verdict.delivery and (lesson.is_open or lesson.status == APPROVED):
            fields |= self._suggestion(lesson, Delivery.from_stored(verdict.delivery))
        found = {
            "signatures": {anchor.seen.signature for anchor in anchors if anchor.seen.signature},
            "programs": {program for anchor in anchors for program in anchor.seen.programs} - INCIDENTAL,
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

    def _contradict(self, lesson: Lesson, anchors: list[Cited]) -> None:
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

    def _credit(self, lesson: Lesson, anchors: list[Cited]) -> None:
        for anchor in anchors:
            self.credits[anchor].append(lesson.id)

    def _note_update(self, lesson: Lesson) -> None:
        if lesson.id not in self.new and lesson.id not in self.updated:
            self.updated.append(lesson.id)


def _not_among(anchors: list[Cited], sightings: list[Sighting]) -> list[Cited]:
    """Those from sessions that are not counted yet, as themselves or as a fork."""
    known = {key for sighting in sightings for key in (sighting.session, *sighting.anchors)}
    return [anchor for anchor in anchors if not known & {anchor.hash, anchor.seen.session, anchor.seen.origin}]
