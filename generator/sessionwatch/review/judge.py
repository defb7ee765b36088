"""Have the user's own `claude -p` answer briefs, within a spending cap, and apply what it says."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from sessionwatch.core.errors import BadFileError, SessionwatchError
from sessionwatch.core.project import Project
from sessionwatch.formats.schemas import load_schema
from sessionwatch.hosts.claude import headless, provider
from sessionwatch.review.apply import apply
from sessionwatch.review.brief_text import DATA_ONLY
from sessionwatch.review.summary import Summary
from sessionwatch.review.trials import Trial, trial_lines
from sessionwatch.review.verdicts import parse_verdicts

_MEND = (
    "Your verdicts are saved, and their checks were replayed over this project's past sessions. Read each result, and "
    "mend the checks that need it, as the instructions say under Checks. Give no verdict for a check that is right."
)


class NoAnswerError(SessionwatchError):
    """The model gave no verdicts that could be applied. The message says why."""


@dataclass
class ModelJudge:
    project: Project
    instructions: str
    model: str
    max_cost: float
    client: str = ""
    trusted_folder: str | None = None
    cost: float = 0.0
    summary: Summary = field(default_factory=Summary)

    def connect(self) -> None:
        """Finds the client and the settings that it must use. Sends nothing."""
        self.client = headless.find_client()
        self.trusted_folder = provider.start_folder(self.project)

    def review(self, brief_id: str, brief: str, needs_a_look: Callable[[Trial], bool]) -> None:
        """Applies the model's answer to one brief, and then lets it mend the checks whose replay `needs_a_look`."""
        trials = [trial for trial in self._ask(brief_id, brief).trials if needs_a_look(trial)]
        if not trials:
            return
        try:
            self._ask(brief_id, mending_brief(trials))
        except NoAnswerError as error:
            self.summary.warnings.append(f"The checks stay as they were first written, because {error}")

    def _ask(self, brief_id: str, question: str) -> Summary:
        """Returns what the answer did. Invalid verdicts get one more try, with their problems."""
        try:
            return self._ask_once(brief_id, question)
        except BadFileError as error:
            question += f"\n\nAn earlier answer to this brief was refused:\n{error}"
        try:
            return self._ask_once(brief_id, question)
        except BadFileError as error:
            raise NoAnswerError(f"the model's answer was refused:\n{error}") from None

    def _ask_once(self, brief_id: str, question: str) -> Summary:
        if self.cost >= self.max_cost:
            raise NoAnswerError(f"the spending cap of ${self.max_cost:.2f} is reached; raise it with --max-cost")
        budget = self.max_cost - self.cost
        answer = headless.ask(
            self.client, self.instructions, question, _schema(), self.model, budget, self.trusted_folder
        )
        self.cost += answer.cost
        if answer.error:
            raise NoAnswerError(answer.error)
        verdicts = parse_verdicts(json.dumps({**answer.value, "brief": brief_id}), "the model's reply")
        summary = apply(self.project, verdicts, work_items=False)
        self.summary.include(summary)
        return summary


def mending_brief(trials: list[Trial]) -> str:
    lines = ["# Replays", DATA_ONLY, _MEND]
    for trial in trials:
        lesson = trial.lesson
        lines += ["", *trial_lines(trial), f"  lesson: {lesson.trigger} -> {lesson.action}"]
        if lesson.suggestion:
            lines.append(f"  delivery: {json.dumps(lesson.suggestion.stored(), ensure_ascii=False)}")
    return "\n".join(lines)


def _schema() -> dict[str, Any]:
    schema = load_schema("verdicts")
    del schema["$schema"], schema["properties"]["brief"]
    return schema
