"""From a stored delivery to its kind. What a newer release stored has no kind here, and so is never acted on."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from dataclasses import fields
from functools import cache
from importlib import import_module

from sessionwatch.checks.triggers import Trigger
from sessionwatch.core.text import shorten
from sessionwatch.deliver.kinds import KINDS
from sessionwatch.deliver.kinds.base import FileKind, Kind
from sessionwatch.lessons.delivery import Delivery
from sessionwatch.lessons.lesson import Lesson

# The first release stored any of these with any kind, and passed over those that the kind had no use for.
_PASSED_OVER = {"commands", "paths", "ask", "once", "signatures", "name", "external"}


@cache
def kinds() -> dict[str, type[Kind]]:
    """Return each kind by its name, from the gentlest to the firmest."""
    return {form: import_module(f"sessionwatch.deliver.kinds.{form}").KIND for form in KINDS}


def file_kinds() -> list[type[FileKind]]:
    return [kind for kind in kinds().values() if issubclass(kind, FileKind)]


def learned_globs() -> list[str]:
    """Return the globs, from the project's root, of the files that deliveries are."""
    return [kind.glob() for kind in file_kinds()]


def unknown_part(delivery: Delivery) -> str:
    """Return what this release does not know about a delivery, in words, or "" if it knows all."""
    kind = kinds().get(delivery.form)
    if kind is None:
        return f"a delivery of the kind {shorten(delivery.form, 40)!r}"
    known = _PASSED_OVER | {option.name for option in fields(kind)}
    for key in delivery.options:
        if key not in known:
            return f"a {delivery.form} with the key {shorten(str(key), 40)!r}"
    return kind.from_options(delivery.options).unknown_part()


def newer_deliveries(lessons: Iterable[Lesson]) -> list[str]:
    """Return a warning for each approved delivery that this release does not know."""
    warnings = []
    for lesson in lessons:
        for part in filter(None, map(unknown_part, lesson.deliveries)):
            warnings.append(f"{lesson.id} has {part}, which is kept but does not act. It needs a newer sessionwatch.")
    return list(dict.fromkeys(warnings))


def typed(deliveries: Iterable[Delivery]) -> list[Kind]:
    """Return those that this release knows, each as an instance of its kind."""
    return [kinds()[item.form].from_options(item.options) for item in deliveries if not unknown_part(item)]


def describe(delivery: Delivery) -> str:
    """Return what a delivery does, in plain sentences."""
    if part := unknown_part(delivery):
        return f"This is {part}, which needs a newer sessionwatch."
    return typed([delivery])[0].sentence()


def as_flags(delivery: Delivery) -> str:
    """Return the flags of `approve` that ask for a delivery, quoted for a shell."""
    words = ["--as", delivery.form]
    for known in typed([delivery]):
        words += known.arguments()
    return shlex.join(words)


def triggers_of(lesson: Lesson, deliveries: Iterable[Delivery] | None = None) -> list[Trigger]:
    """Return what the hook is given for these deliveries, or else for the lesson's own."""
    if deliveries is None:
        deliveries = lesson.deliveries
    return [entry for delivery in typed(deliveries) for entry in delivery.entries(lesson)]
