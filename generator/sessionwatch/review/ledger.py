"""What each brief showed, as hashes. `apply` checks anchors against it, and takes from it all that must be exact."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from sessionwatch.core import events, local_state
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.formats.dates import parse_day, today
from sessionwatch.hosts.transcripts import current_sessions
from sessionwatch.lessons.evidence import Sighting
from sessionwatch.observe.log import safe_name
from sessionwatch.observe.reviews import load_review, save_review
from sessionwatch.review.backlog import Pending


class Anchor(NamedTuple):
    hash: str
    session: str
    origin: str  # the same in a session and its forks
    date: str
    skill: str = ""
    signature: str = ""
    programs: tuple[str, ...] = ()

    @property
    def sighting(self) -> Sighting:
        return Sighting(self.session, self.date, frozenset({self.hash, self.origin} - {"", self.session}))


def record_brief(project: Project, brief_id: str, sessions: Iterable[Pending]) -> None:
    note: dict[str, Any] = {"made": events.timestamp(), "for": _reviewer(), "sessions": {}, "anchors": {}}
    for session in sessions:
        key, file = digest(session.id), session.main_file
        origin = digest(file.origin) if file.origin and not file.is_side_chain else ""
        programs = sorted({program for file in session.files for program in file.programs})
        started = _moment(file.started or session.ended)
        note["sessions"][key] = {"started": started, "ended": _moment(session.ended), "programs": programs}
        anchors = [Anchor(key, key, origin, _day(session.ended))]
        anchors += [
            Anchor(
                digest(item.anchor),
                key,
                origin,
                _day(item.timestamp),
                _skill(item.skill),
                item.signature,
                item.programs,
            )
            for item in session.candidates
        ]
        note["anchors"] |= {anchor.hash: anchor[1:] for anchor in anchors}
    local_state.save(project, f"briefs/{brief_id}.json", note)


class Ledger:
    def __init__(self, project: Project) -> None:
        self.project = project
        notes = {
            name: local_state.load(project, f"briefs/{name}.json") for name in local_state.names(project, "briefs")
        }
        newest_first = sorted(notes.items(), key=lambda item: item[1].get("made", ""), reverse=True)
        self.briefs = {brief_id: note for brief_id, note in newest_first if "anchors" in note}

    def anchor(self, anchor: str) -> Anchor | None:
        key = digest(anchor)
        for note in self.briefs.values():
            if key in note["anchors"]:
                found = Anchor(key, *note["anchors"][key])
                return found._replace(programs=tuple(found.programs))
        return None

    def mark_reviewed(self, brief_id: str, credits: dict[Anchor, list[str]]) -> None:
        """Mark all of the brief that was answered. `credits` holds every cited anchor, with the lessons it is for."""
        marks: dict[str, dict[str, list[str]]] = {}
        facts: dict[str, dict[str, Any]] = {}
        for note in self._answered(brief_id, {anchor.hash for anchor in credits}):
            facts = note["sessions"] | facts
            for key, (session, *_) in note["anchors"].items():
                marks.setdefault(session, {})[key] = []
        for anchor, lessons in credits.items():
            marks.setdefault(anchor.session, {})[anchor.hash] = lessons
        for session, anchors in marks.items():
            review = load_review(self.project, session)
            vars(review).update(facts.get(session, {}), count=review.count + 1)
            review.anchors |= anchors
            save_review(self.project, session, review)

    def _answered(self, brief_id: str, cited: set[str]) -> list[dict[str, Any]]:
        """The one that the verdicts name. Else the newest that holds them, preferring those made for this session."""
        if brief_id:
            return [self.briefs[brief_id]]
        reviewer = _reviewer()
        notes = sorted(self.briefs.values(), key=lambda note: note.get("for") != reviewer)
        whole = [note for note in notes if cited <= note["anchors"].keys()]
        return whole[:1] or [next(note for note in notes if key in note["anchors"]) for key in cited]


def _reviewer() -> list[str]:
    return sorted(map(digest, current_sessions()))


def _skill(name: str) -> str:
    return name if safe_name(name) == name else ""


def _day(timestamp: str) -> str:
    return str(min(parse_day(timestamp) or today(), today()))


def _moment(timestamp: str) -> str:
    return timestamp[:32] if parse_day(timestamp) else events.timestamp()
