"""`audit`: have a model write checks for the project's written rules, and replay them to see which are broken most."""

from __future__ import annotations

from dataclasses import dataclass, field

from sessionwatch.core import local_state
from sessionwatch.core.project import Project
from sessionwatch.core.redaction import excerpt
from sessionwatch.core.startup import digest
from sessionwatch.deliver.catalog import typed
from sessionwatch.lessons.delivery import Delivery
from sessionwatch.lessons.lesson import APPROVED, Lesson
from sessionwatch.lessons.library import Library
from sessionwatch.review.audited import Judgement
from sessionwatch.review.brief import Limits
from sessionwatch.review.guidance import audit_instructions
from sessionwatch.review.judge import ModelJudge, NoAnswerError
from sessionwatch.review.notes import save_notes, save_previews
from sessionwatch.review.rules_brief import RulesBrief, WrittenRules, render_rules
from sessionwatch.review.trials import Trial, try_deliveries
from sessionwatch.review.written_rules import Passage, changed_rules
from sessionwatch.sessions.sessions import Progress

_LIMITS = Limits(100_000, 0, 20_000)  # each rule takes a long verdict, and one answer must hold them all
_QUOTE_CHARS = 200


@dataclass
class AuditResult:
    checked: list[tuple[Passage, Trial]] = field(default_factory=list)  # broken most often first
    unchecked: list[tuple[Passage, str]] = field(default_factory=list)  # each with the model's reason
    passed_over: int = 0  # passages that state no rule, or only repeat one
    unjudged: int = 0
    warnings: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, object]:
        return {
            "rules": [_place(passage) | trial.as_json() for passage, trial in self.checked],
            "unchecked": [_place(passage) | {"reason": reason} for passage, reason in self.unchecked],
            "passed_over": self.passed_over,
            "remaining": self.unjudged,
            "warnings": self.warnings,
        }


class Auditor:
    """Sends only the passages that nobody has judged, so a second audit costs nothing unless a rule has changed."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.instructions = audit_instructions()
        self.briefs: list[RulesBrief] = []
        rules = WrittenRules(Library(project))
        self.warnings = rules.warnings
        self.has_rules = bool(rules.passages)
        passages = rules.unjudged()
        while passages:
            self.briefs.append(rules.brief(passages, _LIMITS))
            passages = passages[len(self.briefs[-1].rules) :]
        self.texts = [render_rules(brief) for brief in self.briefs]

    def record_preview(self) -> None:
        local_state.prepare(self.project)
        save_previews(self.project, [(brief.id, brief.note) for brief in self.briefs])

    def run(self, judge: ModelJudge, on_progress: Progress) -> str:
        """Returns why it stopped early, if it did. The model reads what each check would have stopped, to mend it."""
        try:
            for done, (brief, text) in enumerate(zip(self.briefs, self.texts)):
                on_progress(done, len(self.briefs))
                save_notes(self.project, [(brief.id, brief.note)])
                judge.review(brief.id, text, lambda trial: bool(trial.warnings or trial.broken_sessions))
        except NoAnswerError as error:
            return str(error)
        except KeyboardInterrupt:
            return "interrupted"
        return ""


def audit_result(project: Project, on_progress: Progress | None = None) -> AuditResult:
    """Returns what the audits so far have found. It asks no model, and writes nothing."""
    library = Library(project)
    rules = WrittenRules(library)
    result = AuditResult(warnings=[*rules.warnings, *changed_rules(project, library.store).values()])
    sources: dict[str, Passage] = {}
    for passage in rules.passages:
        lessons = [library.require(lesson_id) for lesson_id in rules.lessons_of(passage)]
        judgement = rules.judgements.get(digest(passage.anchor))
        for lesson in lessons:
            if lesson.id not in sources or _was_made_from(lesson, passage):
                sources[lesson.id] = passage
        if not rules.is_judged(passage):
            result.unjudged += 1
        elif judgement and judgement.reason and not lessons:
            result.unchecked.append((passage, judgement.reason))
        elif not lessons:
            result.passed_over += 1
    audited = [library.require(lesson_id) for lesson_id in sources]
    for lesson in audited:
        if not _watching(lesson):
            passage = sources[lesson.id]
            judgement = rules.judgements.get(digest(passage.anchor)) or Judgement()
            result.unchecked.append((passage, judgement.reason or _why_unwatched(lesson)))
    trials = try_deliveries(project, [(lesson, _watching(lesson)) for lesson in audited], on_progress)
    result.checked = [(sources[trial.lesson.id], trial) for trial in trials]
    result.unchecked.sort(key=lambda pair: rules.passages.index(pair[0]))
    result.checked.sort(key=lambda pair: (-len(pair[1].broken_sessions), pair[0].file, pair[0].line))
    return result


def _was_made_from(lesson: Lesson, passage: Passage) -> bool:
    return lesson.written_rule is not None and lesson.written_rule.digest == passage.digest


def _watching(lesson: Lesson) -> list[Delivery]:
    """Returns the checks and guards that a lesson has, or else those suggested for it."""
    offered = list(lesson.deliveries)
    if lesson.suggestion and (lesson.is_open or lesson.status == APPROVED):
        offered = [delivery for delivery in offered if _is_replayed(delivery)] or [lesson.suggestion]
    return [delivery for delivery in offered if _is_replayed(delivery)]


def _is_replayed(delivery: Delivery) -> bool:
    return any(kind.is_replayed for kind in typed([delivery]))


def _why_unwatched(lesson: Lesson) -> str:
    if lesson.is_open or lesson.status == APPROVED:
        return f"no check was suggested for its lesson, {lesson.id}"
    return f"its lesson, {lesson.id}, was {lesson.status}"


def _place(passage: Passage) -> dict[str, object]:
    return {"file": passage.file, "line": passage.line, "text": excerpt(passage.text, _QUOTE_CHARS)}
