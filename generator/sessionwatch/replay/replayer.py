"""Show past sessions to the hook's own `decide`, and collect where checks would have spoken. No chore is run."""

from __future__ import annotations

import heapq
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import TypeVar

from sessionwatch.checks import language
from sessionwatch.checks.calls import Call, Edit, Index, glob_clues
from sessionwatch.checks.decide import Reaction, Triggers, decide
from sessionwatch.checks.memory import Memory
from sessionwatch.checks.situation import Situation, Surroundings
from sessionwatch.checks.triggers import CHECK, Trigger
from sessionwatch.core import events, startup
from sessionwatch.core.project import Project
from sessionwatch.core.redaction import line_for_sharing
from sessionwatch.core.redaction_personal import without_homes
from sessionwatch.core.text import holds_any
from sessionwatch.detect.prompts import CUTS, features, log_odds
from sessionwatch.sessions.sessions import Progress, Transcript, map_sessions, past_sessions
from sessionwatch.shell import git
from sessionwatch.shell.results import ResultFacts

Result = TypeVar("Result")
Files = list[Transcript]  # of one session: its own first, and then its subagents'

_SEEN_BY_HOOKS = frozenset(
    (events.START, events.PROMPT, events.SKILL, events.CALL, events.RESULT, events.STOP, events.TASK_END)
)

MAX_EXCERPT_CHARS = 100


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

    def react(self, event: events.Event) -> list[Reaction]:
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
        recorded = next(iter(self._switched), event.branch)
        if event.kind == events.RESULT and recorded and (branch := _branch_switched_to(self.now)) is not None:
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
        return now.event.branch if checkouts.locate(folder)[0] == checkouts.locate(checkouts.start.folder)[0] else ""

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


def session_events(files: Files) -> Iterator[events.Event]:
    """Yield a session's events as the hook saw them: the conversation and its subagents, in order of time."""
    return heapq.merge(*(file.reopened().live_events() for file in files), key=lambda event: event.timestamp)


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
    reader = transcript.reopened()
    try:
        if next(reader.events(), None) is None:
            return None
    except OSError:
        return None
    known = transcript.reopened()
    known.id, known.cwd, known.origin, known.is_side_chain = reader.id, reader.cwd, reader.origin, reader.is_side_chain
    return known


def _branch_switched_to(now: Situation) -> str | None:
    """Return the branch that a line has checked out in the session's own folder: None if none, "" if unknown."""
    event = now.event
    if not holds_any(event.command, ("switch", "checkout")) or event.outcome != events.OK or now.facts.failed:
        return None
    then = Call(
        events.Event(events.CALL, command=f"{event.command}\ntrue", cwd=event.cwd, syntax=event.syntax), now.call.roots
    )
    last = then.commands[-1]
    if then.root_of(last) != then.root_of(None):
        return None
    return git.branch_at(last, then.flow)


@dataclass(frozen=True)
class Firing:
    """One time that a check would have spoken. The texts are redacted."""

    session: str
    anchor: str
    timestamp: str
    excerpt: str
    branch: str
    asked: str  # the person's last prompt


@dataclass
class PastSession:
    """What the checks would have done in a session and its forks. A check is known by its place in the list."""

    ids: list[str]
    origin: str
    started: str = ""
    ended: str = ""
    calls: dict[str, str] = field(default_factory=dict)  # the time of each that ran or changed something, by its id
    prompts: dict[str, str] = field(default_factory=dict)  # the time of each, by the hash of its anchor
    objections: set[str] = field(default_factory=set)  # the times of the prompts that are worded as corrections
    failures: set[str] = field(default_factory=set)  # the ids of the calls that did not succeed
    errors: dict[str, events.Event] = field(default_factory=dict)  # the failures that a lesson cites, by their hashes
    chances: dict[int, str] = field(default_factory=dict)  # when each check first applied
    fired: dict[int, list[Firing]] = field(default_factory=dict)

    def add_fork(self, fork: PastSession) -> None:
        """Add a fork. What it copied from its parent counts once."""
        self.ids += fork.ids
        self.ended = max(self.ended, fork.ended)
        self.calls |= fork.calls
        self.prompts |= fork.prompts
        self.objections |= fork.objections
        self.failures |= fork.failures
        self.errors |= fork.errors
        self.chances = fork.chances | self.chances
        for place, firings in fork.fired.items():
            known = self.fired.setdefault(place, [])
            copied = {(firing.anchor, firing.timestamp) for firing in known}
            known += [firing for firing in firings if (firing.anchor, firing.timestamp) not in copied]


def find_firings(
    project: Project, groups: Sequence[list[language.Check]], cited: set[str], on_progress: Progress | None
) -> list[PastSession]:
    """Return the project's past sessions, oldest first, each read once. A group of checks acts as one lesson.

    `cited` holds the hashes of the lessons' anchors.
    """
    entries: list[Trigger] = []
    for number, group in enumerate(groups):
        for check in group:
            entries.append({"lesson": str(number), "as": CHECK, "check": check, "text": str(len(entries))})
    read = partial(_read, project, ReplayedTriggers(entries), cited)
    parts = map_whole_sessions(read, whole_sessions(project), on_progress)
    sessions: dict[str, PastSession] = {}
    for part in sorted(parts, key=lambda part: (part.started, part.ids)):
        if sessions.setdefault(part.origin, part) is not part:
            sessions[part.origin].add_fork(part)
    return list(sessions.values())


def _read(project: Project, triggers: ReplayedTriggers, cited: set[str], files: Files) -> PastSession:
    session = PastSession([files[0].id], files[0].origin or files[0].path)
    replayer = Replayer(project, triggers)
    asked = ""
    spoken_to = set()  # only these and the cited calls are searched for a failure behind an exit code of 0
    for event in session_events(files):
        time = event.timestamp
        session.started = session.started or time
        session.ended = max(session.ended, time)
        if event.kind == events.CALL and event.action in (events.RUN, events.EDIT):
            session.calls[event.id] = time
        elif (event.kind == events.PROMPT or event.by_person) and not event.agent:
            session.prompts[startup.digest(event.id)] = time
            asked = event.text
            cues = features(asked, previous="", first=False, after_interrupt=False, channel=event.channel)
            if log_odds(cues) >= CUTS[1]:
                session.objections.add(time)
        elif event.kind in (events.RESULT, events.TASK_END):
            anchor = startup.digest(event.id)
            is_searched = event.id in spoken_to or anchor in cited
            if event.outcome != events.OK or (is_searched and ResultFacts(event).hidden):
                session.failures.add(event.id)
                if anchor in cited:
                    session.errors[anchor] = event
        for reaction in replayer.react(event):
            place = int(reaction.trigger["text"])
            session.chances.setdefault(place, time)
            if reaction.strength and replayer.now:
                spoken_to.add(event.id)
                subject = _subject(reaction.trigger["check"], replayer.now, project.root)
                texts = [_excerpt(text, project.root) for text in (subject, event.branch, asked)]
                session.fired.setdefault(place, []).append(Firing(files[0].id, event.id, time, *texts))
    return session


def _subject(check: language.Check, now: Situation, root: str) -> str:
    """Return the command, the changed file, or the line of text that made a check speak."""
    event, match = now.event, check.get("match", [])
    phrases = check.get("if", {}).get("text", [])
    if check["at"] == language.EDIT and not 0 < len(event.command) <= MAX_EXCERPT_CHARS:
        paths = " ".join(dict.fromkeys(edit.path for edit in now.call.edits_of(match)))
        line = _line_with(phrases, event.change[1] if event.change else event.command)
        return f"{event.tool} {paths}: {line}".removesuffix(": ")
    if event.kind == events.CALL and event.command:
        return _from_matched_command(now, match, root)
    if check["at"] == language.SKILL:
        return f"/{event.skill} {event.text}"
    if check["at"] == language.TOOL:
        return f"{event.tool} {startup.spaced_dumps(event.arguments, ensure_ascii=False)}"
    return _line_with([*phrases, *match], event.text) or event.text or event.command


def _from_matched_command(now: Situation, prefixes: list[str], root: str) -> str:
    """Return the line, without its start if the command that matched would otherwise be cut off."""
    line = without_homes(now.event.command, root)
    for command in now.call.matching(prefixes)[:1]:
        start = line.find(" ".join(command.words[:2]))
        if len(line) > MAX_EXCERPT_CHARS and start > MAX_EXCERPT_CHARS // 2:
            return f"… {line[start:]}"
    return line


def _line_with(phrases: list[str], text: str) -> str:
    lines = (line for phrase in phrases for line in text.splitlines() if phrase.casefold() in line.casefold())
    return next(lines, "")


@lru_cache(maxsize=16)  # several checks often speak at one event, or after one prompt
def _excerpt(text: str, root: str) -> str:
    """Return one short line that a reviewing model may see, with paths from the project's root."""
    return line_for_sharing(text[: 24 * MAX_EXCERPT_CHARS], root, MAX_EXCERPT_CHARS)
