"""The one result of a replay: what a lesson's checks and guards would have done, in figures, words and warnings."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sessionwatch.checks.calls import Call
from sessionwatch.checks.language import (
    ASK,
    COMMAND,
    DENY,
    EDIT,
    FINISH,
    HOLD,
    REMIND,
    RUN,
    START,
    TOOL,
    Check,
    asks_for_a_step,
    excusing_runs,
)
from sessionwatch.checks.sentences import sentence
from sessionwatch.checks.triggers import CHECK, GUARD, Trigger, checks_of
from sessionwatch.core.candidates import RECOVERIES
from sessionwatch.core.events import Event
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.core.text import counted
from sessionwatch.detect.commands import ToolCall
from sessionwatch.detect.failures import CODE, UNKNOWN, Failure
from sessionwatch.lessons.evidence import Sighting
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.rule_dates import written_times
from sessionwatch.replay.dead_parts import dead_parts
from sessionwatch.replay.replayer import Firing, PastSession, find_firings
from sessionwatch.sessions.sessions import Progress

FEWEST_SESSIONS = 3  # with fewer, "most sessions" says nothing
FEWEST_OTHER_STOPS = 2  # in a short history, a lesson is meant to stop the sessions that it was learned from
LONG_HISTORY = 10
LEAST_CAUGHT = 0.25
MOST_WORKED = 0.25
ENOUGH_CALLS = 50
NEARLY_ALL = 0.8

# How a check fared in a session that its lesson came from.
IN_TIME, LATE, SILENT, ASKED_AHEAD, RAN_ITSELF = "in time", "late", "silent", "asked ahead", "ran itself"

_VERBS = {
    REMIND: "reminded the agent",
    HOLD: "held the agent",
    ASK: "asked you",
    DENY: "stopped the agent",
    RUN: "run the step",
}
# What the hook asks git or the disk, and what stands in for it here.
_GUESSES = {
    "changed": "which files had changed (from the session's own edits)",
    "passed": "whether a pass still held (from the session's own runs)",
    "branch": "the branch (from the transcript's record of it)",
    "new": "which files were new (from the session's edits and today's files)",
}


@dataclass
class Replayed:
    """What one check would have done. A session and its forks count once, under the id of the first."""

    check: Check
    entry: Trigger  # the check or guard that it is, or is a part of
    chances: dict[str, str] = field(default_factory=dict)  # the sessions in which it applied, and when it first did
    fired_in: dict[str, list[Firing]] = field(default_factory=dict)  # by session
    worked: int = 0  # how many of the calls that it spoke to went on to succeed

    @property
    def fired(self) -> list[Firing]:
        return [firing for firings in self.fired_in.values() for firing in firings]

    @property
    def written(self) -> dict[str, object]:
        """The check as `--check` takes it."""
        return {key: value for key, value in self.check.items() if key != "once"}

    @property
    def stops(self) -> bool:
        return self.check["then"] in (HOLD, ASK, DENY)

    @property
    def stops_working_calls(self) -> bool:
        """Say whether many of the calls that it bans succeeded. Where it asks for a step first, that says nothing."""
        bans_calls = self.stops and self.check["at"] in (COMMAND, TOOL) and not asks_for_a_step(self.check)
        return bans_calls and self.worked > max(1, MOST_WORKED * len(self.fired))

    @property
    def shows_a_breach(self) -> bool:
        """Say whether it speaks about something that the agent did. A reminder at a prompt, say, does not."""
        if self.check["at"] == EDIT:
            return self.check["then"] != RUN  # a chore follows every edit, whatever the agent would have done
        return self.stops or self.check["at"] in (COMMAND, TOOL, FINISH)

    @property
    def can_be_told(self) -> bool:
        """Say whether a transcript shows when it applies. None says what a checkout lacked as a session began."""
        return self.check["at"] != START and "missing" not in self.check.get("if", ())

    @property
    def guesses(self) -> list[str]:
        keys = {*self.check.get("if", ()), *self.check.get("unless", ())}
        return [guess for key, guess in _GUESSES.items() if key in keys]

    def is_step_in(self, error: Event) -> bool:
        """Say whether a failed call was the step that it asks for, which would have met the same error.

        A linter goes by many names, so any call that found fault with the code counts, unless the check never applied.
        """
        if not asks_for_a_step(self.check):
            return False
        steps = excusing_runs(self.check)
        if Call(error, []).runs(steps, runners=True):
            return True
        failure = Failure(ToolCall(error))
        found_fault = failure.cause == CODE or (failure.is_check and failure.cause == UNKNOWN)
        return found_fault and bool(steps and self.chances)

    def how_often(self, sessions: int) -> str:
        if not self.can_be_told:
            return "Past sessions do not show when it would have applied."
        past = counted(sessions, "past session")
        line = f"It would have {_VERBS[self.check['then']]} in {len(self.fired_in)} of {past}"
        if not self.fired_in:
            line = f"It would have stayed silent in {past}"
        elif len(self.fired) > len(self.fired_in):
            line += f", {len(self.fired)} times in all"
        if silent := len(self.chances) - len(self.fired_in):
            line += f". In {silent} {'more' if self.fired_in else 'of them'} it applied, and had nothing to say"
        return f"{line}."

    def examples(self, most: int) -> Iterator[str]:
        """Yield firings of different sessions and words, spread evenly from the newest to the oldest."""
        first_of_each = {firing.session: firing for firing in reversed(self.fired)}
        firings = list({firing.excerpt: firing for firing in first_of_each.values()}.values())
        for firing in firings[:: max(len(firings) // max(most, 1), 1)][:most]:
            line = f"{firing.timestamp[:10]}  {firing.session[:8]}  "
            if firing.branch and _GUESSES["branch"] in self.guesses:
                line += f"on {firing.branch}  "
            line += firing.excerpt
            yield line if firing.asked in ("", firing.excerpt) else f'{line}  (asked: "{firing.asked}")'


class Trial:
    """Checks and guards that belong together. Until `replay` has filled it in, it knows only what can never match."""

    def __init__(self, lesson: Lesson | None, entries: Sequence[Trigger]) -> None:
        self._lesson = lesson
        self.since = ""  # when its written rule was written; sessions that began earlier are left out
        tried = [entry for entry in entries if entry["as"] in (CHECK, GUARD)]
        self.checks = [Replayed(check, entry) for entry in tried for check in checks_of(entry)]
        self.is_replayed = False
        self.sessions = 0
        self.older = 0  # the sessions that were left out
        self.calls = 0  # those that ran or changed something, in the whole history
        self.days = ("", "")  # the first and the last that the sessions cover
        self.caught: dict[str, str] = {}  # how it fared in each session of its lesson's evidence
        self._fared: Counter[str] = Counter()

    @property
    def lesson(self) -> Lesson:
        assert self._lesson, "only `replay --check` tries a check that has no lesson"
        return self._lesson

    @property
    def broken_sessions(self) -> set[str]:
        return {session for each in self.checks if each.shows_a_breach for session in each.fired_in}

    @property
    def stopped_sessions(self) -> set[str]:
        return {session for each in self.checks if each.stops for session in each.fired_in}

    @property
    def guesses(self) -> list[str]:
        """The facts that a transcript does not hold, and that these checks depend on."""
        return list(dict.fromkeys(guess for each in self.checks for guess in each.guesses))

    @property
    def refusal(self) -> str:
        """Why this must not be approved, or ""."""
        stopped = sum(len(each.fired) for each in self.checks if each.entry["as"] == GUARD)
        if self.calls < ENOUGH_CALLS or stopped <= NEARLY_ALL * self.calls:
            return ""
        return (
            f"This guard would match nearly everything: {stopped} of {self.calls} past calls. "
            "Give a longer prefix or a narrower glob."
        )

    @property
    def warnings(self) -> list[str]:
        found = [reason for each in self.checks for reason in dead_parts(each.check, has_fired=bool(each.fired_in))]
        if not all(each.can_be_told for each in self.checks):
            return found
        # A ban that never applied was simply kept.
        is_unreached = all(asks_for_a_step(each.check) and not each.chances for each in self.checks)
        if is_unreached and self.sessions >= LONG_HISTORY:
            found.append(
                f"It never applied in {self.sessions} past sessions, so its silence says nothing. Check its commands, "
                "and that its paths are from the project's root."
            )
        if self._misses_evidence():
            how_much = "most of its own" if self._fared[IN_TIME] else "its own"
            found.append(f"It misses {how_much} evidence. {self._caught_in_words()} Compare it with what happened.")
        is_about_an_error = self._lesson and self._lesson.family == RECOVERIES
        for each in self.checks:
            if is_about_an_error and each.stops_working_calls:
                found.append(
                    f"It would stop calls that worked: {each.worked} of {len(each.fired)}. Narrow it to those that "
                    "are sure to fail, or make it a reminder at the error."
                )
        stopped = self.stopped_sessions
        stops_others = self.sessions >= FEWEST_SESSIONS and len(stopped - self.caught.keys()) >= FEWEST_OTHER_STOPS
        if 2 * len(stopped) > self.sessions and (stops_others or self.sessions >= LONG_HISTORY):
            found.append(
                f"It would stop most sessions: {len(stopped)} of {self.sessions}. If that is too many, narrow it with "
                "a condition, or make it a reminder."
            )
        return list(dict.fromkeys(found))

    def summary(self) -> str:
        """Return one sentence, for a question."""
        if not self.is_replayed:
            return ""
        if self.older and not self.sessions:
            return "Every past session is older than the rule, so none can have broken it."
        if not self.sessions:
            return "No past session of this project is on this machine to try it on."
        spoken = {session for each in self.checks for session in each.fired_in}
        line = f"It would have spoken in {len(spoken)} of {counted(self.sessions, 'past session')}"
        if self._fared[IN_TIME]:
            line += f", and in time in {self._fared[IN_TIME]} of the {len(self.caught)} that it was learned from"
        return f"{line}."

    def lines(self, examples: int = 3) -> Iterator[str]:
        """Yield each check's sentence, how often it would have spoken and a few examples, but no warning."""
        for each in self.checks:
            yield sentence(each.check)
            if self.sessions:
                yield f"  {each.how_often(self.sessions)}"
                yield from (f"    {example}" for example in each.examples(examples))
        if self.older:
            older = counted(self.older, "session")
            yield f"  Left out: {older} from before the rule was written, on {self.since[:10]}."
        elif self.is_replayed and not self.sessions:
            yield f"  {self.summary()}"
        if self.caught and not self._misses_evidence() and all(each.can_be_told for each in self.checks):
            yield f"  {self._caught_in_words()}"
        if self.sessions and self.guesses:
            yield f"  The replay had to guess {', and '.join(self.guesses)}."

    def as_json(self) -> dict[str, object]:
        """Return a row of a review's or an audit's `--json`."""
        checks = [
            {
                "delivery": {"as": CHECK, "checks": [each.written]},
                "sentence": sentence(each.check),
                "chances": len(each.chances),
                "fired_sessions": len(each.fired_in),
                "examples": list(each.examples(4)),
            }
            for each in self.checks
        ]
        return {
            "lesson": self.lesson.id,
            "title": self.lesson.title,
            "sessions": self.sessions,
            "older_sessions": self.older,
            "broken_sessions": len(self.broken_sessions),
            "stopped_sessions": len(self.stopped_sessions),
            "caught": self._fared[IN_TIME],
            "sightings": len(self.caught),
            "checks": checks,
            "guessed": self.guesses,
            "warnings": self.warnings,
        }

    def totals(self) -> dict[str, object]:
        """Return the `trial` of `approve --json`."""
        firings = {(firing.session, firing.anchor): firing.excerpt for each in self.checks for firing in each.fired}
        examples = [excerpt for excerpt, _ in Counter(firings.values()).most_common(10)]
        return {"sessions": self.sessions, "calls": self.calls, "stopped": len(firings), "examples": examples}

    def _judge_evidence(self, by_hash: dict[str, PastSession]) -> None:
        for sighting in self._lesson.evidence if self._lesson else ():
            session = next(filter(None, map(by_hash.get, sighting.hashes)), None)
            if session and session.started >= self.since:
                self.caught[session.ids[0]] = self._fared_in(session, sighting)
        self._fared.update(self.caught.values())

    def _fared_in(self, session: PastSession, sighting: Sighting) -> str:
        name = session.ids[0]
        asked = max(session.prompts.get(anchor, "") for anchor in sighting.hashes)
        errors = [session.errors[anchor] for anchor in sighting.hashes if anchor in session.errors]
        avoidable = [error for error in errors if not any(each.is_step_in(error) for each in self.checks)]
        failed = max((error.timestamp for error in avoidable), default="")
        cited = max(asked, failed) or max((error.timestamp for error in errors), default="")
        spoke = [firing.timestamp for each in self.checks for firing in each.fired_in.get(name, ())]
        if spoke and (not cited or min(spoke) <= cited):
            return IN_TIME
        if errors and not asked and not failed:
            return RAN_ITSELF
        had_worked = any(time <= asked for time in session.calls.values())
        had_applied = any(each.chances[name] <= asked for each in self.checks if name in each.chances)
        is_a_step = any(asks_for_a_step(each.check) and each.chances for each in self.checks)
        # A correction is of something that was done, so a ban that has not applied by then has the wrong words.
        is_ahead = not had_applied and (is_a_step or asked not in session.objections)
        if asked and not failed and (is_ahead or not had_worked):
            return ASKED_AHEAD
        return LATE if spoke else SILENT

    def _misses_evidence(self) -> bool:
        """A lesson that the user mostly asked for ahead of time has too little evidence that could be missed."""
        catchable = len(self.caught) - self._fared[ASKED_AHEAD] - self._fared[RAN_ITSELF]
        return catchable > self._fared[ASKED_AHEAD] and self._fared[IN_TIME] < LEAST_CAUGHT * catchable

    def _caught_in_words(self) -> str:
        own = f"the {counted(len(self.caught), 'session')} that the lesson came from"
        text = f"It would have spoken before the lesson came up in {self._fared[IN_TIME]} of {own}"
        if self._fared[LATE]:
            text += f", and only afterwards in {self._fared[LATE]}"
        if self._fared[ASKED_AHEAD]:
            text += f". In {self._fared[ASKED_AHEAD]} the user asked before its moment came"
        if self._fared[RAN_ITSELF]:
            text += f". In {self._fared[RAN_ITSELF]} the agent ran the step itself, and met the error there"
        return f"{text}."


def replay(project: Project, trials: Sequence[Trial], on_progress: Progress | None = None) -> list[Trial]:
    """Fill in the trials that have a check or guard from one reading of the past sessions, and return those."""
    trials = [trial for trial in trials if trial.checks]
    if trials:
        fill_in(project, trials, on_progress)
    return trials


def fill_in(project: Project, trials: Sequence[Trial], on_progress: Progress | None) -> int:
    """Like `replay`, but return the number of sessions."""
    lessons = [trial.lesson for trial in trials if trial._lesson]
    written = written_times(project, lessons)
    for trial in trials:
        trial.since = written.get(trial.lesson.id, "") if trial._lesson else ""
    cited = {anchor for lesson in lessons for sighting in lesson.evidence for anchor in sighting.anchors}
    sessions = find_firings(project, [[each.check for each in trial.checks] for trial in trials], cited, on_progress)
    owners = [(trial, each) for trial in trials for each in trial.checks]
    for session in sessions:
        for place, when in session.chances.items():
            trial, replayed = owners[place]
            if session.started >= trial.since:
                replayed.chances[session.ids[0]] = when
                if firings := session.fired.get(place):
                    replayed.fired_in[session.ids[0]] = firings
                    replayed.worked += sum(each.anchor not in session.failures for each in firings)
    starts = [session.started for session in sessions]
    last_day = max((session.ended[:10] for session in sessions), default="")
    calls = sum(len(session.calls) for session in sessions)
    by_hash = {digest(name): session for session in sessions for name in session.ids}
    for trial in trials:
        trial.is_replayed, trial.calls = True, calls
        trial.older = bisect_left(starts, trial.since)
        trial.sessions = len(starts) - trial.older
        if trial.sessions:
            trial.days = (starts[trial.older][:10], last_day)
        trial._judge_evidence(by_hash)
    return len(sessions)
