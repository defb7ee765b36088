"""`validate`: every problem in every file of ours, at once. Here is how a place in a document becomes a line."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import yaml

from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.text import read_text
from sessionwatch.formats.schemas import violations
from sessionwatch.formats.yamlfile import Builder, is_json, locate

Place = Sequence[str | int]


class Hint(Problem):
    """Worth mending, but nothing fails because of it, so `validate` still passes."""


class Parsed:
    """A JSON or YAML file, with its value."""

    def __init__(self, path: str, parse: Callable[[str, str], Any]) -> None:
        self.path = path
        self.text = read_text(path)
        self.value = parse(self.text, path)

    def problem(self, place: Place, cause: str, remedy: str) -> Problem:
        return Problem(self.path, locate(self._with_lines, place, self.text), cause, remedy)

    def hint(self, place: Place, cause: str, remedy: str) -> Hint:
        return Hint(self.path, locate(self._with_lines, place, self.text), cause, remedy)

    def against(self, schema: str) -> Iterator[Problem]:
        for violation in violations(schema, self.value):
            yield self.problem(violation.path, f"{violation.place} {violation.cause}".strip(), violation.remedy)

    @cached_property
    def _with_lines(self) -> Any:
        """The value with the place of each part. A JSON parser gives none, but most JSON is YAML too."""
        if not is_json(self.text):
            return self.value
        try:
            return Builder(self.text.replace("\t", " "), self.path, as_text=True).document()
        except (yaml.YAMLError, BadFileError):
            return self.value
