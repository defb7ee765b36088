"""Enter verdicts in the library. The model named the lessons and the anchors; every count and date is made here."""

from collections import Counter, defaultdict
from datetime import date
from functools import cached_property
from typing import Any

from sessionwatch.core.config import Config
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.deliver.deliveries import WATCHING
from sessionwatch.deliver.plan import plan_suggestion
from sessionwatch.formats.yamlfile import inline
from sessionwatch.lessons.evidence import Sighting
from sessionwatch.lessons.fields import Role, clean_fields, keys_with, redaction_warnings
from sessionwatch.lessons.lesson import APPROVED, OBSERVED, Delivery, Lesson, new_lesson
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.matching import Index, find_twin, index_lessons, wording
from sessionwatch.records.reviews import WRITTEN_RULES
from sessionwatch.review.judged import Answer, Cited
from sessionwatch.review.verdicts import Verdict
from sessionwatch.shell.programs import INCIDENTAL

_LESSON_KEYS = keys_with(Role.WORDS | Role.LEARNED)
_PROPOSAL_KEYS = ("title", "target", "proposedFix", "capturedIn", "crossRef", "explicit")


class Upsert:
    def __init__(self, library: Library, answer: Answer, config: Config, today: date) -> None:
        self.library = library
        self.answer = answer
        self.config = config
        self.today = today
        self.extracted: Counter[str] = Counter()
        self.ids: defaultdict[str, list[str]] = defaultdict(list)  # of lessons, by what happened to them
        self.warnings: list[str] = []

    def enter(self, verdict: Verdict) -> None:
        cited = self.answer.cite(verdict.get("anchors", ()))
        if verdict["verdict"] == "new":
            self._new(verdict, cited)
        elif verdict["verdict"] == "reinforce":
            self._reinforce(verdict, cited)
        elif verdict["verdict"] == "contradict":
            self._contradict(self.library.require(verdict["lesson"]), cited)
        elif verdict["verdict"] == "combine":
            self._combine(*verdict["lessons"])
        else:
            self._ignore(verdict)

    @cached_property
    def _index(self) -> Index[Lesson]:
        return index_lessons(self.library)

    def _new(self, verdict: Verdict, cited: list[Cited]) -> None:
        kind = verdict.get("kind")
        if kind and kind not in self.config.patterns_to_detect:
            self.warnings.append(f"A lesson was left out, because patterns_to_detect does not list {kind}.")
            return
        fields = {"pattern": "-", "trigger": "-", "action": "-", **self._cleaned(verdict, _LESSON_KEYS)}
        if skill := _active_skill(cited):
            fields["relatedSkill"] = skill
        lesson = new_lesson(verdict["family"], self.today, **fields)
        if known := self.library.get(lesson.id) or find_twin(self._index, lesson):
            self._support(self.library.require(known.id), verdict, cited)
            return
        self._index.add(lesson, wording(lesson))
        self.ids["new"].append(lesson.id)
        last_seen = max((each.at.date for each in cited), default=str(self.today))
        lesson = lesson.changed(**self._proposal_fields(verdict, lesson), lastSeen=f"{last_seen}T00:00:00Z")
        self._support(self.library.store.put(lesson), verdict, cited)

    def _reinforce(self, verdict: Verdict, cited: list[Cited]) -> None:
        lesson = self.library.require(verdict["lesson"])
        words = self._cleaned(verdict.get("reword", {}), _LESSON_KEYS)
        if words and lesson.is_open and not lesson.is_edited:
            lesson = self._reword(lesson, words)
        elif words:
            self.warnings.append(f"{lesson.id} keeps its wording, since a person has edited it or decided on it.")
        self._support(lesson, verdict, cited)

    def _reword(self, old: Lesson, words: dict[str, object]) -> Lesson:
        new = self._put(old, old.reworded_by_review(**words))
        self._index.add(new, wording(new))
        if proposal := self.library.proposals.of(old):
            proposal.follow(old, new)
        return new

    def _support(self, lesson: Lesson, verdict: Verdict, cited: list[Cited]) -> None:
        if "anchors" in verdict:
            self.extracted[lesson.family] += 1
        self.answer.credit(cited, lesson.id)
        fresh = cited if lesson.id in self.ids["new"] else _not_among(cited, lesson.evidence)
        changed = self._with_written_rule(lesson, verdict)
        if fresh:
            changed = _with_sightings(changed, fresh)
            self.ids["recurred"].append(lesson.id)
        if fresh and lesson.status == OBSERVED:
            changed = changed.changed(**self._proposal_fields(verdict, lesson))
        if "delivery" in verdict and (lesson.is_open or lesson.status == APPROVED):
            changed = self._with_suggestion(changed, Delivery.from_stored(verdict["delivery"]))
        self._put(lesson, changed)

    def _with_written_rule(self, lesson: Lesson, verdict: Verdict) -> Lesson:
        rules = self.answer.rules(verdict.get("anchors", ()))
        for key in rules:
            self.answer.judged.enter_alone(WRITTEN_RULES, key, lesson.id)
        if not rules or not (lesson.is_open or lesson.written_rule):
            return lesson
        if lesson.written_rule and any(rule.digest == lesson.written_rule.digest for rule in rules.values()):
            return lesson
        first = next(iter(rules.values()))
        return lesson.changed(writtenRule=inline(file=first.file, digest=first.digest))

    def _with_suggestion(self, lesson: Lesson, delivery: Delivery) -> Lesson:
        left_out = f"The {delivery.form} suggested for {lesson.id} was left out"
        if lesson.written_rule and delivery.form not in WATCHING:
            self.warnings.append(f"{left_out}: {lesson.written_rule.file} has the rule already. Suggest a check.")
            return lesson
        try:
            planned = plan_suggestion(self.library.project, self.library.store, lesson, delivery)
        except SessionwatchError as error:
            self.warnings.append(f"{left_out}: {error}")
            return lesson
        self.ids["suggested"].append(lesson.id)
        return lesson.with_suggestion(planned)

    def _contradict(self, lesson: Lesson, cited: list[Cited]) -> None:
        self.answer.credit(cited, lesson.id)
        if fresh := _not_among(cited, lesson.contradictions):
            lesson = self.library.take(lesson.id).with_evidence(contradictions=(each.sighting for each in fresh))
            self.ids["contradicted"].append(self.library.store.put(lesson).id)
            self.ids["updated"].append(lesson.id)

    def _combine(self, *references: str) -> None:
        one, other = map(self.library.require, references)
        if one.id == other.id:
            return
        if not one.is_open and not other.is_open:
            remedy = f"If they are one, run `sessionwatch combine {one.id} {other.id}`."
            self.warnings.append(f"{one.id} and {other.id} stay apart, since a person decided on each. {remedy}")
            return
        self.ids["updated"].append(self.library.combine(one.id, other.id).id)

    def _ignore(self, verdict: Verdict) -> None:
        reason = clean_fields(verdict, ["reason"], self.library.project.root).get("reason", "no reason was given")
        if "anchors" not in verdict:
            self._withdraw_suggestion(self.library.require(verdict["lesson"]), reason)
        elif rules := list(self.answer.rules(verdict["anchors"])):
            self.answer.judged.explain_rule(rules[0], reason)  # the others only repeat it

    def _withdraw_suggestion(self, lesson: Lesson, reason: str) -> None:
        """The model takes back a check that it could not mend. An audit then lists the rule as unchecked."""
        for key in self.answer.judged.table[WRITTEN_RULES].anchors:
            if self.answer.judged.lessons_of(key) == [lesson.id]:
                self.answer.judged.explain_rule(key, reason)
        if lesson.suggestion:
            self.ids["withdrawn"].append(lesson.id)
            self.library.store.put(lesson.changed(suggested=None, suggestedChecks=None))

    def _proposal_fields(self, verdict: Verdict, lesson: Lesson) -> dict[str, Any]:
        fields = self._cleaned(verdict, _PROPOSAL_KEYS)
        if lesson.is_edited:  # a title reaches the agent, and these words are a person's
            fields.pop("title", None)
        return fields

    def _cleaned(self, given: Verdict, keys: tuple[str, ...]) -> dict[str, Any]:
        """Returns the model's words as they may be stored, with a warning for any that had to change."""
        root = self.library.project.root
        self.warnings += [line for line in redaction_warnings(given, keys, root) if line not in self.warnings]
        return clean_fields(given, keys, root)

    def _put(self, old: Lesson, new: Lesson) -> Lesson:
        """Stores a lesson if it has changed, which also brings it back from the archive."""
        if new.fields == old.changed().fields or new.fields == old.fields:
            return old
        self.ids["updated"].append(new.id)
        return self.library.store.put(new.changed(reviewedOn=str(self.today)))


def _active_skill(cited: list[Cited]) -> str:
    """Returns the skill that was active at half of the occurrences or more."""
    for skill, count in Counter(each.at.skill for each in cited).most_common():
        if skill and 2 * count >= len(cited):
            return skill
    return ""


def _with_sightings(lesson: Lesson, cited: list[Cited]) -> Lesson:
    signatures = {each.at.signature for each in cited} - {""}
    programs = {program for each in cited for program in each.at.programs} - INCIDENTAL
    lesson = lesson.with_evidence(each.sighting for each in cited)
    if signatures:
        lesson = lesson.changed(signatures=sorted({*lesson.signatures, *signatures}))
    if programs:
        lesson = lesson.changed(programs=sorted({*lesson.programs, *programs}))
    return lesson


def _not_among(cited: list[Cited], sightings: list[Sighting]) -> list[Cited]:
    """Returns those from sessions that are not counted yet, as themselves or as a fork."""
    known = {key for sighting in sightings for key in sighting.hashes}
    return [each for each in cited if not known & {each.hash, each.at.session, each.at.fork_root}]
