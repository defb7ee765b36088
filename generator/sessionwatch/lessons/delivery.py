"""A delivery as the store holds it. `deliver.kinds` knows what each kind's options mean."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, field
from typing import Any

from sessionwatch.formats.yamlfile import inline

# Older releases refuse a store with this kind among its deliveries, so checks are stored under keys of their own.
CHECK = "check"
SKILL, RULE, RECALL, GUARD = FORMS = ("skill", "rule", "recall", "guard")


@dataclass(frozen=True)
class Delivery:
    """One way in which a lesson reaches the agent. Its kind or its options may be those of a newer release."""

    form: str
    options: Any = field(default_factory=dict)

    def __post_init__(self) -> None:
        if isinstance(self.options, tuple):
            object.__setattr__(self, "options", {"commands": list(self.options)})

    @classmethod
    def from_stored(cls, item: str | dict[str, Any]) -> Delivery:
        """Read one from the store or a verdict, where a bare word stands for a delivery without options."""
        if isinstance(item, str):
            return cls(item.lower())
        return cls(str(item["as"]).lower(), {key: value for key, value in item.items() if key != "as"})

    def stored(self) -> dict[str, Any]:
        stored = inline(**{"as": self.form})
        stored.update(self.options)
        return stored

    def _texts(self, key: str) -> tuple[str, ...]:
        value = self.options.get(key) or []
        return tuple(map(str, value)) if isinstance(value, list) else (str(value),)

    commands = property(lambda self: self._texts("commands"))
    paths = property(lambda self: self._texts("paths"))
    signatures = property(lambda self: self._texts("signatures"))
    ask = property(lambda self: bool(self.options.get("ask")))
    once = property(lambda self: bool(self.options.get("once")))
    external = property(lambda self: bool(self.options.get("external")))
    name = property(lambda self: str(self.options.get("name") or ""))

    def _replace(self, **new: Any) -> Delivery:
        merged = {**self.options, **new}
        return Delivery(self.form, {k: list(v) if isinstance(v, tuple) else v for k, v in merged.items() if v})

    def __str__(self) -> str:
        flags = ["--as", self.form]
        flags += [word for command in self.commands for word in ("--command", command)]
        flags += [word for path in self.paths for word in ("--path", path)]
        return shlex.join(flags + ["--ask"] * self.ask + ["--once"] * self.once)
