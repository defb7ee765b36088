"""What a check yields, and how a place in a document becomes a line."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import yaml

from sessionwatch.core.errors import Problem
from sessionwatch.formats.schemas import violations
from sessionwatch.formats.yamlfile import is_json, locate

Place = Sequence[str | int]


class Advice(Problem):
    """Worth mending, but nothing fails because of it, so `validate` still passes."""


class Parsed:
    """A JSON or YAML file, with its value."""

    def __init__(self, path: str, text: str, value: Any) -> None:
        self.path, self.text, self.value = path, text, value

    def problem(self, place: Place, cause: str, remedy: str) -> Problem:
        return Problem(self.path, self.line(place), cause, remedy)

    def advice(self, place: Place, cause: str, remedy: str) -> Advice:
        return Advice(self.path, self.line(place), cause, remedy)

    def against(self, schema: str, known: Sequence[Place] = ()) -> Iterator[Problem]:
        """Where the value breaks a schema, leaving out the places whose faults are `known` already."""
        skipped = set(map(tuple, known))
        for violation in violations(schema, self.value):
            if not any(violation.path[:length] in skipped for length in range(len(violation.path) + 1)):
                yield self.problem(violation.path, f"{violation.place} {violation.cause}".strip(), violation.remedy)

    def line(self, place: Place) -> int:
        if not (node := self._json_nodes):
            return locate(self.value, place, self.text)
        line = 0
        for step in place:
            if isinstance(node, yaml.MappingNode):
                children = {key.value: (key, value) for key, value in node.value}
            else:
                children = {number: (item, item) for number, item in enumerate(node.value) if node.id == "sequence"}
            if step not in children:
                break
            start, node = children[step]
            line = start.start_mark.line
        return line + 1

    @cached_property
    def _json_nodes(self) -> Any:
        """A JSON parser gives no lines, but most JSON is YAML too."""
        try:
            return yaml.compose(self.text.replace("\t", " "), yaml.BaseLoader) if is_json(self.text) else None
        except yaml.YAMLError:
            return None
