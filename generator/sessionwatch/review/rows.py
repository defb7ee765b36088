"""The rows of a brief. All of their text is redacted and cut short here."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import msgspec

from sessionwatch.core.candidates import CORRECTIONS, Candidate
from sessionwatch.core.redaction import for_sharing
from sessionwatch.core.text import shorten
from sessionwatch.detect.lines import gist
from sessionwatch.sessions.groups import Group
from sessionwatch.sessions.scan import Session

MAX_MEMBERS = 10
CAME_BEFORE = ("agent did", "user stopped", "agent said", "command")  # labels of a moment's context

_CANDIDATE_CHARS = 450
_PROMPT_CHARS = 320
_BEFORE_CHARS = 48
_SURROUNDING_CHARS = 110
_DETAIL_CHARS = 200
_NAME_CHARS = 80
_LONGEST_SECRET = 4_000  # text is masked before it is cut, so this much more is read
_MOST_DETAILS = 6


class SessionRow(msgspec.Struct):
    id: str
    path: str
    host: str
    prompts: int
    tool_calls: int
    failures: int
    hidden_failures: int
    skipped_lines: int
    date: str
    current: bool


class PromptRow(msgspec.Struct, omit_defaults=True, kw_only=True):
    """Something that a person said. With `group`, it also stands for the like moments of other sessions."""

    anchor: str
    session: str
    excerpt: str
    before: str = ""  # what the agent had just done
    context: list[tuple[str, str]] = []
    skill: str = ""
    reviewed: bool = False
    counted_for: list[str] = []
    group: str = ""
    sessions: int = 1
    members: list[str] = []
    shared: str = ""  # what the members have in common, where this one says more


class CandidateRow(PromptRow, kw_only=True):
    """A moment that a detector singled out, with its surroundings."""

    family: str
    score: float
    timestamp: str
    fixed_by: tuple[str, ...] = ()


def session_row(file: Session, ended: str, is_current: bool) -> SessionRow:
    return msgspec.convert({**file.as_json(), "date": ended[:10], "current": is_current}, SessionRow)


class RowMaker:
    """Writes paths in the project from its root, and masks secrets, home folders and e-mail addresses."""

    def __init__(self, root: str) -> None:
        self.root = root

    def prompt(self, moment: Candidate) -> PromptRow:
        return PromptRow(
            anchor=moment.anchor,
            session=moment.session,
            excerpt=self._spoken(moment.excerpt, _PROMPT_CHARS),
            before=self._line(moment.before, _BEFORE_CHARS),
            skill=self._line(moment.skill, _NAME_CHARS),
        )

    def candidate(self, moment: Candidate) -> CandidateRow:
        if moment.family == CORRECTIONS:
            text = self._spoken(moment.excerpt, _CANDIDATE_CHARS)
            context = self._details(_nearest(moment.context), _SURROUNDING_CHARS)
        else:
            text = self._line(moment.excerpt, _CANDIDATE_CHARS)
            context = self._details(moment.context, _DETAIL_CHARS)
        return CandidateRow(
            anchor=moment.anchor,
            session=moment.session,
            excerpt=text,
            context=context,
            skill=self._line(moment.skill, _NAME_CHARS),
            family=moment.family,
            score=round(moment.score, 2),
            timestamp=moment.timestamp[:32],
            fixed_by=moment.fixed_by,
        )

    def widen_to_group(self, row: PromptRow, moment: Candidate, group: Group) -> None:
        """Makes the row of `moment` speak for its whole group."""
        row.group = group.anchor
        row.sessions = group.sessions
        row.members = _newest_of_each_session(group, moment)
        if 2 * sum(member.skill == moment.skill for member in group.members) < len(group.members):
            row.skill = ""
        if group.family == CORRECTIONS:
            row.context = row.context + self._details(group.details, _SURROUNDING_CHARS)
            if not group.is_whole(moment):
                row.shared = self._spoken(group.wording, _PROMPT_CHARS)
        else:
            row.excerpt = self._line(group.wording, _CANDIDATE_CHARS)
            row.context = self._details(group.details, _DETAIL_CHARS) or row.context

    def _spoken(self, text: str, limit: int) -> str:
        return shorten(gist(for_sharing(text, self.root), limit), limit)

    def _line(self, text: str, limit: int) -> str:
        """Line breaks stay visible, since in a command they matter."""
        masked = for_sharing(text[: limit + _LONGEST_SECRET], self.root)
        return shorten(" ⏎ ".join(line for line in masked.split("\n") if line.strip()), limit)

    def _details(self, labelled: Iterable[tuple[str, str]], limit: int) -> list[tuple[str, str]]:
        return [(label, self._line(text, limit)) for label, text in labelled if text.strip()][:_MOST_DETAILS]


def size(value: object) -> int:
    """Returns the length of a value in JSON, which is always longer than its text form."""
    return len(msgspec.json.encode(value).decode()) + 1


def _newest_of_each_session(group: Group, shown: Candidate) -> list[str]:
    by_session = {shown.session: shown.anchor}
    for member in reversed(group.members):
        by_session.setdefault(member.session, member.anchor)
    return list(by_session.values())[:MAX_MEMBERS]


def _nearest(context: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Returns what came before a prompt, and the first line of what followed."""
    before = [line for line in context if line[0] in CAME_BEFORE]
    after = [line for line in context if line[0] not in CAME_BEFORE]
    return before + after[:1]
