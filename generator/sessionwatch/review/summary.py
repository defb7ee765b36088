"""What a review did, for people and for scripts."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from sessionwatch.core.candidates import FAMILIES
from sessionwatch.lessons.delivery import GUARD, RECALL, RULE, Delivery
from sessionwatch.lessons.lesson import APPROVED, OBSERVED, Lesson
from sessionwatch.lessons.lessons_md import WrittenLessons


@dataclass
class Summary:
    extracted: Counter[str] = field(default_factory=Counter)
    new: list[Lesson] = field(default_factory=list)
    updated: list[Lesson] = field(default_factory=list)
    contradicted: list[Lesson] = field(default_factory=list)
    archived: list[Lesson] = field(default_factory=list)
    approved: list[Lesson] = field(default_factory=list)
    proposals: list[Lesson] = field(default_factory=list)
    work_items: list[dict[str, Any]] = field(default_factory=list)
    advice: list[tuple[str, str]] = field(default_factory=list)  # a lesson's id, and the next step for it
    files: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def include(self, later: Summary) -> None:
        """Add a later review's results, as if the two had been one."""
        newest = {lesson.id: lesson for lesson in later.updated}
        for name, value in vars(later).items():
            setattr(self, name, getattr(self, name) + value)
        self.new = [newest.get(lesson.id, lesson) for lesson in self.new]
        new = {lesson.id for lesson in self.new}
        self.updated = list({lesson.id: lesson for lesson in self.updated if lesson.id not in new}.values())
        self.advice, self.files = list(dict(self.advice).items()), list(dict.fromkeys(self.files))

    def as_json(self) -> dict[str, Any]:
        named = ("new", "updated", "contradicted", "archived", "approved")
        return {
            "extracted": {family: self.extracted[family] for family in FAMILIES},
            **{name: [lesson.id for lesson in getattr(self, name)] for name in named},
            "proposals": [
                {"id": lesson.proposal, "title": lesson.title, "lesson": lesson.id} for lesson in self.proposals
            ],
            "work_items": self.work_items,
            "advice": self.next_steps(),
            "files": self.files,
            "warnings": self.warnings,
        }

    def next_steps(self) -> list[str]:
        advice = {
            lesson.id: f"decide on {lesson.proposal} with {_approve(lesson, lesson.suggestion)}"
            for lesson in self.proposals
        }
        advice |= dict(self.advice)
        for lesson in self.contradicted:
            verb = "retire" if lesson.status == APPROVED else "reject"
            advice[lesson.id] = (
                f"{lesson.id} was contradicted. If it no longer holds: `sessionwatch {verb} {lesson.id}`"
            )
        return [line for lesson_id, line in advice.items() if all(lesson_id != done.id for done in self.approved)]


def advise(lesson: Lesson, written: WrittenLessons) -> tuple[str, str] | None:
    """The next step for a lesson that has just been seen."""
    if lesson.status == APPROVED:
        return _step_up(lesson)
    if lesson.status != OBSERVED:
        return None
    if heading := written.heading_for(lesson):
        command = _approve(lesson, lesson.suggestion or Delivery(RULE))
        return lesson.id, f'{lesson.id} is written down in LESSONS.md ("{heading}") and still recurs. Try {command}'
    if lesson.fields.get("explicit"):
        return (
            lesson.id,
            f"you stated {lesson.id} as a rule, so it need not wait: {_approve(lesson, lesson.suggestion)}",
        )
    return None


def _step_up(lesson: Lesson) -> tuple[str, str] | None:
    """From a skill, which must be loaded, to a rule, which is always read, to a recall or guard, in the moment."""
    since = [item for item in lesson.evidence if item.date >= lesson.text("approvedAt")[:10]]
    if not {item.session for item in since} - set(lesson.texts("evidenceAtApproval")):
        return None
    have = {delivery.form: delivery for delivery in lesson.deliveries}
    suggested = lesson.suggestion if lesson.suggestion and lesson.suggestion.form == GUARD else None
    if GUARD in have:
        soft = have[GUARD].once or have[GUARD].ask
        step = have[GUARD]._replace(once=False, ask=False) if soft else None
        step = step or (suggested if suggested != have[GUARD] else None) or Delivery(GUARD, ("PREFIX",))
    elif lesson.texts("signatures") and set(lesson.texts("signatures")) - set(
        have.get(RECALL, Delivery(RECALL)).signatures
    ):
        step = Delivery(RECALL)
    else:
        step = suggested or Delivery(*((GUARD, ("PREFIX",)) if RULE in have else (RULE,)))
    return (
        lesson.id,
        f"{lesson.id} is approved as {' and '.join(have)} and came back. Step up: {_approve(lesson, step)}",
    )


def _approve(lesson: Lesson, delivery: Delivery | None) -> str:
    name = lesson.proposal if lesson.is_open and lesson.proposal else lesson.id
    return f"`sessionwatch approve {name} {delivery}`" if delivery else f"`sessionwatch approve {name}`"
