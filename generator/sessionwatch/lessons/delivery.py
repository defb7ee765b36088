"""A delivery: one way in which an approved lesson reaches the agent."""

from __future__ import annotations

import shlex
from typing import Any, NamedTuple

from sessionwatch.formats.yamlfile import inline

SKILL, RULE, RECALL, GUARD = FORMS = ("skill", "rule", "recall", "guard")


class Delivery(NamedTuple):
    form: str
    commands: tuple[str, ...] = ()  # a guard's prefixes
    paths: tuple[str, ...] = ()  # a guard's globs, or a rule's scope
    ask: bool = False
    once: bool = False
    signatures: tuple[str, ...] = ()  # a recall's errors, as they were at approval
    name: str = ""  # a skill's folder or a rule's file, fixed at approval so that rewording does not move it
    external: bool = False  # a skill that --dest put outside the project

    @classmethod
    def from_stored(cls, item: str | dict[str, Any]) -> Delivery:
        """From the store or a verdict, where a bare word stands for a delivery without a matcher."""
        fields = {"as": item} if isinstance(item, str) else item
        return cls(
            str(fields["as"]).lower(),
            _texts(fields.get("commands")),
            _texts(fields.get("paths")),
            bool(fields.get("ask")),
            bool(fields.get("once")),
            _texts(fields.get("signatures")),
            str(fields.get("name") or ""),
            bool(fields.get("external")),
        )

    def stored(self) -> dict[str, Any]:
        fields = {key: list(value) if isinstance(value, tuple) else value for key, value in self._asdict().items()}
        return inline(**{"as": fields.pop("form")}, **{key: value for key, value in fields.items() if value})

    def __str__(self) -> str:
        """As the flags of `approve`."""
        flags = ["--as", self.form]
        flags += [word for command in self.commands for word in ("--command", command)]
        flags += [word for path in self.paths for word in ("--path", path)]
        return shlex.join(flags + ["--ask"] * self.ask + ["--once"] * self.once)


def _texts(value: object) -> tuple[str, ...]:
    return tuple(map(str, value)) if isinstance(value, list) else (str(value),) if value else ()
