"""Carry out changes so that a crash at any point leaves whole files, and the next sync knows which are ours."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Mapping
from functools import partial

from sessionwatch.core import local_state
from sessionwatch.core.files import TEMPORARY_SUFFIX, WriteError, remove, write_bytes
from sessionwatch.core.project import Project
from sessionwatch.mirrors.changes import Change
from sessionwatch.mirrors.seal import marks_of
from sessionwatch.mirrors.skill import SKILL_FILE

_MIRROR = re.compile(r"(?:[^./\\][^/\\]*/)*\.\w+/skills/[a-z0-9-]+")


class Journal:
    """For each mirror that an interrupted sync was changing, the marks of the files that it may have written."""

    _NOTE = "mirrors.json"

    def __init__(self, project: Project) -> None:
        self.project = project
        self.marks: dict[str, list[str]] = {}
        for folder, marks in local_state.load(project, self._NOTE).items():
            if _MIRROR.fullmatch(folder) and isinstance(marks, list):
                self.marks[folder] = [str(mark) for mark in marks]

    def save(self) -> None:
        local_state.save(self.project, self._NOTE, self.marks)


def write_mirrors(project: Project, changes: Mapping[str, list[Change]]) -> None:
    """Change each mirror's folder. One that cannot be written does not stop the others."""
    journal = Journal(project)
    interrupted = set(journal.marks)
    for folder, steps in changes.items():
        marks = journal.marks.setdefault(folder, [])
        if not os.path.lexists(os.path.join(project.root, folder)):  # a new mirror appears whole
            continue
        for step in steps:
            name = step.path.removeprefix(f"{folder}/")
            if step.new is not None and name != SKILL_FILE:
                marks += marks_of(name, step.new)
    journal.save()
    failures = []
    for folder, steps in changes.items():
        try:
            _write_mirror(project.root, folder, steps, resumed=folder in interrupted)
            del journal.marks[folder]
        except WriteError as error:
            failures.append(error)
    if failures:
        raise failures[0]
    journal.save()


def _write_mirror(root: str, folder: str, steps: list[Change], *, resumed: bool) -> None:
    path = os.path.join(root, folder)
    staging = os.path.join(os.path.dirname(path), f".{os.path.basename(path)}{TEMPORARY_SUFFIX}")
    try:
        if os.path.lexists(staging):
            shutil.rmtree(staging)
        if steps and not os.path.lexists(path):
            _create(staging, folder, steps)
            os.replace(staging, path)
        else:
            _update(root, folder, steps, resumed)
    except OSError as error:
        shutil.rmtree(staging, ignore_errors=True)
        raise WriteError(path, error) from None


def _create(staging: str, folder: str, steps: list[Change]) -> None:
    """A new mirror is built aside and appears whole, which is also quicker than a rename for each file."""
    files = {staging + step.path.removeprefix(folder): step for step in steps}
    for parent in sorted({os.path.dirname(path) for path in files}):
        os.makedirs(parent, exist_ok=True)
    for path, step in files.items():
        with open(path, "xb", opener=partial(os.open, mode=_mode(step))) as file:
            file.write(step.new or b"")


def _update(root: str, folder: str, steps: list[Change], resumed: bool) -> None:
    files = {os.path.join(root, step.path): step for step in steps}
    doomed = [path for path, step in files.items() if step.new is None or (step.old and os.path.islink(path))]
    for path in doomed:
        remove(path)
    if doomed or resumed:
        for inner, _, _ in os.walk(os.path.join(root, folder), topdown=False):
            if not os.listdir(inner):
                os.rmdir(inner)
    for path, step in files.items():
        if step.new is not None:
            write_bytes(path, step.new, mode=_mode(step), durable=False)


def _mode(change: Change) -> int:
    return 0o755 if change.executable else 0o644
