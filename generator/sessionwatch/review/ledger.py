"""Turn the anchors that verdicts cite into sightings and rules, and mark what an answer has reviewed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sessionwatch.core import local_state
from sessionwatch.lessons.evidence import Sighting
from sessionwatch.lessons.library import Library
from sessionwatch.records.reviews import load_review, save_review
from sessionwatch.review.audited import Judgement, save_judgements
from sessionwatch.review.marks import GROUPED, Credits, Marks, load_grouped
from sessionwatch.review.notes import BriefNote, RuleSource, Seen, find_key, load_notes, reviewer


class Cited(NamedTuple):
    """One moment that a verdict cites."""

    hash: str
    seen: Seen
    by_group: bool = False

    @property
    def sighting(self) -> Sighting:
        anchors = {self.hash, self.seen.origin} - {"", self.seen.session}
        return Sighting(self.seen.session, self.seen.date, frozenset(anchors))


class Ledger:
    """The briefs that this machine has made, for the time of one answer."""

    def __init__(self, library: Library, brief_id: str) -> None:
        self.project = library.project
        self.notes = load_notes(self.project)
        self.credits: dict[Cited, list[str]] = {}
        self.judgements: dict[str, Judgement] = {}
        self._marks = Marks(library)
        self._named = self.notes.get(brief_id)
        self._cited: dict[str, BriefNote] = {}
        ours = reviewer()
        self._likeliest_first = sorted(
            self.notes.values(), key=lambda note: (note is not self._named, note.is_preview, note.reviewer != ours)
        )

    def knows(self, anchor: str) -> bool:
        return self._find(anchor) is not None

    def moments(self, anchors: Iterable[str]) -> list[Cited]:
        """Returns the moments that these anchors name. A group gives one for each of its sessions and errors."""
        moments = []
        for key, note in filter(None, map(self._find, anchors)):
            self._cited[key] = note
            if key in note.groups:
                moments += _one_for_each_session(note, key)
            elif key not in note.rules:
                moments.append(Cited(key, note.anchors.get(key) or note.members[key]))
        return moments

    def rules(self, anchors: Iterable[str]) -> dict[str, RuleSource]:
        found = filter(None, map(self._find, anchors))
        return {key: note.rules[key] for key, note in found if key in note.rules}

    @property
    def answers_rules(self) -> bool:
        return any(note.rules for note in self._answered())

    def mark_reviewed(self) -> None:
        """Marks all of the brief that was answered, and notes which lessons each cited moment counted for."""
        answered = self._answered()
        self._mark_sessions(answered)
        self._mark_members(answered)
        shown = [key for note in answered for key in note.rules]
        if shown or self.judgements:
            save_judgements(self.project, shown, self.judgements)

    def _find(self, anchor: str) -> tuple[str, BriefNote] | None:
        for note in self._likeliest_first:
            if key := find_key(note, anchor.strip()):
                return key, note
        return None

    def _answered(self) -> list[BriefNote]:
        """Returns the brief that the verdicts name, or else the newest that holds all that they cite."""
        if self._named:
            return [self._named]
        for note in self._likeliest_first:
            if (self._cited or not note.is_preview) and note.names().issuperset(self._cited):
                return [note]
        return list({id(note): note for note in self._cited.values()}.values())

    def _mark_sessions(self, answered: list[BriefNote]) -> None:
        by_session: defaultdict[str, Credits] = defaultdict(dict)
        for note in answered:
            for key, seen in note.anchors.items():
                by_session[seen.session][key] = self._marks.alone.get(key, [])
        for cited, lessons in self.credits.items():
            if not cited.by_group and cited.hash in self._cited[cited.hash].anchors:
                by_session[cited.seen.session][cited.hash] = _both(self._marks.alone.get(cited.hash, []), lessons)
        for session, anchors in by_session.items():
            review = load_review(self.project, session)
            review.count += 1
            review.anchors |= anchors
            for span in filter(None, (note.sessions.get(session) for note in answered)):
                review.started = span.started
                review.ended = max(review.ended, span.ended)
                review.programs = span.programs
            save_review(self.project, session, review)

    def _mark_members(self, answered: list[BriefNote]) -> None:
        members = {key: seen for note in answered for key, seen in note.members.items()}
        credits: defaultdict[str, list[str]] = defaultdict(list)
        for cited, lessons in self.credits.items():
            if cited.by_group or cited.hash in self._cited[cited.hash].members:
                members[cited.hash] = cited.seen
                credits[cited.hash] += lessons
        if not members:
            return
        grouped = load_grouped(self.project)
        for key, seen in members.items():
            grouped.setdefault(seen.session, {})[key] = _both(self._marks.grouped.get(key, []), credits[key])
        local_state.save(self.project, GROUPED, grouped)


def _one_for_each_session(note: BriefNote, group: str) -> list[Cited]:
    first: dict[tuple[str, str], Cited] = {}
    for key in note.groups[group]:
        if seen := note.members.get(key):
            first.setdefault((seen.session, seen.signature), Cited(key, seen, by_group=True))
    return list(first.values())


def _both(earlier: list[str], later: list[str]) -> list[str]:
    return list(dict.fromkeys([*earlier, *later]))
