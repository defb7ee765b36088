"""`doctor`: prove that capture works, and check everything that could keep a lesson from arriving."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.project import Project
from sessionwatch.setup.doctor import capture, lessons, surroundings
from sessionwatch.setup.doctor.findings import PROBLEM, Finding

__all__ = ["PROBLEM", "Line", "examine"]


class DoctorLine(NamedTuple):
    name: str
    status: str
    message: str


def examine(project: Project) -> list[DoctorLine]:
    """Returns what each examination found. One that fails is a problem, and the others go on."""
    hooks = capture.Capture(project)
    learned = lessons.Lessons(project)
    examinations: dict[str, Callable[[], Iterator[Finding]]] = {
        "capture": hooks.test_events,
        "python": surroundings.python,
        "last event": hooks.last_event,
        "last failure": hooks.last_failure,
        "config": lambda: surroundings.config(project),
        "place": lambda: surroundings.place(project),
        "transcripts": surroundings.transcripts,
        "store": learned.store,
        "rules": learned.deliveries,
        "mirrors": learned.mirrors,
        "tracker": lambda: surroundings.tracker(project),
        "skills": lambda: surroundings.shadows(project),
    }
    lines = []
    for name, examination in examinations.items():
        for status, message in _findings_of(examination):
            lines.append(DoctorLine(name, status, message.replace(project.root + os.sep, "")))
    return lines


def _findings_of(examination: Callable[[], Iterator[Finding]]) -> Iterator[Finding]:
    try:
        yield from examination()
    except (SessionwatchError, OSError) as error:
        yield PROBLEM, str(error)
