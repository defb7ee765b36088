"""Make the generated files agree with the store: learned skills, rules, the block in AGENTS.md, and rules.json.

They follow from the store alone, so approving, retiring, merging and recovering from a crash are all this one step.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sessionwatch.core import local_state
from sessionwatch.core.files import WriteError, require_inside, sweep, write_bytes
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.core.text import read_bytes
from sessionwatch.deliver.agents_md import with_block
from sessionwatch.deliver.compiled import render_rules_json
from sessionwatch.deliver.rules import approved_rules, render_rule
from sessionwatch.deliver.scaffold import render_skill, skill_inputs
from sessionwatch.deliver.stamp import read_stamp
from sessionwatch.deliver.wording import plain_id, slug
from sessionwatch.lessons.delivery import RULE, SKILL, Delivery
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.store import Store

DESTINATIONS = "destinations.json"  # where --dest put skills. A path of one machine does not belong in the store.


class Change(NamedTuple):
    path: Path
    old: bytes | None  # None: there was no file
    new: bytes | None  # None: it goes


@dataclass
class Regenerated:
    changes: list[Change] = field(default_factory=list)
    kept: dict[Path, str] = field(default_factory=dict)  # files that a person edited, each with its lesson's id


def regenerate(project: Project, store: Store, *, write: bool = True, force: Collection[str] = ()) -> Regenerated:
    """Hold the project's lock when writing.

    A file that a person edited is theirs. Only naming its lesson's id in `force` replaces or removes it.
    """
    result = Regenerated()
    outside = local_state.load(project, DESTINATIONS)
    wanted = {
        path: (lesson, delivery)
        for lesson in store
        for delivery in lesson.deliveries
        if (path := delivery_path(project, lesson, delivery, outside))
    }
    for path, (lesson, delivery) in wanted.items():
        _plan_file(result, path, lesson, delivery, force)
    _plan_removals(result, store, [path for path in _ours(project, outside) if path not in wanted], force)
    _plan_shared_files(result, project, store, force)
    if write:
        _carry_out(project, result.changes, {Path(path) for paths in outside.values() for path in paths})
    return result


def delivery_path(project: Project, lesson: Lesson, delivery: Delivery, outside: dict[str, list[str]]) -> Path | None:
    # The store comes through git, so a name in it must not be able to lead anywhere else.
    name = delivery.name if re.fullmatch(r"learned-[a-z0-9-]+", delivery.name) else f"learned-{slug(lesson)}"
    if delivery.form == RULE:
        return Path(project.root, ".claude", "rules", f"{name}.md")
    if delivery.form == SKILL and delivery.external:
        return Path(outside[lesson.id][-1]) if outside.get(lesson.id) else None
    return Path(project.root, ".claude", "skills", name, "SKILL.md") if delivery.form == SKILL else None


def _plan_file(result: Regenerated, path: Path, lesson: Lesson, delivery: Delivery, force: Collection[str]) -> None:
    stamp = read_stamp(path)
    is_theirs = stamp.is_edited if stamp else path.exists()
    if is_theirs and lesson.id not in force:
        result.kept[path] = lesson.id
    elif delivery.form == RULE:
        _plan(result, path, render_rule(lesson, delivery).encode())
    elif is_theirs or not stamp or stamp[:2] != (plain_id(lesson), digest(skill_inputs(lesson, path.parent.name))):
        _plan(result, path, render_skill(lesson, path.parent.name).encode())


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
    compiled = render_rules_json(store)
    _plan(result, Path(project.rules), compiled.encode() if compiled else None)
    agents = Path(project.root, "AGENTS.md")
    if agents.is_file() and agents.resolve().is_relative_to(project.root):
        old = agents.read_bytes()
        forced = [plain_id(lesson) for lesson in store if lesson.id in force]
        if (new := with_block(old, approved_rules(store), agents, forced)) != old:
            result.changes.append(Change(agents, old, new))


def _plan(result: Regenerated, path: Path, new: bytes | None) -> None:
    old = read_bytes(path)
    if (old and old.replace(b"\r\n", b"\n")) != new:  # git may check our files out with CRLF
        result.changes.append(Change(path, old, new))


def _ours(project: Project, outside: dict[str, list[str]]) -> Iterator[Path]:
    yield from sorted(Path(project.root).glob(".claude/skills/learned-*/SKILL.md"))
    yield from sorted(Path(project.root).glob(".claude/rules/learned-*.md"))
    yield from (Path(path) for paths in outside.values() for path in paths)


def _carry_out(project: Project, changes: list[Change], chosen_by_user: set[Path]) -> None:
    for change in changes:
        if change.path not in chosen_by_user:
            require_inside(project.root, change.path)
    for path, _, new in changes:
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
