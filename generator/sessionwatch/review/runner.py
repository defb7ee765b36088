"""Get briefs judged: one for the model that asked for it, or all of them through the user's own `claude -p`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

from sessionwatch.core.errors import BadFileError, SessionwatchError
from sessionwatch.core.project import Project, plugin_root
from sessionwatch.core.text import read_text
from sessionwatch.formats.schemas import load_schema
from sessionwatch.hosts.claude import headless
from sessionwatch.lessons.library import Library, open_library
from sessionwatch.replay.trials import Trial
from sessionwatch.review.apply import Summary, apply, trial_lines
from sessionwatch.review.brief import DATA_ONLY, IN_A_SHELL, SENT_WHOLE, Brief, Limits, Shown, save_shown
from sessionwatch.review.judged import Answer, Judged
from sessionwatch.review.verdicts import parse_verdicts
from sessionwatch.sessions.sessions import Progress

_VERDICTS_ONLY = "The user's message is the brief. Answer with verdicts only."
_MEND = (
    "Your verdicts are saved, and their checks were replayed over this project's past sessions. Read each result, and "
    "mend the checks that need it, as the instructions say under Checks. Give no verdict for a check that is right."
)


class Source(Protocol):
    """Sessions or written rules."""

    def next(self, library: Library, judged: Judged, limits: Limits) -> Brief:
        """Returns a brief of as much as fits of what is still to be judged."""


class _NoAnswerError(SessionwatchError):
    """The model gave no verdicts that could be applied. The message says why."""


def prepare(project: Project, source: Source) -> Brief:
    library = Library(project)
    brief = source.next(library, Judged(library), IN_A_SHELL)
    save_shown(project, [brief])
    return brief


def guide(*, for_rules: bool, in_a_shell: bool = False) -> str:
    """Returns the review skill's references on how to judge a brief, and with `in_a_shell` on how to answer it."""
    names = ["audit" if for_rules else "review", "checks"]
    if in_a_shell:
        names.append("sending")
    folder = Path(plugin_root(), "skills", "ai-session-watch", "references")
    return "\n".join(read_text(folder / f"{name}.md") for name in names)


class Runner:
    """Applies each answer before it makes the next brief, so a rerun goes on from where it stopped."""

    def __init__(self, project: Project, source: Source, guidance: str, model: str, max_cost: float) -> None:
        self.project = project
        self.source = source
        self.instructions = f"{_VERDICTS_ONLY}\n\n{guidance}"
        self.model = model
        self.max_cost = max_cost
        self.cost = 0.0
        self.summary = Summary(Library(project))
        *self.planned, self._last = self._briefs()  # what would be sent, were no lesson added on the way
        self.rows = self.remaining = sum(brief.rows for brief in self.planned)
        self.warnings = self._last.warnings

    def connect(self) -> None:
        """Finds the client and the settings that it must use. Sends nothing."""
        self._client = headless.Client(self.project)

    def run(self, on_progress: Progress) -> str:
        """Returns why it stopped early, if it did."""
        try:
            for brief in self._briefs() if self.planned else [self._last]:
                if brief.rows:
                    on_progress(self.rows - self.remaining, self.rows)
                    self._judge(brief)
                    self.remaining = max(self.remaining - brief.rows, 0)
                elif brief.shown.sessions:
                    self._pass_over(brief)
        except _NoAnswerError as error:
            return str(error)
        except KeyboardInterrupt:
            return "interrupted"
        self.remaining = 0
        return ""

    def _briefs(self) -> Iterator[Brief]:
        """Yields briefs up to the first that has nothing to judge."""
        sent: list[Shown] = []
        while True:
            library = Library(self.project)
            judged = Judged(library)
            judged.enter(sent)  # never saved
            brief = self.source.next(library, judged, SENT_WHOLE)
            yield brief
            if not brief.rows:
                return
            sent.append(brief.shown)

    def _pass_over(self, brief: Brief) -> None:
        """Sessions that hold nothing need no model, but must not go on counting as unreviewed."""
        save_shown(self.project, [brief])
        with open_library(self.project) as library:
            Answer(library, brief.id).save()

    def _judge(self, brief: Brief) -> None:
        """Applies the model's answer to one brief, and then lets it mend the checks that need a second look."""
        save_shown(self.project, [brief])
        trials = self._ask(brief.id, brief.text).trials
        doubtful = [trial for trial in trials if trial.warnings or trial.broken_sessions]
        if not doubtful:
            return
        try:
            self._ask(brief.id, _mending_question(doubtful))
        except _NoAnswerError as error:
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
            raise _NoAnswerError(f"the model's answer was refused:\n{error}") from None

    def _ask_once(self, brief_id: str, question: str) -> Summary:
        if self.cost >= self.max_cost:
            raise _NoAnswerError(f"the spending cap of ${self.max_cost:.2f} is reached; raise it with --max-cost")
        reply = self._client.ask(self.instructions, question, _schema(), self.model, self.max_cost - self.cost)
        self.cost += reply.cost
        if reply.error:
            raise _NoAnswerError(reply.error)
        verdicts = parse_verdicts(json.dumps({**reply.value, "brief": brief_id}), "the model's reply")
        summary = apply(self.project, verdicts, work_items=False)
        self.summary.include(summary)
        return summary


def _mending_question(trials: list[Trial]) -> str:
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
