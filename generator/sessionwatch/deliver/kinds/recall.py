"""A recall: a known fix, told to the agent when its error returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sessionwatch.checks.triggers import Trigger
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.deliver.kinds.base import Kind
from sessionwatch.deliver.request import Planning
from sessionwatch.deliver.wording import with_steps
from sessionwatch.lessons.lesson import Lesson


@dataclass(frozen=True)
class Recall(Kind):
    form = "recall"

    signatures: tuple[str, ...] = ()  # its errors, as they were known at approval

    @classmethod
    def plan(cls, planning: Planning, known: list[Recall]) -> list[Recall]:
        lesson = planning.lesson
        if not lesson.signatures:
            raise SessionwatchError(
                f"{lesson.id} was not learned from a distinctive error, so there is none to recall it on. "
                "Approve it with --as skill or --as rule."
            )
        return [cls(tuple(lesson.signatures))]

    @classmethod
    def next_step(cls, lesson: Lesson, have: Sequence[Kind]) -> Recall | None:
        """Return a recall if the lesson has met an error that nothing recalls it on."""
        recalled = {signature for recall in cls.among(have) for signature in recall.signatures}
        if recalled.issuperset(lesson.signatures) or any(delivery.stops for delivery in have):
            return None
        return cls(tuple(lesson.signatures))

    def sentence(self) -> str:
        return "The agent is told the fix when this error returns."

    def place(self, planning: Planning) -> str:
        return "told to the agent when this error returns"

    def entries(self, lesson: Lesson) -> list[Trigger]:
        return [{"lesson": lesson.id, "as": self.form, "signatures": list(self.signatures), "text": with_steps(lesson)}]


KIND = Recall
