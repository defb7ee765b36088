"""Replay past sessions through the hook's own `decide`, to see where checks and guards would have spoken."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from sessionwatch.checks.calls import Edit
from sessionwatch.checks.decide import TOUCHED, Reaction, Triggers, decide
from sessionwatch.checks.kinds import HOLD
from sessionwatch.checks.memory import Memory
from sessionwatch.checks.moment import Moment
from sessionwatch.checks.switches import switched_to
from sessionwatch.checks.triggers import Trigger
from sessionwatch.core import events
from sessionwatch.core.events import Event
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.replay.excerpts import excerpt_of, short
from sessionwatch.replay.sessions import by_session, map_whole_sessions, session_events
from sessionwatch.sessions.sessions import Progress, Transcript, past_sessions

_SEEN_BY_HOOKS = frozenset((events.START, events.PROMPT, events.SKILL, events.CALL, events.RESULT, events.STOP))


class FirstChance(NamedTuple):
    """The first time that a session reached a trigger's moment with its `if` holding."""

    session: str
    timestamp: str


@dataclass
class Firing:
    session: str
    anchor: str
    timestamp: str
    excerpt: str  # redacted
    strength: str
    outcome: str = ""  # of a hold: HEEDED or OVERRIDDEN, if the session shows which
    branch: str = ""
    asked: str = ""  # the person's last prompt, redacted


@dataclass
class Replayed:
    """What one trigger would have done. A session and its forks count once."""

    trigger: Trigger
    chances: list[FirstChance] = field(default_factory=list)
    fired: list[Firing] = field(default_factory=list)
    fired_sessions: set[str] = field(default_factory=set)


@dataclass
class SessionReplay:
    """What all the triggers would have done in one session. They are known by their place in the list."""

    id: str
    origin: str
    started: str = ""
    calls: list[str] = field(default_factory=list)  # the ids of those that ran or changed something
    chances: dict[int, str] = field(default_factory=dict)  # the time of each trigger's first
    fired: dict[int, list[Firing]] = field(default_factory=dict)
    moments: dict[str, str] = field(default_factory=dict)  # the time of each prompt and failure, by its anchor's hash


@dataclass
class Replay:
    triggers: list[Replayed]
    sessions: int = 0
    calls: int = 0  # those that ran or changed something
    families: dict[str, str] = field(default_factory=dict)  # for each session's id, the one that it is counted as
    hashed: dict[str, str] = field(default_factory=dict)  # the same, by the id's hash, as evidence names a session
    moments: dict[str, str] = field(default_factory=dict)  # as in a SessionReplay, where anything fired


class Replayer:
    """Takes the hook's place for one session. It is also the `Surroundings`, as far as a transcript tells them."""

    context_before_call = True

    def __init__(self, project: Project, triggers: Iterable[Trigger]) -> None:
        self.project = project
        self.triggers = Triggers(triggers)
        self.memory = Memory()
        self.now: Moment | None = None
        self.last_prompt = ""
        self._switched: dict[str, str] = {}  # a branch that the rows still name, and the one that git went to
        self._roots: dict[tuple[str, str], list[str]] = {}
        self._place = ("", "")

    def see(self, event: Event) -> list[Reaction]:
        """Return the reactions to the next event, and leave on it what the hook would have logged."""
        reactions = self.react(event)
        if self.now and event.tool:
            event.programs = self.now.facts.labels
            if event.kind == events.RESULT:
                event.signature = self.now.facts.signature
            event.lessons = tuple(dict.fromkeys(each.lesson for each in reactions if each.kind == TOUCHED))
        return reactions

    def react(self, event: Event) -> list[Reaction]:
        """Return the reactions to the next event."""
        if event.kind not in _SEEN_BY_HOOKS:
            return []
        if event.kind == events.PROMPT and not event.agent:
            self.last_prompt = event.text
            self._switched = {}
        if event.branch in self._switched:
            event.branch = self._switched[event.branch]
        elif event.branch:
            self._switched = {}
        self._place = (event.launch, event.cwd)
        self.now = Moment(event, self)
        if event.kind == events.RESULT and event.branch and (branch := _branch_switched_to(self.now)):
            recorded = next(iter(self._switched), event.branch)
            self._switched = {recorded: branch}  # a host may take a few rows to notice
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

    def branch(self, now: Moment, folder: str) -> str:
        """Return the recorded branch, which is that of the checkout where the session stands and of no other."""
        checkouts = now.call.checkouts
        if checkouts.locate(folder)[0] == checkouts.locate(checkouts.start.folder)[0]:
            return now.event.branch
        return ""

    def is_new(self, now: Moment, edit: Edit) -> bool:
        """Say whether a file was new. Of a shell's write no transcript tells, so today's disk stands in."""
        if edit.command is None:
            return now.event.creates
        return not edit.removes and not os.path.lexists(os.path.join(self.project.root, edit.path))


def replay(project: Project, triggers: Sequence[Trigger], on_progress: Progress | None = None) -> Replay:
    """Return what the triggers would have done in the project's past sessions. Nothing is written."""
    sessions = by_session(past_sessions(project))
    parts = map_whole_sessions(partial(replay_session, project, triggers), sessions, on_progress)
    return joined(triggers, parts)


def replay_session(
    project: Project, triggers: Sequence[Trigger], files: list[Transcript], stream: Iterable[Event] | None = None
) -> SessionReplay:
    """Return what the triggers would have done in one session. Pass its events if they are being read anyway."""
    session = SessionReplay(files[0].id, files[0].origin or files[0].path)
    places = {id(trigger): place for place, trigger in enumerate(triggers)}
    replayer = Replayer(project, triggers)
    if stream is None:
        stream = session_events(files)
    for event in stream:
        session.started = session.started or event.timestamp
        if event.kind == events.CALL and event.action in (events.RUN, events.EDIT):
            session.calls.append(event.id)
        elif event.kind == events.PROMPT or event.outcome != events.OK:
            session.moments[digest(event.id)] = event.timestamp
        for reaction in replayer.react(event):
            _note(session, places[id(reaction.trigger)], reaction, event, replayer)
    if not session.fired:
        session.moments = {}
    return session


def joined(triggers: Sequence[Trigger], parts: Iterable[SessionReplay]) -> Replay:
    """Return the sessions' results as one, oldest first. What a fork copied from its parent counts once."""
    result = Replay([Replayed(trigger) for trigger in triggers])
    forks: dict[str, list[SessionReplay]] = {}
    for part in sorted(parts, key=lambda part: (part.started, part.id)):
        forks.setdefault(part.origin, []).append(part)
    for family in forks.values():
        result.sessions += 1
        result.calls += len(set().union(*(part.calls for part in family)))
        for part in family:
            result.families[part.id] = result.hashed[digest(part.id)] = family[0].id
            result.moments.update(part.moments)
        for place in set().union(*(part.chances for part in family)):
            _add_family(result.triggers[place], place, family)
    return result


def _branch_switched_to(now: Moment) -> str:
    """Return the branch that a line has plainly checked out in the session's own folder, or ""."""
    branch = ""
    for command in now.call.commands:
        switched = switched_to(command.words)
        if switched is not None and now.call.passed(command) and now.call.folder(command) == now.call.folder():
            branch = switched
    return branch


def _note(session: SessionReplay, place: int, reaction: Reaction, event: Event, replayer: Replayer) -> None:
    if reaction.kind == events.CHANCE or reaction.strength:
        session.chances.setdefault(place, event.timestamp)
    if reaction.strength and replayer.now:
        shown = excerpt_of(reaction.trigger, replayer.now, replayer.project.root)
        firing = Firing(session.id, event.id, event.timestamp, shown, reaction.strength)
        firing.branch = short(event.branch)
        firing.asked = short(replayer.last_prompt)
        session.fired.setdefault(place, []).append(firing)
    elif reaction.kind in (events.HEEDED, events.OVERRIDDEN) and place in session.fired:
        holds = [firing for firing in session.fired[place] if firing.strength == HOLD]
        holds[-1].outcome = reaction.kind


def _add_family(replayed: Replayed, place: int, family: list[SessionReplay]) -> None:
    chances = [FirstChance(part.id, part.chances[place]) for part in family if place in part.chances]
    replayed.chances.append(min(chances, key=lambda chance: chance.timestamp))
    copied: set[tuple[str, str]] = set()
    for part in family:
        own = [firing for firing in part.fired.get(place, []) if (firing.anchor, firing.timestamp) not in copied]
        copied.update((firing.anchor, firing.timestamp) for firing in own)
        replayed.fired += own
    if copied:
        replayed.fired_sessions.add(family[0].id)
