"""Parse and write YAML that a person may edit.

Values are built straight from the parser's events, each with its place in the file. That way the limits apply before
any harm is done, a repeated key is never a silent loss, and dates, `no` and `010` stay the text that was written.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import yaml

from sessionwatch.core.conflicts import refuse_conflicts
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.jsonfile import line_of, parse_json
from sessionwatch.core.text import MAX_FILE_BYTES, MAX_NESTING
from sessionwatch.formats.spelling import as_list

_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_USUAL_FAULTS = (
    (r"^ *(?:- *)?\t", "is indented with a tab, which YAML forbids", "Indent with spaces."),
    (r"[:-]\xa0|^ *\xa0", "has a no-break space where YAML needs a plain one", "Type the spaces on that line again."),
    (r"^```", "is wrapped in a Markdown fence", "Remove the lines of backticks."),
    (r"^\s*//", "has a // comment", "Remove it."),
)

MAX_ALIASED_VALUES = 100_000

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d{0,17})|(?P<fraction>[-+]?\d{0,18}\.\d+)")
_END_OF_LINE = 1 << 30


def parse_yaml(text: str, name: object) -> Any:
    """The value in `text`, or None if there is none. JSON is read as JSON, whose escapes YAML does not all share."""
    refuse_conflicts(text, name)
    if is_json(text):
        try:
            return parse_json(text, name)
        except BadFileError:
            if re.match(r'\s*[\[{\s]+"', text):
                raise
    builder = Builder(text, name)
    try:
        document = builder.document()
    except yaml.YAMLError as error:
        raise BadFileError(_syntax_problem(error, text, name)) from None
    if builder.repeats:
        key, _, later = builder.repeats[0]
        raise BadFileError(Problem(name, later.first + 1, f"has the key {key!r} twice", "Keep one of them."))
    return document


def is_json(text: str) -> bool:
    """Whether the text opens as JSON does, after any `//` comments."""
    return re.match(r"\s*(?://.*\n\s*)*[{\[]", text[:4096]) is not None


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


def inline(fields: Any = (), /, **more: Any) -> Mapping:
    """Like `dict`, for a mapping that is written on one line, so that git merges it as a unit."""
    mapping = Mapping(fields, **more)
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
        style = None
        if not data.isprintable():
            style = '"'
        elif plain_scalar(data) != data:
            style = "'"
        return self.represent_scalar("tag:yaml.org,2002:str", data, style=style)


_Dumper.add_multi_representer(dict, _Dumper.represent_dict)
_Dumper.add_multi_representer(list, _Dumper.represent_list)
_Dumper.add_representer(str, _Dumper.represent_str)


def _syntax_problem(error: yaml.YAMLError, text: str, name: object) -> Problem:
    place = getattr(error, "problem_mark", None)
    if place:
        line = place.line + 1
    else:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
    nearby = "\n".join(text.split("\n")[max(line - 2, 0) : line + 1])
    for sign, cause, remedy in _USUAL_FAULTS:
        if re.search(sign, nearby, re.MULTILINE):
            return Problem(name, line, cause, remedy)
    cause = getattr(error, "problem", None) or getattr(error, "reason", "unreadable")
    remedy = "Check the indentation there, and put quotes round text that holds a colon or starts with a symbol."
    return Problem(name, line, f"is not valid YAML ({cause})", remedy)


class LimitError(BadFileError):
    """YAML that is nested too deep, or whose aliases expand too far."""


class Span(NamedTuple):
    """The lines, counted from 0, that a key and its value or a list's item take up."""

    first: int
    last: int
    start_column: int
    end_column: int


class Repeat(NamedTuple):
    """A key that one mapping has twice."""

    key: Any
    earlier: Span
    later: Span


class Mapping(dict[Any, Any]):
    """A mapping that knows where its keys are, and whether it is written on one line."""

    inline = False
    spans: dict[Any, Span]


class Sequence(list[Any]):
    inline = False
    spans: list[Span]


class Builder:
    """Reads one text. With `as_text`, every scalar stays text. The last value of a repeated key counts."""

    def __init__(self, text: str, name: object, *, as_text: bool = False, max_aliased_chars: int = MAX_FILE_BYTES):
        self.repeats: list[Repeat] = []
        self._events = yaml.parse(text, Loader=_LOADER)
        self._name = name
        self._as_text = as_text
        self._max_aliased_chars = max_aliased_chars
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # each value, and the values and characters in it
        self._values = self._chars = self._aliased_values = self._aliased_chars = 0
        self._end = (0, 0)  # the line and column where the last value ended

    def document(self) -> Any:
        """The value, or None if there is none. Raises `yaml.YAMLError` for bad syntax."""
        value = None
        try:
            for event in self._events:
                if not isinstance(event, yaml.NodeEvent):
                    continue
                if value is None:
                    value = self._value(event, 0)
                elif getattr(event, "value", None) != "":
                    raise self._error(event, "holds a second YAML document", "Remove the `---` above it.")
        except yaml.MarkedYAMLError as error:
            if "nesting" in str(error.problem):  # the parser looks ahead, and may meet its own limit first
                raise self._too_deep(error.problem_mark) from None
            raise
        return value

    def _value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        values, chars = self._values, self._chars
        self._values += 1
        if kind is yaml.AliasEvent:
            return self._alias(event)
        if kind is yaml.ScalarEvent:
            value = event.value
            self._chars += len(value)
            if not (self._as_text or event.style or event.tag):
                value = plain_scalar(value)
            self._record_end(event)
        elif depth >= MAX_NESTING:
            raise self._too_deep(event.start_mark)
        elif kind is yaml.MappingStartEvent:
            value = self._mapping(event, depth)
        else:
            value = self._sequence(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._values - values, self._chars - chars)
        return value

    def _mapping(self, start: Any, depth: int) -> Mapping:
        mapping = Mapping()
        mapping.inline = bool(start.flow_style)
        mapping.spans = {}
        for event in self._events:
            if type(event) is yaml.MappingEndEvent:
                break
            key = self._value(event, depth + 1)
            if isinstance(key, (dict, list)):
                raise self._error(event, "has a key that is not text", "Put the value in quotes.")
            value = self._value(next(self._events), depth + 1)
            if key == "<<" and not self._as_text:
                _inherit(mapping, value)
                continue
            span = self._span(event)
            if key in mapping.spans:
                self.repeats.append(Repeat(key, mapping.spans[key], span))
            mapping[key] = value
            mapping.spans[key] = span
        if mapping.inline:
            self._record_end(event)
        return mapping

    def _sequence(self, start: Any, depth: int) -> Sequence:
        sequence = Sequence()
        sequence.inline = bool(start.flow_style)
        sequence.spans = []
        for event in self._events:
            if type(event) is yaml.SequenceEndEvent:
                break
            sequence.append(self._value(event, depth + 1))
            sequence.spans.append(self._span(event))
        if sequence.inline:
            self._record_end(event)
        return sequence

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(event, "uses an alias that is not defined", "If the * is text, put the value in quotes.")
        value, values, chars = self._anchors[event.anchor]
        self._values += values
        self._chars += chars
        self._aliased_values += values
        self._aliased_chars += chars
        if self._aliased_values > MAX_ALIASED_VALUES or self._aliased_chars > self._max_aliased_chars:
            limit = f"{MAX_ALIASED_VALUES:,} values or {self._max_aliased_chars >> 20} MB"
            cause = f"its aliases expand past the limit of {limit}"
            raise LimitError(Problem(self._name, event.start_mark.line + 1, cause, "Write the values out."))
        self._record_end(event)
        return value

    def _record_end(self, event: Any) -> None:
        place = event.end_mark
        if place.column:
            self._end = (place.line, place.column)
        else:  # a block of text ends at the start of the next line
            self._end = (place.line - 1, _END_OF_LINE)

    def _span(self, event: Any) -> Span:
        return Span(event.start_mark.line, self._end[0], event.start_mark.column, self._end[1])

    def _error(self, event: Any, cause: str, remedy: str) -> BadFileError:
        return BadFileError(Problem(self._name, event.start_mark.line + 1, cause, remedy))

    def _too_deep(self, place: Any) -> LimitError:
        cause = f"is nested deeper than the limit of {MAX_NESTING} levels"
        return LimitError(Problem(self._name, place.line + 1, cause, "Flatten it."))


def plain_scalar(text: str) -> Any:
    """What an unquoted word stands for."""
    if len(text) <= 5 and text.lower() in _WORDS:
        return _WORDS[text.lower()]
    number = _NUMBER.fullmatch(text)
    if number is None:
        return text
    return float(text) if number["fraction"] else int(text)


def _inherit(mapping: Mapping, sources: object) -> None:
    """Carry out a `<<` key."""
    for source in as_list(sources):
        if isinstance(source, dict):
            for key, value in source.items():
                mapping.setdefault(key, value)
