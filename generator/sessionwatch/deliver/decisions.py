"""What a person decides about a lesson."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sessionwatch.core import events
from sessionwatch.core.errors import SessionwatchError, UsageError
from sessionwatch.core.project import Project
from sessionwatch.core.text import counted
from sessionwatch.deliver import joining
from sessionwatch.deliver.catalog import typed, unknown_part
from sessionwatch.deliver.deciding import Decision, Verb, deciding
from sessionwatch.deliver.destinations import new_destination
from sessionwatch.deliver.health import is_approved_in_the_future
from sessionwatch.deliver.kinds.base import Kind
from sessionwatch.deliver.kinds.check import Check
from sessionwatch.deliver.kinds.rule import Rule, check_budget
from sessionwatch.deliver.kinds.skill import Skill
from sessionwatch.deliver.preview import Preview, preview
from sessionwatch.deliver.request import Request
from sessionwatch.deliver.rewording import reworded_lessons
from sessionwatch.formats.dates import today
from sessionwatch.lessons.approval import with_approved_wording
from sessionwatch.lessons.fields import MAX_FIELD_CHARS, MAX_STEPS, clean_fields, redaction_notes
from sessionwatch.lessons.lesson import APPROVED, REJECTED, RETIRED, Lesson, new_lesson
from sessionwatch.lessons.lessons_md import WrittenLessons
from sessionwatch.lessons.library import open_library
from sessionwatch.lessons.matching import find_twin, index_lessons
from sessionwatch.lessons.proposals import evaluate, proposal_fields
from sessionwatch.replay.baseline import record_baseline

__all__ = ["Decision", "add", "approve", "approve_previewed", "combine", "reject", "retire", "reword"]


def approve(project: Project, reference: str, request: Request) -> Decision:
    return approve_previewed(preview(project, reference, request))


def approve_previewed(shown: Preview) -> Decision:
    """Approve just what a preview holds. The lock is not held while a person reads one, so the lesson may change."""
    project, request = shown.planning.project, shown.planning.request
    with deciding(project, Verb.APPROVED, shown.lesson.id, force=request.force) as step:
        lesson = step.decision.lesson
        if with_approved_wording(lesson).approved_wording != with_approved_wording(shown.lesson).approved_wording:
            raise SessionwatchError(f"{lesson.id} was reworded just now, so nothing was approved. Try again.")
        deliveries = shown.deliveries
        if step.library.store.text != shown.planning.store.text:  # another approval may have taken a name or the budget
            deliveries = shown.planned_again(step.library.store)
        step.decision.lesson = _approved(lesson, deliveries)
        step.decision.warnings += shown.warnings
        if request.dest:
            path = request.dest.absolute() / Skill.among(deliveries)[0].name / "SKILL.md"
            step.undo.enter_context(new_destination(project, lesson.id, path))
    record_baseline(project, step.decision.lesson, shown.tallies)
    return step.decision


def reject(project: Project, reference: str, *, forget: bool = False) -> Decision:
    with deciding(project, Verb.REJECTED, reference) as step:
        lesson = step.decision.lesson.changed(status=REJECTED).without_approval()
        if forget:
            lesson = lesson.erased()
            for proposal in step.library.proposals.all_of(lesson):
                proposal.erase_text()
        step.decision.lesson = lesson
    return step.decision


def retire(project: Project, reference: str, *, force: bool = False) -> Decision:
    with deciding(project, Verb.RETIRED, reference, force=force) as step:
        lesson = step.decision.lesson
        if lesson.status not in (APPROVED, RETIRED):
            remedy = f" To refuse it, run `sessionwatch reject {lesson.id}`." if lesson.is_open else ""
            raise SessionwatchError(f"{lesson.id} is {lesson.status}, so there is nothing to withdraw.{remedy}")
        step.decision.lesson = lesson.changed(status=RETIRED).without_approval()
    return step.decision


def reword(project: Project, reference: str, given: Mapping[str, Any]) -> Decision:
    """Give a lesson a person's words. The id stays, and so do the parts of its proposal that a person rewrote."""
    fields = _cleaned(project, given)
    with deciding(project, Verb.REWORDED, reference) as step:
        store, old = step.library.store, step.decision.lesson
        new = old.changed(**fields, reviewedOn=str(today()))
        if not new.is_edited:  # a new trigger or action shows by itself, and a needless line can conflict in a merge
            new = new.changed(edited=True)
        # A person approves what they type, but not a teammate's change to the rest, which they may not have read.
        if old.status == APPROVED and not reworded_lessons(project, [old]):
            new = with_approved_wording(new)
        if Rule.form in new.forms:
            check_budget(store, new)
        if proposal := step.library.proposals.of(old):
            proposal.follow(old.title, new.title, proposal_fields(old), proposal_fields(new))
        step.decision.lesson = new
        step.decision.warnings += redaction_notes(given, given, project.root)
    return step.decision


def combine(project: Project, reference: str, other_reference: str) -> Decision:
    with deciding(project, Verb.COMBINED, reference) as step:
        library, one = step.library, step.decision.lesson
        other = library.take(other_reference)
        if other.id == one.id:
            raise UsageError(f"Both name the lesson {other.id}. Give two lessons.")
        joined = joining.combine(library.store, library.proposals, one, other)
        written = WrittenLessons(project)
        evaluate(library.store, library.proposals, written)
        step.decision.lesson = library.store.require(joined.id)
        step.decision.warnings += written.warnings
    return step.decision


def add(project: Project, family: str, given: Mapping[str, Any]) -> Decision:
    """Store a lesson that a person stated, which counts as one sighting."""
    fields = _cleaned(project, given)
    if "trigger" not in fields or "action" not in fields:
        raise UsageError("A lesson needs --trigger (when it applies) and --action (what to do).")
    lesson = new_lesson(family, today(), **fields, explicit=True, priorCount=1).with_evidence()
    with open_library(project) as library:
        known = library.get(lesson.id) or find_twin(index_lessons(library), lesson)
        if known:
            decision = Decision(Verb.KEPT, library.take(known.id))
            decision.warnings.append(f"{known.id} ({known.status}) already says this.")
        else:
            decision = Decision(Verb.ADDED, library.store.put(lesson))
            decision.warnings += redaction_notes(given, given, project.root)
        decision.written = library.save()
    return decision


def _approved(lesson: Lesson, deliveries: list[Kind]) -> Lesson:
    """Return the lesson with these deliveries in place of those that it had. A newer release's are kept."""
    now = events.timestamp()
    unknown = [delivery for delivery in lesson.deliveries if unknown_part(delivery)]
    checks = Check.among(deliveries)
    if lesson.status != APPROVED or not lesson.approved_at:
        sessions = [sighting.session for sighting in lesson.evidence]
        lesson = lesson.changed(approvedAt=now, evidenceAtApproval=sessions, checksApprovedAt=None)
    elif is_approved_in_the_future(lesson):
        lesson = lesson.changed(approvedAt=now, checksApprovedAt=None)
    elif checks != Check.among(typed(lesson.deliveries)):
        lesson = lesson.changed(checksApprovedAt=now if checks else None)
    stored = [delivery.stored() for delivery in deliveries] + unknown
    return with_approved_wording(lesson.changed(status=APPROVED).with_deliveries(stored))


def _cleaned(project: Project, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return a person's text as it is stored. Text that would have to be cut is refused."""
    steps = given.get("steps") or []
    texts = [value for value in given.values() if isinstance(value, str)] + list(steps)
    if any(len(text) > MAX_FIELD_CHARS for text in texts) or len(steps) > MAX_STEPS:
        raise UsageError(
            f"Keep each text to {MAX_FIELD_CHARS} characters, and a procedure to {counted(MAX_STEPS, 'step')}."
        )
    return clean_fields(given, given, project.root)
