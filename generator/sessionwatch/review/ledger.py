"""Turn the anchors that verdicts cite into sightings, and mark what an answer has reviewed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from sessionwatch.core import events
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.formats.dates import parse_day, today
from sessionwatch.lessons.evidence import Sighting
from sessionwatch.observe.log import safe_name
from sessionwatch.observe.reviews import load_review, save_review
from sessionwatch.review.backlog import Pending
from sessionwatch.review.notes import Note, Seen, Span, load_notes, reviewer, save_notes


class Cited(NamedTuple):
    """One moment that a verdict cites."""

    hash: str
    seen: Seen

    @property
    def sighting(self) -> Sighting:
        anchors = {self.hash, self.seen.origin} - {"", self.seen.session}
        return Sighting(self.seen.session, self.seen.date, frozenset(anchors))


def record_brief(project: Project, brief_id: str, sessions: Iterable[Pending]) -> None:
    note = Note({})
    for session in sessions:
        key, file = digest(session.id), session.main_file
        origin = digest(file.origin) if file.origin and not file.is_side_chain else ""
        programs = sorted({program for file in session.files for program in file.programs})
        note.sessions[key] = Span(_moment(file.started or session.ended), _moment(session.ended), programs)
        note.anchors[key] = Seen(key, origin, _day(session.ended))
        for item in session.candidates:
            seen = Seen(key, origin, _day(item.timestamp), _skill(item.skill), item.signature, item.programs)
            note.anchors[digest(item.anchor)] = seen
    save_notes(project, [(brief_id, note)])


class Ledger:
    def __init__(self, project: Project, brief_id: str) -> None:
        self.project = project
        self.brief_id = brief_id
        self.notes = load_notes(project)

    def knows(self, anchor: str) -> bool:
        return bool(self.moments(anchor))

    def moments(self, anchor: str) -> list[Cited]:
        key = digest(anchor)
        for note in self.notes.values():
            if key in note.anchors:
                return [Cited(key, note.anchors[key])]
        return []

    def mark_reviewed(self, credits: dict[Cited, list[str]]) -> None:
        """Marks all of the brief that was answered. `credits` holds every cited moment, with the lessons it is for."""
        marks: dict[str, dict[str, list[str]]] = {}
        spans: dict[str, Span] = {}
        for note in self._answered({cited.hash for cited in credits}):
            spans = note.sessions | spans
            for key, seen in note.anchors.items():
                marks.setdefault(seen.session, {})[key] = []
        for cited, lessons in credits.items():
            marks.setdefault(cited.seen.session, {})[cited.hash] = lessons
        for session, anchors in marks.items():
            review = load_review(self.project, session)
            review.count += 1
            review.anchors |= anchors
            if span := spans.get(session):
                review.started, review.ended, review.programs = span.started, span.ended, span.programs
            save_review(self.project, session, review)

    def _answered(self, cited: set[str]) -> list[Note]:
        """Returns the brief that the verdicts name, or else the newest that holds them, this session's first."""
        if self.brief_id:
            return [self.notes[self.brief_id]]
        ours = reviewer()
        notes = sorted(self.notes.values(), key=lambda note: note.reviewer != ours)
        for note in notes:
            if cited <= note.anchors.keys():
                return [note]
        return [next(note for note in notes if key in note.anchors) for key in cited]


def _skill(name: str) -> str:
    return name if safe_name(name) == name else ""


def _day(timestamp: str) -> str:
    return str(min(parse_day(timestamp) or today(), today()))


def _moment(timestamp: str) -> str:
    return timestamp[:32] if parse_day(timestamp) else events.timestamp()
