"""`review apply`: the second half of a review. All verdicts are checked before any file changes."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sessionwatch.core import events, local_state
from sessionwatch.core.config import Config, require_config
from sessionwatch.core.errors import BadFileError, Problem, SessionwatchError
from sessionwatch.core.files import write_text
from sessionwatch.core.jsonfile import parse_json
from sessionwatch.core.project import Project
from sessionwatch.core.text import read_text
from sessionwatch.deliver.approval import approve, preview
from sessionwatch.deliver.deliveries import entries_of
from sessionwatch.deliver.plan import automatic_request
from sessionwatch.formats.spelling import today
from sessionwatch.lessons import evidence
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.lessons_md import WrittenLessons
from sessionwatch.lessons.library import Library, archive_decayed, open_library
from sessionwatch.lessons.proposals import evaluate
from sessionwatch.records import retention
from sessionwatch.records.sessions import update_records
from sessionwatch.replay.trials import Trial, replay
from sessionwatch.review.judged import Answer
from sessionwatch.review.summary import Summary, advise
from sessionwatch.review.upsert import Upsert
from sessionwatch.review.verdicts import Verdicts
from sessionwatch.trackers.filing import file_work_items, find_tracker

MAX_WORK_ITEMS = 5  # an issue may be public, and a backlog large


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
            update_records(project)
            retention.prune(project)
    with _as_warning(summary):  # outside the lock, since it reads the whole history
        _try_suggestions(project, _lessons(library, upsert.suggested), summary)
    if config.auto_approve:
        _approve_new(project, summary)
    with suppress(SessionwatchError):  # filing says what is wrong with the manifest
        summary.has_tracker = find_tracker(project, config) is not None
    if work_items and summary.proposals:
        _file(project, config, summary)
    return summary


def _close(library: Library, upsert: Upsert) -> Summary:
    """Evaluates the whole store, and saves it."""
    written = WrittenLessons(library.project)
    archived = archive_decayed(library, upsert.today)
    proposed = evaluate(library.store, library.proposals, written)
    files = library.save()
    waiting = [lesson for lesson in library.store if lesson.is_waiting]
    advice = {lesson.id: advise(lesson, written) for lesson in _lessons(library, upsert.recurred)}
    return Summary(
        extracted=upsert.extracted,
        new=_lessons(library, upsert.new),
        updated=_lessons(library, upsert.updated),
        contradicted=_lessons(library, upsert.contradicted),
        withdrawn=_lessons(library, upsert.withdrawn),
        archived=archived,
        proposals=proposed,
        waiting=sorted(waiting, key=lambda lesson: -lesson.count),
        advice={lesson_id: step for lesson_id, step in advice.items() if step},
        is_audit=upsert.answer.is_audit,
        files=files,
        warnings=[*upsert.warnings, *written.warnings],
    )


def _write_checkpoint(project: Project, config: Config) -> None:
    """Puts the time and the thresholds in meta.json, where ai-engineering keeps keys of its own."""
    meta = parse_json(read_text(project.meta), project.meta) or {}
    if not isinstance(meta, dict):
        raise BadFileError(Problem(project.meta, 1, "is not a JSON object", "Delete it; a review makes it anew."))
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


def _lessons(library: Library, ids: list[str]) -> list[Lesson]:
    """Returns each once, since two ids may have been combined."""
    return list({lesson.id: lesson for lesson in map(library.get, ids) if lesson}.values())


def _try_suggestions(project: Project, lessons: list[Lesson], summary: Summary) -> None:
    trials = [Trial(lesson, entries_of(lesson, [lesson.suggestion])) for lesson in lessons if lesson.suggestion]
    for trial in replay(project, trials):
        if trial.refusal:
            _drop_suggestion(project, trial.lesson.id)
            summary.warnings.append(f"The guard suggested for {trial.lesson.id} was left out: {trial.refusal}")
        else:
            summary.trials.append(trial)


def _drop_suggestion(project: Project, lesson_id: str) -> None:
    with open_library(project) as library:
        library.store.put(library.take(lesson_id).changed(suggested=None))
        library.save()


def _approve_new(project: Project, summary: Summary) -> None:
    for lesson in summary.new:
        request = automatic_request(lesson)
        if request is None:
            continue
        with _as_warning(summary):
            (decision,) = approve(preview(project, [lesson.id], request))
            summary.approved.append(decision.lesson)
            summary.waiting = [other for other in summary.waiting if other.id != lesson.id]
            summary.files += [path for path in decision.written if path not in summary.files]
            summary.warnings += decision.warnings


def _file(project: Project, config: Config, summary: Summary) -> None:
    filing = file_work_items(project, config, [lesson.proposal for lesson in summary.proposals], MAX_WORK_ITEMS)
    summary.work_items = [item.as_json() for item in filing.items]
    summary.warnings += filing.warnings


@contextmanager
def _as_warning(summary: Summary) -> Iterator[None]:
    """The lessons are saved by now, so what goes wrong here must not look like a failed review."""
    try:
        yield
    except (SessionwatchError, OSError) as error:
        summary.warnings.append(str(error))
