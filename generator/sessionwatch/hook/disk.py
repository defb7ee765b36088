"""Answer from the disk and from git what a payload does not tell. Git is loaded and started only when it is needed."""

from __future__ import annotations

import os
import time

from sessionwatch import hosts
from sessionwatch.checks import memory
from sessionwatch.checks.situation import Situation, Surroundings
from sessionwatch.checks.triggers import SNOOZED, snoozed
from sessionwatch.core import events
from sessionwatch.core.paths import bytes_in, native
from sessionwatch.core.project import Project, repository_top

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import TypeVar

    from sessionwatch.checks.calls import Edit
    from sessionwatch.checks.decide import Triggers
    from sessionwatch.checks.language import Check
    from sessionwatch.checks.situation import Changes, Globs
    from sessionwatch.hook.repository import Facts
    from sessionwatch.shell.command import Command

    Answer = TypeVar("Answer")

MAX_READ_BYTES = 1024 * 1024
# A file's time comes from a clock that lags by a few milliseconds. A hook takes longer than this to start.
CLOCK_LAG = 8000


class Disk(Surroundings):
    """The hook's surroundings."""

    def __init__(self, project: Project, host: str, files: list[str]) -> None:
        """`files` are those that hold the checks."""
        self.project = project
        self.context_before_call = hosts.record(host).context_before_call
        self.tells_running = host == "claude"
        self._files = files
        self._facts: dict[str, Facts] = {}
        self._asked_at = 0.0
        self._elsewhere: dict[str, bool] = {}
        self._has_recalled = False

    def roots(self) -> Iterator[str]:
        yield self.project.root  # the first stands in for an empty `cwd`
        yield from self.project.roots()

    def clock(self) -> int:
        return time.time_ns() // 1000 - CLOCK_LAG

    def is_elsewhere(self, folder: str) -> bool:
        if folder not in self._elsewhere:
            self._elsewhere[folder] = self.project.is_elsewhere(native(folder))
        return self._elsewhere[folder]

    def branch(self, now: Situation, folder: str) -> str:
        top = repository_top(native(folder))
        return self._ask(now, top or folder, lambda facts: facts.repository.branch()) or ""

    def pushed_branches(self, now: Situation, root: str, is_all: bool) -> list[str] | None:
        if is_all:
            question = ("for-each-ref", "--format=%(refname)", "refs/heads")
        else:
            question = ("rev-parse", "--symbolic-full-name", "@{push}")
        refs = self._ask(now, root, lambda facts: facts.repository.ask(*question)) or ""
        return [ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1] for ref in refs.split()]

    def read(self, file: str) -> str:
        data = bytes_in(native(file), MAX_READ_BYTES + 1)
        if len(data) > MAX_READ_BYTES:
            return ""
        return data.decode("utf-16" if data.startswith(b"\xff\xfe") else "utf-8-sig", "replace")

    def exists(self, file: str) -> bool:
        return os.path.lexists(native(file))

    def is_new(self, now: Situation, edit: Edit) -> bool | None:
        return not self.exists(edit.file) or self._ask(now, edit.root, lambda facts: facts.is_new(edit))

    def shows(self, now: Situation, edit: Edit) -> bool:
        """Git does not look into a submodule, nor into an editor that has not saved the file yet."""
        if repository_top(os.path.dirname(native(edit.file))) != repository_top(native(edit.root)):
            return False
        if any(each.removes for each in now.call.edits) or len(now.event.paths) > 1 or now.event.outcome != events.OK:
            return True
        text = self.read(edit.file)
        if text is None or edit.command:
            return self.exists(edit.file) or not (edit.text or now.event.change)
        return (now.event.change or ("", ""))[1].strip().partition("\n")[0].strip() in text

    def changes(self, now: Situation, root: str, command: Command | None, globs: Globs) -> Changes | None:
        folder = now.call.folder_of(command) if command and command.program == "git" else ""
        if folder and repository_top(native(folder)) != repository_top(native(root)):  # as in a submodule
            return None
        return self._ask(now, root, lambda facts: facts.changes(command, globs))

    def save_run(self, now: Situation, root: str, prefix: str, passed: bool, watched: dict[Globs, int]) -> None:
        """Where git tracks nothing or gives no answer, only times tell later whether the files have changed."""
        from sessionwatch.hook.memory_file import save_run

        states = {memory.hash_of(*globs): start for globs, start in watched.items() if start}
        run = {"passed": passed, "time": now.memory.tick(), "states": states}
        git = os.path.join(repository_top(native(root)) or native(root), ".git")
        if watched and (os.path.isfile(git) or os.path.exists(os.path.join(git, "index"))):
            self._ask(now, root, lambda facts: facts.add_states(run, watched))
        save_run(self.project, root, prefix, run)

    def has_passed(self, now: Situation, root: str, prefix: str, globs: Globs) -> bool | None:
        return self._ask(now, root, lambda facts: facts.has_passed(prefix, globs))

    def before_rewriting(self, now: Situation, root: str) -> None:
        self._ask(now, root, lambda facts: facts.stamp_work())

    def rewritten_at(self, now: Situation, root: str) -> int:
        return self._ask(now, root, lambda facts: facts.repository.written_at()) or 0

    def is_paused(self, lesson: str) -> bool:
        return os.path.exists(os.path.join(self.project.private, SNOOZED)) and lesson in snoozed(self.project)

    def may_run(self, check: Check) -> bool:
        from sessionwatch.checks.trust import is_trusted

        return is_trusted(self.project, check)

    def recall_past(self, now: Situation, triggers: Triggers) -> None:
        """A fork has its parent's rows in its transcript, and a check may be approved in the middle of a session."""
        if self._has_recalled:
            return
        self._has_recalled = True
        approved = max(os.stat(file).st_mtime_ns // 1000 for file in self._files if os.path.exists(file))
        if now.memory.when(memory.WATCHING) + CLOCK_LAG < approved and now.memory.saved["whole"]:
            from sessionwatch.hook.past import add_past

            add_past(self.project, now, triggers, approved + CLOCK_LAG)
            now.memory.stamp(memory.WATCHING, time=max(approved, now.memory.tick()))

    def _ask(self, now: Situation, root: str, question: Callable[[Facts], Answer]) -> Answer | None:
        from sessionwatch.hook.repository import Facts, NoAnswerError, Repository

        if root not in self._facts:
            self._asked_at = self._asked_at or time.monotonic()
            self._facts[root] = Facts(self.project, now, root, Repository(root, self._asked_at))
        try:
            return question(self._facts[root])
        except NoAnswerError:
            return None
