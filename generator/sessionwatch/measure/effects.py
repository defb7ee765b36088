"""The report: each approved lesson's record, its result in words, and whether it looks stale."""

from __future__ import annotations

import os
import shlex
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timezone

from sessionwatch.core.project import Project
from sessionwatch.core.text import counted
from sessionwatch.history.sessions import Progress
from sessionwatch.lessons.delivery import GUARD, RULE
from sessionwatch.lessons.lesson import APPROVED
from sessionwatch.lessons.store import load_store
from sessionwatch.measure.measures import HELPING, MIN_CHANCES, NOT_HELPING, RESULTS, TOO_EARLY, Measure
from sessionwatch.measure.sessions import load_sessions
from sessionwatch.measure.stale import Files, stale_signs
from sessionwatch.observe.log_reader import read_history


@dataclass(frozen=True)
class Entry:
    measure: Measure
    stale: dict[str, str]  # each sign's name, and the sign in words

    @property
    def forms(self) -> list[str]:
        return [delivery.form for delivery in self.measure.lesson.deliveries]

    @property
    def retire_command(self) -> str:
        return f"sessionwatch retire {shlex.quote(self.measure.lesson.id)}"

    @property
    def step_up_command(self) -> str:
        """For a lesson that is right but ignored: the next stronger delivery."""
        if self.measure.result != NOT_HELPING or GUARD in self.forms or set(self.stale) != {NOT_HELPING}:
            return ""
        stronger = "--as guard --command PREFIX" if RULE in self.forms else "--as rule"
        kept = "".join(f" --as {form}" for form in self.forms)
        return f"sessionwatch approve {shlex.quote(self.measure.lesson.id)}{kept} {stronger}"

    @property
    def reason(self) -> str:
        """Why the result is what it is."""
        result, before, after = self.measure.result, self.measure.before, self.measure.after
        if result == TOO_EARLY:
            return self._why_too_early()
        caveat = "" if before.recurred else " This machine saw no earlier case to compare with."
        if not after.recurred:
            return f"The mistake has not come back in {after.chances:,} chances.{caveat}"
        if caveat:
            return f"The mistake came back in {after} chances.{caveat}"
        rates = f"{before.recurred / before.chances:.0%} before, {after.recurred / after.chances:.0%} since"
        return f"The rate {'has at least' if result == HELPING else 'has not'} halved: {rates}."

    @property
    def facts(self) -> list[str]:
        measure = self.measure
        facts = [f"{counted(measure.blocked, 'call')} blocked"] if measure.blocked else []
        if measure.recalled:
            facts.append(f"fix recalled {counted(measure.recalled, 'time')}")
        sides = ((measure.before.attempts, "before"), (measure.after.attempts, "since"))
        if attempts := ", ".join(f"{number:g} {side}" for number, side in sides if number):
            facts.append(f"attempts to recover: {attempts}")
        if measure.elsewhere:
            facts.append(f"also came back in {counted(measure.elsewhere, 'session')} on other machines")
        return facts

    def as_json(self) -> dict[str, object]:
        measure = self.measure
        return {
            "id": measure.lesson.id,
            "before": measure.before.as_json(),
            "after": measure.after.as_json(),
            "blocked": measure.blocked,
            "recalled": measure.recalled,
            "result": measure.result,
            "attempts": {"before": measure.before.attempts, "after": measure.after.attempts},
            "stale": list(self.stale),
        }

    def _why_too_early(self) -> str:
        subject, after = self.measure.subject, self.measure.after
        so_far = f"Only {counted(after.chances, 'chance')}" if after.chances else "No chance"
        opening = f"{so_far} so far, and a result needs {MIN_CHANCES}."
        if after.unreviewed:
            more = counted(after.unreviewed, "more session" if after.chances else "session")
            return f"{opening} Run `sessionwatch learn` to review {more} that would count."
        named = sorted(label for label in subject.programs if "#" not in label)
        runs = named + ["a command of the project's own" if named else "its command"] * (
            len(named) < len(subject.programs)
        )
        ways = [f"{verb} {' or '.join(names)}" for verb, names in (("runs", runs), ("changes", subject.paths)) if names]
        if not ways:
            return f"{opening} Each reviewed session is one."
        return f"{opening} A chance is a {'' if subject.signatures else 'reviewed '}session that {', or '.join(ways)}."


@dataclass(frozen=True)
class Report:
    project: str
    made: datetime
    entries: list[Entry]  # what needs attention comes first
    warnings: list[str]

    @property
    def totals(self) -> Counter[str]:
        return Counter(entry.measure.result for entry in self.entries)

    @property
    def stale(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.stale]

    def as_json(self) -> dict[str, object]:
        return {"lessons": [entry.as_json() for entry in self.entries]}


def build_report(project: Project, on_progress: Progress | None = None) -> Report:
    now = datetime.now(timezone.utc)
    lessons = [lesson for lesson in load_store(project) if lesson.status == APPROVED]
    history = read_history(project)
    sessions = load_sessions(project, lessons, history.events, on_progress) if lessons else []
    measures = [Measure(lesson, sessions) for lesson in lessons]
    measures.sort(key=lambda measure: (RESULTS.index(measure.result), -measure.after.chances, measure.lesson.id))
    files = Files(project)
    entries = [Entry(measure, dict(stale_signs(measure, sessions, files, now))) for measure in measures]
    lost = f"{project.relative(project.log)}: skipped {counted(history.skipped_lines, 'line')} that could not be read."
    return Report(os.path.basename(project.root), now, entries, [lost] if history.skipped_lines else [])
