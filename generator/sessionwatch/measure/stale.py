"""Signs that a lesson has had its day. A person decides: nothing is retired automatically."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property

from sessionwatch.core.project import Project
from sessionwatch.core.text import counted
from sessionwatch.enforce import globs
from sessionwatch.measure.measures import NOT_HELPING, Measure
from sessionwatch.measure.sessions import Session, moment

UNUSED_DAYS = 60
UNUSED_SESSIONS = 20

_FILE_NAME = re.compile(r"(?<![\w./~$-])(?:\./)?((?:[\w.-]+/)*[\w-]*(?:\.[\w-]+)+|(?:[\w.-]+/)+[\w-]*|[A-Z]\w+file)")


class Files:
    """The project's files, now and in its history. Without git nothing is known to be gone."""

    def __init__(self, project: Project) -> None:
        self.root = project.root

    def is_gone(self, name: str) -> bool:
        """A name that never was a file is not gone: it may be `Node.js`, or a file that must never be made."""
        if os.path.lexists(os.path.join(self.root, name)) or not _names_any(name, self._removed):
            return False
        # A file that left git for .gitignore, such as .env, is one that people still have.
        return not _names_any(name, self._present) and not self._git("check-ignore", "--", name)

    @cached_property
    def _present(self) -> set[str]:
        listed = self._git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return {path for path in listed if os.path.lexists(os.path.join(self.root, path))}

    @cached_property
    def _removed(self) -> set[str]:
        history = ("log", "-z", "--max-count=500", "--diff-filter=D", "--no-renames", "--relative", "--name-only")
        uncommitted = ("diff", "-z", "--diff-filter=D", "--no-renames", "--relative", "--name-only", "HEAD")
        return self._git(*history, "--format=") | self._git(*uncommitted)

    def _git(self, *arguments: str) -> set[str]:
        try:
            done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, timeout=10, check=False)
        except (OSError, subprocess.TimeoutExpired):
            return set()
        return set(os.fsdecode(done.stdout).split("\0")) - {""}


def stale_signs(measure: Measure, sessions: list[Session], files: Files, now: datetime) -> Iterator[tuple[str, str]]:
    """Each sign's name, and the sign in words."""
    lesson, after = measure.lesson, measure.after
    if lesson.contradictions:
        yield "contradicted", f"contradicted in {counted(len(lesson.contradictions), 'session')}"
    # With nothing to compare it with, as on a new teammate's machine, a rare recurrence is no reason to give up.
    if measure.result == NOT_HELPING and (measure.before.recurred or 2 * after.recurred > after.chances):
        yield "not-helping", "not helping"
    if idle := _idle_sessions(measure, sessions, now):
        yield "unused", f"unused in the last {counted(idle, 'session')}"
    text = " ".join([lesson.trigger, lesson.action, *lesson.texts("steps")])
    names = dict.fromkeys([*measure.subject.paths, *(name.rstrip(".") for name in _FILE_NAME.findall(text))])
    if gone := [name for name in names if name.strip("./") and files.is_gone(name)]:
        yield "file-gone", f"names {', '.join(gone)}, which {'is' if len(gone) == 1 else 'are'} gone"


def _idle_sessions(measure: Measure, sessions: list[Session], now: datetime) -> int:
    """Time alone proves nothing, since the project may have rested, and nor does one busy week."""
    subject = measure.subject
    if not subject.programs and not subject.paths:
        return 0
    last = max([subject.approved, moment(str(measure.lesson.last_seen)), *(c.when for c in measure.after.sessions)])
    if now - last < timedelta(days=UNUSED_DAYS):
        return 0
    idle = sum(bool(session.tally.programs) and moment(session.tally.started) > last for session in sessions)
    return idle if idle >= UNUSED_SESSIONS else 0


def _names_any(glob: str, paths: set[str]) -> bool:
    """Prose may name a path from any folder."""
    literal = max(re.split(r"\{.*?\}|[*?/]", glob), key=len)
    return any(globs.matches(f"**/{glob}", path) for path in paths if literal in path)
