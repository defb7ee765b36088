"""`review apply`: the second half of a review. All verdicts are checked before any file changes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from sessionwatch.core.config import Config, require_config
from sessionwatch.core.errors import BadFileError, SessionwatchError
from sessionwatch.core.project import Project
from sessionwatch.deliver import decisions
from sessionwatch.deliver.plan import Request
from sessionwatch.formats.dates import today
from sessionwatch.formats.schemas import Violation
from sessionwatch.history.baseline import record_baseline
from sessionwatch.lessons.decay import archive_decayed
from sessionwatch.lessons.delivery import GUARD, RULE
from sessionwatch.lessons.evaluation import evaluate
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.lessons_md import WrittenLessons
from sessionwatch.lessons.library import Library, open_library
from sessionwatch.observe import retention, tallies
from sessionwatch.observe.log_reader import read_history
from sessionwatch.review.ledger import Ledger
from sessionwatch.review.meta import write_checkpoint
from sessionwatch.review.references import unknown_references
from sessionwatch.review.summary import Summary, advise
from sessionwatch.review.upsert import Upsert
from sessionwatch.review.verdicts import Verdicts
from sessionwatch.trackers import file_work_items

MAX_WORK_ITEMS = 5  # an issue may be public, and a backlog large


def apply(project: Project, verdicts: Verdicts, *, work_items: bool = True) -> Summary:
    config = require_config(project)
    with open_library(project) as library:
        ledger = Ledger(project, verdicts.brief)
        faults = [*verdicts.violations(), *unknown_references(verdicts, ledger, library)]
        if faults:
            raise BadFileError(*map(verdicts.problem, sorted(faults, key=_verdict_number)))
        upsert = Upsert(library, ledger, config, today())
        for verdict in verdicts.checked():
            upsert.enter(verdict)
        summary = _close(library, upsert)
        # Marks come last. A review that dies before them is offered again, and its evidence still counts once.
        ledger.mark_reviewed(upsert.credits)
        with _as_warning(summary):
            write_checkpoint(project, config)
        with _as_warning(summary):
            tallies.keep(project, read_history(project).events)
            retention.prune(project)
    if config.auto_approve:
        _approve_new(project, summary)
    if work_items and summary.proposals:
        _file(project, config, summary)
    return summary


def _verdict_number(fault: Violation) -> int:
    """Returns the place of the verdict at fault, or -1 for a fault of the document as a whole."""
    return next((step for step in fault.path if isinstance(step, int)), -1)


def _close(library: Library, upsert: Upsert) -> Summary:
    """Evaluate the whole store, and save it."""
    archived = archive_decayed(library, upsert.today)
    proposed = evaluate(library.store, library.proposals, written := WrittenLessons(library.project))
    files = library.save()

    def lessons(ids: list[str]) -> list[Lesson]:
        return list({lesson.id: lesson for lesson in map(library.get, ids) if lesson}.values())

    return Summary(
        extracted=upsert.extracted,
        new=lessons(upsert.new),
        updated=lessons(upsert.updated),
        contradicted=lessons(upsert.contradicted),
        archived=archived,
        proposals=proposed,
        advice=[line for lesson in lessons(upsert.recurred) if (line := advise(lesson, written))],
        files=files,
        warnings=upsert.warnings,
    )


def _approve_new(project: Project, summary: Summary) -> None:
    """Never as a guard: nothing may stop a call unless a person chose that."""
    for lesson in summary.new:
        is_guard = lesson.suggestion is not None and lesson.suggestion.form == GUARD
        with _as_warning(summary):
            decision = decisions.approve(project, lesson.id, Request(forms=(RULE,) if is_guard else ()))
            record_baseline(project, decision.lesson)
            summary.approved.append(decision.lesson)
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
