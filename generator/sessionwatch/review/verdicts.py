"""Read a model's verdicts, and find all that is wrong with them. Their form is in `verdicts.schema.json` alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sessionwatch.checks.validator import check_problems
from sessionwatch.core.errors import Problem
from sessionwatch.core.text import shorten, without_colours
from sessionwatch.formats.schemas import Violation, violations
from sessionwatch.formats.yamlfile import is_json, locate, parse_yaml
from sessionwatch.hosts.fields import list_at
from sessionwatch.lessons.library import Library
from sessionwatch.review.judged import Answer

Verdict = dict[str, Any]

_WORDS = ("verdict", "family", "kind", "domain", "as")  # read in any letter case
_LISTS = ("anchors", "lessons", "steps", "commands", "paths")
_SINGULAR = {"command": "commands", "path": "paths", "anchor": "anchors", "check": "checks"}
_COMMENT_OR_FENCE = re.compile(r"^[ \t]*(?:#|//|```).*", re.MULTILINE)


@dataclass
class Verdicts:
    """One answer to a brief, which may still be malformed."""

    name: str
    text: str
    source: Any  # as parsed, with line numbers
    document: Any  # with harmless differences of form evened out

    @property
    def brief(self) -> str:
        return str(self.document.get("brief", "")) if isinstance(self.document, dict) else ""

    def problems(self, *more: Violation) -> list[Problem]:
        """Returns the faults of form and any `more`, verdict by verdict."""
        if self.document is None:
            return [Problem(self.name, 1, "is empty", 'With nothing to report, send {"verdicts": []}.')]
        faults = [*violations("verdicts", self.document), *self._faults_in_checks(), *more]
        problems = []
        for fault in sorted(faults, key=lambda fault: fault.path[1:2] if fault.path[:1] == ("verdicts",) else ()):
            line = locate(self.source, fault.path, self.text)
            problems.append(Problem(self.name, line, f"{fault.place} {fault.cause}".strip(), fault.remedy))
        return problems

    def unknown_references(self, answer: Answer, library: Library) -> Iterator[Violation]:
        if self.brief and self.brief not in answer.briefs:
            yield Violation(("brief",), "is not a brief of this project", "Copy it from the first line of the brief.")
        for path, anchor in self._texts("anchors"):
            if not answer.knows(anchor):
                remedy = "Copy an anchor or a session's id, whole, from `sessionwatch review prepare`."
                yield Violation(path, f"is in no brief ({shorten(anchor, 60)})", remedy)
        for path, reference in self._texts("lesson", "lessons"):
            if len(library.store.find(reference) or library.archive.find(reference)) != 1:
                cause = f"is not the id of one lesson ({shorten(reference, 40)})"
                yield Violation(path, cause, "Copy an id from the brief.")

    def _faults_in_checks(self) -> Iterator[Violation]:
        for place, verdict in self._numbered():
            for number, check in enumerate(list_at(verdict.get("delivery"), "checks")):
                path = ("verdicts", place, "delivery", "checks", number)
                for where, cause, remedy in check_problems(check):
                    yield Violation(path, f"is wrong at {where}: {cause}", remedy)

    def _texts(self, *keys: str) -> Iterator[tuple[tuple[str | int, ...], str]]:
        """Yields the texts under these keys, each with its path."""
        for place, verdict in self._numbered():
            for key in keys:
                value = verdict.get(key)
                if isinstance(value, str) and value.strip():
                    yield ("verdicts", place, key), value
                for number, item in enumerate(list_at(verdict, key)):
                    if isinstance(item, str):
                        yield ("verdicts", place, key, number), item

    def _numbered(self) -> list[tuple[int, Verdict]]:
        items = enumerate(list_at(self.document, "verdicts"))
        return [(place, item) for place, item in items if isinstance(item, dict)]


def parse_verdicts(text: str, name: str) -> Verdicts:
    text = without_colours(re.sub(r"\\u001[bB](?=\[)", "\x1b", text))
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
