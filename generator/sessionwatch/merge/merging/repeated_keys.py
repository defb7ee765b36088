"""A clean merge can leave one key twice in a mapping. Such a text is two versions in one."""

from __future__ import annotations

from collections.abc import Iterable

import yaml

from sessionwatch.core.conflicts import Versions
from sessionwatch.core.errors import BadFileError
from sessionwatch.formats.yamlvalues import Builder, Span


def split_repeated_keys(text: str) -> Versions | None:
    """Ours has each repeated key's first value, and theirs the rest. None if no key can be taken out."""
    builder = Builder(text, "", as_text=True)
    try:
        builder.document()
    except (yaml.YAMLError, BadFileError):
        return None
    later = {repeat.later for repeat in builder.repeats}
    first = {repeat.earlier for repeat in builder.repeats} - later
    lines = text.split("\n")
    if not later or not all(_opens_its_line(span, lines) for span in first | later):
        return None
    return Versions(None, _without(lines, later), _without(lines, first))


def _opens_its_line(span: Span, lines: list[str]) -> bool:
    return span.last < len(lines) and not lines[span.first][: span.start_column].strip()


def _without(lines: list[str], spans: Iterable[Span]) -> str:
    gone: set[int] = set()
    for span in spans:
        gone.update(range(span.first, span.last + 1))
    return "\n".join(line for number, line in enumerate(lines) if number not in gone)
