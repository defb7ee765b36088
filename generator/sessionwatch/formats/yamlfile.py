"""Parse and write YAML that a person may edit."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import yaml

from sessionwatch.core.conflicts import refuse_conflicts
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.jsonfile import line_of, parse_json
from sessionwatch.formats.yamlvalues import Builder, Sequence, plain_scalar
from sessionwatch.formats.yamlvalues import Mapping as Mapping

_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_USUAL_FAULTS = (
    (r"^ *(?:- *)?\t", "is indented with a tab, which YAML forbids", "Indent with spaces."),
    (r"[:-]\xa0|^ *\xa0", "has a no-break space where YAML needs a plain one", "Type the spaces on that line again."),
    (r"^```", "is wrapped in a Markdown fence", "Remove the lines of backticks."),
    (r"^\s*//", "has a // comment", "Remove it."),
)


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
    mark = getattr(error, "problem_mark", None)
    if mark:
        line = mark.line + 1
    else:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
    nearby = "\n".join(text.split("\n")[max(line - 2, 0) : line + 1])
    for sign, cause, remedy in _USUAL_FAULTS:
        if re.search(sign, nearby, re.MULTILINE):
            return Problem(name, line, cause, remedy)
    cause = getattr(error, "problem", None) or getattr(error, "reason", "unreadable")
    remedy = "Check the indentation there, and put quotes round text that holds a colon or starts with a symbol."
    return Problem(name, line, f"is not valid YAML ({cause})", remedy)
