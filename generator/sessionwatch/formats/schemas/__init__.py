"""A JSON Schema for every file that we read or write."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from sessionwatch.core.errors import did_you_mean
from sessionwatch.core.text import shorten
from sessionwatch.formats.spelling import as_list

_TYPE_NAMES = {
    "string": "text",
    "array": "a list",
    "object": "a mapping of keys to values",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "null": "empty",
}


class Violation(NamedTuple):
    path: tuple[str | int, ...]
    cause: str
    remedy: str

    @property
    def place(self) -> str:
        """The path as in `verdicts[2].action`."""
        return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path).lstrip(".")


def load_schema(name: str) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads(Path(__file__).with_name(f"{name}.schema.json").read_bytes())
    return schema


def violations(name: str, document: Any) -> Iterable[Violation]:
    """Everything that is wrong with the document, in plain words. No value is quoted, since it may be a secret."""
    from jsonschema import Draft202012Validator

    errors = Draft202012Validator(load_schema(name)).iter_errors(document)
    return dict.fromkeys(chain.from_iterable(map(_explain, errors))).keys()


def _explain(error: Any) -> Iterator[Violation]:
    path, rule, wanted = tuple(error.absolute_path), error.validator, error.validator_value
    hint = error.schema.get("description", "") if isinstance(error.schema, dict) else ""
    if rule == "required":
        yield from (Violation((*path, key), "is missing", "Add it.") for key in wanted if key not in error.instance)
    elif rule == "additionalProperties":
        known = error.schema.get("properties", {})
        for key in error.instance:
            if key not in known:
                yield Violation((*path, shorten(str(key), 40)), "is not a known key", did_you_mean(str(key), known))
    elif rule in ("enum", "const"):
        yield Violation(path, "is not an allowed value", did_you_mean(str(error.instance), map(str, as_list(wanted))))
    elif rule == "type":
        names = [_TYPE_NAMES[name] for name in as_list(wanted)]
        yield Violation(path, "has the wrong type", f"Make it {' or '.join(names)}.")
    elif rule in ("maxLength", "maxItems"):
        yield Violation(path, "is too long", f"Keep it to {wanted} {'items' if rule == 'maxItems' else 'characters'}.")
    elif rule in ("minLength", "minItems"):
        yield Violation(path, "is too short" if error.instance else "is empty", hint or "Fill it in.")
    elif rule in ("minimum", "maximum"):
        yield Violation(path, "is out of range", f"The {rule} is {wanted}.")
    else:
        yield Violation(path, "is not in a form that is allowed", hint or "See docs/files.md.")
