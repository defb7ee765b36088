"""Find the anchors and lessons that verdicts name and that do not exist."""

from __future__ import annotations

from collections.abc import Iterator

from sessionwatch.core.text import shorten
from sessionwatch.formats.schemas import Violation
from sessionwatch.lessons.library import Library
from sessionwatch.review.ledger import Ledger
from sessionwatch.review.verdicts import Verdicts

_Path = tuple[str | int, ...]


def unknown_references(verdicts: Verdicts, ledger: Ledger, library: Library) -> Iterator[Violation]:
    if verdicts.brief and verdicts.brief not in ledger.notes:
        yield Violation(("brief",), "is not a brief of this project", "Copy it from the first line of the brief.")
    for path, anchor in _strings(verdicts, "anchors"):
        if not ledger.knows(anchor):
            remedy = "Copy an anchor or a session's id, whole, from `sessionwatch review prepare`."
            yield Violation(path, f"is in no brief ({shorten(anchor, 60)})", remedy)
    for path, reference in _strings(verdicts, "lesson", "lessons"):
        if len(library.store.find(reference) or library.archive.find(reference)) != 1:
            cause = f"is not the id of one lesson ({shorten(reference, 40)})"
            yield Violation(path, cause, "Copy an id from the brief.")


def _strings(verdicts: Verdicts, *keys: str) -> Iterator[tuple[_Path, str]]:
    """Yields the texts under these keys, each with its path. The verdicts may not have passed the schema."""
    for place, verdict in enumerate(verdicts.unchecked):
        if not isinstance(verdict, dict):
            continue
        for key in keys:
            value = verdict.get(key)
            if isinstance(value, str) and value.strip():
                yield ("verdicts", place, key), value
            elif isinstance(value, list):
                for number, item in enumerate(value):
                    if isinstance(item, str):
                        yield ("verdicts", place, key, number), item
