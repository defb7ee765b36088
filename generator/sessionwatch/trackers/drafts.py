"""Which proposals want a work item, what it would say, and whether the tracker has it already."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sessionwatch.core.project import Project
from sessionwatch.core.redaction import excerpt
from sessionwatch.core.startup import digest
from sessionwatch.lessons.lesson import PROPOSED, REJECTED, RETIRED, Lesson
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.proposals import Proposal

TAGS = ("ai-engineering", "instinct")
FINGERPRINT = "sessionwatch fingerprint"
MAX_TITLE_UNITS = 255  # Azure's limit, which counts UTF-16 units; GitHub's is 256
MAX_FIELD_CHARS = 1500  # so that a body stays under GitHub's 65,536 characters, even if every one is escaped

_FIELDS = ("Source", "Pattern", "Diagnostic", "Proposed fix", "Target", "LESSONS.md cross-ref")
_FINGERPRINTS = re.compile(rf"{FINGERPRINT}\W{{1,4}}([0-9a-f]{{12}})")


class Draft(NamedTuple):
    """A work item as plain, redacted text."""

    label: str
    title: str
    fields: dict[str, str]
    fingerprints: tuple[str, ...]  # its lesson's, then those of the lessons that were joined into it


class Item(NamedTuple):
    """A work item in the tracker."""

    ref: str
    url: str
    title: str
    body: str


class Drafts:
    """The project's proposals as they stand at this moment."""

    def __init__(self, project: Project) -> None:
        self.library = Library(project)
        self.lessons = {lesson.proposal: lesson for lesson in self.library if lesson.proposal}

    def waiting(self, labels: Collection[str] | None) -> list[Draft]:
        return [
            self.draft(proposal)
            for proposal in self.library.proposals
            if (proposal.status == PROPOSED if labels is None else proposal.label in labels)
            and not has_work_item(proposal)
            and not ((lesson := self._lesson(proposal)) and lesson.status in (REJECTED, RETIRED))
        ]

    def draft(self, proposal: Proposal) -> Draft:
        fields = {"Proposal": f"{proposal.label}: {proposal.title}", **{name: proposal.get(name) for name in _FIELDS}}
        fields = {name: _plain(value) for name, value in fields.items() if value}
        subject = fields.get("Diagnostic") or _plain(proposal.title) or proposal.label
        title = f"instinct: {excerpt(fields.get('Target', 'LESSONS.md'), 80)} - {subject}"
        return Draft(proposal.label, _fit(title), fields, self.fingerprints(proposal))

    def fingerprints(self, proposal: Proposal) -> tuple[str, ...]:
        """From the lesson's id, which teammates share and rewording keeps. Another tool's proposal has only text."""
        lesson = self._lesson(proposal)
        keys = [proposal.lesson or _gist(proposal.get("Pattern") or proposal.title or proposal.label)]
        keys += [lesson.id, *lesson.texts("aliases")] if lesson else []
        return tuple(digest(key, 12) for key in dict.fromkeys(keys))

    def duplicate(self, draft: Draft, items: Iterable[Item]) -> Item | None:
        """An item with its fingerprint or, unless that belongs to another of our proposals, with its title."""
        namesakes = []
        for item in items:
            marks = set(_FINGERPRINTS.findall(item.body))
            if marks.intersection(draft.fingerprints):
                return item
            if _gist(item.title) == _gist(draft.title):
                namesakes.append((item, marks))
        ours = (
            {mark for proposal in self.library.proposals for mark in self.fingerprints(proposal)} if namesakes else ()
        )
        return next((item for item, marks in namesakes if marks.isdisjoint(ours)), None)

    def _lesson(self, proposal: Proposal) -> Lesson | None:
        return self.library.get(proposal.lesson) if proposal.lesson else self.lessons.get(proposal.label)


def has_work_item(proposal: Proposal) -> bool:
    return proposal.get("Work item").lower() not in ("", "none", "-")


def _plain(markdown: str) -> str:
    """Undoes the one escape that proposals.md adds. A control character could end an argument."""
    return excerpt(re.sub(r"[\x00-\x08\x0e-\x1f\x7f]", "", markdown.replace("\\<", "<")), MAX_FIELD_CHARS)


def _fit(title: str) -> str:
    units = title.encode("utf-16-le", "replace")
    if len(units) <= 2 * MAX_TITLE_UNITS:
        return title
    return units[: 2 * (MAX_TITLE_UNITS - 1)].decode("utf-16-le", "ignore").rstrip() + "…"


def _gist(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))
