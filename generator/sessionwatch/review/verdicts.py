"""A model's verdicts: their types, and how they are read. The schema finds the faults, and msgspec makes the types."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from sessionwatch.checks.check_language import check_problems
from sessionwatch.core.errors import Problem
from sessionwatch.formats.schemas import Violation, violations
from sessionwatch.formats.yamlfile import is_json, locate, parse_yaml

_WORDS = ("verdict", "family", "kind", "domain", "as")  # read in any letter case
_LISTS = ("anchors", "lessons", "steps", "commands", "paths")
_SINGULAR = {"command": "commands", "path": "paths", "anchor": "anchors", "check": "checks"}
_COLOUR = re.compile(r"(?:\x1b|\\u001[bB])\[[0-9;]*m")
_COMMENT_OR_FENCE = re.compile(r"^[ \t]*(?:#|//|```).*", re.MULTILINE)


class _Verdict(msgspec.Struct, tag_field="verdict", rename="camel", kw_only=True):
    anchors: list[str] = []


class Support(_Verdict):
    """What both verdicts in favour of a lesson may say about its proposal and its delivery."""

    explicit: bool = False
    title: str = ""
    target: str = ""
    proposed_fix: str = ""
    captured_in: str = ""
    cross_ref: str = ""
    delivery: dict[str, Any] | None = None  # as the store spells it; each kind has keys of its own


class New(Support, tag="new", kw_only=True):
    family: str
    pattern: str
    trigger: str
    action: str
    related_skill: str = ""
    diagnostic: str = ""
    skill_issue: str = ""
    domain: str = ""
    kind: str = ""
    name: str = ""
    steps: list[str] = []
    verify: str = ""


class Reword(msgspec.Struct):
    trigger: str = ""
    action: str = ""
    title: str = ""
    pattern: str = ""
    steps: list[str] = []
    verify: str = ""


class Reinforce(Support, tag="reinforce", kw_only=True):
    lesson: str
    reword: Reword = msgspec.field(default_factory=Reword)


class Contradict(_Verdict, tag="contradict", kw_only=True):
    lesson: str


class Combine(_Verdict, tag="combine", kw_only=True):
    lessons: tuple[str, str]


class Ignore(_Verdict, tag="ignore"):
    reason: str = ""
    lesson: str = ""  # in place of anchors: take back what was suggested for it


Verdict = New | Reinforce | Contradict | Combine | Ignore


@dataclass
class Verdicts:
    """One answer to a brief, which may still be malformed."""

    name: str
    text: str
    source: Any  # as parsed, with line numbers
    document: Any  # evened out

    @property
    def brief(self) -> str:
        if not isinstance(self.document, dict):
            return ""
        return str(self.document.get("brief", ""))

    @property
    def unchecked(self) -> list[Any]:
        if not isinstance(self.document, dict):
            return []
        items = self.document.get("verdicts")
        return items if isinstance(items, list) else []

    def checked(self) -> list[Verdict]:
        """Returns the verdicts as their types. Call it once there are no violations."""
        return msgspec.convert(self.unchecked, list[Verdict])

    def violations(self) -> list[Violation]:
        if self.document is None:
            return [Violation((), "is empty", 'With nothing to report, send {"verdicts": []}.')]
        return [*violations("verdicts", self.document), *self._faults_in_checks()]

    def _faults_in_checks(self) -> Iterator[Violation]:
        for place, verdict in enumerate(self.unchecked):
            for number, check in enumerate(_checks_of(verdict)):
                path = ("verdicts", place, "delivery", "checks", number)
                for where, cause, remedy in check_problems(check):
                    yield Violation(path, f"is wrong at {where}: {cause}", remedy)

    def problem(self, violation: Violation) -> Problem:
        line = locate(self.source, violation.path, self.text)
        return Problem(self.name, line, f"{violation.place} {violation.cause}".strip(), violation.remedy)


def parse_verdicts(text: str, name: str) -> Verdicts:
    """Returns the verdicts in `text`, with harmless differences of form evened out."""
    text = _COLOUR.sub("", text)
    bare = _COMMENT_OR_FENCE.sub("", text)
    if is_json(bare):  # no JSON string spans lines, so these lines cannot be part of a value
        text = bare
    source = parse_yaml(text, name)
    document = {"verdicts": source} if isinstance(source, list) else source
    if isinstance(document, dict) and "verdicts" in document:
        items = document["verdicts"] or []
        if isinstance(items, list):
            items = [_even(item) for item in items]
        document = {**document, "verdicts": items}
    return Verdicts(name, text, source, document)


def _checks_of(verdict: object) -> list[object]:
    delivery = verdict.get("delivery") if isinstance(verdict, dict) else None
    checks = delivery.get("checks") if isinstance(delivery, dict) else None
    return checks if isinstance(checks, list) else []


def _even(verdict: Any) -> Any:
    if not isinstance(verdict, dict):
        return verdict
    evened: dict[object, Any] = {}
    for spelling, value in verdict.items():
        key = _SINGULAR.get(spelling, spelling)
        if key == "delivery" and isinstance(value, str) and value:
            evened[key] = _even({"as": value})
        elif key in ("delivery", "reword") and value:
            evened[key] = _even(value)
        elif key in _WORDS and isinstance(value, str):
            evened[key] = value.strip().lower()
        elif (key in _LISTS and isinstance(value, str)) or (key == "checks" and isinstance(value, dict)):
            evened[key] = [value]
        elif value is not None:
            evened[key] = value
    return evened
