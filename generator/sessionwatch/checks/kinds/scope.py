"""A scope says nothing. It lets the log note that the files of a lesson's rule were touched."""

from __future__ import annotations

from sessionwatch.checks.decide import TOUCHED, Reaction
from sessionwatch.checks.kinds import TriggerKind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.checks.memory import Memory
    from sessionwatch.checks.moment import Moment
    from sessionwatch.checks.triggers import Trigger


class Scopes(TriggerKind):
    def concerned(self, now: Moment) -> list[Trigger]:
        return self.triggers if now.is_before_work else []

    def react(self, trigger: Trigger, now: Moment, memory: Memory) -> list[Reaction]:
        if now.call.changes(trigger.get("paths", [])):
            return [Reaction(TOUCHED, trigger)]
        return []


KIND = Scopes
