"""Read a model's verdicts. Harmless differences of form are evened out; the schema then checks the rest."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from sessionwatch.core.errors import Problem
from sessionwatch.formats.schemas import Violation, violations
from sessionwatch.formats.yamlfile import locate, parse_yaml

_WORDS = ("verdict", "family", "kind", "domain", "as")  # read in any letter case
_LISTS = ("anchors", "lessons", "steps", "commands", "paths")
_SINGULAR = {"command": "commands", "path": "paths", "anchor": "anchors"}


@dataclass
class Verdicts:
    name: str
    text: str
    source: Any  # as parsed, with line numbers
    document: Any  # evened out

    @property
    def brief(self) -> str:
        return str(self.document.get("brief", "")) if isinstance(self.document, dict) else ""

    @property
    def items(self) -> list[Any]:
        items = self.document.get("verdicts") if isinstance(self.document, dict) else None
        return items if isinstance(items, list) else []

    def violations(self) -> list[Violation]:
        if self.document is None:
            return [Violation((), "is empty", 'With nothing to report, send {"verdicts": []}.')]
        return list(violations("verdicts", self.document))

    def problem(self, violation: Violation) -> Problem:
        line = locate(self.source, violation.path, self.text)
        return Problem(self.name, line, f"{violation.place} {violation.cause}".strip(), violation.remedy)


def parse_verdicts(text: str, name: str) -> Verdicts:
    source = parse_yaml(text, name)
    document = {"verdicts": source} if isinstance(source, list) else source
    if isinstance(document, dict) and "verdicts" in document:
        items = document["verdicts"] or []
        document = {**document, "verdicts": [_even(item) for item in items] if isinstance(items, list) else items}
    return Verdicts(name, text, source, document)


def _even(verdict: Any) -> Any:
    if not isinstance(verdict, dict):
        return verdict
    evened: dict[object, Any] = {}
    for spelling, value in verdict.items():
        key = _SINGULAR.get(spelling, spelling)
        if key == "delivery" and value:
            evened[key] = _even({"as": value} if isinstance(value, str) else value)
        elif key in _WORDS and isinstance(value, str):
            evened[key] = value.strip().lower()
        elif key in _LISTS and isinstance(value, str):
            evened[key] = [value]
        elif value is not None:
            evened[key] = value
    return evened
