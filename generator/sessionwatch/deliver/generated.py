"""Make the generated files agree with the store: learned files, the block in AGENTS.md, rules.json and checks.json.

They follow from the store, so approving, retiring, merging and recovering from a crash are all this one step.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sessionwatch.core.project import Project
from sessionwatch.core.text import read_bytes, read_lossy
from sessionwatch.deliver.agents_md import agents_file, approved_rules, with_block
from sessionwatch.deliver.catalog import file_kinds, newer_deliveries, typed, unknown_part
from sessionwatch.deliver.compiled import Compiled
from sessionwatch.deliver.kinds.base import FileKind
from sessionwatch.deliver.kinds.rule import Rule
from sessionwatch.deliver.older_teammates import catch_up
from sessionwatch.deliver.rewording import reworded_lessons, rewording_notice
from sessionwatch.deliver.stamp import read_stamp, stamp_in
from sessionwatch.deliver.wording import plain_id
from sessionwatch.deliver.writing import carry_out
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.store import Store
from sessionwatch.mirrors.changes import Change


@dataclass
class Regenerated:
    changes: list[Change] = field(default_factory=list)
    kept: dict[Path, str] = field(default_factory=dict)  # files that a person edited, each with its lesson's id
    warnings: list[str] = field(default_factory=list)  # what is approved and yet not delivered
    due: list[str] = field(default_factory=list)  # what an older release left for us to do


def regenerate(project: Project, store: Store, *, write: bool = True) -> Regenerated:
    """Bring every generated file in step with a store that has no unsaved changes. Hold the lock when writing."""
    saved = store.render()
    due = catch_up(store, Compiled(project))
    result = plan_files(project, store)
    result.due = due
    if write:
        store.save()  # first, since checks.json may be the only other place that holds a check
        carry_out(project, result.changes)
    if store.render() != saved:
        result.changes.insert(0, Change(project.relative(store.path), saved.encode(), store.render().encode()))
    return result


def plan_files(project: Project, store: Store, force: Collection[str] = ()) -> Regenerated:
    """Return what has to change. A file that a person edited is theirs, unless `force` names its lesson's id."""
    return _Planner(project, store, force).plan()


def agents_md_in_step(project: Project, store: Store, data: bytes) -> bytes:
    """Return a version of AGENTS.md, such as the one in git's index, with the block that the store calls for."""
    return _Planner(project, store, ()).agents_md(data)


class _Planner:
    def __init__(self, project: Project, store: Store, force: Collection[str]) -> None:
        self.project, self.store, self.force = project, store, force
        self.reworded = {lesson.id: lesson for lesson in reworded_lessons(project, store)}
        self.result = Regenerated()

    def plan(self) -> Regenerated:
        wanted = dict(self._wanted_files())
        for path, (lesson, delivery) in wanted.items():
            if lesson.id not in self.reworded:
                self._plan_file(path, lesson, delivery)
        self._plan_removals(wanted)
        self._plan_compiled()
        if agents := agents_file(self.project):
            old = read_bytes(agents) or b""
            self._note(agents, old, self.agents_md(old))
        self.result.warnings += map(rewording_notice, self.reworded.values())
        self.result.warnings += newer_deliveries(self.store)
        return self.result

    def agents_md(self, data: bytes) -> bytes:
        forced = [plain_id(lesson) for lesson in self.store if lesson.id in self.force]
        frozen = _by_stamped_name(lesson for lesson in self.store if self._is_frozen(lesson, Rule.form))
        return with_block(data, approved_rules(self.store), Path(self.project.root, "AGENTS.md"), forced, frozen)

    def _wanted_files(self) -> Iterator[tuple[Path, tuple[Lesson, FileKind]]]:
        for lesson in self.store:
            for delivery in typed(lesson.deliveries):
                if isinstance(delivery, FileKind) and (path := delivery.path(self.project, lesson)):
                    yield path, (lesson, delivery)

    def _plan_file(self, path: Path, lesson: Lesson, delivery: FileKind) -> None:
        if not lesson.approved_wording:
            lesson = lesson.changed(verify=None)  # the release that approved it did not show this part
        text = read_lossy(path) if path.is_file() else ""
        stamp = stamp_in(text)
        is_theirs = stamp.is_edited if stamp else path.exists()
        if lesson.id not in self.force:
            if is_theirs:
                self.result.kept[path] = lesson.id
                return
            if stamp and stamp.lesson == plain_id(lesson) and delivery.is_current(self.project, lesson, stamp, text):
                return
        new = delivery.render(self.project, lesson)
        if new != text:  # which has no CRLF, although git may have checked the file out so
            self._note(path, read_bytes(path), new.encode())

    def _plan_removals(self, wanted: Collection[Path]) -> None:
        """Remove the files that are no longer called for. One whose lesson is not in this store was copied here."""
        owners = _by_stamped_name(self.store)
        for kind in file_kinds():
            for path in kind.files_in(self.project):
                stamp = None if path in wanted else read_stamp(path)
                if stamp is None:
                    continue
                owner = owners.get(stamp.lesson)
                if owner is None or self._is_frozen(owner, kind.form):
                    continue
                if stamp.is_edited and owner.id not in self.force:
                    self.result.kept[path] = owner.id
                else:
                    self._note(path, read_bytes(path), None)

    def _plan_compiled(self) -> None:
        frozen = {name for lesson in self.reworded.values() for name in (lesson.id, *lesson.aliases)}
        for file in Compiled(self.project).files:
            if file.is_newer:
                self.result.warnings.append(
                    f"{file.path} was written by a newer sessionwatch, so it is left as it is and nothing in it acts. "
                    "Update sessionwatch."
                )
            if change := file.change(self.store, frozen):
                self.result.changes.append(change)

    def _is_frozen(self, lesson: Lesson, form: str) -> bool:
        """Say whether what it has delivered in this form must stay as it is, since we cannot make that anew."""
        if lesson.id in self.reworded:
            return True
        return any(delivery.form == form and unknown_part(delivery) for delivery in lesson.deliveries)

    def _note(self, path: Path, old: bytes | None, new: bytes | None) -> None:
        if old != new:
            self.result.changes.append(Change(self.project.relative(path), old, new))


def _by_stamped_name(lessons: Iterable[Lesson]) -> dict[str, Lesson]:
    """Return the lessons by each id that their files may be stamped with."""
    return {name: lesson for lesson in lessons for name in (plain_id(lesson), *lesson.aliases)}
