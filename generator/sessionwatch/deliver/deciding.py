"""The frame round every decision: change the store, then everything that follows from it, or else nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from sessionwatch.core.config import require_config
from sessionwatch.core.files import WriteError
from sessionwatch.core.project import Project
from sessionwatch.deliver.compiled import Compiled
from sessionwatch.deliver.generated import plan_files
from sessionwatch.deliver.older_teammates import catch_up
from sessionwatch.deliver.writing import carry_out, restored_on_failure
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.library import Library, open_library
from sessionwatch.mirrors import mirrored_hosts, sync_mirrors


class Verb(Enum):
    ADDED = "Added"
    KEPT = "Kept"  # a lesson that was to be added existed already
    APPROVED = "Approved"
    REJECTED = "Rejected"
    RETIRED = "Retired"
    REWORDED = "Reworded"
    COMBINED = "Combined into"


@dataclass
class Decision:
    """What a decision did. Paths are from the project's root."""

    verb: Verb
    lesson: Lesson
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # its files that a person edited
    mirrors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, object]:
        return {
            "lesson": self.lesson.as_json(),
            "written": self.written,
            "removed": self.removed,
            "kept": self.kept,
            "mirrors": self.mirrors,
            "warnings": self.warnings,
        }


@dataclass
class Deciding:
    library: Library
    decision: Decision
    undo: ExitStack  # what is entered here sees a failure of the writes too


@contextmanager
def deciding(project: Project, verb: Verb, reference: str, *, force: bool = False) -> Iterator[Deciding]:
    """Open the library under the lock, and afterwards save and deliver `decision.lesson`, which the body sets."""
    config = require_config(project)
    with open_library(project) as library:
        catch_up(library.store, Compiled(project))
        decision = Decision(verb, library.take(reference))
        with ExitStack() as undo:
            yield Deciding(library, decision, undo)
            _save_and_deliver(library, decision, force)
        if hosts := mirrored_hosts(project, config):
            _mirror(project, hosts, decision)


def _save_and_deliver(library: Library, decision: Decision, force: bool) -> None:
    """Write the store first, so that even a killed command leaves nothing live that the store does not approve."""
    project = library.project
    lesson = library.store.put(decision.lesson)
    if not lesson.is_open and (proposal := library.proposals.of(lesson)):
        proposal.set("Status", lesson.status)
    planned = plan_files(project, library.store, force=[lesson.id] if force else [])
    with restored_on_failure([Path(project.proposals), Path(project.store), Path(project.archive)]):
        saved = library.save()
        carry_out(project, planned.changes)
    decision.written = [change.path for change in planned.changes if change.new is not None] + saved
    decision.removed = [change.path for change in planned.changes if change.new is None]
    decision.kept = [project.relative(path) for path, owner in planned.kept.items() if owner == lesson.id]
    decision.warnings += planned.warnings


def _mirror(project: Project, hosts: Sequence[str], decision: Decision) -> None:
    try:
        mirrors = sync_mirrors(project, hosts)
    except WriteError as error:
        decision.warnings.append(f"The decision stands, but its mirrors wait for `sessionwatch sync`: {error}")
        return
    decision.mirrors = [change.path for change in mirrors.changes]
    decision.warnings += map(str, mirrors.problems)
