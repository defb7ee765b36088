"""`learn`: review the backlog in large briefs. Each is saved before the next, so a rerun resumes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sessionwatch.core import local_state
from sessionwatch.core.config import require_config
from sessionwatch.core.project import Project
from sessionwatch.lessons.library import Library, open_library
from sessionwatch.review.backlog import Backlog
from sessionwatch.review.brief import SENT_WHOLE, Brief, build_brief
from sessionwatch.review.brief_text import render_brief
from sessionwatch.review.context import ProjectContext
from sessionwatch.review.guidance import review_instructions
from sessionwatch.review.judge import ModelJudge, NoAnswerError
from sessionwatch.review.ledger import Ledger
from sessionwatch.review.marks import Marks
from sessionwatch.review.notes import BriefNote, save_notes, save_previews
from sessionwatch.sessions.sessions import Progress


@dataclass
class Plan:
    """What would be sent, were no lesson added on the way."""

    briefs: list[Brief]
    texts: list[str]
    excerpts: int
    sessions: int


class Learner:
    def __init__(self, project: Project, named: Sequence[Path], on_progress: Progress) -> None:
        self.project = project
        self.instructions = review_instructions()
        config = require_config(project)
        local_state.prepare(project)
        self.backlog = Backlog(project, config, named, on_progress)
        for session in self.backlog.sessions.values():  # this model has seen no session, and judges none twice
            session.is_current = False
            session.is_named = False
        self.context = ProjectContext(project)
        self.plan = self._plan()
        self.remaining = self.plan.excerpts

    def record_preview(self) -> None:
        """Notes the planned briefs, so that `review apply` takes verdicts on them from any model."""
        save_previews(self.project, [(brief.id, brief.note) for brief in self.plan.briefs])

    def run(self, judge: ModelJudge, on_progress: Progress) -> str:
        """Returns why it stopped early, if it did."""
        sent: list[BriefNote] = []
        try:
            while (brief := self._next_brief(Library(self.project), sent)).selection.rows:
                on_progress(self.plan.excerpts - self.remaining, self.plan.excerpts)
                save_notes(self.project, [(brief.id, brief.note)])
                judge.review(brief.id, render_brief(brief), lambda trial: bool(trial.warnings))
                sent.append(brief.note)
                self.remaining = max(self.remaining - len(brief.selection.rows), 0)
        except NoAnswerError as error:
            return str(error)
        except KeyboardInterrupt:
            return "interrupted"
        self.remaining = 0
        self._mark_empty_sessions(brief)
        return ""

    def _plan(self) -> Plan:
        library = Library(self.project)
        briefs: list[Brief] = []
        while (brief := self._next_brief(library, [each.note for each in briefs])).selection.rows:
            briefs.append(brief)
        excerpts = sum(len(brief.selection.rows) for brief in briefs)
        sessions = {session.id for brief in briefs for session in brief.selection.covered if session.moments}
        return Plan(briefs, [render_brief(brief) for brief in briefs], excerpts, len(sessions))

    def _next_brief(self, library: Library, sent: list[BriefNote]) -> Brief:
        marks = Marks(library)
        for note in sent:
            marks.assume_answered(note)
        return build_brief(library, self.backlog, marks, SENT_WHOLE, self.context)

    def _mark_empty_sessions(self, brief: Brief) -> None:
        """Sessions that hold nothing need no model, but must not go on counting as unreviewed."""
        if brief.note.sessions:
            save_notes(self.project, [(brief.id, brief.note)])
            with open_library(self.project) as library:
                Ledger(library, brief.id).mark_reviewed()
