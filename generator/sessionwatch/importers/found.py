"""What a reader finds in a file, and how that becomes a lesson of ours."""

import re
import textwrap
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from sessionwatch.core.redaction import MASK, line_for_sharing
from sessionwatch.core.text import MAX_FIELD_CHARS, counted, shorten
from sessionwatch.lessons.fields import MAX_STEPS
from sessionwatch.lessons.lesson import MAX_TITLE_CHARS, Lesson, new_lesson

MAX_STEP_CHARS = 300

_LABELS = ("title", "name", "relatedSkill")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])")
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


class Omission(NamedTuple):
    """Something in a file that was not carried over. Line 0 is the file as a whole."""

    file: str
    line: int
    reason: str


@dataclass
class Found:
    """One lesson in the source's own words: not yet redacted, and of any length."""

    file: str
    line: int
    family: str
    texts: dict[str, str]  # by the store's keys; trigger and action are required
    steps: list[str] = field(default_factory=list)
    count: int = 1
    last_seen: date | None = None
    former_ids: tuple[str, ...] = ()  # what a store would have called it
    is_prose: bool = False  # the source has no trigger of its own, so the one in `texts` is our guess
    dropped: list[str] = field(default_factory=list)  # its parts that a lesson has no room for

    def as_lesson(self, today: date, root: str) -> tuple[Lesson, list[str]]:
        """The lesson, redacted and within the store's limits, and all that it lacks of the source."""
        dropped = list(self.dropped)
        texts = {key: _clean(text, root) for key, text in self.texts.items()}
        texts["action"], *overflow = _pieces(texts["action"], MAX_FIELD_CHARS) or [""]
        steps = []
        for step in (*overflow, *self.steps):
            steps += _pieces(_clean(step, root), MAX_STEP_CHARS)
        if any(MASK in text for text in (*texts.values(), *steps)):
            dropped.append("what looks like a secret or an e-mail address")
        if len(steps) > MAX_STEPS:
            dropped.append(f"{counted(len(steps) - MAX_STEPS, 'step')} past the first {MAX_STEPS}")
        fields: dict[str, Any] = {}
        for key, text in texts.items():
            fields[key] = shorten(text, MAX_TITLE_CHARS if key in _LABELS else MAX_FIELD_CHARS)
            if fields[key] != text:
                dropped.append(f"the end of its {key}")
        seen = self.last_seen and f"{min(self.last_seen, today)}T00:00:00Z"
        lesson = new_lesson(self.family, today, **fields, steps=steps[:MAX_STEPS], priorCount=self.count, lastSeen=seen)
        return lesson.with_evidence(), dropped

    @property
    def is_complete(self) -> bool:
        return all(_CONTROLS.sub("", self.texts.get(key, "")).strip() for key in ("trigger", "action"))


Reading = list[Found | Omission]


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence]


def _clean(text: str, root: str) -> str:
    limit = MAX_FIELD_CHARS + MAX_STEPS * MAX_STEP_CHARS + 1000
    return line_for_sharing(_CONTROLS.sub("", text[: 4 * limit]), root, limit)


def _pieces(text: str, limit: int) -> list[str]:
    """`text` in pieces of at most `limit` characters, divided between sentences where that can be done."""
    if len(text) <= limit:
        return [text] if text else []
    pieces: list[str] = []
    for part in (part for sentence in sentences(text) for part in textwrap.wrap(sentence, limit)):
        if pieces and len(pieces[-1]) + len(part) < limit:
            pieces[-1] += f" {part}"
        else:
            pieces.append(part)
    return pieces
