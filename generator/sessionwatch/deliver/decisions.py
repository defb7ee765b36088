"""What a person decides about a lesson. Each decision changes the store and all that follows from it, or nothing."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from sessionwatch.checks.triggers import SNOOZED, load_triggers, snoozed
from sessionwatch.core import local_state
from sessionwatch.core.config import require_config
from sessionwatch.core.errors import SessionwatchError, UsageError
from sessionwatch.core.files import WriteError
from sessionwatch.core.project import Project
from sessionwatch.core.text import MAX_FIELD_CHARS, counted
from sessionwatch.deliver import RULE
from sessionwatch.deliver.generate import plan_files, write_files
from sessionwatch.deliver.learned import DESTINATIONS, add_destination
from sessionwatch.deliver.plan import over_budget
from sessionwatch.deliver.rewording import record_missing_wordings, reworded_lessons, with_approved_wording
from sessionwatch.formats.spelling import today
from sessionwatch.generated.changes import restored_on_failure
from sessionwatch.lessons.fields import MAX_STEPS, clean_fields, redaction_warnings
from sessionwatch.lessons.lesson import APPROVED, REJECTED, RETIRED, Lesson, new_lesson
from sessionwatch.lessons.lessons_md import WrittenLessons
from sessionwatch.lessons.library import Library, open_library
from sessionwatch.lessons.matching import find_twin, index_lessons
from sessionwatch.lessons.proposals import evaluate
from sessionwatch.lessons.store import load_store
from sessionwatch.mirrors.hosts import mirrored_hosts
from sessionwatch.mirrors.sync import sync_mirrors
from sessionwatch.replay.baseline import record_snooze


@dataclass
class Decision:
    """What a decision did. Paths are from the project's root."""

    # "Kept" says that a lesson which was to be added existed already.
    verb: Literal["Added", "Kept", "Approved", "Rejected", "Retired", "Reworded", "Combined into"]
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


def carry_out(library: Library, *decisions: Decision, force: bool = False, dest: Path | None = None) -> Decision:
    """Save and deliver decisions, all or none. Return the last, which tells of the files that changed."""
    project = library.project
    config = require_config(project)
    kept_in = [project.proposals, project.store, project.archive, f"{project.private}/{DESTINATIONS}"]
    with restored_on_failure(list(map(Path, kept_in))):
        for decision in decisions:
            lesson = library.store.put(decision.lesson)
            if not lesson.is_open and (proposal := library.proposals.of(lesson)):
                proposal.set("Status", lesson.status)
            if dest:
                add_destination(project, lesson, dest)
        _save_and_deliver(library, decisions, force)
    if hosts := mirrored_hosts(project, config):
        _mirror(project, hosts, decisions[-1])
    return decisions[-1]


def reject(project: Project, reference: str, *, forget: bool = False) -> Decision:
    with open_library(project) as library:
        lesson = library.take(reference).changed(status=REJECTED).without_approval()
        if forget:
            lesson = lesson.erased()
            for proposal in library.proposals.all_of(lesson):
                proposal.erase_text()
        return carry_out(library, Decision("Rejected", lesson))


def retire(project: Project, reference: str, *, force: bool = False) -> Decision:
    with open_library(project) as library:
        lesson = library.take(reference)
        if lesson.status not in (APPROVED, RETIRED):
            remedy = f" To refuse it, run `sessionwatch reject {lesson.id}`." if lesson.is_open else ""
            raise SessionwatchError(f"{lesson.id} is {lesson.status}, so there is nothing to withdraw.{remedy}")
        return carry_out(library, Decision("Retired", lesson.changed(status=RETIRED).without_approval()), force=force)


def snooze(project: Project, reference: str, days: int) -> Lesson:
    """Pause a lesson's checks on this machine. In a worktree, that may be a lesson of the main checkout."""
    stores = [load_store(checkout) for checkout in project.in_force(project.root)]
    lesson = next((store for store in stores if store.find(reference)), stores[0]).require(reference)
    if days and not any(trigger["lesson"] == lesson.id and "text" in trigger for trigger in load_triggers(project)):
        raise SessionwatchError(f"{lesson.id} has no approved check, guard or recall, so there is nothing to pause.")
    until = time.time() + days * 24 * 3600
    with local_state.lock(project):
        paused = snoozed(project) | {lesson.id: until}
        if not days:
            del paused[lesson.id]
        local_state.save(project, SNOOZED, paused)
        record_snooze(project, lesson.id, until)
    return lesson


def reword(project: Project, reference: str, given: Mapping[str, Any]) -> Decision:
    """Give a lesson a person's words. The id stays, and so do the parts of its proposal that a person rewrote."""
    fields = _cleaned(project, given)
    with open_library(project) as library:
        old = library.take(reference)
        new = old.changed(**fields, reviewedOn=str(today()))
        if not new.is_edited:  # a new trigger or action shows by itself, and a needless line can conflict in a merge
            new = new.changed(edited=True)
        # A person approves what they type, but not a teammate's change to the rest, which they may not have read.
        if old.status == APPROVED and not reworded_lessons(project, [old]):
            new = with_approved_wording(new)
        if RULE in new.forms and (refusal := over_budget(project, library.store, new)):
            raise SessionwatchError(refusal)
        if proposal := library.proposals.of(old):
            proposal.follow(old, new)
        return carry_out(library, Decision("Reworded", new, warnings=redaction_warnings(given, given, project.root)))


def combine(project: Project, reference: str, other_reference: str) -> Decision:
    with open_library(project) as library:
        joined = library.combine(reference, other_reference)
        written = WrittenLessons(project)
        evaluate(library.store, library.proposals, written)
        decision = Decision("Combined into", library.store.require(joined.id), warnings=written.warnings)
        return carry_out(library, decision)


def add(project: Project, family: str, given: Mapping[str, Any]) -> Decision:
    """Store a lesson that a person stated, which counts as one sighting."""
    lesson = new_statement(project, family, given, priorCount=1)
    with open_library(project) as library:
        if twin := stored_twin(library, lesson):
            decision = Decision("Kept", library.take(twin.id))
            decision.warnings.append(f"{twin.id} ({twin.status}) already says this.")
        else:
            decision = Decision("Added", library.store.put(lesson))
            decision.warnings += redaction_warnings(given, given, project.root)
        decision.written = library.save()
    return decision


def new_statement(project: Project, family: str, given: Mapping[str, Any], **counts: int) -> Lesson:
    """Return a lesson in a person's words, which is not stored yet."""
    fields = _cleaned(project, given)
    if "trigger" not in fields or "action" not in fields:
        raise UsageError("A lesson needs --trigger (when it applies) and --action (what to do).")
    return new_lesson(family, today(), **fields, explicit=True, **counts).with_evidence()


def stored_twin(library: Library, lesson: Lesson) -> Lesson | None:
    return library.get(lesson.id) or find_twin(index_lessons(library), lesson)


def _cleaned(project: Project, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return a person's text as it is stored. Text that would have to be cut is refused."""
    steps = given.get("steps") or []
    texts = [value for value in given.values() if isinstance(value, str)] + list(steps)
    if any(len(text) > MAX_FIELD_CHARS for text in texts) or len(steps) > MAX_STEPS:
        raise UsageError(
            f"Keep each text to {MAX_FIELD_CHARS} characters, and a procedure to {counted(MAX_STEPS, 'step')}."
        )
    return clean_fields(given, given, project.root)


def _save_and_deliver(library: Library, decisions: Sequence[Decision], force: bool) -> None:
    """Write the store first, so that even a killed command leaves nothing live that the store does not approve."""
    record_missing_wordings(library.project, library.store)
    planned = plan_files(library.project, library.store, force=[decision.lesson.id for decision in decisions if force])
    saved = library.save()
    write_files(library.project, planned.changes)
    for decision in decisions:
        decision.kept = [path for path, owner in planned.kept.items() if owner == decision.lesson.id]
    last = decisions[-1]
    last.written, last.removed = planned.changed + saved, planned.removed
    last.warnings += planned.warnings


def _mirror(project: Project, hosts: Sequence[str], decision: Decision) -> None:
    try:
        mirrors = sync_mirrors(project, hosts)
    except WriteError as error:
        decision.warnings.append(f"The decision stands, but its mirrors wait for `sessionwatch sync`: {error}")
        return
    decision.mirrors = [change.path for change in mirrors.changes]
    decision.warnings += map(str, mirrors.problems)
