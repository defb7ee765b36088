"""A module for each kind of trigger. A hook imports one only if the project has a trigger of that kind."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    from sessionwatch.checks.decide import Reaction
    from sessionwatch.checks.memory import Memory
    from sessionwatch.checks.moment import Moment
    from sessionwatch.checks.triggers import Trigger

GUARD, RECALL, SCOPE, CHECK = "guard", "recall", "scope", "check"
REMIND, HOLD, ASK, DENY = STRENGTHS = ("remind", "hold", "ask", "deny")  # how firmly a trigger speaks, weakest first

# The first release wrote any of these with any kind of rule, and passed over those that the kind had no use for.
_KEYS_OF_RULES: dict[str, type] = {
    "lesson": str,
    "as": str,
    "text": str,
    "commands": list,
    "paths": list,
    "ask": bool,
    "once": bool,
    "signatures": list,
}
_loaded: dict[str, type[TriggerKind]] = {}


class TriggerKind:
    """All of a project's triggers of one kind. A kind's module names its subclass `KIND`."""

    KEYS: Mapping[str, type] = _KEYS_OF_RULES  # what an entry may hold; a list is a list of strings

    def __init__(self, triggers: list[Trigger]) -> None:
        self.triggers = triggers

    @classmethod
    def can_act_on(cls, entry: dict[str, Any]) -> bool:
        """Say whether an entry has only keys that we know, each with a value of the right type."""
        types = cls.KEYS
        for key, value in entry.items():
            wanted = types.get(key, ())
            if not isinstance(value, wanted) or (wanted is list and not are_texts(value)):
                return False
        return True

    @classmethod
    def is_newer(cls, entry: dict[str, Any]) -> bool:
        """Say whether an entry that we cannot act on is a later release's, and not just malformed."""
        return not entry.keys() <= cls.KEYS.keys()

    def observe(self, now: Moment, memory: Memory) -> list[Reaction]:
        """Remember what the triggers will need of this event. It runs before any of them reacts."""
        return []

    def concerned(self, now: Moment) -> Iterable[Trigger]:
        """Return the triggers that this event might concern."""
        raise NotImplementedError

    def react(self, trigger: Trigger, now: Moment, memory: Memory) -> list[Reaction]:
        """Return what one trigger does about this event."""
        raise NotImplementedError

    def conclude(self, now: Moment, memory: Memory) -> None:
        """Remember what must wait until all of them have reacted."""


def kind_named(name: str) -> type[TriggerKind]:
    """Return the class of a kind, importing it on first use."""
    if name not in _loaded:
        _loaded[name] = __import__(f"{__name__}.{name}", fromlist=["KIND"]).KIND
    return _loaded[name]


def are_texts(value: object) -> bool:
    """Say whether `value` is a list of strings, none of them empty."""
    if not isinstance(value, list):
        return False
    for item in value:  # noqa: SIM110, a generator costs three times as much
        if not isinstance(item, str) or not item:
            return False
    return True
