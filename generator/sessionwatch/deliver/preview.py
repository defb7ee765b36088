"""What approving a lesson would deliver. Nothing is written."""

from __future__ import annotations

from dataclasses import dataclass, field

from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.project import Project
from sessionwatch.deliver.kinds.base import Kind
from sessionwatch.deliver.kinds.guard import Guard
from sessionwatch.deliver.plan import plan_deliveries
from sessionwatch.deliver.request import Planning, Request
from sessionwatch.history.trial import Trial, try_guard
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.library import Library


@dataclass
class Preview:
    project: Project
    lesson: Lesson
    request: Request
    planning: Planning
    deliveries: list[Kind] = field(default_factory=list)
    trial: Trial | None = None

    def drafts(self) -> list[dict[str, str]]:
        return [
            {"as": item.form, "place": item.place(self.planning), "text": item.text(self.lesson)}
            for item in self.deliveries
        ]


def preview(project: Project, reference: str, request: Request) -> Preview:
    library = Library(project)
    lesson = library.require(reference)
    result = Preview(project, lesson, request, Planning(project, library.store, lesson, request))
    result.deliveries = plan_deliveries(result.planning)
    for guard in Guard.among(result.deliveries):
        result.trial = trial = try_guard(project, guard.stored())
        if trial.stops_nearly_everything:
            raise SessionwatchError(
                f"This guard would match nearly everything: {trial.stopped.total()} of {trial.calls} past calls. "
                "Give a longer prefix or a narrower glob."
            )
    return result
