"""A delivery as the store holds it. `deliver.kinds` knows what each kind's options mean."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from sessionwatch.formats.yamlfile import inline

# Older releases refuse a store with this kind among its deliveries, so checks are stored under keys of their own.
CHECK = "check"


@dataclass(frozen=True)
class Delivery:
    """One way in which a lesson reaches the agent. Its kind or its options may be those of a newer release."""

    form: str
    options: dict[str, Any] = field(default_factory=dict)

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
