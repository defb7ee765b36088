"""Get the generated files ready to be made anew from the merged store."""

from __future__ import annotations

import os
from itertools import count
from pathlib import Path

from sessionwatch.core.conflicts import conflict_line
from sessionwatch.core.errors import BadFileError
from sessionwatch.core.files import require_inside, sweep, write_bytes, write_text
from sessionwatch.core.project import Project
from sessionwatch.core.text import read_bytes, read_lossy
from sessionwatch.deliver.generated import delivery_path
from sessionwatch.deliver.stamp import read_stamp, stamp_in
from sessionwatch.deliver.wording import plain_id
from sessionwatch.lessons.delivery import Delivery
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.store import Store
from sessionwatch.team.resolve.agents_block import untangle
from sessionwatch.team.resolve.git import Git
from sessionwatch.team.resolve.versions import find_versions, staged_versions

LEARNED = (".claude/skills/learned-*/SKILL.md", ".claude/rules/learned-*.md")


def separate_names(project: Project, store: Store) -> list[str]:
    """Where two lessons took one name for their files, the one approved first keeps it. Returns what to tell."""
    taken = {(item.form, item.name) for lesson in store for item in lesson.deliveries}
    kept: set[tuple[str, str]] = set()
    notes = []
    for lesson in sorted(store, key=lambda lesson: (lesson.text("approvedAt"), lesson.id)):
        deliveries = lesson.deliveries
        for place, item in enumerate(deliveries):
            if item.name and not item.external and (item.form, item.name) in kept:
                names = (item._replace(name=f"{item.name}-{number}") for number in count(2))
                free = next(
                    new for new in names if (new.form, new.name) not in taken and _is_free(project, lesson, new)
                )
                deliveries[place] = free
                taken.add((free.form, free.name))
                notes.append(
                    f"Two lessons had a {item.form} named {item.name}. That of {lesson.id} is now {free.name}."
                )
        kept |= {(item.form, item.name) for item in deliveries if not item.external}
        if deliveries != lesson.deliveries:
            store.put(lesson.changed(deliveries=[item.stored() for item in deliveries]))
    return notes


def clear_conflicts(project: Project, git: Git) -> list[str]:
    """Take the markers out of what nobody edited by hand. Returns the files that changed."""
    files = [file for pattern in LEARNED for file in sorted(Path(project.root).glob(pattern))]
    cleared = [project.relative(file) for file in files if _clear_learned(project, git, file)]
    agents = agents_file(project)
    return cleared + ([agents] if agents and _clear_agents(project, git, agents) else [])


def agents_file(project: Project) -> str:
    """AGENTS.md, or the file in this project that it is a link to; else empty."""
    path = project.relative(os.path.realpath(Path(project.root, "AGENTS.md")))
    return path if not os.path.isabs(path) and Path(project.root, path).is_file() else ""


def _is_free(project: Project, lesson: Lesson, delivery: Delivery) -> bool:
    path = delivery_path(project, lesson, delivery, {})
    stamp = path and read_stamp(path)
    return not path or not path.exists() or bool(stamp and stamp.lesson == plain_id(lesson))


def _clear_learned(project: Project, git: Git, file: Path) -> bool:
    if not conflict_line(read_lossy(file)):
        return False
    try:
        _, ours, theirs = find_versions(git, project.relative(file))
    except BadFileError:
        return False
    if not all((stamp := stamp_in(text)) and not stamp.is_edited for text in (ours, theirs)):
        return False
    require_inside(project.root, file)
    sweep(file.parent)
    return write_text(file, ours)


def _clear_agents(project: Project, git: Git, path: str) -> bool:
    file = Path(project.root, path)
    text = (read_bytes(file) or b"").decode(errors="surrogateescape")
    if not conflict_line(text):
        return False
    try:
        staged = staged_versions(git, path)
    except BadFileError:
        staged = None
    sweep(file.parent)
    return write_bytes(file, untangle(text, staged and (staged.base or ""), file).encode(errors="surrogateescape"))
