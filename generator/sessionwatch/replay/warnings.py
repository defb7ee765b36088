"""Warn of a check or guard that misses its lesson's own evidence, can never match, or would stop most sessions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from sessionwatch.checks import check_language as language
from sessionwatch.checks.check_language import Check
from sessionwatch.checks.kinds import CHECK, GUARD, REMIND
from sessionwatch.checks.kinds.guard import strength
from sessionwatch.checks.triggers import Trigger
from sessionwatch.core.text import counted
from sessionwatch.lessons.evidence import Sighting
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.replay.dead_parts import dead_parts
from sessionwatch.replay.replay import Replay, Replayed

FEWEST_SESSIONS = 3  # with fewer, "most sessions" says nothing
FEWEST_OTHER_STOPS = 2  # in a short history, a lesson is meant to stop the sessions that it was learned from
LONG_HISTORY = 10
LEAST_CAUGHT = 0.25


class Caught(NamedTuple):
    """How triggers fare in the sessions that their lesson came from, as far as those are on this machine."""

    sessions: int
    in_time: int  # they spoke no later than the last moment that the lesson cites there
    late: int

    @property
    def misses(self) -> bool:
        return self.in_time < LEAST_CAUGHT * self.sessions

    def sentence(self) -> str:
        own = f"the {counted(self.sessions, 'session')} that the lesson came from"
        text = f"It would have spoken before the lesson came up in {self.in_time} of {own}"
        if self.late:
            text += f", and only afterwards in {self.late}"
        return f"{text}."


def replay_warnings(result: Replay, lesson: Lesson) -> list[str]:
    """Return what a person should know before approving this lesson's checks and guards."""
    return warnings_about(result, of_lesson(result, lesson), lesson.evidence)


def warnings_about(result: Replay, replayed: Sequence[Replayed], evidence: Sequence[Sighting] = ()) -> list[str]:
    """Return the warnings about some triggers that belong together."""
    if not replayed:
        return []
    warnings: list[str] = []
    for each in replayed:
        for check in as_checks(each.trigger):
            warnings += dead_parts(check, has_fired=bool(each.fired))
    if result.sessions >= LONG_HISTORY and all(map(_is_an_unreached_step, replayed)):
        warnings.append(
            f"It never applied in {result.sessions} past sessions, so its silence says nothing. Check its commands, "
            "and that its paths are from the project's root."
        )
    warnings += _missed_evidence(count_caught(result, replayed, evidence))
    stopped = _stopped_sessions(result, replayed)
    own = set().union(*(_family_of(result, sighting) for sighting in evidence))
    stops_others = result.sessions >= FEWEST_SESSIONS and len(stopped - own) >= FEWEST_OTHER_STOPS
    if len(stopped) * 2 > result.sessions and (stops_others or result.sessions >= LONG_HISTORY):
        warnings.append(
            f"It would stop most sessions: {len(stopped)} of {result.sessions}. If that is too many, narrow it with a "
            "condition, or make it a reminder."
        )
    return list(dict.fromkeys(warnings))


def caught_evidence(result: Replay, lesson: Lesson) -> tuple[int, int]:
    """Return in how many of the lesson's sessions it would have spoken in time, and how many are on this machine."""
    caught = count_caught(result, of_lesson(result, lesson), lesson.evidence)
    return caught.in_time, caught.sessions


def of_lesson(result: Replay, lesson: Lesson) -> list[Replayed]:
    """Return the results of a lesson's checks and guards."""
    return [each for each in result.triggers if each.trigger["lesson"] == lesson.id and as_checks(each.trigger)]


def as_checks(trigger: Trigger) -> list[Check]:
    """Return a check itself, or the checks that say the same as a guard. Other triggers have none."""
    if trigger["as"] == CHECK:
        return [trigger["check"]]
    checks: list[Check] = []
    if trigger["as"] == GUARD and trigger.get("commands"):
        checks.append({"at": language.COMMAND, "match": trigger["commands"], "then": strength(trigger)})
    if trigger["as"] == GUARD and trigger.get("paths"):
        checks.append({"at": language.EDIT, "match": trigger["paths"], "then": strength(trigger)})
    return checks


def _is_an_unreached_step(replayed: Replayed) -> bool:
    """Say whether a check asks for a step at a moment that never came. A ban that never applied was simply kept."""
    checks = as_checks(replayed.trigger)
    asks_for_step = any(key in check.get("unless", {}) for check in checks for key in ("passed", "ran", "changed"))
    return asks_for_step and not replayed.chances


def _stopped_sessions(result: Replay, replayed: Sequence[Replayed]) -> set[str]:
    firings = [firing for each in replayed for firing in each.fired]
    return {result.families[firing.session] for firing in firings if firing.strength != REMIND}


def _family_of(result: Replay, sighting: Sighting) -> set[str]:
    """Return the replayed sessions that a sighting names. The hashes of its forks are among its anchors."""
    hashes = (sighting.session, *sighting.anchors)
    return {result.hashed[name] for name in hashes if name in result.hashed}


def count_caught(result: Replay, replayed: Sequence[Replayed], evidence: Sequence[Sighting]) -> Caught:
    """Return in how many sessions of the evidence these would have spoken, and whether in time."""
    first_spoke: dict[str, str] = {}
    for each in replayed:
        for firing in each.fired:
            family = result.families[firing.session]
            first_spoke[family] = min(firing.timestamp, first_spoke.get(family, firing.timestamp))
    sessions = in_time = late = 0
    for sighting in evidence:
        families = _family_of(result, sighting)
        if families:
            sessions += 1
        spoke = [first_spoke[family] for family in families if family in first_spoke]
        moments = [result.moments[anchor] for anchor in sighting.anchors if anchor in result.moments]
        if spoke and moments and min(spoke) > max(moments):
            late += 1
        elif spoke:
            in_time += 1
    return Caught(sessions, in_time, late)


def _missed_evidence(caught: Caught) -> list[str]:
    if not caught.misses:
        return []
    how_much = "most of its own evidence" if caught.in_time else "its own evidence"
    return [
        f"It misses {how_much}. {caught.sentence()} That is no fault if the user asked before the agent had done "
        "anything wrong. Otherwise, compare it with what happened there."
    ]
