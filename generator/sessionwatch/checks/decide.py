"""The one decision: what a project's triggers do about an event. The hook and `replay` both call it.

Nothing here reads or writes a file. What is known of the session comes through a `Memory`, and of the disk through
the `Moment`, and the caller supplies both.
"""

from __future__ import annotations

from sessionwatch.checks.kinds import kind_named

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from sessionwatch.checks.memory import Memory
    from sessionwatch.checks.moment import Moment
    from sessionwatch.checks.triggers import Trigger

# Reactions that are no kind of logged event.
TOUCHED = "touched"  # the call changes the trigger's paths
FAULT = "fault"  # the trigger could not be judged


class Reaction:
    """One thing that one trigger does. `kind` is the kind of event that it is logged as."""

    def __init__(
        self, kind: str, trigger: Trigger, strength: str = "", missing: str = "", error: Exception | None = None
    ) -> None:
        self.kind = kind
        self.trigger = trigger
        self.lesson = trigger["lesson"]
        self.strength = strength  # none if it says nothing
        self.missing = missing  # why a check spoke, and what would satisfy it
        self.error = error


class Triggers:
    """Triggers sorted by kind, once for all the events that they will see."""

    def __init__(self, triggers: Iterable[Trigger]) -> None:
        groups: dict[str, list[Trigger]] = {}
        for trigger in triggers:
            groups.setdefault(trigger["as"], []).append(trigger)
        self.kinds = [kind_named(name)(group) for name, group in groups.items()]


def decide(triggers: Triggers, now: Moment, memory: Memory) -> list[Reaction]:
    """Return what the triggers do about one event, and update the memory. One that fails costs only itself."""
    reactions: list[Reaction] = []
    for kind in triggers.kinds:
        concerned: Iterable[Trigger] = ()
        try:
            concerned = kind.concerned(now)
            reactions += kind.observe(now, memory)
        except Exception as error:
            reactions.append(Reaction(FAULT, kind.triggers[0], error=error))
        for trigger in concerned:
            try:
                reactions += kind.react(trigger, now, memory)
            except Exception as error:
                reactions.append(Reaction(FAULT, trigger, error=error))
        kind.conclude(now, memory)
    return reactions
