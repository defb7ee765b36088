"""Parse YAML that a person may have edited, keeping each value's place in the file.

This builds values straight from the parser's events. That way the limits apply before any harm is done, a repeated
key is an error instead of a silent loss, and dates, `no` and `010` stay the text that was written.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import yaml

from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.jsonfile import line_of, parse_json
from sessionwatch.core.text import MAX_NESTING, refuse_conflicts

MAX_ALIASED_VALUES = 100_000

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_TOO_DEEP = (f"is nested deeper than the limit of {MAX_NESTING} levels", "Flatten it.")
_USUAL_FAULTS = (
    (r"^ *(?:- *)?\t", "is indented with a tab, which YAML forbids", "Indent with spaces."),
    (r"[:-]\xa0|^ *\xa0", "has a no-break space where YAML needs a plain one", "Type the spaces on that line again."),
    (r"^```", "is wrapped in a Markdown fence", "Remove the lines of backticks."),
    (r"^\s*//", "has a // comment", "Remove it."),
)
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d{0,17})|(?P<fraction>[-+]?\d{0,18}\.\d+)")


class Span(NamedTuple):
    """The lines, counted from 0, that a key and its value or a list's item take up."""

    first: int
    last: int
    start_column: int
    end_column: int


class Mapping(dict[Any, Any]):
    """A mapping that knows where its keys are, and whether it is written on one line."""

    inline = False
    spans: dict[Any, Span]


class Sequence(list[Any]):
    inline = False
    spans: list[Span]


def parse_yaml(text: str, name: object) -> Any:
    """The value in `text`, or None if there is none. JSON is read as JSON, whose escapes YAML does not all share."""
    refuse_conflicts(text, name)
    if is_json(text):
        try:
            return parse_json(text, name)
        except BadFileError:
            if re.match(r'\s*[\[{\s]+"', text):
                raise
    try:
        return _Builder(yaml.parse(text, Loader=_LOADER), name).document()
    except yaml.YAMLError as error:
        raise BadFileError(_syntax_problem(error, text, name)) from None


def is_json(text: str) -> bool:
    return text[:4096].lstrip().startswith(("{", "["))


def locate(document: Any, path: Iterable[str | int], text: str = "") -> int:
    """The line, counted from 1, of the deepest part of `path` that exists."""
    line = 1
    for step in path:
        try:
            if isinstance(document, (Mapping, Sequence)):
                line = document.spans[step].first + 1  # type: ignore[index]
            elif isinstance(step, str) and step in document:
                line = line_of(text, step)
            document = document[step]
        except (LookupError, TypeError):
            break
    return line


def inline(**fields: Any) -> Mapping:
    """A mapping that is written on one line, so that git merges it as a unit."""
    mapping = Mapping(fields)
    mapping.inline = True
    return mapping


def dump_yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 30)


class _Dumper(_DUMPER):  # type: ignore[misc, valid-type]
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_dict(self, data: Any) -> Any:
        return self.represent_mapping("tag:yaml.org,2002:map", data, flow_style=getattr(data, "inline", False))

    def represent_str(self, data: str) -> Any:
        needs_escapes = not data.isprintable()
        style = '"' if needs_escapes else "'" if _scalar(data) != data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style=style)


_Dumper.add_multi_representer(dict, _Dumper.represent_dict)
_Dumper.add_multi_representer(list, _Dumper.represent_list)
_Dumper.add_representer(str, _Dumper.represent_str)


class _Builder:
    def __init__(self, events: Iterator[Any], name: object) -> None:
        self.events = events
        self.name = name
        self.anchors: dict[str, tuple[Any, int]] = {}  # each value, and how many values it holds
        self.values = self.aliased_values = 0
        self.end = (0, 0)  # the line and column where the last value ended

    def document(self) -> Any:
        value = None
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                if value is not None and getattr(event, "value", None) != "":
                    raise self._error(event, "holds a second YAML document", "Remove the `---` above it.")
                value = self._value(event, 0) if value is None else value
        return value

    def _value(self, event: Any, depth: int) -> Any:
        kind, before = type(event), self.values
        self.values += 1
        if kind is yaml.AliasEvent:
            return self._alias(event)
        if kind is yaml.ScalarEvent:
            value = event.value if event.style or event.tag else _scalar(event.value)
            self._note_end(event)
        elif depth >= MAX_NESTING:
            raise self._error(event, *_TOO_DEEP)
        else:
            value = self._mapping(event, depth) if kind is yaml.MappingStartEvent else self._sequence(event, depth)
        if event.anchor:
            self.anchors[event.anchor] = (value, self.values - before)
        return value

    def _mapping(self, start: Any, depth: int) -> Mapping:
        mapping = Mapping()
        mapping.inline, mapping.spans = bool(start.flow_style), {}
        while type(event := next(self.events)) is not yaml.MappingEndEvent:
            key = self._value(event, depth + 1)
            if isinstance(key, (dict, list)):
                raise self._error(event, "has a key that is not text", "Put the value in quotes.")
            if key in mapping.spans:
                raise self._error(event, f"has the key {key!r} twice", "Keep one of them.")
            value = self._value(next(self.events), depth + 1)
            if key == "<<":
                for source in value if isinstance(value, list) else [value]:
                    mapping |= {k: v for k, v in source.items() if k not in mapping} if isinstance(source, dict) else {}
            else:
                mapping[key], mapping.spans[key] = value, self._span(event)
        if mapping.inline:
            self._note_end(event)
        return mapping

    def _sequence(self, start: Any, depth: int) -> Sequence:
        sequence = Sequence()
        sequence.inline, sequence.spans = bool(start.flow_style), []
        while type(event := next(self.events)) is not yaml.SequenceEndEvent:
            sequence.append(self._value(event, depth + 1))
            sequence.spans.append(self._span(event))
        if sequence.inline:
            self._note_end(event)
        return sequence

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            raise self._error(event, "uses an alias that is not defined", "If the * is text, put the value in quotes.")
        value, size = self.anchors[event.anchor]
        self.values += size
        self.aliased_values += size
        if self.aliased_values > MAX_ALIASED_VALUES:
            cause = f"its aliases expand past the limit of {MAX_ALIASED_VALUES:,} values"
            raise self._error(event, cause, "Write the values out.")
        self._note_end(event)
        return value

    def _note_end(self, event: Any) -> None:
        mark = event.end_mark
        self.end = (mark.line, mark.column) if mark.column else (mark.line - 1, 1 << 30)  # a block of text

    def _span(self, event: Any) -> Span:
        return Span(event.start_mark.line, self.end[0], event.start_mark.column, self.end[1])

    def _error(self, event: Any, cause: str, remedy: str) -> BadFileError:
        return BadFileError(Problem(self.name, event.start_mark.line + 1, cause, remedy))


def _scalar(text: str) -> Any:
    if len(text) <= 5 and text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if number := _NUMBER.fullmatch(text):
        return float(text) if number["fraction"] else int(text)
    return text


def _syntax_problem(error: yaml.YAMLError, text: str, name: object) -> Problem:
    mark = getattr(error, "problem_mark", None)
    line = mark.line + 1 if mark else text.count("\n", 0, getattr(error, "position", 0)) + 1
    nearby = "\n".join(text.split("\n")[max(line - 2, 0) : line + 1])
    for sign, cause, remedy in _USUAL_FAULTS:
        if re.search(sign, nearby, re.MULTILINE):
            return Problem(name, line, cause, remedy)
    cause = getattr(error, "problem", None) or getattr(error, "reason", "unreadable")
    if "nesting" in cause:  # the parser looks ahead, and may meet its own limit before we meet ours
        return Problem(name, line, *_TOO_DEEP)
    remedy = "Check the indentation there, and put quotes round text that holds a colon or starts with a symbol."
    return Problem(name, line, f"is not valid YAML ({cause})", remedy)
