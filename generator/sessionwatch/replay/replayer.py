"""Show a past session to the hook's own `decide`, event by event. Nothing is written, and no chore is run."""

from __future__ import annotations

import heapq
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from sessionwatch.checks.calls import Call, Edit, Index, glob_clues
from sessionwatch.checks.decide import Reaction, Triggers, decide
from sessionwatch.checks.memory import Memory
from sessionwatch.checks.situation import Situation, Surroundings
from sessionwatch.checks.triggers import Trigger
from sessionwatch.core import events
from sessionwatch.core.events import Event
from sessionwatch.core.project import Project
from sessionwatch.core.text import holds_any
from sessionwatch.sessions.sessions import Progress, Transcript, map_sessions, past_sessions, reopened
from sessionwatch.shell import git

Result = TypeVar("Result")
Files = list[Transcript]  # of one session: its own first, and then its subagents'

_SEEN_BY_HOOKS = frozenset(
    (events.START, events.PROMPT, events.SKILL, events.CALL, events.RESULT, events.STOP, events.TASK_END)
)


class ReplayedTriggers(Triggers):
    """In a replay, a check with `if.changed` cannot apply until the session edits such a file, so it is not asked."""

    def __init__(self, entries: Sequence[Trigger]) -> None:
        super().__init__(entries)
        waiting = [active for active in self.all if "changed" in active.check.get("if", ())]
        self.on_changes = Index(waiting, lambda active: glob_clues(active.check["if"]["changed"]))


class Replayer(Surroundings):
    """Takes the hook's place for one session. It is also the `Surroundings`, as far as a transcript tells them."""

    def __init__(self, project: Project, triggers: ReplayedTriggers) -> None:
        self.project = project
        self.triggers = triggers
        self.memory = Memory()
        self.ruled_out: set[object] = set(triggers.on_changes.items)
        self.now: Situation | None = None
        self._switched: dict[str, str] = {}  # a branch that the rows still name, and the one that git went to
        self._roots: dict[tuple[str, str], list[str]] = {}
        self._place = ("", "")

    def react(self, event: Event) -> list[Reaction]:
        """Return the reactions to the next event."""
        if event.kind not in _SEEN_BY_HOOKS:
            return []
        if event.kind == events.PROMPT and not event.agent:
            self._switched = {}
        if event.branch in self._switched:
            event.branch = self._switched[event.branch]
        elif event.branch:
            self._switched = {}
        self._place = (event.launch, event.cwd)
        self.now = Situation(event, self)
        if event.kind == events.RESULT and event.branch and (branch := _branch_switched_to(self.now)):
            recorded = next(iter(self._switched), event.branch)
            self._switched = {recorded: branch}  # a host may take a few rows to notice
        if self.ruled_out:
            index = self.triggers.on_changes
            for edit in self.now.call.edits:
                self.ruled_out.difference_update(index.items if edit.removes else index.within(edit.path.lower()))
        return decide(self.triggers, self.now, self.memory)

    def roots(self) -> list[str]:
        if self._place not in self._roots:
            launch, cwd = self._place
            # A worktree that is gone may be known from the transcript alone.
            gone = [self.project.checkout_of(cwd), self.project.checkout_of(launch) or launch]
            self._roots[self._place] = list(
                dict.fromkeys([self.project.root, *self.project.roots(), *filter(None, gone)])
            )
        return self._roots[self._place]

    def is_elsewhere(self, folder: str) -> bool:
        """Today's disk stands in, except where a worktree has since gone."""
        return not self.project.checkout_of(folder) and self.project.is_elsewhere(folder)

    def branch(self, now: Situation, folder: str) -> str:
        """Return the recorded branch, which is that of the checkout where the session stands and of no other."""
        checkouts = now.call.checkouts
        if checkouts.locate(folder)[0] == checkouts.locate(checkouts.start.folder)[0]:
            return now.event.branch
        return ""

    def is_new(self, now: Situation, edit: Edit) -> bool | None:
        """Say whether a file was new. Of a shell's write no transcript tells, so today's disk stands in."""
        if edit.command is None:
            return now.event.creates or None
        return not edit.removes and not os.path.lexists(os.path.join(self.project.root, edit.path))


def whole_sessions(project: Project) -> list[Files]:
    """Return the project's past sessions, newest first. Files that hold no event are left out."""
    sessions: dict[tuple[str, str], Files] = {}
    for opened in filter(None, map(_opened, past_sessions(project))):
        sessions.setdefault((opened.host, opened.id or opened.path), []).append(opened)
    return [sorted(files, key=lambda file: file.is_side_chain) for files in sessions.values()]


def session_events(files: Files) -> Iterator[Event]:
    """Yield a session's events as the hook saw them: the conversation and its subagents, in order of time."""
    return heapq.merge(*(reopened(file).live_events() for file in files), key=lambda event: event.timestamp)


def map_whole_sessions(
    read: Callable[[Files], Result], sessions: Sequence[Files], on_progress: Progress | None = None
) -> Iterator[Result]:
    """Yield `read(files)` for each of the sessions, on the terms of `map_sessions`."""
    by_path = {files[0].path: files for files in sessions}
    return map_sessions(partial(_read_whole, read, by_path), [files[0] for files in sessions], on_progress)


def _read_whole(read: Callable[[Files], Result], sessions: dict[str, Files], first: Transcript) -> Result:
    return read(sessions[first.path])


def _opened(transcript: Transcript) -> Transcript | None:
    """Return a light copy that knows its session and origin, which the first event tells."""
    reader = reopened(transcript)
    try:
        if next(reader.events(), None) is None:
            return None
    except OSError:
        return None
    known = Transcript(reader.path, reader.host)
    known.id, known.cwd, known.origin, known.is_side_chain = reader.id, reader.cwd, reader.origin, reader.is_side_chain
    return known


def _branch_switched_to(now: Situation) -> str:
    """Return the branch that a line has plainly checked out in the session's own folder, or ""."""
    event = now.event
    if not holds_any(event.command, ("switch", "checkout")) or event.outcome != events.OK or now.facts.failed:
        return ""
    then = Call(
        Event(events.CALL, command=f"{event.command}\ntrue", cwd=event.cwd, syntax=event.syntax), now.call.roots
    )
    last = then.commands[-1]
    if then.root_of(last) != then.root_of(None):
        return ""
    return git.branch_at(last, then.flow) or ""
