"""Get the generated files ready to be made anew from the merged store."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from sessionwatch.core.conflicts import conflict_line
from sessionwatch.core.errors import BadFileError
from sessionwatch.core.files import require_inside, sweep, write_bytes, write_text
from sessionwatch.core.project import Project
from sessionwatch.core.text import read_bytes, read_lossy
from sessionwatch.deliver.catalog import learned_globs, typed
from sessionwatch.deliver.kinds.base import FileKind
from sessionwatch.deliver.stamp import stamp_in
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.store import Store
from sessionwatch.merge.resolve.agents_block import untangle
from sessionwatch.merge.resolve.git import Git
from sessionwatch.merge.resolve.versions import find_versions, staged_versions


def separate_names(project: Project, store: Store) -> list[str]:
    """Where two lessons took one name for their files, the one approved first keeps it. Returns what to tell."""
    taken: dict[str, set[str]] = {}
    for lesson in store:
        for _, file in _named_files(lesson):
            taken.setdefault(file.form, set()).add(file.name)
    kept: set[tuple[str, str]] = set()
    notes = []
    for lesson in sorted(store, key=lambda lesson: (lesson.approved_at, lesson.id)):
        deliveries = lesson.deliveries
        for place, file in _named_files(lesson):
            if (file.form, file.name) in kept:
                free = file.with_free_name(project, lesson, taken[file.form])
                deliveries[place] = free.stored()
                taken[file.form].add(free.name)
                notes.append(
                    f"Two lessons had a {file.form} named {file.name}. That of {lesson.id} is now {free.name}."
                )
            kept.add((file.form, file.name))
        if deliveries != lesson.deliveries:
            store.put(lesson.with_deliveries(deliveries))
    return notes


def learned_files(project: Project) -> list[Path]:
    return [file for pattern in learned_globs() for file in sorted(Path(project.root).glob(pattern))]


def clear_conflicts(project: Project, git: Git) -> list[str]:
    """Take the markers out of what nobody edited by hand. Returns the files that changed."""
    cleared = [project.relative(file) for file in learned_files(project) if _clear_learned(project, git, file)]
    agents = agents_file(project)
    if agents and _clear_agents(project, git, agents):
        cleared.append(agents)
    return cleared


def agents_file(project: Project) -> str:
    """AGENTS.md, or the file in this project that it is a link to; else empty."""
    path = project.relative(os.path.realpath(Path(project.root, "AGENTS.md")))
    if os.path.isabs(path) or not Path(project.root, path).is_file():
        return ""
    return path


def _named_files(lesson: Lesson) -> Iterator[tuple[int, FileKind]]:
    """Each of its deliveries that is a file in this project, with its place among them."""
    for place, delivery in enumerate(lesson.deliveries):
        for known in typed([delivery]):
            if isinstance(known, FileKind) and known.name and not delivery.options.get("external"):
                yield place, known


def _clear_learned(project: Project, git: Git, file: Path) -> bool:
    if not conflict_line(read_lossy(file)):
        return False
    try:
        _, ours, theirs = find_versions(git, project.relative(file))
    except BadFileError:
        return False
    for stamp in (stamp_in(ours), stamp_in(theirs)):
        if stamp is None or stamp.is_edited:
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
    base = None
    if staged:
        base = staged.base or ""
    sweep(file.parent)
    return write_bytes(file, untangle(text, base, file).encode(errors="surrogateescape"))
