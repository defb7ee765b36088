"""The report: each approved lesson's history, its result in words, and whether it needs attention."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass, field

from sessionwatch.checks.triggers import load_triggers
from sessionwatch.core import events
from sessionwatch.core.project import Project
from sessionwatch.core.text import counted
from sessionwatch.deliver.reach import Cost, context_cost
from sessionwatch.lessons.lesson import APPROVED
from sessionwatch.lessons.store import load_store
from sessionwatch.records.retention import clock_warning
from sessionwatch.records.sessions import CHORE_FAILED, Records
from sessionwatch.replay.baseline import DeliveryTimes, add_transcripts, entry_key
from sessionwatch.report import wording
from sessionwatch.report.attention import BROKEN, NOISY, ProjectFiles, remedies, signs_of
from sessionwatch.report.chances import Measure
from sessionwatch.report.results import RESULTS, TOO_EARLY
from sessionwatch.report.sessions import Sessions
from sessionwatch.report.subject import Dates, Subject
from sessionwatch.sessions.sessions import Progress

FEW_TOO_EARLY = 3  # more are folded away


class Row:
    """All that the report says of one lesson."""

    def __init__(self, measure: Measure, files: ProjectFiles) -> None:
        self.measure, self.lesson, self.result = measure, measure.lesson, measure.result
        self.forms = " + ".join(dict.fromkeys(self.lesson.forms))
        self.signs = signs_of(measure, files)
        self.remedies = list(remedies(measure, self.signs))
        self.observations = " ".join(wording.observations(measure))
        self.inference = wording.inference(measure)

    def as_json(self) -> dict[str, object]:
        measure, acts = self.measure, self.measure.acts
        return {
            "id": self.lesson.id,
            "before": measure.before.rate.as_json(),
            "after": measure.after.rate.as_json(),
            **{kind: acts[kind] for kind in (events.BLOCKED, events.RECALLED, events.HELD, events.HEEDED)},
            "overridden": acts[events.OVERRIDDEN],
            "unknown": wording.unknown_holds(measure),
            "breaches": acts[events.OVERRIDDEN] + acts[events.BREACHED],
            "chore_runs": acts[events.CHORE] + acts[CHORE_FAILED],
            "chore_failures": acts[CHORE_FAILED],
            "result": self.result,
            "attempts": {"before": measure.before.attempts, "after": measure.after.attempts},
            "stale": list(self.signs),
        }


@dataclass
class Report:
    project: str
    cost: Cost
    rows: list[Row] = field(default_factory=list)  # what needs attention comes first
    warnings: list[str] = field(default_factory=list)

    @property
    def totals(self) -> Counter[str]:
        return Counter(row.result for row in self.rows)

    @property
    def attention(self) -> list[Row]:
        return [row for row in self.rows if row.signs]

    @property
    def folded(self) -> list[Row]:
        """The lessons that have no result and need nothing, if there are more than a few."""
        rows = [row for row in self.rows if row.result == TOO_EARLY and not row.signs]
        return rows if len(rows) > FEW_TOO_EARLY else []

    @property
    def shown(self) -> list[Row]:
        return self.rows[: len(self.rows) - len(self.folded)]

    def as_json(self) -> dict[str, object]:
        lessons = [{**row.as_json(), "context": self.cost.by_lesson[row.lesson.id]} for row in self.rows]
        return {"lessons": lessons, "context": self.cost.as_json()}


def build_report(project: Project, on_progress: Progress | None = None) -> Report:
    subjects = [Subject(project, lesson) for lesson in load_store(project) if lesson.status == APPROVED]
    report = Report(os.path.basename(project.root), context_cost(subject.lesson for subject in subjects))
    if warning := clock_warning(project):
        report.warnings.append(warning)
    if not subjects:
        return report

    records = Records(project)
    records.load_all()
    add_transcripts(project, records, [entry for subject in subjects for entry in subject.entries], on_progress)
    records.update()
    if records.skipped_lines:
        lines = counted(records.skipped_lines, "line")
        report.warnings.append(f"{project.relative(project.log)}: skipped {lines} that could not be read.")
    sessions, delivered, files = Sessions(records.known), DeliveryTimes(project), ProjectFiles(project)
    in_files = set(map(entry_key, load_triggers(project)))
    for subject in subjects:
        dates = Dates(project, subject, sessions, delivered, in_files)
        report.rows.append(Row(Measure(subject, dates, sessions), files))
        if dates.is_misdated:
            report.warnings.append(
                f"{project.relative(project.store)}: the approval of {subject.lesson.id} is dated "
                f"{subject.lesson.approved_at[:10]}, which is in the future, so a clock was wrong. It is counted from "
                f"{dates.approved[:10]}. Set its approvedAt to the right time."
            )
    delivered.save()
    report.rows.sort(key=_order)
    return report


def _order(row: Row) -> tuple[bool, bool, int, int, str]:
    is_sound = BROKEN not in row.signs and NOISY not in row.signs
    return not row.signs, is_sound, RESULTS.index(row.result), -row.measure.after.sessions, row.lesson.id
