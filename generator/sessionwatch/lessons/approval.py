"""An approval is of a wording. `approvedWording` holds two digests: of the lesson's statement, and of its details."""

from __future__ import annotations

import json
from collections.abc import Iterator
from unicodedata import normalize

from sessionwatch.core.startup import digest
from sessionwatch.lessons.fields import Role, keys_with
from sessionwatch.lessons.lesson import APPROVED, Lesson

_DIGEST_CHARS = 10
_STATEMENT, _DETAILS = 0, 1


def with_approved_wording(lesson: Lesson) -> Lesson:
    """Return a copy that records its present words as approved."""
    return lesson.changed(approvedWording="-".join(map(_digest, _parts(lesson))))


def has_approved_wording(lesson: Lesson, *, with_details: bool) -> bool:
    """Say whether its words are those that were approved. Only some deliveries show the details, such as the title."""
    return _is_approved(lesson, _STATEMENT) and (not with_details or _is_approved(lesson, _DETAILS))


def with_approval_of(merged: Lesson, *sides: Lesson) -> Lesson:
    """Return a merged lesson whose approval covers those of its words that a side had approved, and no others."""
    if merged.status != APPROVED:
        return merged
    approving = [side for side in sides if side.status == APPROVED]
    statement, _, details = merged.approved_wording.partition("-")
    digests = [statement, details]
    for place, texts in enumerate(_parts(merged)):
        approved = [_parts(side)[place] for side in approving if _is_approved(side, place)]
        if all(any(other[number] == text for other in approved) for number, text in enumerate(texts)):
            digests[place] = _digest(texts)
    return merged.changed(approvedWording="-".join(digests)) if all(digests) else merged


def in_each_spelling(lesson: Lesson) -> Iterator[Lesson]:
    """Yield it as it stands, then with its accents composed and apart. An editor may have saved it either way."""
    yield lesson
    for form in ("NFC", "NFD"):
        texts = {key: normalize(form, lesson.text(key)) for key in keys_with(Role.WORDS) if key != "steps"}
        yield lesson.changed(**texts, steps=[normalize(form, step) for step in lesson.steps])


def _is_approved(lesson: Lesson, place: int) -> bool:
    recorded = lesson.approved_wording.split("-")[place : place + 1]
    return any(recorded == [_digest(_parts(spelled)[place])] for spelled in in_each_spelling(lesson))


def _parts(lesson: Lesson) -> tuple[list[str], list[str]]:
    """Return the texts of its statement, and those of its details."""
    statement = [lesson.trigger, lesson.action, json.dumps([step.split() for step in lesson.steps])]
    return statement, [lesson.text("title"), lesson.pattern, lesson.diagnostic, lesson.verify]


def _digest(texts: list[str]) -> str:
    """Return a digest that folding a line of YAML does not change."""
    return digest(json.dumps([text.split() for text in texts]), _DIGEST_CHARS)
