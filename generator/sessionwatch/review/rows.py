"""The rows of a brief: what was said or went wrong, and the existing lessons.

All of their text is redacted and cut short here.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import msgspec

from sessionwatch.core.candidates import CORRECTIONS, RECOVERIES, Candidate
from sessionwatch.core.redaction import for_sharing, line_for_sharing, pair_for_sharing
from sessionwatch.core.startup import digest
from sessionwatch.core.text import counted, shorten
from sessionwatch.detect.lines import GAP, gist
from sessionwatch.lessons.lesson import OBSERVED, PROPOSED, Lesson
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.matching import index_lessons
from sessionwatch.sessions.groups import Group

Item = TypeVar("Item")

MAX_MEMBERS = 10
MAX_PARTS = 4
CAME_BEFORE = ("agent did", "user stopped", "agent said", "command")  # labels of a candidate's context

_CANDIDATE_CHARS = 450
_PROMPT_CHARS = 270
_REQUEST_CHARS = 700  # a prompt may grow to this, so as to keep every sentence that asks for something
_BEFORE_CHARS = 48
_SURROUNDING_CHARS = 90
_DETAIL_CHARS = 200
_NAME_CHARS = 80
_LONGEST_SECRET = 4_000  # text is masked before it is cut, so this much more is read
_MOST_DETAILS = 6
_PART_CHARS = 100
_LEAD_IN_CHARS = 40  # kept before the place that a cut must not lose
_PLACE = re.compile(r"^[\w./\\-]{1,200}[:(]\d[\d:,)]*:? ")  # the file and line that an error opens with

_TRIGGER_CHARS = 120
_ACTION_CHARS = 240
_LEAST_ROW_CHARS = 40
_NEAREST = 4  # these are given in full, however many lessons there are


class Part(msgspec.Struct, omit_defaults=True):
    """Some members of a group, with an anchor that counts only them."""

    anchor: str
    members: int = 1
    excerpt: str = ""  # of one of them. The last part has none if it holds all the rest.


class PromptRow(msgspec.Struct, omit_defaults=True, kw_only=True):
    """Something that a person said. With `group`, it also stands for the like ones of other sessions."""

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
    parts: list[Part] = []  # if the members differ. The first holds the one that this row shows.
    shared: str = ""  # what the members have in common, where this one says more


class CandidateRow(PromptRow, kw_only=True):
    """What a detector singled out, with its surroundings."""

    family: str
    score: float
    timestamp: str
    fixed_by: tuple[str, ...] = ()


class LessonRow(msgspec.Struct, omit_defaults=True, rename="camel", kw_only=True):
    """An existing lesson. All are listed if they fit, since a repeat may share no word with its lesson."""

    id: str
    trigger: str = ""
    action: str
    evidence_count: int | None = None
    last_seen: str = ""
    status: str = ""  # empty while it is only observed
    forms: list[str] = msgspec.field(name="as", default_factory=list)
    suggested: str = ""


class RowMaker:
    """Writes paths in the project from its root, and masks secrets, home folders and e-mail addresses."""

    def __init__(self, root: str) -> None:
        self.root = root

    def prompt(self, candidate: Candidate) -> PromptRow:
        return PromptRow(
            anchor=candidate.anchor,
            session=candidate.session,
            excerpt=self._spoken(candidate.excerpt, _PROMPT_CHARS),
            before=self._line(candidate.before, _BEFORE_CHARS),
            skill=self._line(candidate.skill, _NAME_CHARS),
        )

    def candidate(self, candidate: Candidate) -> CandidateRow:
        if candidate.family == CORRECTIONS:
            text = self._spoken(candidate.excerpt, _CANDIDATE_CHARS)
            before = [line for line in candidate.context if line[0] in CAME_BEFORE]
            after = [line for line in candidate.context if line[0] not in CAME_BEFORE]
            context = self._details(before[-2:] + after[:1], _SURROUNDING_CHARS)
        else:
            text = self._ends(candidate.excerpt, _CANDIDATE_CHARS)
            context = self._attempts(candidate.context)
        return CandidateRow(
            anchor=candidate.anchor,
            session=candidate.session,
            excerpt=text,
            context=context,
            skill=self._line(candidate.skill, _NAME_CHARS),
            family=candidate.family,
            score=round(candidate.score, 2),
            timestamp=candidate.timestamp[:32],
            fixed_by=candidate.fixed_by,
        )

    def widen_to_group(
        self, row: PromptRow, speaker: Candidate, group: Group, in_doubt: list[Candidate]
    ) -> dict[str, list[Candidate]]:
        """Makes a member's row speak for its whole group. Returns the members by each anchor that counts several.

        Its parts are made of the members that are `in_doubt`.
        """
        row.group = group.anchor
        row.sessions = group.sessions
        row.members = _newest_of_each_session(group, speaker)
        if 2 * sum(member.skill == speaker.skill for member in group.members) < len(group.members):
            row.skill = ""
        if group.family != CORRECTIONS:
            speaker = group.lead
            row.excerpt = self._ends(group.wording, _CANDIDATE_CHARS)
            row.context = self._attempts(group.details) or row.context
        if group.family == RECOVERIES:
            row.shared = _common_words([self._masked(member.excerpt) for member in [speaker, *group.members]])
        elif not group.is_whole(speaker):
            row.shared = self._spoken(group.wording, _PROMPT_CHARS)
        return {group.anchor: group.members, **self._divide(row, speaker, group, in_doubt)}

    def _divide(
        self, row: PromptRow, shown: Candidate, group: Group, in_doubt: list[Candidate]
    ) -> dict[str, list[Candidate]]:
        """Gives the row its parts: the commonest wordings, and of those as common, the least like the one shown."""
        alike: dict[str, list[Candidate]] = {}
        for member in [shown, *(member for member in reversed(in_doubt) if member is not shown)]:
            text = " ".join([_PLACE.sub("", member.excerpt), *member.programs[-1:]])
            if len(in_doubt) <= MAX_PARTS:  # the same few words can mean one thing here and another there
                text += f" {member.before} {_command(member)}"
            alike.setdefault(re.sub(r"[\W\d]+", "", text).casefold(), []).append(member)
        first, *others = alike.values()
        if not others:
            return {}
        words = set(shown.excerpt.split())
        others.sort(key=lambda members: (-len(members), len(words.intersection(members[0].excerpt.split()))))
        rest = [member for members in others[MAX_PARTS - 1 :] for member in members]
        several = {}
        for members in filter(None, [first, *others[: MAX_PARTS - 1], rest]):
            part = Part(members[0].anchor, len(members))
            if len(members) > 1:
                part.anchor = "g-" + digest(" ".join(member.anchor for member in members))
                several[part.anchor] = members
            if members is not first and (members is not rest or len(others) == MAX_PARTS):
                part.excerpt = self._sample(members[0], group)
            row.parts.append(part)
        return several

    def _sample(self, member: Candidate, group: Group) -> str:
        if member.family == RECOVERIES:
            error = self._ends(_PLACE.sub("", member.excerpt), _PART_CHARS)
            return f"[{self._line(_command(member), _BEFORE_CHARS)}] {error}"
        text = self._masked(member.excerpt)
        text = _cut_to_show(text, text.find(self._masked(group.wording_of(member))), _PART_CHARS)
        if member.before and group.is_whole(member):
            return f"[{self._line(member.before, _BEFORE_CHARS)}] {text}"
        return text

    def _attempts(self, labelled: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
        """Returns a failed command and its fixes. Neither a mask nor a cut hides where they differ."""
        lines = self._details(labelled, _DETAIL_CHARS)
        labels = [label for label, _ in lines]
        if "command" in labels and "fix" in labels:
            first = dict(reversed(labelled))
            failed, fix = map(_one_line, pair_for_sharing(first["command"], first["fix"], self.root))
            differs_at = next((at for at, (one, other) in enumerate(zip(failed, fix)) if one != other), len(failed))
            for label, text in (("command", failed), ("fix", fix)):
                lines[labels.index(label)] = (label, _cut_to_show(text, differs_at, _DETAIL_CHARS))
        return lines

    def _spoken(self, text: str, limit: int) -> str:
        return shorten(gist(for_sharing(text, self.root), limit, _REQUEST_CHARS), _REQUEST_CHARS)

    def _line(self, text: str, limit: int) -> str:
        return shorten(self._masked(text[: limit + _LONGEST_SECRET]), limit)

    def _ends(self, text: str, limit: int) -> str:
        """Cuts the middle, since an error opens with what failed and ends with why."""
        whole = self._masked(text[: limit + _LONGEST_SECRET])
        return whole if len(whole) <= limit else shorten(whole, limit // 2) + whole[-(limit // 2) :]

    def _masked(self, text: str) -> str:
        return _one_line(for_sharing(text, self.root))

    def _details(self, labelled: Sequence[tuple[str, str]], limit: int) -> list[tuple[str, str]]:
        return [(label, self._line(text, limit)) for label, text in labelled if text.strip()][:_MOST_DETAILS]


def room_wanted(library: Library) -> int:
    """Returns about how many characters it takes to list every lesson."""
    return 240 * len(_with_text(library))


def lesson_rows(library: Library, subjects: list[str], room: int) -> list[LessonRow]:
    """Returns the fullest list that fits, nearest to `subjects` first. Far ones lose facts, then triggers."""
    rows = [_lesson_row(lesson, library) for lesson in _ranked(_with_text(library), subjects, room)]
    if size(rows) > room:
        rows[_NEAREST:] = [LessonRow(id=row.id, trigger=row.trigger, action=row.action) for row in rows[_NEAREST:]]
    if size(rows) > room:
        rows[_NEAREST:] = [LessonRow(id=row.id, action=row.action) for row in rows[_NEAREST:]]
    return first_that_fit(rows, room)


def left_out(library: Library, rows: list[LessonRow]) -> int:
    return len(_with_text(library)) - len(rows)


def lesson_lines(library: Library, rows: list[LessonRow]) -> list[str]:
    lines = [_lesson_line(row, is_near=number < _NEAREST) for number, row in enumerate(rows)]
    if missing := left_out(library, rows):
        lines.append(
            f"{counted(missing, 'more lesson')} did not fit; those nearest in words are above. Before you add one, "
            "look for it with `sessionwatch list --search WORD`, if you can run commands."
        )
    return ["", "## Existing lessons", *(lines or ["None yet."])]


def size(value: object) -> int:
    """Returns the length of a value in JSON, which is always longer than its text form."""
    return len(msgspec.json.encode(value).decode()) + 1


def first_that_fit(items: Iterable[Item], room: float, size_of: Callable[[Item], int] = size) -> list[Item]:
    """Returns the items before the first for which there is no room. Those after it are never asked for."""
    fitting = []
    for item in items:
        room -= size_of(item)
        if room < 0:
            break
        fitting.append(item)
    return fitting


def _one_line(text: str) -> str:
    """Line breaks stay visible, since in a command they matter."""
    return " ⏎ ".join(" ".join(line.split()) for line in text.split("\n") if line.strip())


def _cut_to_show(text: str, place: int, limit: int) -> str:
    if len(text) > limit and place > limit - _LEAD_IN_CHARS:
        text = f"{text[: _LEAD_IN_CHARS // 2]}{GAP}{text[place - _LEAD_IN_CHARS :]}"
    return shorten(text, limit)


def _command(candidate: Candidate) -> str:
    return dict(candidate.context).get("command", "")


def _common_words(errors: list[str]) -> str:
    """Returns the words that all of them have, which shows how little that may be, or "" if they do not differ."""
    common = set(errors[0].split()).intersection(*(error.split() for error in errors))
    if all(common.issuperset(error.split()) for error in errors):
        return ""
    words = " ".join(word if word in common else GAP for word in errors[0].split())
    return shorten(re.sub(f"{GAP}( {GAP})+", GAP, words), _PART_CHARS)


def _newest_of_each_session(group: Group, shown: Candidate) -> list[str]:
    by_session = {shown.session: shown.anchor}
    for member in reversed(group.members):
        by_session.setdefault(member.session, member.anchor)
    return list(by_session.values())[:MAX_MEMBERS]


def _with_text(library: Library) -> list[Lesson]:
    return [lesson for lesson in library if lesson.action]


def _ranked(lessons: list[Lesson], subjects: list[str], room: int) -> list[Lesson]:
    """Returns each subject's nearest lesson, then the others that are near, then the rest, last seen first."""
    near = index_lessons(lessons).nearest_to_any(subjects, 10)
    newest = sorted(lessons, key=lambda lesson: str(lesson.last_seen or ""), reverse=True)
    return list({lesson.id: lesson for lesson in [*near, *newest]}.values())[: max(room, 0) // _LEAST_ROW_CHARS]


def _lesson_row(lesson: Lesson, library: Library) -> LessonRow:
    status = lesson.status if library.store.get(lesson.id) else "archived"
    return LessonRow(
        id=lesson.id,
        trigger=line_for_sharing(lesson.trigger, library.project.root, _TRIGGER_CHARS),
        action=line_for_sharing(lesson.action, library.project.root, _ACTION_CHARS),
        evidence_count=lesson.count,
        last_seen=str(lesson.last_seen or ""),
        status="" if status == OBSERVED else status,
        forms=lesson.forms,
        suggested=lesson.suggestion.form if lesson.is_open and lesson.suggestion else "",
    )


def _lesson_line(row: LessonRow, *, is_near: bool) -> str:
    wording = " -> ".join(filter(None, [row.trigger, row.action]))
    if row.evidence_count is None or (row.status in ("", PROPOSED) and not is_near):
        return f"{row.id} {wording}"
    status = f"{row.status} as {'+'.join(row.forms)}" if row.forms else row.status
    facts = [counted(row.evidence_count, "session"), row.last_seen, status]
    if row.suggested:
        facts.append(f"{row.suggested}?")
    return f"{row.id} ({', '.join(filter(None, facts))}) {wording}"
