"""What has been judged on this machine, and what one answer to a brief adds to that."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sessionwatch.lessons.evidence import Sighting
from sessionwatch.lessons.library import Library
from sessionwatch.records.reviews import WRITTEN_RULES, Review, load_table, save_rows
from sessionwatch.review.brief import Occurrence, RuleSource, Shown, load_shown, reviewer

Credits = dict[str, list[str]]  # the hashes of anchors, each with the lessons that it counted for


class Judged:
    """What counted for a lesson that this checkout's store lacks, as on a discarded branch, is not judged.

    What is entered stays in memory until `save`.
    """

    def __init__(self, library: Library) -> None:
        self.project = library.project
        self.table = defaultdict(lambda: Review({}), load_table(self.project))
        self.reasons = self.table[WRITTEN_RULES].reasons
        self.alone: Credits = {}
        self.grouped: Credits = {}
        self._changed: set[str] = set()
        self._lessons: set[str] = set()
        self._evidence = {WRITTEN_RULES}  # a written rule needs no sighting
        for lesson in library:
            self._lessons.update([lesson.id, *lesson.aliases])
            for sighting in (*lesson.evidence, *lesson.contradictions):
                self._evidence.update(sighting.hashes)
        for name, row in self.table.items():
            self.alone |= self._standing(name, row.anchors)
            self.grouped |= self._standing(name, row.grouped)
        self._once_grouped = {key for row in self.table.values() for key in row.grouped}

    def is_counted(self, key: str) -> bool:
        """Says whether a member adds nothing new to its group."""
        return key in self.grouped or (key in self.alone and key not in self._once_grouped)

    def is_reviewed(self, session: str, until: str) -> bool:
        row = self.table.get(session)
        return bool(row and row.count and row.ended >= until)

    def lessons_of(self, key: str) -> list[str]:
        return list(dict.fromkeys([*self.alone.get(key, ()), *self.grouped.get(key, ())]))

    def enter(self, briefs: Sequence[Shown]) -> None:
        """Enters all that these briefs showed, as one review."""
        for shown in briefs:
            for key, occurrence in shown.anchors.items():
                self.enter_alone(occurrence.session, key)
            for key, occurrence in shown.members.items():
                self.enter_grouped(occurrence.session, key)
            for key in shown.rules:
                self.enter_alone(WRITTEN_RULES, key)
            for session, span in shown.sessions.items():
                row = self._row(session)
                row.started = span.started
                row.ended = max(row.ended, span.ended)
                row.programs = span.programs
        for session in {occurrence.session for shown in briefs for occurrence in shown.anchors.values()}:
            self._row(session).count += 1

    def enter_alone(self, row: str, key: str, *lessons: str) -> None:
        self._row(row).anchors[key] = _extend(self.alone, key, lessons)

    def enter_grouped(self, row: str, key: str, *lessons: str) -> None:
        self._row(row).grouped[key] = _extend(self.grouped, key, lessons)

    def explain_rule(self, key: str, reason: str) -> None:
        """Keeps the model's reason why no check can watch a written rule."""
        self.enter_alone(WRITTEN_RULES, key)
        self.reasons[key] = reason

    def save(self) -> None:
        save_rows(self.project, {name: self.table[name] for name in sorted(self._changed)})

    def _row(self, name: str) -> Review:
        self._changed.add(name)
        return self.table[name]

    def _standing(self, row: str, credits: Credits) -> Credits:
        return {key: lessons for key, lessons in credits.items() if not lessons or self._is_in_store(row, key, lessons)}

    def _is_in_store(self, row: str, key: str, lessons: list[str]) -> bool:
        return self._lessons.issuperset(lessons) and (key in self._evidence or row in self._evidence)


class Cited(NamedTuple):
    """One occurrence that a verdict cites."""

    hash: str
    at: Occurrence
    by_group: bool = False

    @property
    def sighting(self) -> Sighting:
        anchors = {self.hash, self.at.fork_root} - {"", self.at.session}
        return Sighting(self.at.session, self.at.date, frozenset(anchors))


class Answer:
    """Finds the anchors of one set of verdicts in this machine's briefs, and enters what they judged in the table."""

    def __init__(self, library: Library, brief_id: str) -> None:
        self.briefs = load_shown(library.project)
        self.judged = Judged(library)
        self._named = self.briefs.get(brief_id)
        self._cited: dict[str, Shown] = {}
        ours = reviewer()
        self._likeliest_first = sorted(
            self.briefs.values(), key=lambda shown: (shown is not self._named, shown.is_preview, shown.reviewer != ours)
        )

    def knows(self, anchor: str) -> bool:
        return self._find(anchor) is not None

    def cite(self, anchors: Iterable[str]) -> list[Cited]:
        """Returns the occurrences that these anchors name. A group gives one for each of its sessions and errors."""
        cited = []
        for key, shown in filter(None, map(self._find, anchors)):
            self._cited[key] = shown
            if key in shown.groups:
                cited += _one_for_each_session(shown, key)
            elif key not in shown.rules:
                cited.append(Cited(key, shown.anchors.get(key) or shown.members[key]))
        self.credit(cited)
        return cited

    def rules(self, anchors: Iterable[str]) -> dict[str, RuleSource]:
        found = filter(None, map(self._find, anchors))
        return {key: shown.rules[key] for key, shown in found if key in shown.rules}

    def credit(self, cited: Iterable[Cited], *lessons: str) -> None:
        for each in cited:
            if not each.by_group and each.hash in self._cited[each.hash].anchors:
                self.judged.enter_alone(each.at.session, each.hash, *lessons)
            if each.by_group or each.hash in self._cited[each.hash].members:
                self.judged.enter_grouped(each.at.session, each.hash, *lessons)

    @property
    def is_audit(self) -> bool:
        return any(shown.rules for shown in self._answered())

    def save(self) -> None:
        """Enters all that the answered brief showed, whether it was cited or not."""
        self.judged.enter(self._answered())
        self.judged.save()

    def _find(self, anchor: str) -> tuple[str, Shown] | None:
        for shown in self._likeliest_first:
            if key := shown.find(anchor.strip()):
                return key, shown
        return None

    def _answered(self) -> list[Shown]:
        """Returns the brief that the verdicts name, or else the newest that holds all that they cite."""
        if self._named:
            return [self._named]
        for shown in self._likeliest_first:
            if (self._cited or not shown.is_preview) and shown.names().issuperset(self._cited):
                return [shown]
        return list({id(shown): shown for shown in self._cited.values()}.values())


def _extend(credits: Credits, key: str, lessons: Iterable[str]) -> list[str]:
    credits[key] = list(dict.fromkeys([*credits.get(key, ()), *lessons]))
    return credits[key]


def _one_for_each_session(shown: Shown, group: str) -> list[Cited]:
    first: dict[tuple[str, str], Cited] = {}
    for key in shown.groups[group]:
        if member := shown.members.get(key):
            first.setdefault((member.session, member.signature), Cited(key, member, by_group=True))
    return list(first.values())
