"""What approving a lesson would deliver, and what that would have done in past sessions. Nothing is written."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sessionwatch.checks.triggers import load_triggers
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.project import Project
from sessionwatch.core.text import counted
from sessionwatch.deliver.catalog import typed
from sessionwatch.deliver.kinds.base import Kind
from sessionwatch.deliver.kinds.guard import Guard
from sessionwatch.deliver.plan import plan_deliveries
from sessionwatch.deliver.reach import reach_warnings
from sessionwatch.deliver.request import Planning, Request
from sessionwatch.deliver.scaffold import skill_parts
from sessionwatch.deliver.wording import statement
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.store import Store
from sessionwatch.replay.baseline import Found, replay_and_tally
from sessionwatch.replay.replay import Replay, replay
from sessionwatch.replay.warnings import caught_evidence, replay_warnings
from sessionwatch.sessions.sessions import Progress

_ENOUGH_CALLS = 50
_NEARLY_ALL = 0.8
_MOST_EXAMPLES = 10


@dataclass(frozen=True)
class Preview:
    planning: Planning
    deliveries: list[Kind]
    replay: Replay | None  # None if none of the deliveries is replayed
    own_warnings: list[str]  # all but those of the replay
    tallies: Sequence[Found] = ()  # from the replay's reading, so that an approval need not read again

    @property
    def lesson(self) -> Lesson:
        return self.planning.lesson

    @property
    def warnings(self) -> list[str]:
        if self.replay is None:
            return self.own_warnings
        return replay_warnings(self.replay, self.lesson) + self.own_warnings

    def planned_again(self, store: Store) -> list[Kind]:
        return plan_deliveries(replace(self.planning, store=store))

    def drafts(self) -> list[dict[str, str]]:
        """Return for each delivery where it lands and what the agent will read."""
        return [
            {"as": item.form, "place": item.place(self.planning), "text": item.draft(self.planning)}
            for item in self.deliveries
        ]

    def question(self) -> str:
        """Return what to ask a person who sees nothing else, as when a model approves. What is long comes last."""
        lines = [f"Approve this lesson ({self.lesson.id})?", f'"{statement(self.lesson)}"']
        lines += [f"As a {delivery.form}: {delivery.sentence()}" for delivery in self.deliveries]
        if self.replay:
            lines.append(_in_short(self.replay, self.lesson))
        lines += [f"It ends its present {delivery.form}: {delivery.sentence()}" for delivery in self.replaced()]
        lines += [f"Warning: {warning}" for warning in self.warnings]
        lines += [f'Step {number}: "{step}"' for number, step in enumerate(self.lesson.steps, 1)]
        if any(delivery.shows_details for delivery in self.deliveries):
            lines += self._details()
        return "\n".join(lines)

    def replaced(self) -> list[Kind]:
        """Return the deliveries that the lesson has and would lose."""
        sentences = {delivery.sentence() for delivery in self.deliveries}
        return [delivery for delivery in typed(self.lesson.deliveries) if delivery.sentence() not in sentences]

    def trial(self) -> dict[str, object]:
        """Return the replay as the `trial` of `approve --json`, or nothing if there was none."""
        if self.replay is None:
            return {}
        firings = {(firing.session, firing.anchor): firing for each in self.replay.triggers for firing in each.fired}
        examples = Counter(firing.excerpt for firing in firings.values()).most_common(_MOST_EXAMPLES)
        trial = {
            "sessions": self.replay.sessions,
            "calls": self.replay.calls,
            "stopped": len(firings),
            "examples": [excerpt for excerpt, _ in examples],
        }
        return {"trial": trial}

    def _details(self) -> list[str]:
        parts = skill_parts(self.lesson)
        labelled = {
            "Description": parts.description if self.lesson.family == "recoveries" else "",
            "Title": parts.title,
            "How to tell that it worked": parts.verify,
            "What went wrong before": parts.reason,
        }
        return [f'{label}: "{text}"' for label, text in labelled.items() if text]


def preview(
    project: Project, reference: str, request: Request, on_progress: Progress | None = None, *, is_dry_run: bool = False
) -> Preview:
    """Plan an approval, or raise why it is refused."""
    library = Library(project)
    lesson = library.require(reference)
    planning = Planning(project, library.store, lesson, request)
    deliveries = plan_deliveries(planning)
    warnings = [warning for delivery in deliveries for warning in delivery.warnings(planning)]
    warnings += reach_warnings(project, library.store, (lesson, deliveries))
    triggers = [entry for delivery in deliveries if delivery.is_replayed for entry in delivery.entries(lesson)]
    if not triggers:
        return Preview(planning, deliveries, None, warnings)
    tallies: list[Found] = []
    if is_dry_run:
        result = replay(project, triggers, on_progress)
    else:
        in_force = [trigger for trigger in load_triggers(project) if trigger["lesson"] != lesson.id]
        in_force += [entry for delivery in deliveries for entry in delivery.entries(lesson)]
        result, tallies = replay_and_tally(project, triggers, in_force, on_progress)
    refuse_guard_on_everything(result, lesson)
    return Preview(planning, deliveries, result, warnings, tallies)


def refuse_guard_on_everything(result: Replay, lesson: Lesson) -> None:
    for each in result.triggers:
        is_its_guard = (each.trigger["lesson"], each.trigger["as"]) == (lesson.id, Guard.form)
        if is_its_guard and result.calls >= _ENOUGH_CALLS and len(each.fired) > _NEARLY_ALL * result.calls:
            raise SessionwatchError(
                f"This guard would match nearly everything: {len(each.fired)} of {result.calls} past calls. "
                "Give a longer prefix or a narrower glob."
            )


def _in_short(result: Replay, lesson: Lesson) -> str:
    if not result.sessions:
        return "No past session is on this machine to try it on."
    spoken = set().union(*(each.fired_sessions for each in result.triggers))
    line = f"It would have spoken in {len(spoken)} of {counted(result.sessions, 'past session')}"
    caught, seen = caught_evidence(result, lesson)
    if caught:
        line += f", and in time in {caught} of the {seen} that the lesson was learned from"
    return line + "."
