"""What approving a lesson would deliver. Nothing is written."""

from __future__ import annotations

from dataclasses import dataclass, field

from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.project import Project
from sessionwatch.deliver.generated import delivery_path
from sessionwatch.deliver.plan import Request, plan_deliveries
from sessionwatch.deliver.rules import render_rule
from sessionwatch.deliver.scaffold import render_skill
from sessionwatch.deliver.wording import with_steps
from sessionwatch.history.trial import Trial, try_guard
from sessionwatch.lessons.delivery import GUARD, RECALL, RULE, Delivery
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.library import Library


@dataclass
class Preview:
    project: Project
    lesson: Lesson
    request: Request
    deliveries: list[Delivery] = field(default_factory=list)
    trial: Trial | None = None

    def drafts(self) -> list[dict[str, str]]:
        """For each delivery, where it lands and what the agent will read."""
        return [{"as": item.form, "place": self._place(item), "text": self._text(item)} for item in self.deliveries]

    def _place(self, delivery: Delivery) -> str:
        if delivery.form == GUARD:
            verb = "asks before" if delivery.ask else "stops"
            named = [f"`{command}`" for command in delivery.commands] + [
                f"changes to {path}" for path in delivery.paths
            ]
            return f"{verb} {', '.join(named)}{', once a session' if delivery.once else ''}"
        if delivery.form == RECALL:
            return "told to the agent when this error returns"
        if delivery.external:
            return str(self.request.dest / delivery.name / "SKILL.md") if self.request.dest else delivery.name
        return self.project.relative(delivery_path(self.project, self.lesson, delivery, {}) or "")

    def _text(self, delivery: Delivery) -> str:
        if delivery.form in (GUARD, RECALL):
            return with_steps(self.lesson)
        text = render_rule(self.lesson, delivery) if delivery.form == RULE else render_skill(self.lesson, delivery.name)
        return text.rpartition("\n\n")[0]  # without its stamp


def preview(project: Project, reference: str, request: Request) -> Preview:
    library = Library(project)
    result = Preview(project, library.require(reference), request)
    result.deliveries = plan_deliveries(project, library.store, result.lesson, request)
    for guard in (delivery for delivery in result.deliveries if delivery.form == GUARD):
        result.trial = trial = try_guard(project, guard)
        if trial.stops_nearly_everything:
            raise SessionwatchError(
                f"This guard would match nearly everything: {trial.stopped.total()} of {trial.calls} past calls. "
                "Give a longer prefix or a narrower glob."
            )
    return result
