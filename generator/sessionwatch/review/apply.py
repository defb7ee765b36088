"""`review apply`: the second half of a review. All verdicts are checked before any file changes."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from sessionwatch.core import events, local_state
from sessionwatch.core.candidates import FAMILIES
from sessionwatch.core.config import Config, require_config
from sessionwatch.core.errors import BadFileError, SessionwatchError
from sessionwatch.core.files import write_text
from sessionwatch.core.jsonfile import parse_object
from sessionwatch.core.project import Project
from sessionwatch.core.text import read_text
from sessionwatch.deliver.approval import approve, preview
from sessionwatch.deliver.deliveries import entries_of
from sessionwatch.deliver.plan import automatic_request
from sessionwatch.deliver.steps import step_up
from sessionwatch.formats.spelling import today
from sessionwatch.lessons import evidence
from sessionwatch.lessons.lesson import APPROVED, OBSERVED, Lesson
from sessionwatch.lessons.lessons_md import WrittenLessons
from sessionwatch.lessons.library import Library, archive_decayed, open_library
from sessionwatch.lessons.proposals import evaluate
from sessionwatch.records import retention
from sessionwatch.records.sessions import Records
from sessionwatch.replay.trials import Trial, replay
from sessionwatch.review.judged import Answer
from sessionwatch.review.upsert import Upsert
from sessionwatch.review.verdicts import Verdicts
from sessionwatch.trackers.filing import file_work_items, find_tracker

MAX_WORK_ITEMS = 5  # an issue may be public, and a backlog large

_EXAMPLES = 4
_OUTCOMES = ("new", "updated", "contradicted", "withdrawn", "archived", "approved")


@dataclass
class Summary:
    """What a review did, and what a person might do next."""

    library: Library  # as it is afterwards
    ids: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # as in `Upsert`
    extracted: Counter[str] = field(default_factory=Counter)
    trials: list[Trial] = field(default_factory=list)  # of the checks and guards that it suggested
    work_items: list[dict[str, Any]] = field(default_factory=list)
    advice: dict[str, str] = field(default_factory=dict)  # the next step for a lesson, by its id
    files: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    has_tracker: bool = False
    is_audit: bool = False  # it judged written rules, not sessions

    def lessons(self, outcome: str) -> list[Lesson]:
        """Returns each once, since two ids may have been combined. A new lesson is not also an updated one."""
        found = {lesson.id: lesson for lesson in map(self.library.get, self.ids[outcome]) if lesson}
        return [lesson for lesson in found.values() if outcome != "updated" or lesson.id not in self.ids["new"]]

    @property
    def waiting(self) -> list[Lesson]:
        return sorted((lesson for lesson in self.library.store if lesson.is_waiting), key=lambda lesson: -lesson.count)

    def include(self, later: Summary) -> None:
        """Adds a later review's results, as if the two had been one."""
        self.library, self.has_tracker = later.library, later.has_tracker
        self.extracted += later.extracted
        for outcome, ids in later.ids.items():
            self.ids[outcome] += ids
        replaced = later.ids["suggested"] + later.ids["withdrawn"]
        self.trials = [trial for trial in self.trials if trial.lesson.id not in replaced] + later.trials
        self.advice |= later.advice
        self.files = list(dict.fromkeys(self.files + later.files))
        self.warnings = list(dict.fromkeys(self.warnings + later.warnings))

    def as_json(self) -> dict[str, Any]:
        proposed = self.lessons("proposed")
        return {
            "extracted": {family: self.extracted[family] for family in FAMILIES},
            **{outcome: [lesson.id for lesson in self.lessons(outcome)] for outcome in _OUTCOMES},
            "proposals": [{"id": lesson.proposal, "title": lesson.title, "lesson": lesson.id} for lesson in proposed],
            "waiting": [lesson.id for lesson in self.waiting],
            "replays": [trial.as_json() for trial in self.trials],
            "work_items": self.work_items,
            "advice": list((self._on_what_now_waits() | self.next_steps()).values()),
            "files": self.files,
            "warnings": self.warnings,
        }

    def next_steps(self) -> dict[str, str]:
        """Returns the advice for each lesson that needs some, by its id."""
        steps = dict(self.advice)
        for lesson in self.lessons("contradicted"):
            verb = "retire" if lesson.status == APPROVED else "reject"
            steps[lesson.id] = f"{lesson.id} was contradicted. If it no longer holds: `sessionwatch {verb} {lesson.id}`"
        return {lesson_id: step for lesson_id, step in steps.items() if lesson_id not in self.ids["approved"]}

    def _on_what_now_waits(self) -> dict[str, str]:
        steps = {}
        for lesson in self.lessons("new") + self.lessons("updated"):
            if lesson.is_explicit:
                steps[lesson.id] = f"you stated {lesson.id} as a rule, so it need not wait: {_approve(lesson.id)}"
        for lesson in self.lessons("proposed"):
            steps[lesson.id] = f"decide on {lesson.proposal} with {_approve(lesson.proposal)}"
        return {lesson_id: step for lesson_id, step in steps.items() if self.library.require(lesson_id).is_waiting}


def apply(project: Project, verdicts: Verdicts, *, work_items: bool = True) -> Summary:
    config = require_config(project)
    with open_library(project) as library:
        answer = Answer(library, verdicts.brief)
        if problems := verdicts.problems(*verdicts.unknown_references(answer, library)):
            raise BadFileError(*problems)
        upsert = Upsert(library, answer, config, today())
        for verdict in verdicts.document["verdicts"]:
            upsert.enter(verdict)
        summary = _close(library, upsert)
        # The table comes last. A review that dies before it is offered again, and its evidence still counts once.
        answer.save()
        with _as_warning(summary):
            _write_checkpoint(project, config)
        with _as_warning(summary):
            Records(project).update()
            retention.prune(project)
    with _as_warning(summary):  # outside the lock, since it reads the whole history
        _try_suggestions(project, summary)
    if config.auto_approve:
        _approve_new(project, summary)
    with suppress(SessionwatchError):  # filing says what is wrong with the manifest
        summary.has_tracker = find_tracker(project, config) is not None
    if work_items:
        labels = [lesson.proposal for lesson in summary.lessons("proposed")]
        filing = file_work_items(project, config, labels, MAX_WORK_ITEMS)
        summary.work_items = [item._asdict() for item in filing.items]
        summary.warnings += filing.warnings
    return summary


def _close(library: Library, upsert: Upsert) -> Summary:
    """Evaluates the whole store, and saves it."""
    written = WrittenLessons(library.project)
    summary = Summary(library, upsert.ids, upsert.extracted, is_audit=upsert.answer.is_audit)
    summary.ids["archived"] = [lesson.id for lesson in archive_decayed(library, upsert.today)]
    summary.ids["proposed"] = [lesson.id for lesson in evaluate(library.store, library.proposals, written)]
    summary.files = library.save()
    summary.advice = {lesson.id: step for lesson in summary.lessons("recurred") if (step := _advise(lesson, written))}
    summary.warnings = upsert.warnings + written.warnings
    return summary


def _write_checkpoint(project: Project, config: Config) -> None:
    """Puts the time and the thresholds in meta.json, where ai-engineering keeps keys of its own."""
    meta = parse_object(read_text(project.meta), project.meta, "Delete it; a review makes it anew.")
    thresholds = {
        "proposalConfidence": evidence.PROPOSAL_CONFIDENCE,
        "proposalEvidence": evidence.PROPOSAL_EVIDENCE,
        "decayPerWeek": evidence.DECAY_PER_WEEK,
        "archiveBelow": evidence.ARCHIVE_BELOW,
        "extraction": config.extraction_threshold,
    }
    meta = {"schemaVersion": "1.0", **meta, "lastReviewedAt": events.timestamp()[:19] + "Z", "thresholds": thresholds}
    write_text(project.meta, json.dumps(meta, indent=2, ensure_ascii=False) + "\n")
    local_state.prepare(project)  # in a linked worktree, there was no folder to hide this file in until now


def _try_suggestions(project: Project, summary: Summary) -> None:
    lessons = summary.lessons("suggested")
    trials = [Trial(lesson, entries_of(lesson, [lesson.suggestion])) for lesson in lessons if lesson.suggestion]
    for trial in replay(project, trials):
        if trial.refusal:
            with open_library(project) as library:
                library.store.put(library.take(trial.lesson.id).changed(suggested=None))
                library.save()
            summary.library = library
            summary.warnings.append(f"The guard suggested for {trial.lesson.id} was left out: {trial.refusal}")
        else:
            summary.trials.append(trial)


def _approve_new(project: Project, summary: Summary) -> None:
    for lesson in summary.lessons("new"):
        request = automatic_request(lesson)
        if request is None:
            continue
        with _as_warning(summary):
            (decision,) = approve(preview(project, [lesson.id], request))
            summary.ids["approved"].append(lesson.id)
            summary.library = Library(project)
            summary.files += [path for path in decision.written if path not in summary.files]
            summary.warnings += decision.warnings


@contextmanager
def _as_warning(summary: Summary) -> Iterator[None]:
    """The lessons are saved by now, so what goes wrong here must not look like a failed review."""
    try:
        yield
    except (SessionwatchError, OSError) as error:
        summary.warnings.append(str(error))


def _advise(lesson: Lesson, written: WrittenLessons) -> str:
    """Returns the next step for a lesson that has just been seen, or "" if there is none."""
    if lesson.status == APPROVED:
        return _step_up(lesson)
    if lesson.status != OBSERVED or not (heading := written.heading_for(lesson)):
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
    if step := step_up(lesson):
        return f"{came_back} Step up: `{step.command}`"
    return f"{came_back} See what its checks missed: `sessionwatch replay {lesson.id}`"
