"""Make the generated files agree with the store: learned skills, rules, the block in AGENTS.md, and rules.json.

They follow from the store alone, so approving, retiring, merging and recovering from a crash are all this one step.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from sessionwatch.core.files import WriteError, require_inside, sweep, write_bytes
from sessionwatch.core.project import Project
from sessionwatch.core.text import read_bytes, read_lossy
from sessionwatch.deliver.agents_md import approved_rules, with_block
from sessionwatch.deliver.catalog import learned_globs, typed
from sessionwatch.deliver.compiled import render_compiled
from sessionwatch.deliver.destinations import all_destinations
from sessionwatch.deliver.kinds.base import FileKind
from sessionwatch.deliver.stamp import read_stamp
from sessionwatch.deliver.wording import plain_id
from sessionwatch.lessons.delivery import Delivery
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.store import Store
from sessionwatch.mirrors.changes import Change


@dataclass
class Regenerated:
    project: Project
    changes: list[Change] = field(default_factory=list)
    kept: dict[Path, str] = field(default_factory=dict)  # files that a person edited, each with its lesson's id


def regenerate(project: Project, store: Store, *, write: bool = True, force: Collection[str] = ()) -> Regenerated:
    result = Regenerated(project)
    wanted = {}
    for lesson in store:
        for delivery in typed(lesson.deliveries):
            if isinstance(delivery, FileKind) and (path := delivery.path(project, lesson)):
                wanted[path] = (lesson, delivery)
    for path, (lesson, delivery) in wanted.items():
        _plan_file(result, path, lesson, delivery, force)
    _plan_removals(result, store, [path for path in _ours(project) if path not in wanted], force)
    _plan_shared_files(result, project, store, force)
    if write:
        _carry_out(project, result.changes, set(all_destinations(project)))
    return result


def delivery_path(project: Project, lesson: Lesson, delivery: Delivery, outside: object) -> Path | None:
    return next((item.path(project, lesson) for item in typed([delivery]) if isinstance(item, FileKind)), None)


def _plan_file(result: Regenerated, path: Path, lesson: Lesson, delivery: FileKind, force: Collection[str]) -> None:
    stamp = read_stamp(path)
    is_theirs = stamp.is_edited if stamp else path.exists()
    if is_theirs and lesson.id not in force:
        result.kept[path] = lesson.id
    elif (
        is_theirs or not stamp or stamp.lesson != plain_id(lesson) or not delivery.is_current(lesson, read_lossy(path))
    ):
        _plan(result, path, delivery.render(lesson).encode())


def _plan_removals(result: Regenerated, store: Store, paths: list[Path], force: Collection[str]) -> None:
    """A file whose lesson is not in this store was copied from elsewhere, and stays."""
    stamps = {path: stamp for path in paths if (stamp := read_stamp(path))}
    owners = {
        name: lesson.id for lesson in (store if stamps else ()) for name in (plain_id(lesson), *lesson.texts("aliases"))
    }
    for path, stamp in stamps.items():
        if stamp.lesson not in owners:
            continue
        if stamp.is_edited and owners[stamp.lesson] not in force:
            result.kept[path] = owners[stamp.lesson]
        else:
            _plan(result, path, None)


def _plan_shared_files(result: Regenerated, project: Project, store: Store, force: Collection[str]) -> None:
    for path, compiled in render_compiled(project, store).items():
        _plan(result, path, compiled.encode() if compiled else None)
    agents = Path(project.root, "AGENTS.md")
    if agents.is_file() and agents.resolve().is_relative_to(project.root):
        old = agents.read_bytes()
        forced = [plain_id(lesson) for lesson in store if lesson.id in force]
        if (new := with_block(old, approved_rules(store), agents, forced)) != old:
            result.changes.append(Change(project.relative(agents), old, new))


def _plan(result: Regenerated, path: Path, new: bytes | None) -> None:
    old = read_bytes(path)
    if (old and old.replace(b"\r\n", b"\n")) != new:  # git may check our files out with CRLF
        result.changes.append(Change(result.project.relative(path), old, new))


def _ours(project: Project) -> Iterator[Path]:
    for glob in learned_globs():
        yield from sorted(Path(project.root).glob(glob))
    yield from all_destinations(project)


def _carry_out(project: Project, changes: list[Change], chosen_by_user: set[Path]) -> None:
    for change in changes:
        if Path(project.root, change.path) not in chosen_by_user:
            require_inside(project.root, Path(project.root, change.path))
    for change in changes:
        path, new = Path(project.root, change.path), change.new
        sweep(path.parent)
        if new is not None:
            write_bytes(path, new)
            continue
        try:
            path.unlink()
        except OSError as error:
            raise WriteError(path, error) from None
        if path.name == "SKILL.md":
            with suppress(OSError):  # a person's files beside it keep the folder
                path.parent.rmdir()
