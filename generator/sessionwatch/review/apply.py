"""`review apply`: the second half of a review. All verdicts are checked before any file changes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from sessionwatch.core.config import Config, require_config
from sessionwatch.core.errors import BadFileError, SessionwatchError
from sessionwatch.core.project import Project
from sessionwatch.deliver import decisions
from sessionwatch.deliver.plan import automatic_request
from sessionwatch.formats.dates import today
from sessionwatch.formats.schemas import Violation
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.lessons_md import WrittenLessons
from sessionwatch.lessons.library import Library, archive_decayed, open_library
from sessionwatch.lessons.proposals import evaluate
from sessionwatch.records import retention, tallies
from sessionwatch.review.ledger import Ledger
from sessionwatch.review.meta import write_checkpoint
from sessionwatch.review.references import unknown_references
from sessionwatch.review.summary import Summary, advise
from sessionwatch.review.trials import try_deliveries
from sessionwatch.review.upsert import Upsert
from sessionwatch.review.verdicts import Verdicts
from sessionwatch.trackers import file_work_items

MAX_WORK_ITEMS = 5  # an issue may be public, and a backlog large


def apply(project: Project, verdicts: Verdicts, *, work_items: bool = True) -> Summary:
    config = require_config(project)
    with open_library(project) as library:
        ledger = Ledger(library, verdicts.brief)
        faults = [*verdicts.violations(), *unknown_references(verdicts, ledger, library)]
        if faults:
            raise BadFileError(*map(verdicts.problem, sorted(faults, key=_verdict_number)))
        upsert = Upsert(library, ledger, config, today())
        for verdict in verdicts.checked():
            upsert.enter(verdict)
        summary = _close(library, upsert)
        # Marks come last. A review that dies before them is offered again, and its evidence still counts once.
        ledger.mark_reviewed()
        with _as_warning(summary):
            write_checkpoint(project, config)
        with _as_warning(summary):
            tallies.keep_log(project)
            retention.prune(project)
    with _as_warning(summary):  # outside the lock, since it reads the whole history
        _try_suggestions(project, _lessons(library, upsert.suggested), summary)
    if config.auto_approve:
        _approve_new(project, summary)
    if work_items and summary.proposals:
        _file(project, config, summary)
    return summary


def _verdict_number(fault: Violation) -> int:
    """Returns the place of the verdict at fault, or -1 for a fault of the document as a whole."""
    return next((step for step in fault.path if isinstance(step, int)), -1)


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
        is_audit=upsert.ledger.answers_rules,
        files=files,
        warnings=[*upsert.warnings, *written.warnings],
    )


def _lessons(library: Library, ids: list[str]) -> list[Lesson]:
    """Returns each once, since two ids may have been combined."""
    return list({lesson.id: lesson for lesson in map(library.get, ids) if lesson}.values())


def _try_suggestions(project: Project, lessons: list[Lesson], summary: Summary) -> None:
    wanted = [(lesson, [lesson.suggestion]) for lesson in lessons if lesson.suggestion]
    for trial in try_deliveries(project, wanted):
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
            decision = decisions.approve(project, lesson.id, request)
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
