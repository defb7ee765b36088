"""Which proposals want a work item, what it would say, and whether the tracker has it already."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sessionwatch.core.project import Project
from sessionwatch.core.redaction import line_for_sharing
from sessionwatch.core.startup import digest
from sessionwatch.core.text import cut_utf16, shorten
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
    """The project's proposals as they stand now."""

    def __init__(self, project: Project) -> None:
        self.root = project.root
        self.library = Library(project)
        self.lessons = {lesson.proposal: lesson for lesson in self.library if lesson.proposal}

    def waiting(self, labels: Collection[str] | None) -> list[Draft]:
        """Return drafts for the proposals with these labels, or for all that are open, unless they need none."""
        if labels is None:
            chosen = [proposal for proposal in self.library.proposals if proposal.status == PROPOSED]
        else:
            chosen = [proposal for proposal in self.library.proposals if proposal.label in labels]
        return [self.draft(proposal) for proposal in chosen if self._needs_item(proposal)]

    def draft(self, proposal: Proposal) -> Draft:
        fields = {"Proposal": self._plain(f"{proposal.label}: {proposal.title}")}
        fields |= {name: self._plain(proposal.get(name)) for name in _FIELDS if proposal.get(name)}
        subject = fields.get("Diagnostic") or self._plain(proposal.title) or proposal.label
        title = f"instinct: {shorten(fields.get('Target', 'LESSONS.md'), 80)} - {subject}"
        return Draft(proposal.label, cut_utf16(title, MAX_TITLE_UNITS), fields, self.fingerprints(proposal))

    def fingerprints(self, proposal: Proposal) -> tuple[str, ...]:
        """Return hashes of the lesson's ids, which teammates share. Another tool's proposal has only its text."""
        keys = [proposal.lesson or _gist(proposal.get("Pattern") or proposal.title or proposal.label)]
        if lesson := self._lesson(proposal):
            keys += [lesson.id, *lesson.aliases]
        return tuple(digest(key, 12) for key in dict.fromkeys(keys))

    def duplicate(self, draft: Draft, items: Iterable[Item]) -> Item | None:
        """Return an item with its fingerprint or, unless that belongs to another of our proposals, with its title."""
        namesakes = []
        for item in items:
            held = set(_FINGERPRINTS.findall(item.body))
            if held.intersection(draft.fingerprints):
                return item
            if _gist(item.title) == _gist(draft.title):
                namesakes.append((item, held))
        if not namesakes:
            return None
        ours = set().union(*map(self.fingerprints, self.library.proposals))
        return next((item for item, held in namesakes if held.isdisjoint(ours)), None)

    def _needs_item(self, proposal: Proposal) -> bool:
        lesson = self._lesson(proposal)
        return not proposal.work_item and (lesson is None or lesson.status not in (REJECTED, RETIRED))

    def _lesson(self, proposal: Proposal) -> Lesson | None:
        return self.library.get(proposal.lesson) if proposal.lesson else self.lessons.get(proposal.label)

    def _plain(self, markdown: str) -> str:
        """Return a field without the one escape that proposals.md adds, and without what must not be sent."""
        text = markdown[: MAX_FIELD_CHARS * 5].replace("\\<", "<")
        text = re.sub(r"[\x00-\x08\x0e-\x1f\x7f]", "", text)  # a control character could end an argument
        return line_for_sharing(text, self.root, MAX_FIELD_CHARS)


def _gist(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))
