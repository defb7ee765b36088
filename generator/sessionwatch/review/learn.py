"""`learn`: review the backlog one brief at a time. Each is saved before the next, so a rerun resumes."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sessionwatch.core.config import require_config
from sessionwatch.core.errors import BadFileError
from sessionwatch.core.project import Project, plugin_root
from sessionwatch.core.text import read_text
from sessionwatch.formats.schemas import load_schema
from sessionwatch.hosts.claude import headless
from sessionwatch.lessons.library import Library
from sessionwatch.review.apply import apply
from sessionwatch.review.backlog import Backlog, Pending
from sessionwatch.review.brief import Brief, build_brief
from sessionwatch.review.brief_text import render_brief
from sessionwatch.review.ledger import record_brief
from sessionwatch.review.summary import Summary
from sessionwatch.review.verdicts import parse_verdicts

_OPENING = (
    "You review past coding sessions for lessons. The user's message is the brief. Answer with verdicts only.\n\n"
)
_FIRST_HEADING, _NEXT_HEADING = "## What deserves a lesson", "## Apply"


@dataclass
class Learned:
    summary: Summary = field(default_factory=Summary)
    cost: float = 0.0
    remaining: int = 0  # candidates
    error: str = ""  # why it stopped early


class Learner:
    def __init__(self, project: Project, named: Sequence[Path], on_progress: Callable[[int, int], None]) -> None:
        self.project = project
        self.backlog = Backlog(project, require_config(project), named, on_progress)
        self.asked: set[str] = set()
        self.result = Learned(remaining=sum(len(session.candidates) for session in self.pending()))

    def pending(self, library: Library | None = None) -> list[Pending]:
        return [
            replace(
                session,
                candidates=[
                    item
                    for item in session.candidates
                    if item.anchor not in session.judged and item.anchor not in self.asked
                ],
                is_current=False,
                is_named=False,
            )
            for session in self.backlog.pending(library or Library(self.project))
        ]

    def briefs(self) -> list[Brief]:
        """What would be sent, were no lesson added on the way."""
        library = Library(self.project)
        pending, briefs = self.pending(library), []
        while (brief := build_brief(library, pending)).candidates:
            briefs.append(brief)
            sent = {row["anchor"] for row in brief.candidates}
            pending = [
                replace(item, candidates=[c for c in item.candidates if c.anchor not in sent]) for item in pending
            ]
        return briefs

    def run(self, client: str, model: str, max_cost: float, on_progress: Callable[[int, int], None]) -> None:
        result, total = self.result, self.result.remaining
        while result.remaining and not result.error:
            on_progress(total - result.remaining, total)
            library = Library(self.project)
            brief = build_brief(library, self.pending(library))
            if not brief.candidates:  # another review took them meanwhile
                result.remaining = 0
                return
            record_brief(self.project, brief.id, brief.covered)
            result.error = self._review(brief, client, model, max_cost)
            if not result.error:
                self.asked |= {row["anchor"] for row in brief.candidates}
                result.remaining = max(result.remaining - len(brief.candidates), 0)

    def _review(self, brief: Brief, client: str, model: str, max_cost: float) -> str:
        """Returns why it failed, if it did. Invalid verdicts get one more try, with their problems."""
        question, faults = render_brief(brief), ""
        for _ in range(2):
            if self.result.cost >= max_cost:
                return f"the spending cap of ${max_cost:.2f} is reached; raise it with --max-cost"
            answer = headless.ask(
                client, instructions(), question + faults, _schema(), model, max_cost - self.result.cost
            )
            self.result.cost += answer.cost
            if answer.error:
                return answer.error
            verdicts = parse_verdicts(json.dumps({**answer.value, "brief": brief.id}), "the model's reply")
            try:
                self.result.summary.include(apply(self.project, verdicts, work_items=False))
                return ""
            except BadFileError as error:
                faults = f"\n\nAn earlier answer to this brief was refused:\n{error}"
        return faults.strip().replace("An earlier answer to this brief", "the model's answer")


def instructions() -> str:
    """The review skill's own words on how to judge, so that there is one source."""
    skill = read_text(Path(plugin_root(), "skills", "ai-session-watch", "SKILL.md"))
    return _OPENING + skill[skill.index(_FIRST_HEADING) : skill.index(_NEXT_HEADING)].strip()


def _schema() -> dict[str, Any]:
    schema = load_schema("verdicts")
    return {key: value for key, value in schema.items() if key != "$schema"} | {
        "properties": {"verdicts": schema["properties"]["verdicts"]}
    }
