"""A lesson's record in sentences: what was observed, and what may be inferred from it."""

from __future__ import annotations

from collections.abc import Iterator

from sessionwatch.core.text import counted, shorten
from sessionwatch.report.measures import Measure
from sessionwatch.report.results import HELPING, MIN_HEEDED, NOT_HELPING, Counts
from sessionwatch.report.subject import Subject


def observations(measure: Measure) -> list[str]:
    """Return what the log and the transcripts show of a lesson since its approval."""
    return [*_interventions(measure), *_loads(measure), *_asides(measure)]


def inference(measure: Measure) -> str:
    """Return why the result is what it is, and for one that is too early, what would settle it."""
    counts = measure.counts
    if measure.result == HELPING:
        return _why_helping(counts)
    if measure.result == NOT_HELPING:
        return _why_not_helping(counts)
    return " ".join(_why_too_early(measure))


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count) or f"{count:,} times"


def _interventions(measure: Measure) -> Iterator[str]:
    seen = measure.observed
    if seen.held:
        outcomes = []
        if seen.heeded:
            outcomes.append(f"{_heeding(measure.subject)} in {seen.heeded:,}")
        if seen.overridden:
            outcomes.append(f"the agent went on regardless in {seen.overridden:,}")
        if outcomes:
            yield f"Held {times(seen.held)}; {', and '.join(outcomes)}."
        else:
            yield f"Held {times(seen.held)}."
    if seen.blocked:
        yield f"Blocked {counted(seen.blocked, 'call')}."
    if seen.allowed:
        yield f"Asked about {counted(seen.allowed, 'call')} that you let run."
    if seen.reminded:
        yield f"Reminded the agent in {counted(seen.reminded, 'session')}."
    if seen.recalled:
        yield f"Recalled the fix {times(seen.recalled)}."


def _heeding(subject: Subject) -> str:
    """Return what heeding a hold meant, by name if only one command would do."""
    excuses = [check.get("unless", {}) for check in subject.holds]
    if len(excuses) == 1 and len(excuses[0]) == 1:
        for commands, verb in ((excuses[0].get("passed"), "then passed"), (excuses[0].get("ran"), "was then run")):
            if commands and len(commands) == 1:
                return f"`{shorten(commands[0], 40)}` {verb}"
    return "what was missing was then done" if all(excuses) else "the agent heeded it"


def _loads(measure: Measure) -> Iterator[str]:
    count = measure.rule_loaded_in.bit_count()
    if count:
        yield f"The rule was loaded in {counted(count, 'session')}."
    count = measure.skill_used_in.bit_count()
    if count:
        yield f"The skill was used in {counted(count, 'session')}."


def _asides(measure: Measure) -> Iterator[str]:
    sides = ((measure.before.attempts, "before"), (measure.after.attempts, "since"))
    attempts = [f"{number:g} {side}" for number, side in sides if number]
    if attempts:
        yield f"Attempts to recover: {', '.join(attempts)}."
    if measure.subject.judging_keys and measure.sighted:
        yield f"Apart from the check, reviews saw it come back in {counted(measure.sighted, 'session')}."
    if measure.elsewhere:
        yield f"It also came back in {counted(measure.elsewhere, 'session')} on other machines."


def _why_helping(counts: Counts) -> str:
    if counts.shows_heeded_stops:
        recurred = f"{counts.after.recurred:,}" if counts.after.recurred else "none"
        return f"A stop was heeded in {counted(counts.heeded, 'session')}, and the mistake got through in {recurred}."
    luck = "p<0.001" if counts.luck < 0.001 else f"p={counts.luck:.3f}"
    return f"The rate fell from {counts.before.percent} to {counts.after.percent}, which luck seldom does ({luck})."


def _why_not_helping(counts: Counts) -> str:
    if not counts.before.recurred:
        return f"The mistake came back in {counts.after} chances. This machine saw no earlier case to compare with."
    return f"The rate has not halved: {counts.before.percent} before, {counts.after.percent} since."


def _why_too_early(measure: Measure) -> Iterator[str]:
    counts, subject = measure.counts, measure.subject
    if not counts.after.chances:
        yield "No chance so far."
    elif counts.never_acted:
        yield _why_no_credit(subject)
    elif counts.after.recurred * counts.baseline.chances < counts.baseline.recurred * counts.after.chances:
        yield "The fall could still be luck."
    if measure.observed.blocked and not subject.blocks_prove:
        yield "A stop by `--once` proves nothing, since the retry always passes."
    yield _what_would_settle(measure)
    waiting = measure.after.unreviewed
    if waiting:
        yield f"Run `sessionwatch learn` to review {counted(waiting, 'session')} that would count."
    elif not counts.after.chances and not subject.forbids:
        yield what_a_chance_is(subject)


def _why_no_credit(subject: Subject) -> str:
    if subject.rule:
        return "No session has loaded the rule, so it earns no credit."
    if subject.skill:
        return "No session has used the skill, so it earns no credit."
    return "It has not acted yet, so it earns no credit."


def _what_would_settle(measure: Measure) -> str:
    counts, subject = measure.counts, measure.subject
    needed = counts.chances_needed()
    if needed and counts.after.chances:
        return f"About {counted(needed, 'more chance')} like these would settle it."
    if subject.can_stop:
        needed = max(MIN_HEEDED, counts.after.recurred + 1) - counts.heeded
        return f"About {counted(needed, 'more chance')} with a heeded stop would settle it."
    needed = counts.clean_chances_needed()
    if needed:
        condition = "Once it acts, about" if counts.never_acted and counts.after.chances else "About"
        return f"{condition} {counted(needed, 'more clean chance')} would settle it."
    reason = "This machine saw too few earlier cases to show a fall."
    needed = counts.recurrences_needed()
    if needed:
        return f"{reason} About {counted(needed, 'more chance')} with the mistake would settle it."
    return reason


def what_a_chance_is(subject: Subject) -> str:
    session = "a reviewed session" if subject.needs_review else "a session"
    if subject.checks:
        return f"A chance is {session} that reaches the check."
    ways = []
    runs = sorted(label for label in subject.programs if "#" not in label)
    if len(runs) < len(subject.programs):  # the others are hashed
        runs.append("a command of the project's own")
    if runs:
        ways.append(f"runs {' or '.join(runs)}")
    if subject.paths:
        ways.append(f"changes {' or '.join(subject.paths)}")
    if ways:
        return f"A chance is {session} that {', or '.join(ways)}."
    if subject.signatures:
        return "A chance is a session that meets its error."
    return "Each reviewed session is a chance."
