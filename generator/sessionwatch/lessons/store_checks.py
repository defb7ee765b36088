"""What must hold for a store to be opened. These checks run on every read, so they do without jsonschema."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sessionwatch.core.candidates import FAMILIES
from sessionwatch.formats.dates import parse_day
from sessionwatch.formats.spelling import Spellings
from sessionwatch.lessons.keys import KNOWN_KEYS, Role, keys_with
from sessionwatch.lessons.lesson import is_evidence

Fault = tuple[tuple[str | int, ...], str, str]  # the path to it, its cause and its remedy

_TOP_KEYS = Spellings(("schemaVersion", *FAMILIES))
_ENTRY_KEYS = Spellings(keys_with(Role.EXACT))
_NUMBERS = (("confidence", float, "0.7"), ("evidenceCount", int, "3"), ("priorCount", int, "3"))


def store_faults(document: Any) -> Iterator[Fault]:
    if not isinstance(document, dict):
        yield (), "is not a store of lessons", "It should hold schemaVersion, corrections, recoveries and workflows."
        return
    yield from _misspelt_keys(document, _TOP_KEYS, ())
    version = str(document.get("schemaVersion") or "2.0")
    if version.startswith("1"):
        remedy = "Rename the file, then run `sessionwatch import` on it."
        yield ("schemaVersion",), f"is a version {version} store", remedy
    elif version not in ("2", "2.0"):
        yield ("schemaVersion",), f"has schemaVersion {version}, and we know only 2.0", "Update sessionwatch."
    for family in FAMILIES:
        entries = document.get(family) or []
        if not isinstance(entries, list):
            yield (family,), f"{family} is not a list", "Start each lesson with `- `."
            continue
        for place, entry in enumerate(entries):
            yield from _entry_faults(entry, (family, place))


def _entry_faults(entry: Any, path: tuple[str | int, ...]) -> Iterator[Fault]:
    if not isinstance(entry, dict):
        yield path, "a lesson is not a mapping", "Give it keys such as trigger and action, or remove it."
        return
    yield from _misspelt_keys(entry, _ENTRY_KEYS, path)
    for key, convert, example in _NUMBERS:
        try:
            convert(entry.get(key) or 0)
        except (TypeError, ValueError, OverflowError):
            yield (*path, key), f"{key} is not a number", f"Write it like {example}."
    for key in ("reviewedOn", "approvedAt"):
        yield from _date_faults(entry, key, path)
    yield from _evidence_faults(entry, path)
    deliveries = entry.get("deliveries") or []
    if not isinstance(deliveries, list) or not all(map(_is_delivery, deliveries)):
        yield (*path, "deliveries"), "deliveries is malformed", "Remove it, and approve the lesson again."
    if entry.get("suggested") and not _is_delivery(entry["suggested"]):
        yield (*path, "suggested"), "suggested is not a delivery", "Remove it."


def _evidence_faults(entry: dict[str, Any], path: tuple[str | int, ...]) -> Iterator[Fault]:
    for key in ("evidence", "contradictions"):
        items = entry.get(key) or []
        has_sighting = isinstance(items, list) and any(is_evidence([item]) for item in items)
        if key == "evidence" and not has_sighting:  # another tool's notes
            continue
        if not is_evidence(items) or not all(isinstance(item.get("anchors") or [], list) for item in items):
            yield (*path, key), f"{key} is not a list of sessions", "Restore it from git, or remove it."
            continue
        for place, item in enumerate(items):
            yield from _date_faults(item, "date", (*path, key, place))


def _date_faults(fields: dict[str, Any], key: str, path: tuple[str | int, ...]) -> Iterator[Fault]:
    if fields.get(key) and not parse_day(fields[key]):
        yield (*path, key), f"{key} is not a date, or could be two ({fields[key]})", "Write it as YYYY-MM-DD."


def _misspelt_keys(fields: dict[Any, Any], known: Spellings, path: tuple[str | int, ...]) -> Iterator[Fault]:
    """Find keys in another letter case, which would pass as unknown while their values silently did not count."""
    for key in fields:
        if key in KNOWN_KEYS or not str(key).strip().isidentifier():  # such as another tool's `last-seen`
            continue
        right = known.of(key)
        if right is not None and right not in fields:
            yield (*path, key), f"{key!r} is not spelled as the store spells it", f"Did you mean {right}?"


def _is_delivery(item: object) -> bool:
    """Say whether it names a kind. The kind may be a newer release's."""
    form = item.get("as") if isinstance(item, dict) else item
    return isinstance(form, str) and bool(form.strip())
