"""Make one session's tally by replaying its transcript."""

from __future__ import annotations

from typing import NamedTuple

from sessionwatch.checks.decide import Reaction
from sessionwatch.checks.triggers import Trigger
from sessionwatch.core import events
from sessionwatch.core.events import Event
from sessionwatch.core.project import Project
from sessionwatch.records.tally import Tally, file_key, note_first
from sessionwatch.replay.baseline_keys import moment_key
from sessionwatch.replay.replay import Replayer


class _Fired(NamedTuple):
    """The triggers that would have spoken at one moment."""

    keys: tuple[str, ...] = ()
    time: str = ""


class SessionReading:
    """Is shown the session's events, in order."""

    def __init__(self, project: Project, triggers: list[Trigger]) -> None:
        self.tally = Tally()
        self._replayer = Replayer(project, triggers)
        self._keys = {id(trigger): moment_key(trigger) for trigger in triggers}
        self._has_called = False
        # Firings, until it is known whether anything stopped the agent: by call, and at the end of the last turn.
        self._at_calls: dict[str, _Fired] = {}
        self._at_finish = _Fired()
        self._touched_by: dict[str, tuple[str, ...]] = {}

    def see(self, event: Event) -> None:
        reactions = self._replayer.see(event)
        self._settle(event)
        event.timestamp = event.timestamp or self.tally.ended
        if not event.timestamp:
            return
        self.tally.add(event)
        self._note_event(event)
        self._note_reactions(event, reactions)

    def finish(self) -> Tally:
        note_first(self.tally.slipped, *self._at_finish)
        self.tally.compact()
        return self.tally

    def _note_event(self, event: Event) -> None:
        tally = self.tally
        if event.kind == events.PROMPT:
            tally.prompted = max(tally.prompted, event.timestamp)
        elif event.kind == events.LOADED:
            note_first(tally.loaded, map(file_key, event.paths), event.timestamp)
            if not self._has_called and not event.agent:  # later ones name only the files that a call brought in
                tally.instructed = event.timestamp
        elif event.kind == events.CALL:
            self._has_called = True
            if event.action == events.EDIT and event.lessons:
                self._touched_by[event.id] = event.lessons
        elif event.kind == events.RESULT and event.outcome == events.OK:
            note_first(tally.edited, self._touched_by.pop(event.id, ()), event.timestamp)

    def _note_reactions(self, event: Event, reactions: list[Reaction]) -> None:
        reached = [self._keys[id(each.trigger)] for each in reactions if each.kind == events.CHANCE]
        fired = [self._keys[id(each.trigger)] for each in reactions if each.strength or each.kind == events.RECALLED]
        note_first(self.tally.reached, reached, event.timestamp)
        note_first(self.tally.fired, fired, event.timestamp)
        if not fired:
            return
        if event.kind == events.CALL:
            self._at_calls[event.id] = _Fired(tuple(fired), event.timestamp)
        elif event.kind == events.STOP:
            self._at_finish = _Fired(tuple(fired), event.timestamp)
        else:
            note_first(self.tally.slipped, fired, event.timestamp)

    def _settle(self, event: Event) -> None:
        """Note the earlier firings that this event shows to have stopped nothing."""
        if event.kind == events.RESULT and event.id in self._at_calls:
            fired = self._at_calls.pop(event.id)
            if event.outcome not in (events.DENIED, events.REJECTED):
                note_first(self.tally.slipped, *fired)
        elif event.kind in (events.PROMPT, events.STOP):
            if not event.continued:
                note_first(self.tally.slipped, *self._at_finish)
            self._at_finish = _Fired()
