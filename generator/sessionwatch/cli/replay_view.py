"""Show a replay: for each check its sentence, how often it would have spoken, a few examples, and any warning."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from itertools import islice

from sessionwatch.checks.check_sentence import sentence
from sessionwatch.checks.kinds import ASK, DENY, HOLD, REMIND
from sessionwatch.cli.output import say, show, styled, warn, wrapped
from sessionwatch.core.text import counted, shorten
from sessionwatch.deliver.replay_subjects import TRIED, ReplaySubject
from sessionwatch.lessons.evidence import Sighting
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.replay.replay import Firing, Replay, Replayed
from sessionwatch.replay.warnings import as_checks, count_caught, of_lesson, warnings_about

MOST_EXAMPLES = 3

_VERBS = {REMIND: "reminded the agent", HOLD: "held the agent", ASK: "asked you", DENY: "stopped the agent"}


def as_json(result: Replay, subjects: Sequence[ReplaySubject]) -> dict[str, object]:
    """Return the document of `replay --json`."""
    rows = []
    for subject, replayed in _paired(result, subjects):
        warnings = warnings_about(result, replayed, _evidence(subject))
        lesson_id, label = None, ""
        if subject.lesson and subject.standing != TRIED:
            lesson_id, label = subject.lesson.id, f"{subject.lesson.id}: "
        for each in replayed:
            (check,) = as_checks(each.trigger)
            fired = [_firing_as_json(firing) for firing in each.fired]
            row = {"lesson": lesson_id, "check": check, "chances": len(each.chances), "fired": fired}
            rows.append({**row, "sentence": sentence(check), "warnings": warnings})
        for warning in warnings:
            warn(label + warning)
    return {"sessions": result.sessions, "checks": rows}


def show_subjects(result: Replay, subjects: Sequence[ReplaySubject]) -> None:
    """Print the whole result of `replay`."""
    if not subjects:
        say("No check or guard to replay. Try one with --check, or have them written by `sessionwatch audit`.")
        return
    if not result.sessions:
        say("No past session of this project is on this machine, so there is nothing to count.")
    for number, (subject, replayed) in enumerate(_paired(result, subjects)):
        if number or not result.sessions:
            say()
        if subject.lesson and subject.standing != TRIED:
            title = shorten(subject.lesson.title, 80)
            show(
                styled(subject.lesson.id, bold=True), styled(f"  {title}"), styled(f"  ({subject.standing})", dim=True)
            )
        for each in replayed:
            say(wrapped(" ".join(map(sentence, as_checks(each.trigger))), 0, sys.stdout))
            if result.sessions:
                _show_count(result, each)
        _show_verdict(result, replayed, _evidence(subject))


def show_replay(result: Replay, lesson: Lesson) -> None:
    """Print what a person should see before approving a lesson's checks and guards."""
    replayed = of_lesson(result, lesson)
    if replayed and not result.sessions:
        say("No past session of this project is on this machine to try it on.")
    for each in replayed:
        if result.sessions and len(replayed) > 1:
            say(wrapped(" ".join(map(sentence, as_checks(each.trigger))), 0, sys.stdout))
        if result.sessions:
            _show_count(result, each)
    _show_verdict(result, replayed, lesson.evidence)


def _paired(result: Replay, subjects: Sequence[ReplaySubject]) -> Iterator[tuple[ReplaySubject, list[Replayed]]]:
    remaining = iter(result.triggers)
    for subject in subjects:
        yield subject, list(islice(remaining, len(subject.triggers)))


def _evidence(subject: ReplaySubject) -> Sequence[Sighting]:
    return subject.lesson.evidence if subject.lesson else ()


def _firing_as_json(firing: Firing) -> dict[str, str]:
    return {
        "session": firing.session,
        "anchor": firing.anchor,
        "timestamp": firing.timestamp,
        "excerpt": firing.excerpt,
    }


def _show_count(result: Replay, replayed: Replayed) -> None:
    past = counted(result.sessions, "past session")
    if replayed.fired:
        line = f"It would have {_VERBS[replayed.fired[0].strength]} in {len(replayed.fired_sessions)} of {past}"
        if len(replayed.fired) > len(replayed.fired_sessions):
            line += f", {len(replayed.fired)} times in all"
    else:
        line = f"It would have stayed silent in {past}"
    satisfied = len(replayed.chances) - len(replayed.fired_sessions)
    if satisfied > 0:
        others = f"{satisfied} more" if replayed.fired else f"{satisfied} of them"
        line += f". In {others} it applied, and had nothing to say"
    say(f"  {line}.")
    for firing in _examples(replayed.fired):
        where = f"    {firing.timestamp[:10]}  {firing.session[:8]}  "
        if firing.branch and _asks_for_branch(replayed):
            where += f"on {firing.branch}  "
        show(styled(where, dim=True), styled(firing.excerpt))


def _asks_for_branch(replayed: Replayed) -> bool:
    checks = as_checks(replayed.trigger)
    return any("branch" in check.get("if", ()) or "branch" in check.get("unless", ()) for check in checks)


def _examples(fired: list[Firing]) -> list[Firing]:
    """Return the latest firings that differ in their session and their words."""
    chosen: list[Firing] = []
    for firing in reversed(fired):
        if all(firing.session != other.session and firing.excerpt != other.excerpt for other in chosen):
            chosen.append(firing)
        if len(chosen) == MOST_EXAMPLES:
            break
    return chosen


def _show_verdict(result: Replay, replayed: list[Replayed], evidence: Sequence[Sighting]) -> None:
    caught = count_caught(result, replayed, evidence)
    if caught.sessions and not caught.misses:  # or else a warning says it
        say(f"  {caught.sentence()}")
    for warning in warnings_about(result, replayed, evidence):
        warn(warning)
