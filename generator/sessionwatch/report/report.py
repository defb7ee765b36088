"""The report: each approved lesson's record, its result in words, and whether it needs attention."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timezone

from sessionwatch.core.project import Project
from sessionwatch.core.text import counted
from sessionwatch.lessons.lesson import APPROVED
from sessionwatch.lessons.store import load_store
from sessionwatch.records.clock import clock_warning
from sessionwatch.report import wording
from sessionwatch.report.delivered import Calendar
from sessionwatch.report.gone_files import ProjectFiles
from sessionwatch.report.lookup import SessionLookup
from sessionwatch.report.measures import Measure
from sessionwatch.report.results import RESULTS
from sessionwatch.report.sessions import load_sessions
from sessionwatch.report.stale import BROKEN, NOISY, Remedy, remedies, stale_signs
from sessionwatch.report.subject import Subject
from sessionwatch.sessions.sessions import Progress


@dataclass(frozen=True)
class LessonRecord:
    measure: Measure
    stale: dict[str, str]  # each sign's name, and the sign in words

    @property
    def forms(self) -> str:
        return " + ".join(dict.fromkeys(self.measure.lesson.forms))

    @property
    def observations(self) -> list[str]:
        return wording.observations(self.measure)

    @property
    def inference(self) -> str:
        return wording.inference(self.measure)

    @property
    def remedies(self) -> list[Remedy]:
        return list(remedies(self.measure, self.stale))

    @property
    def is_untried(self) -> bool:
        """Say whether there is nothing at all to tell since its approval."""
        return not (self.measure.after.sessions or self.stale or self.observations)

    def as_json(self) -> dict[str, object]:
        measure, seen = self.measure, self.measure.observed
        return {
            "id": measure.lesson.id,
            "before": measure.before.rate.as_json(),
            "after": measure.after.rate.as_json(),
            "blocked": seen.blocked,
            "recalled": seen.recalled,
            "heeded": seen.heeded,
            "overridden": seen.overridden,
            "result": measure.result,
            "attempts": {"before": measure.before.attempts, "after": measure.after.attempts},
            "stale": list(self.stale),
        }


@dataclass(frozen=True)
class LessonReport:
    project: str
    made: datetime
    records: list[LessonRecord]  # what needs attention comes first
    warnings: list[str]

    @property
    def totals(self) -> Counter[str]:
        return Counter(record.measure.result for record in self.records)

    @property
    def stale(self) -> list[LessonRecord]:
        return [record for record in self.records if record.stale]

    def as_json(self) -> dict[str, object]:
        return {"lessons": [record.as_json() for record in self.records]}


def build_report(project: Project, on_progress: Progress | None = None) -> LessonReport:
    now = datetime.now(timezone.utc)
    subjects = [Subject(lesson) for lesson in load_store(project) if lesson.status == APPROVED]
    report = LessonReport(os.path.basename(project.root), now, [], [])
    warning = clock_warning(project)
    if warning:
        report.warnings.append(warning)
    if not subjects:
        return report

    triggers = [trigger for subject in subjects for trigger in subject.triggers]
    sessions, skipped_lines = load_sessions(project, triggers, on_progress)
    if skipped_lines:
        lines = counted(skipped_lines, "line")
        report.warnings.append(f"{project.relative(project.log)}: skipped {lines} that could not be read.")
    lookup = SessionLookup(sessions)
    calendar = Calendar(project, lookup, now)
    files = ProjectFiles(project)
    for subject in subjects:
        measure = Measure(subject, calendar.dates_of(subject), lookup)
        report.records.append(LessonRecord(measure, stale_signs(measure, files, now)))
        if measure.dates.is_misdated:
            report.warnings.append(_misdated(project, measure))
    calendar.save()
    report.records.sort(key=_order)
    return report


def _order(record: LessonRecord) -> tuple[bool, int, int, str]:
    is_sound = BROKEN not in record.stale and NOISY not in record.stale
    measure = record.measure
    return is_sound, RESULTS.index(measure.result), -measure.after.rate.chances, measure.lesson.id


def _misdated(project: Project, measure: Measure) -> str:
    lesson = measure.lesson
    return (
        f"{project.relative(project.store)}: the approval of {lesson.id} is dated {lesson.approved_at[:10]}, which is "
        f"in the future, so a clock was wrong. It is counted from {measure.dates.approved.date()}. "
        "Set its approvedAt to the right time."
    )
