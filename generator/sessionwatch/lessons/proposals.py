"""proposals.md, and which lessons enter it. People edit it too, so we append sections and change single lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sessionwatch.core.conflicts import refuse_conflicts
from sessionwatch.core.files import write_text
from sessionwatch.core.text import shorten
from sessionwatch.lessons.lesson import OBSERVED, PROPOSED, Lesson
from sessionwatch.lessons.lessons_md import WrittenLessons
from sessionwatch.lessons.matching import terms
from sessionwatch.lessons.store import Store

PREAMBLE = "# Proposals\n\nLessons that keep coming back. Decide on them with `sessionwatch approve`.\n"
WORK_ITEM_CREATED = "work-item-created"
COMBINED = "combined with"
TITLE = "title"

_HEADING = re.compile(
    r"^ *#{2,3}[ \t\xa0]+PROP-(\d{1,9})\b[ \t\xa0]*[:—–-]?[ \t\xa0]*(.*)$", re.MULTILINE | re.IGNORECASE
)
_FIELD = re.compile(
    r"^[ \t\xa0]*[-*+][ \t\xa0]+\*\*([^*\n]+?)(?:\*\*[ \t\xa0]*:|:\*\*)[ \t\xa0]*"
    r"(.*(?:\n[ \t\xa0]+(?![-*+] \*\*)\S.*)*)$",  # a value may be wrapped
    re.MULTILINE,
)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)


@dataclass(eq=False)
class Proposal:
    """One section, from its heading to the next proposal's."""

    text: str

    @property
    def number(self) -> int:
        return int(self._heading[1])

    @property
    def label(self) -> str:
        return label_for(self.number)

    @property
    def title(self) -> str:
        return self._heading[2].strip()

    @property
    def lesson(self) -> str:
        """The id of its lesson; empty in a proposal that another tool wrote."""
        return self.get("Lesson")

    @property
    def status(self) -> str:
        return self.get("Status").lower()

    @property
    def work_item(self) -> str:
        """Its work item's reference, or "" if it has none."""
        reference = self.get("Work item")
        return "" if reference.lower() in ("none", "-") else reference

    def get(self, name: str) -> str:
        field = self._field(name)
        return " ".join(field[2].split()) if field else ""

    def set(self, name: str, value: str) -> None:
        if field := self._field(name):
            gap = "" if self.text[field.start(2) - 1].isspace() else " "
            self._put(field.span(2), gap + value)
        else:
            last = max((field.end() for field in _FIELD.finditer(self.text)), default=self._heading.end())
            self._put((last, last), f"\n- **{name}**: {value}")

    def follow(self, old: Lesson, new: Lesson) -> None:
        """Take a lesson's new wording wherever the section still has the old."""
        if self.title == inert(old.title):
            self._put(self._heading.span(2), inert(new.title))
        for (name, before), after in zip(proposal_fields(old).items(), proposal_fields(new).values()):
            if self.get(name) == before:
                self.set(name, after)

    def erase_text(self) -> None:
        kept = {name: self.get(name) for name in ("Status", "Lesson", "Work item") if self.get(name)}
        blank_lines = self.text[len(self.text.rstrip("\n")) + 1 :]
        self.text = _section(self.number, "(text erased)", kept) + blank_lines

    def renumber(self, number: int) -> None:
        self._put(self._heading.span(1), f"{number:03d}")

    def _put(self, span: tuple[int, int], text: str) -> None:
        self.text = self.text[: span[0]] + text + self.text[span[1] :]

    @property
    def _heading(self) -> re.Match[str]:
        heading = _HEADING.match(self.text)
        assert heading
        return heading

    def _field(self, name: str) -> re.Match[str] | None:
        return next((field for field in _FIELD.finditer(self.text) if _field_name(field[1]) == _field_name(name)), None)


class Proposals:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = refuse_conflicts(text, path)
        uncommented = _COMMENT.sub(lambda comment: re.sub(".", " ", comment[0]), text)  # with every offset kept
        starts = [
            heading.start() for heading in _HEADING.finditer(uncommented) if _HEADING.match(text, heading.start())
        ]
        self.preamble = text[: starts[0]] if starts else text
        self.sections = [Proposal(text[start:end]) for start, end in zip(starts, [*starts[1:], len(text)])]

    def __iter__(self) -> Iterator[Proposal]:
        return iter(self.sections)

    def of(self, lesson: Lesson) -> Proposal | None:
        """Return its own proposal, which may be one that another tool wrote and the lesson took over."""
        return next((proposal for proposal in self.all_of(lesson) if proposal.lesson in (lesson.id, "")), None)

    def all_of(self, lesson: Lesson) -> list[Proposal]:
        """Return its own, and those of the lessons that were joined into it."""
        ids = (lesson.id, *lesson.aliases)
        return [item for item in self if item.lesson in ids or (not item.lesson and item.label == lesson.proposal)]

    def highest_number(self) -> int:
        return max((proposal.number for proposal in self), default=0)

    def append(self, proposal: Proposal) -> Proposal:
        if self.sections:
            self.sections[-1].text += _gap_after(self.sections[-1].text)
        else:
            if not self.preamble.strip():
                self.preamble = PREAMBLE
            self.preamble += _gap_after(self.preamble)
        self.sections.append(proposal)
        return proposal

    def render(self) -> str:
        return self.preamble + "".join(proposal.text for proposal in self)

    def save(self) -> bool:
        """Write the file if anything changed, and say whether it did. Hold the project's lock."""
        text = self.render()
        if text == self.text:
            return False
        self.text = text
        return write_text(self.path, text)


def read_line(line: str, *, is_first: bool) -> tuple[str, str]:
    """Return a field's name, in lower case, and its value. The heading's name is TITLE, and prose has none."""
    if is_first and (heading := _HEADING.match(line.lstrip("\n"))):
        return TITLE, heading[2].strip()
    field = _FIELD.search(line)
    return (_field_name(field[1]), field[2].strip()) if field else ("", line.strip())


def _field_name(written: str) -> str:
    return " ".join(written.lower().split())


def label_for(number: int) -> str:
    return f"PROP-{number:03d}"


def draft(lesson: Lesson, number: int) -> Proposal:
    return Proposal(
        _section(number, inert(lesson.title), {"Status": PROPOSED, **proposal_fields(lesson), "Lesson": lesson.id})
    )


def _section(number: int, title: str, fields: dict[str, str]) -> str:
    return f"## {label_for(number)}: {title}\n\n" + "".join(
        f"- **{name}**: {value}\n" for name, value in fields.items()
    )


def proposal_fields(lesson: Lesson) -> dict[str, str]:
    """Return the fields of a proposal that come from its lesson."""
    usual_target = f"SKILL.md ({lesson.related_skill})" if lesson.related_skill else "LESSONS.md"
    fields = {
        "Source": f"{lesson.family} instinct, confidence {lesson.confidence}, evidence {lesson.count}",
        "Pattern": lesson.pattern,
        "Diagnostic": lesson.diagnostic or lesson.trigger,
        "Proposed fix": lesson.proposed_fix or lesson.action,
        "Target": lesson.target or usual_target,
        "LESSONS.md cross-ref": lesson.cross_ref or "none",
    }
    return {name: inert(value) for name, value in fields.items()}


def inert(text: str) -> str:
    """Return one line of Markdown that opens no HTML tag or comment. Code spans are left as they are."""
    line = shorten(text, 2000).replace("<!--", "<! --")
    return re.sub(r"(`+)[^`]+\1|<(?=[A-Za-z/!?])", lambda match: match[0] if match[1] else "\\<", line)


def _gap_after(text: str) -> str:
    if text.endswith("\n\n"):
        return ""
    return "\n" if text.endswith("\n") else "\n\n"


def evaluate(store: Store, proposals: Proposals, written: WrittenLessons) -> list[Lesson]:
    """Return the lessons that are newly proposed. The store and the proposals change only in memory.

    Save the proposals first: a crash in between then heals.
    """
    proposed = []
    ours = {proposal.lesson: proposal for proposal in proposals}
    theirs = {tuple(terms(proposal.get("Pattern"))): proposal for proposal in proposals if not proposal.lesson}
    theirs.pop((), None)
    number = max([proposals.highest_number(), *(_number(lesson.proposal) for lesson in store)])
    for lesson in store:
        if lesson.status != OBSERVED or not lesson.qualifies:
            continue
        proposal = ours.get(lesson.id)
        if proposal is None:
            if taken_over := theirs.pop(tuple(terms(lesson.pattern)), None):
                store.put(lesson.changed(status=PROPOSED, proposal=taken_over.label))
                continue
            if written.heading_for(lesson):
                continue
            number += 1
            proposal = proposals.append(draft(lesson, number))
            if not (written.is_in_use or lesson.target or lesson.related_skill):
                proposal.set("Target", ".claude/rules")
        proposed.append(store.put(lesson.changed(status=PROPOSED, proposal=proposal.label)))
    return proposed


def _number(label: str) -> int:
    digits = label.removeprefix("PROP-")
    return int(digits) if digits.isdecimal() else 0
