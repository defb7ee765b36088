"""A recall gives the model the approved fix when a known error returns."""

from __future__ import annotations

from sessionwatch.checks.decide import Reaction
from sessionwatch.checks.kinds import REMIND, TriggerKind
from sessionwatch.core import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.checks.memory import Memory
    from sessionwatch.checks.moment import Moment
    from sessionwatch.checks.triggers import Trigger


class Recalls(TriggerKind):
    def concerned(self, now: Moment) -> list[Trigger]:
        return self.triggers if now.signatures else []

    def react(self, trigger: Trigger, now: Moment, memory: Memory) -> list[Reaction]:
        if set(trigger.get("signatures", ())).isdisjoint(now.signatures):
            return []
        # A subagent has a context of its own, so it is told once too.
        if memory.claim("recall", now.event.agent, trigger["lesson"], is_minor=True):
            return [Reaction(events.RECALLED, trigger, REMIND)]
        return []


KIND = Recalls
