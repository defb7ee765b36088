"""Make the generated files agree with the store: learned files, the block in AGENTS.md, rules.json and checks.json.

They follow from the store, so approving, retiring, merging and recovering from a crash all end in this one step.
"""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from sessionwatch.core.files import require_inside
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.core.text import read_bytes, read_lossy
from sessionwatch.deliver import RULE, SHORTCUT, SKILL
from sessionwatch.deliver.agents_md import agents_file, with_block
from sessionwatch.deliver.compiled import compiled_files
from sessionwatch.deliver.deliveries import known, newer_deliveries, unknown_part
from sessionwatch.deliver.learned import destinations, file_of, inputs_of, stamped_files, text_of
from sessionwatch.deliver.rewording import record_missing_wordings, reworded_lessons, rewording_notice
from sessionwatch.deliver.wording import plain_id
from sessionwatch.generated.changes import Change, SyncResult, restored_on_failure, write_changes
from sessionwatch.generated.edits import stamp_in, stamped
from sessionwatch.lessons.lesson import Delivery, Lesson
from sessionwatch.lessons.store import Store


def regenerate(project: Project, store: Store, *, write: bool = True) -> SyncResult:
    """Bring every generated file in step with a store that has no unsaved changes. Hold the lock when writing."""
    result = plan_files(project, store)
    files = list(result.changes)
    if files and record_missing_wordings(project, store):
        result.changes.insert(0, Change(project.relative(store.path), read_bytes(store.path), store.render().encode()))
    if write:
        store.save()
        write_files(project, files)
    return result


def plan_files(project: Project, store: Store, force: Collection[str] = ()) -> SyncResult:
    """Return what has to change. A file that a person edited is theirs, unless `force` names its lesson's id."""
    return _Planner(project, store, force).plan()


def agents_md_in_step(project: Project, store: Store, data: bytes) -> bytes:
    """Return a version of AGENTS.md, such as the one in git's index, with the block that the store calls for."""
    return _Planner(project, store, ()).agents_md(data)


def write_files(project: Project, changes: Sequence[Change]) -> None:
    """Make all of the changes, or none. Hold the project's lock."""
    paths = [Path(project.root, change.path) for change in changes]
    for path in set(paths).difference(destinations(project)):
        require_inside(project.root, path)
    with restored_on_failure(paths):
        write_changes(project.root, changes)


class _Planner:
    def __init__(self, project: Project, store: Store, force: Collection[str]) -> None:
        self.project, self.store, self.force = project, store, force
        self.reworded = {lesson.id: lesson for lesson in reworded_lessons(project, store)}
        self.result = SyncResult(waiting=list(self.reworded))

    def plan(self) -> SyncResult:
        wanted = {}
        for lesson in self.store:
            for delivery in known(lesson.deliveries):
                if path := file_of(self.project, lesson, delivery):
                    wanted[path] = lesson, delivery
        for path, (lesson, delivery) in wanted.items():
            if lesson.id not in self.reworded:
                self._plan_file(path, lesson, delivery)
        self._plan_removals(wanted)
        self._plan_compiled()
        if agents := agents_file(self.project):
            self._change(agents, self.agents_md(read_bytes(agents) or b""))
        self.result.warnings += [*map(rewording_notice, self.reworded.values()), *newer_deliveries(self.store)]
        return self.result

    def agents_md(self, data: bytes) -> bytes:
        forced = [plain_id(lesson) for lesson in self.store if lesson.id in self.force]
        frozen = _by_stamped_name(lesson for lesson in self.store if self._is_frozen(lesson, RULE))
        return with_block(self.project, data, self.store, forced, frozen)

    def _plan_file(self, path: Path, lesson: Lesson, delivery: Delivery) -> None:
        text = read_lossy(path) if path.is_file() else ""
        stamp = stamp_in(text)
        inputs = inputs_of(self.project, lesson, delivery)
        is_theirs = stamp.is_edited if stamp else path.exists()
        if is_theirs and delivery.form == SHORTCUT and not stamp:  # as when a pull brought a skill of that name
            self.result.warnings.append(
                f"{self.project.relative(path)} is not the shortcut of {lesson.id}, and stays as it is. "
                f"Give that another name with `sessionwatch approve {lesson.id} --name NAME`."
            )
        elif is_theirs and lesson.id not in self.force:
            self.result.kept[self.project.relative(path)] = lesson.id
        elif lesson.id in self.force or stamp != (plain_id(lesson), digest(inputs), False):
            new = stamped(text_of(self.project, lesson, delivery), plain_id(lesson), inputs)
            if new != text:  # which has no CRLF, although git may have checked the file out so
                self._change(path, new.encode())

    def _plan_removals(self, wanted: Collection[Path]) -> None:
        """Remove the files that are no longer called for. One whose lesson is not in this store was copied here."""
        owners = _by_stamped_name(self.store)
        for path, stamp in stamped_files(self.project):
            owner = owners.get(stamp.lesson)
            forms = (SKILL, SHORTCUT) if path.name == "SKILL.md" else (RULE,)
            if path in wanted or owner is None or self._is_frozen(owner, *forms):
                continue
            if stamp.is_edited and owner.id not in self.force:
                self.result.kept[self.project.relative(path)] = owner.id
            else:
                self._change(path, None)

    def _plan_compiled(self) -> None:
        frozen = {name for lesson in self.reworded.values() for name in (lesson.id, *lesson.aliases)}
        for file in compiled_files(self.project):
            if file.is_newer:
                self.result.warnings.append(
                    f"{file.path} was written by a newer sessionwatch, so it is left as it is and nothing in it acts. "
                    "Update sessionwatch."
                )
            elif change := file.change(self.store, frozen):
                self.result.changes.append(change)

    def _is_frozen(self, lesson: Lesson, *forms: str) -> bool:
        """Say whether what it has delivered in these forms must stay as it is, since we cannot make that anew."""
        is_newer = any(delivery.form in forms and unknown_part(delivery) for delivery in lesson.deliveries)
        return is_newer or lesson.id in self.reworded

    def _change(self, path: Path, new: bytes | None) -> None:
        old = read_bytes(path)
        if old != new:
            self.result.changes.append(Change(self.project.relative(path), old, new))


def _by_stamped_name(lessons: Iterable[Lesson]) -> dict[str, Lesson]:
    """Return the lessons by each id that their files may be stamped with."""
    return {name: lesson for lesson in lessons for name in (plain_id(lesson), *lesson.aliases)}
