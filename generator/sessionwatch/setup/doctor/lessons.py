"""Does what was approved reach the agent? Examine the store, what is generated from it, and the mirrors."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from sessionwatch.checks.triggers import newer_triggers, trigger_problems
from sessionwatch.core.config import load_config
from sessionwatch.core.project import Project
from sessionwatch.core.text import counted
from sessionwatch.deliver.catalog import typed
from sessionwatch.deliver.health import delivery_findings
from sessionwatch.deliver.kinds import KINDS
from sessionwatch.lessons.lesson import APPROVED
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.store import Store
from sessionwatch.mirrors import mirrored_hosts, sync_mirrors
from sessionwatch.review.written_rules import changed_rules
from sessionwatch.setup.doctor.findings import OK, PROBLEM, WARNING, Finding


class Lessons:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._store: Store | None = None  # stays None if it cannot be read, and then `store` has said why

    def store(self) -> Iterator[Finding]:
        library = Library(self._project)
        self._store = library.store
        waiting = sum(lesson.is_waiting for lesson in library.store)
        lessons = counted(len(library.store), "lesson")
        yield OK, f"{lessons}, {waiting} waiting for a decision, {len(library.archive)} archived."

    def deliveries(self) -> Iterator[Finding]:
        for problem in trigger_problems(self._project):
            yield PROBLEM, str(problem)
        for problem in newer_triggers(self._project):
            yield WARNING, str(problem)
        if self._store is None:
            return
        yield OK, _tally(self._store)
        for is_problem, message in delivery_findings(self._project, self._store):
            yield PROBLEM if is_problem else WARNING, message
        for message in changed_rules(self._project, self._store).values():
            yield WARNING, message

    def mirrors(self) -> Iterator[Finding]:
        names = mirrored_hosts(self._project, load_config(self._project))
        if not names:
            yield OK, "None. `sessionwatch sync` makes them, if you use other agents."
            return
        result = sync_mirrors(self._project, names, write=False)
        for problem in result.problems:
            yield PROBLEM, str(problem)
        if result.changes:
            yield PROBLEM, f"{counted(len(result.changes), 'file')} out of date. Run `sessionwatch sync`."
        elif not result.problems:
            yield OK, f"Up to date for {', '.join(names)}."


def _tally(store: Store) -> str:
    """Returns how many deliveries of each kind are approved."""
    counts: Counter[str] = Counter()
    for lesson in store:
        if lesson.status == APPROVED:
            counts.update(delivery.form for delivery in typed(lesson.deliveries))
    *most, last = [counted(counts[form], form) for form in KINDS]
    return f"{', '.join(most)} and {last}."
