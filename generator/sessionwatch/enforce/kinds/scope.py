"""A scope says nothing. It lets the log note that the files of a lesson's rule were touched."""

from __future__ import annotations

from sessionwatch.enforce.decide import TOUCHED, Reaction
from sessionwatch.enforce.kinds import TriggerKind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.enforce.memory import Memory
    from sessionwatch.enforce.moment import Moment
    from sessionwatch.enforce.triggers import Trigger


class Scopes(TriggerKind):
    def concerned(self, now: Moment) -> list[Trigger]:
        return self.triggers if now.is_before_work else []

    def react(self, trigger: Trigger, now: Moment, memory: Memory) -> list[Reaction]:
        if now.call.changes(trigger.get("paths", [])):
            return [Reaction(TOUCHED, trigger)]
        return []


KIND = Scopes
