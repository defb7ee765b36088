"""Build values straight from the YAML parser's events, keeping each one's place in the file.

That way the limits apply before any harm is done, a repeated key is never a silent loss, and dates, `no` and `010`
stay the text that was written.
"""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import yaml

from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.text import MAX_FILE_BYTES, MAX_NESTING

MAX_ALIASED_VALUES = 100_000

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d{0,17})|(?P<fraction>[-+]?\d{0,18}\.\d+)")
_END_OF_LINE = 1 << 30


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
        self._values = self._chars = 0
        self._aliased_values = self._aliased_chars = 0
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
            self._note_end(event)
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
            self._note_end(event)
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
            self._note_end(event)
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
        self._note_end(event)
        return value

    def _note_end(self, event: Any) -> None:
        mark = event.end_mark
        if mark.column:
            self._end = (mark.line, mark.column)
        else:  # a block of text ends at the start of the next line
            self._end = (mark.line - 1, _END_OF_LINE)

    def _span(self, event: Any) -> Span:
        return Span(event.start_mark.line, self._end[0], event.start_mark.column, self._end[1])

    def _error(self, event: Any, cause: str, remedy: str) -> BadFileError:
        return BadFileError(Problem(self._name, event.start_mark.line + 1, cause, remedy))

    def _too_deep(self, mark: Any) -> LimitError:
        cause = f"is nested deeper than the limit of {MAX_NESTING} levels"
        return LimitError(Problem(self._name, mark.line + 1, cause, "Flatten it."))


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
    if not isinstance(sources, list):
        sources = [sources]
    for source in sources:
        if isinstance(source, dict):
            for key, value in source.items():
                mapping.setdefault(key, value)
