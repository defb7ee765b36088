"""Carry out changes so that a crash at any point leaves whole files, and the next sync knows which are ours."""

from __future__ import annotations

import os
from collections.abc import Mapping

from sessionwatch.core import private
from sessionwatch.core.files import WriteError, remove, write_bytes
from sessionwatch.core.project import Project
from sessionwatch.deliver.mirrors.changes import Change
from sessionwatch.deliver.mirrors.seal import mark
from sessionwatch.deliver.mirrors.skill import SKILL_FILE

_JOURNAL = "mirrors.json"


def unsealed_marks(project: Project) -> dict[str, list[str]]:
    """For each mirror that an interrupted sync was changing, the marks of the files that it may have written."""
    return {folder: marks for folder, marks in private.load(project, _JOURNAL).items() if isinstance(marks, list)}


def write_mirrors(project: Project, changes: Mapping[str, list[Change]]) -> None:
    """Change each mirror's folder. One that cannot be written does not stop the others."""
    journal = unsealed_marks(project)
    interrupted = set(journal)
    for folder, steps in changes.items():
        files = {step.path.removeprefix(f"{folder}/"): step.new for step in steps}
        marks = [mark(name, data) for name, data in files.items() if data is not None and name != SKILL_FILE]
        journal[folder] = [*journal.get(folder, ()), *marks]
    private.save(project, _JOURNAL, journal)
    failures = []
    for folder, steps in changes.items():
        try:
            _apply(project.root, folder, steps, resumed=folder in interrupted)
            del journal[folder]
        except WriteError as error:
            failures.append(error)
    if failures:
        raise failures[0]
    private.save(project, _JOURNAL, journal)


def _apply(root: str, folder: str, steps: list[Change], *, resumed: bool) -> None:
    doomed = [step for step in steps if step.new is None or (step.old and os.path.islink(f"{root}/{step.path}"))]
    try:
        for step in doomed:
            remove(os.path.join(root, step.path))
        if doomed or resumed:
            _remove_empty_folders(os.path.join(root, folder))
    except OSError as error:
        raise WriteError(error.filename, error) from None
    for path, _, data, executable in steps:
        if data is not None:
            write_bytes(os.path.join(root, path), data, mode=0o755 if executable else 0o644, durable=False)


def _remove_empty_folders(top: str) -> None:
    for folder, _, _ in os.walk(top, topdown=False):
        if not os.listdir(folder):
            os.rmdir(folder)
