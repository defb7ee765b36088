"""What a review did, and what a person might do next."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from sessionwatch.core.candidates import FAMILIES
from sessionwatch.deliver.steps import step_up
from sessionwatch.lessons.lesson import APPROVED, OBSERVED, Lesson
from sessionwatch.lessons.lessons_md import WrittenLessons
from sessionwatch.replay.trials import Trial

_EXAMPLES = 4


@dataclass
class Summary:
    extracted: Counter[str] = field(default_factory=Counter)
    new: list[Lesson] = field(default_factory=list)
    updated: list[Lesson] = field(default_factory=list)
    contradicted: list[Lesson] = field(default_factory=list)
    withdrawn: list[Lesson] = field(default_factory=list)  # their suggestion was taken back
    archived: list[Lesson] = field(default_factory=list)
    approved: list[Lesson] = field(default_factory=list)
    proposals: list[Lesson] = field(default_factory=list)
    waiting: list[Lesson] = field(default_factory=list)  # in the whole store, most sessions first
    trials: list[Trial] = field(default_factory=list)  # of the checks and guards that this review suggested
    work_items: list[dict[str, Any]] = field(default_factory=list)
    advice: dict[str, str] = field(default_factory=dict)  # the next step for a lesson, by its id
    files: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    has_tracker: bool = False
    is_audit: bool = False  # it judged written rules, not sessions

    def include(self, later: Summary) -> None:
        """Adds a later review's results, as if the two had been one."""
        newest = {lesson.id: lesson for lesson in later.updated + later.withdrawn}
        self.extracted += later.extracted
        self.new = [newest.get(lesson.id, lesson) for lesson in self.new + later.new]
        self.proposals = [newest.get(lesson.id, lesson) for lesson in self.proposals + later.proposals]
        new_ids = {lesson.id for lesson in self.new}
        updated = {lesson.id: lesson for lesson in self.updated + later.updated}
        self.updated = [lesson for lesson in updated.values() if lesson.id not in new_ids]
        self.contradicted += later.contradicted
        self.withdrawn += later.withdrawn
        self.archived += later.archived
        self.approved += later.approved
        self.waiting = later.waiting
        trials = {}
        for trial in self.trials:
            if newest.get(trial.lesson.id, trial.lesson).suggestion == trial.lesson.suggestion:
                trials[trial.lesson.id] = trial
        self.trials = list((trials | {trial.lesson.id: trial for trial in later.trials}).values())
        self.work_items += later.work_items
        self.has_tracker = later.has_tracker
        self.advice |= later.advice
        self.files = list(dict.fromkeys(self.files + later.files))
        self.warnings = list(dict.fromkeys(self.warnings + later.warnings))

    def as_json(self) -> dict[str, Any]:
        proposals = [{"id": lesson.proposal, "title": lesson.title, "lesson": lesson.id} for lesson in self.proposals]
        return {
            "extracted": {family: self.extracted[family] for family in FAMILIES},
            "new": _ids(self.new),
            "updated": _ids(self.updated),
            "contradicted": _ids(self.contradicted),
            "withdrawn": _ids(self.withdrawn),
            "archived": _ids(self.archived),
            "approved": _ids(self.approved),
            "proposals": proposals,
            "waiting": _ids(self.waiting),
            "replays": [trial.as_json() for trial in self.trials],
            "work_items": self.work_items,
            "advice": list((self._on_what_now_waits() | self.next_steps()).values()),
            "files": self.files,
            "warnings": self.warnings,
        }

    def next_steps(self) -> dict[str, str]:
        """Returns the advice for each lesson that needs some, by its id."""
        steps = dict(self.advice)
        for lesson in self.contradicted:
            verb = "retire" if lesson.status == APPROVED else "reject"
            steps[lesson.id] = f"{lesson.id} was contradicted. If it no longer holds: `sessionwatch {verb} {lesson.id}`"
        approved = _ids(self.approved)
        return {lesson_id: step for lesson_id, step in steps.items() if lesson_id not in approved}

    def _on_what_now_waits(self) -> dict[str, str]:
        steps = {}
        for lesson in self.new + self.updated:
            if lesson.is_explicit:
                steps[lesson.id] = f"you stated {lesson.id} as a rule, so it need not wait: {_approve(lesson.id)}"
        for lesson in self.proposals:
            steps[lesson.id] = f"decide on {lesson.proposal} with {_approve(lesson.proposal)}"
        waiting = _ids(self.waiting)
        return {lesson_id: step for lesson_id, step in steps.items() if lesson_id in waiting}


def advise(lesson: Lesson, written: WrittenLessons) -> str:
    """Returns the next step for a lesson that has just been seen, or "" if there is none."""
    if lesson.status == APPROVED:
        return _step_up(lesson)
    if lesson.status != OBSERVED:
        return ""
    heading = written.heading_for(lesson)
    if not heading:
        return ""
    words = lesson.id if lesson.suggestion else f"{lesson.id} --as rule"
    return f'{lesson.id} is written down in LESSONS.md ("{heading}") and still recurs. Try {_approve(words)}'


def trial_lines(trial: Trial) -> list[str]:
    """Returns a trial as the model reads it, to mend its checks."""
    lines = [*trial.lines(_EXAMPLES), *(f"Warning: {warning}" for warning in trial.warnings)]
    return [f"{trial.lesson.id}  {trial.lesson.title}", *(f"  {line}" for line in lines)]


def _approve(words: str) -> str:
    return f"`sessionwatch approve {words}`"


def _step_up(lesson: Lesson) -> str:
    since = {sighting.session for sighting in lesson.evidence if sighting.date >= lesson.approved_at[:10]}
    if not since - set(lesson.evidence_at_approval):
        return ""
    came_back = f"{lesson.id} is approved as {' and '.join(lesson.forms)} and came back."
    step = step_up(lesson)
    if step is None:
        return f"{came_back} See what its checks missed: `sessionwatch replay {lesson.id}`"
    return f"{came_back} Step up: `{step.command}`"


def _ids(lessons: list[Lesson]) -> list[str]:
    return [lesson.id for lesson in lessons]
