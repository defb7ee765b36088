"""Whether a session was a chance for a lesson, and what became of it."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from sessionwatch.lessons.evidence import Sighting
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.measure.sessions import Session, moment
from sessionwatch.observe.tally import PASSED, Intervention, Tally
from sessionwatch.shell import programs, syntax

# What became of a chance. UNREVIEWED is none yet: only a review could tell whether the lesson recurred there.
RECURRED, BLOCKED, CLEAN, UNREVIEWED = "recurred", "blocked", "clean", "unreviewed"


@dataclass(frozen=True)
class Chance:
    when: datetime
    is_after: bool
    outcome: str
    blocked: int = 0
    recalled: int = 0
    attempts: int | None = None  # runs after the error, up to the one that passed


class Subject:
    """A lesson, as the things by which a session shows it."""

    def __init__(self, lesson: Lesson) -> None:
        deliveries = lesson.deliveries
        guarded = [syntax.parse(prefix) for delivery in deliveries for prefix in delivery.commands]
        self.programs = set(lesson.texts("programs")) - programs.INCIDENTAL
        self.programs.update(label for commands in guarded for label in programs.labels(commands))
        self.paths = list(dict.fromkeys(path for delivery in deliveries for path in delivery.paths))
        self.signatures = {*lesson.texts("signatures"), *(each for item in deliveries for each in item.signatures)}
        self.ids = {lesson.id, *lesson.texts("aliases")}
        self.approved = moment(lesson.text("approvedAt") or lesson.text("reviewedOn") or lesson.text("lastSeen"))
        self.known_at_approval = set(lesson.texts("evidenceAtApproval"))
        self.sightings = {key: each for each in lesson.evidence for key in (each.session, *each.anchors)}

    def chance_in(self, session: Session) -> Chance | None:
        tally = session.tally
        blocks = {call: when for call, when in self._since_approval(tally.blocked) if call not in tally.allowed}
        recalls = [when for _, when in self._since_approval(tally.recalled)]
        if when := self._recurrence(session, set(blocks)):
            outcome = RECURRED
        elif blocks:
            when, outcome = min(blocks.values()), BLOCKED
        elif when := self._occasion(session):
            outcome = CLEAN if self.signatures or self._was_reviewed(session, when) else UNREVIEWED
        else:
            return None
        is_after = when >= self.approved and self.known_at_approval.isdisjoint(session.hashes)
        return Chance(when, is_after, outcome, len(blocks), len(recalls), self._attempts(tally))

    def _since_approval(self, calls: dict[str, Intervention]) -> list[tuple[str, datetime]]:
        ours = [(call, moment(row.time)) for call, row in calls.items() if not self.ids.isdisjoint(row.lessons)]
        return [(call, when) for call, when in ours if when >= self.approved]

    def _recurrence(self, session: Session, stopped: set[str]) -> datetime | None:
        """When its error first came back, or else when a review saw it. A call that a guard stopped is neither."""
        if errors := [run.time for run in session.tally.runs.values() if run.ending in self.signatures]:
            return moment(min(errors))
        for sighting in filter(None, map(self.sightings.get, sorted(session.names))):
            cited = sighting.anchors - session.names
            if not (cited and cited <= stopped):
                return _time_of(sighting, session)
        return None

    def _occasion(self, session: Session) -> datetime | None:
        """When the lesson could first have applied."""
        tally = session.tally
        if not self.programs and not self.paths:
            is_waiting = not self.signatures and (tally.programs or tally.origin)  # not merely opened and closed
            return moment(tally.started) if session.is_reviewed or is_waiting else None
        times = [when for label, when in tally.programs.items() if self._is_ours(label)]
        times += [when for lesson_id, when in tally.touched.items() if lesson_id in self.ids]
        return moment(min(times)) if times else None

    def _was_reviewed(self, session: Session, when: datetime) -> bool:
        if not session.is_reviewed:
            return False
        saw_it = any(map(self._is_ours, session.reviewed_programs))
        return saw_it or not session.reviewed_until or when <= moment(session.reviewed_until)

    def _is_ours(self, label: str) -> bool:
        """A guard on `pip` covers `pip install`."""
        return label in self.programs or label.partition(" ")[0] in self.programs

    def _attempts(self, tally: Tally) -> int | None:
        """Runs of the failed program, or of the lesson's, from its error until one passed. None if none did."""
        failed: set[str] | None = None
        attempts = 0
        for run in sorted(tally.runs.values(), key=lambda run: run.time):
            ending, labels = run.ending, run.programs
            if failed is None:
                failed = set(labels) if ending in self.signatures else None
            elif ending in self.signatures or any(label in failed or self._is_ours(label) for label in labels):
                attempts += 1
                if ending == PASSED:
                    return attempts
        return None


def _time_of(sighting: Sighting, session: Session) -> datetime:
    """Evidence holds only a day. Take the session's last moment in it: in doubt, a recurrence counts against us."""
    if not sighting.date:
        return moment(session.tally.started)
    day_end = moment(f"{sighting.date}T23:59:59.999Z")
    ended = moment(session.reviewed_until or session.tally.ended)
    return ended if ended.date() == day_end.date() else day_end
