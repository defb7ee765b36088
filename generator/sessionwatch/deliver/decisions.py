"""What a person decides about a lesson. Each decision changes the store, then everything that follows from it."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sessionwatch.core import events
from sessionwatch.core.config import require_config
from sessionwatch.core.errors import SessionwatchError, UsageError
from sessionwatch.core.project import Project
from sessionwatch.deliver import joining
from sessionwatch.deliver.destinations import note_destination
from sessionwatch.deliver.generated import regenerate
from sessionwatch.deliver.kinds.rule import Rule, check_budget
from sessionwatch.deliver.kinds.skill import Skill
from sessionwatch.deliver.plan import plan_deliveries
from sessionwatch.deliver.request import Planning, Request
from sessionwatch.formats.dates import today
from sessionwatch.lessons.evaluation import evaluate
from sessionwatch.lessons.lesson import APPROVED, REJECTED, RETIRED, Lesson, new_lesson
from sessionwatch.lessons.lessons_md import WrittenLessons
from sessionwatch.lessons.library import Library, open_library
from sessionwatch.lessons.matching import find_twin, index_lessons
from sessionwatch.lessons.proposals import describe
from sessionwatch.mirrors import mirrored_hosts, sync_mirrors


@dataclass
class Decision:
    """What a decision did. Paths are from the project's root."""

    lesson: Lesson
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # its files that a person edited
    mirrors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, object]:
        return {**vars(self), "lesson": self.lesson.as_json()}


def approve(project: Project, reference: str, request: Request) -> Decision:
    with _deciding(project, reference, force=request.force) as (library, decision):
        lesson = decision.lesson
        deliveries = plan_deliveries(Planning(project, library.store, lesson, request))
        if lesson.status != APPROVED or not lesson.text("approvedAt"):
            sessions = [sighting.session for sighting in lesson.evidence]
            lesson = lesson.changed(approvedAt=events.timestamp(), evidenceAtApproval=sessions)
        decision.lesson = lesson.changed(status=APPROVED).with_deliveries(item.stored() for item in deliveries)
        if request.dest:
            note_destination(project, lesson.id, request.dest.absolute() / Skill.among(deliveries)[0].name / "SKILL.md")
    return decision


def reject(project: Project, reference: str, *, forget: bool = False) -> Decision:
    with _deciding(project, reference) as (library, decision):
        lesson = decision.lesson.changed(status=REJECTED).with_deliveries(())
        if forget:
            lesson = lesson.erased()
            for proposal in library.proposals.all_of(lesson):
                proposal.erase_text()
        decision.lesson = lesson
    return decision


def retire(project: Project, reference: str, *, force: bool = False) -> Decision:
    with _deciding(project, reference, force=force) as (_, decision):
        lesson = decision.lesson
        if lesson.status not in (APPROVED, RETIRED):
            remedy = f" To refuse it, run `sessionwatch reject {lesson.id}`." if lesson.is_open else ""
            raise SessionwatchError(f"{lesson.id} is {lesson.status}, so there is nothing to withdraw.{remedy}")
        decision.lesson = lesson.changed(status=RETIRED).with_deliveries(())
    return decision


def reword(project: Project, reference: str, fields: dict[str, object]) -> Decision:
    """`fields` holds redacted text. The id stays, and so do the parts of its proposal that a person rewrote."""
    with _deciding(project, reference) as (library, decision):
        old = decision.lesson
        new = old.changed(**fields, reviewedOn=str(today()))
        if not new.is_edited:  # a new trigger or action shows by itself, and a needless line can conflict in a merge
            new = new.changed(edited=True)
        decision.lesson = new
        if Rule.form in new.forms:
            check_budget(library.store, new)
        if proposal := library.proposals.of(old):
            proposal.follow(old.title, new.title, describe(old), describe(new))
    return decision


def combine(project: Project, reference: str, other_reference: str) -> Decision:
    with _deciding(project, reference) as (library, decision):
        other = library.take(other_reference)
        if other.id == decision.lesson.id:
            raise UsageError(f"Both name the lesson {other.id}. Give two lessons.")
        joined = joining.combine(library.store, library.proposals, decision.lesson, other)
        evaluate(library.store, library.proposals, WrittenLessons(project))
        decision.lesson = library.store.require(joined.id)
    return decision


def add(project: Project, family: str, fields: dict[str, object]) -> Decision:
    """Store a lesson that a person stated, which counts as one sighting. `fields` holds redacted text."""
    lesson = new_lesson(family, today(), **fields, explicit=True, priorCount=1).with_evidence()
    with open_library(project) as library:
        known = library.get(lesson.id) or find_twin(index_lessons(library), lesson)
        if known:
            decision = Decision(library.take(known.id), warnings=[f"{known.id} ({known.status}) already says this."])
        else:
            decision = Decision(library.store.put(lesson))
        decision.written = library.save()
    return decision


@contextmanager
def _deciding(project: Project, reference: str, force: bool = False) -> Iterator[tuple[Library, Decision]]:
    """The body sets `decision.lesson`. Files are written before the store, so a refused write decides nothing."""
    config = require_config(project)
    with open_library(project) as library:
        decision = Decision(library.take(reference))
        yield library, decision
        lesson = library.store.put(decision.lesson)
        if not lesson.is_open and (proposal := library.proposals.of(lesson)):
            proposal.set("Status", lesson.status)
        _deliver(project, library, decision, force=[lesson.id] if force else [])
        decision.written += library.save()
        if hosts := mirrored_hosts(project, config):
            mirrors = sync_mirrors(project, hosts)
            decision.mirrors = [project.relative(change.path) for change in mirrors.changes]
            decision.warnings += map(str, mirrors.problems)


def _deliver(project: Project, library: Library, decision: Decision, force: Collection[str]) -> None:
    result = regenerate(project, library.store, force=force)
    for change in result.changes:
        (decision.removed if change.new is None else decision.written).append(project.relative(change.path))
    decision.kept = [project.relative(path) for path, owner in result.kept.items() if owner == decision.lesson.id]
