"""All that can be wrong in a store. Every read refuses what is fatal, and `validate` shows the rest too."""

from collections.abc import Iterator
from datetime import timedelta
from difflib import get_close_matches
from typing import Any, NamedTuple

from sessionwatch.core.candidates import FAMILIES
from sessionwatch.formats.spelling import Spellings, parse_day, today
from sessionwatch.lessons.fields import KNOWN_KEYS, Role, keys_with
from sessionwatch.lessons.lesson import REJECTED, RETIRED, is_evidence

FATAL, FLAW, HINT = "fatal", "flaw", "hint"

_TOP_KEYS = Spellings(("schemaVersion", *FAMILIES))
_ENTRY_KEYS = Spellings(keys_with(Role.EXACT))
_NUMBERS = (("confidence", float, "0.7"), ("evidenceCount", int, "3"), ("priorCount", int, "3"))
_TEXTS = frozenset(keys_with(Role.WORDS | Role.LEARNED | Role.LABEL)) - {"steps"}

Place = tuple[str | int, ...]


class Fault(NamedTuple):
    place: Place
    cause: str
    remedy: str
    weight: str = FATAL


def store_faults(document: Any) -> Iterator[Fault]:
    if not isinstance(document, dict):
        remedy = "It should hold schemaVersion, corrections, recoveries and workflows."
        yield Fault((), "is not a store of lessons", remedy)
        return
    yield from _top_faults(document)
    ids = set()
    for family in FAMILIES:
        entries = document.get(family) or []
        if not isinstance(entries, list):
            yield Fault((family,), f"{family} is not a list", "Start each lesson with `- `.")
            continue
        for number, entry in enumerate(entries):
            place = (family, number)
            if not isinstance(entry, dict):
                yield Fault(place, "a lesson is not a mapping", "Give it a trigger and an action, or remove it.")
                continue
            for faults_of in (_word_faults, _number_faults, _time_faults, _evidence_faults, _delivery_faults):
                yield from faults_of(entry, place)
            if entry.get("id") and str(entry["id"]) in ids:
                yield Fault((*place, "id"), f"the id {entry['id']} is used twice", "Run `sessionwatch resolve`.", FLAW)
            ids.add(str(entry.get("id")))


def _top_faults(document: dict[Any, Any]) -> Iterator[Fault]:
    yield from _misspelt_keys(document, _TOP_KEYS, ())
    version = str(document.get("schemaVersion") or "2.0")
    if version.startswith("1"):
        remedy = "Rename the file, then run `sessionwatch import` on it."
        yield Fault(("schemaVersion",), f"is a version {version} store", remedy)
    elif version not in ("2", "2.0"):
        yield Fault(("schemaVersion",), f"has schemaVersion {version}, and we know only 2.0", "Update sessionwatch.")
    for key in document:
        near = get_close_matches(str(key), FAMILIES, 1, 0.8)
        if near and key not in _TOP_KEYS:
            yield Fault((key,), f"{key!r} is not a family, so it is not read", f"Did you mean {near[0]}?", HINT)


def _word_faults(entry: dict[str, Any], place: Place) -> Iterator[Fault]:
    yield from _misspelt_keys(entry, _ENTRY_KEYS, place)
    for key, value in entry.items():
        if key in _TEXTS and isinstance(value, (list, dict)):
            yield Fault((*place, key), f"{key} has the wrong type", "Make it text.", FLAW)
    # ai-engineering's hook writes a key and guidance instead, and a tombstone may have no words at all.
    if "key" in entry or "guidance" in entry or entry.get("status") in (REJECTED, RETIRED):
        return
    for key in ("trigger", "action"):
        if key not in entry and key not in map(_ENTRY_KEYS.of, entry):
            yield Fault((*place, key), f"{key} is missing", "Add it.", FLAW)


def _number_faults(entry: dict[str, Any], place: Place) -> Iterator[Fault]:
    for key, convert, example in _NUMBERS:
        try:
            number = convert(entry.get(key) or 0)
        except (TypeError, ValueError, OverflowError):
            yield Fault((*place, key), f"{key} is not a number", f"Write it like {example}.")
            continue
        if number < 0:
            yield Fault((*place, key), f"{key} is out of range", "The minimum is 0.", FLAW)
        elif key == "confidence" and number > 1:
            yield Fault((*place, key), f"{key} is out of range", "The maximum is 1.", FLAW)


def _time_faults(entry: dict[str, Any], place: Place) -> Iterator[Fault]:
    for key, weight in (("reviewedOn", FATAL), ("approvedAt", FATAL), ("lastSeen", FLAW), ("lastSeenAt", FLAW)):
        yield from _date_faults(entry, key, place, weight)
    approved = parse_day(entry.get("approvedAt"))
    if approved and approved > today() + timedelta(days=1):
        remedy = "The clock was probably wrong. Set it to when the lesson was approved."
        yield Fault((*place, "approvedAt"), "approvedAt lies in the future", remedy, FLAW)


def _evidence_faults(entry: dict[str, Any], place: Place) -> Iterator[Fault]:
    for key in ("evidence", "contradictions"):
        items = entry.get(key) or []
        has_sighting = isinstance(items, list) and any(is_evidence([item]) for item in items)
        if key == "evidence" and not has_sighting:  # another tool's data
            continue
        if not is_evidence(items) or not all(isinstance(item.get("anchors") or [], list) for item in items):
            yield Fault((*place, key), f"{key} is not a list of sessions", "Restore it from git, or remove it.")
            continue
        for number, item in enumerate(items):
            yield from _date_faults(item, "date", (*place, key, number), FATAL)


def _delivery_faults(entry: dict[str, Any], place: Place) -> Iterator[Fault]:
    """Find what names no kind of delivery. What a kind's options may hold is for `deliver` to say."""
    deliveries = entry.get("deliveries") or []
    if not isinstance(deliveries, list) or not all(map(_is_delivery, deliveries)):
        yield Fault((*place, "deliveries"), "deliveries is malformed", "Remove it, and approve the lesson again.")
    if entry.get("suggested") and not _is_delivery(entry["suggested"]):
        yield Fault((*place, "suggested"), "suggested is not a delivery", "Remove it.")


def _date_faults(fields: dict[str, Any], key: str, place: Place, weight: str) -> Iterator[Fault]:
    if fields.get(key) and not parse_day(fields[key]):
        cause = f"{key} is not a date, or could be two ({fields[key]})"
        yield Fault((*place, key), cause, "Write it as YYYY-MM-DD.", weight)


def _misspelt_keys(fields: dict[Any, Any], known: Spellings, place: Place) -> Iterator[Fault]:
    """Find keys in another letter case, which would pass as unknown while their values silently did not count."""
    for key in fields:
        if key in KNOWN_KEYS or not str(key).strip().isidentifier():  # such as another tool's `last-seen`
            continue
        right = known.of(key)
        if right not in fields:
            yield Fault((*place, key), f"{key!r} is not spelled as the store spells it", f"Did you mean {right}?")


def _is_delivery(item: object) -> bool:
    """Say whether it names a kind. The kind may be a newer release's."""
    form = item.get("as") if isinstance(item, dict) else item
    return isinstance(form, str) and bool(form.strip())
