"""Whether each approved lesson helped."""

from __future__ import annotations

from functools import cached_property
from statistics import mean

from sessionwatch.lessons.lesson import Lesson
from sessionwatch.measure.chances import RECURRED, UNREVIEWED, Chance, Subject
from sessionwatch.measure.sessions import Session

MIN_CHANCES = 5
NOT_HELPING, HELPING, TOO_EARLY = RESULTS = ("not-helping", "helping", "too-early")


class Period:
    """The sessions on one side of the approval."""

    def __init__(self, sessions: list[Chance]) -> None:
        self.sessions = sorted(sessions, key=lambda chance: chance.when)
        self.recurred = sum(chance.outcome == RECURRED for chance in sessions)
        self.unreviewed = sum(chance.outcome == UNREVIEWED for chance in sessions)
        self.chances = len(sessions) - self.unreviewed
        recoveries = [chance.attempts for chance in sessions if chance.attempts]
        self.attempts = round(mean(recoveries), 1) if recoveries else None

    def latest(self, most: int) -> list[Chance]:
        """Those to draw. If not all fit, the sessions that count for nothing are the first to go."""
        if len(self.sessions) <= most:
            return self.sessions
        return [chance for chance in self.sessions if chance.outcome != UNREVIEWED][-most:] or self.sessions[-most:]

    def __str__(self) -> str:
        return f"{self.recurred:,} of {self.chances:,}"

    def as_json(self) -> dict[str, int]:
        return {"recurred": self.recurred, "chances": self.chances}


class Measure:
    """One lesson's record on this machine."""

    def __init__(self, lesson: Lesson, sessions: list[Session]) -> None:
        self.lesson = lesson
        self.subject = subject = Subject(lesson)
        chances = list(filter(None, map(subject.chance_in, sessions)))
        self.before = Period([chance for chance in chances if not chance.is_after])
        self.after = Period([chance for chance in chances if chance.is_after])
        self.blocked = sum(chance.blocked for chance in chances)
        self.recalled = sum(chance.recalled for chance in chances)
        # Of a teammate's sessions we hear only when it recurred. Counting those would inflate either rate.
        here = {key for session in sessions for key in session.names}
        new = [each for each in lesson.evidence if each.session not in subject.known_at_approval]
        foreign = [each for each in new if here.isdisjoint((each.session, *each.anchors))]
        self.elsewhere = sum(each.date >= str(subject.approved.date()) for each in foreign)

    @cached_property
    def result(self) -> str:
        """With no earlier recurrence to compare with, a lesson is helping only while it does not recur."""
        before, after = self.before, self.after
        if after.chances < MIN_CHANCES:
            return TOO_EARLY
        has_halved = 2 * after.recurred * max(before.chances, 1) <= before.recurred * after.chances
        return HELPING if has_halved else NOT_HELPING
