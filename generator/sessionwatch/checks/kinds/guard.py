"""A guard stops a call that runs one of its commands or changes one of its paths."""

from __future__ import annotations

from sessionwatch.checks.decide import TOUCHED, Reaction
from sessionwatch.checks.kinds import ASK, DENY, HOLD, TriggerKind
from sessionwatch.core import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.checks.memory import Memory
    from sessionwatch.checks.moment import Moment
    from sessionwatch.checks.triggers import Trigger


class Guards(TriggerKind):
    def concerned(self, now: Moment) -> list[Trigger]:
        return self.triggers if now.is_before_work else []

    def react(self, trigger: Trigger, now: Moment, memory: Memory) -> list[Reaction]:
        reactions = []
        if "paths" in trigger and now.call.changes(trigger["paths"]):
            reactions.append(Reaction(TOUCHED, trigger))
        elif "commands" not in trigger or not now.call.runs(trigger["commands"]):
            return reactions
        if not trigger.get("once") or memory.claim("guard", trigger["lesson"]):
            reactions.append(Reaction(events.BLOCKED, trigger, strength(trigger)))
        return reactions


def strength(guard: Trigger) -> str:
    """Return how firmly a guard speaks, in the words of checks."""
    if guard.get("ask"):
        return ASK
    return HOLD if guard.get("once") else DENY


KIND = Guards
