"""Whether each session was a chance for a lesson and what became of it, before the approval and since."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from statistics import mean
from typing import NamedTuple

from sessionwatch.checks import language
from sessionwatch.checks.triggers import CHECK, GUARD, Trigger
from sessionwatch.core import events
from sessionwatch.records.sessions import (
    ALLOWED,
    CHORE_FAILED,
    EDITED,
    FIRED,
    LOADED,
    PASSED,
    RAN,
    REACHED,
    SLIPPED,
    TOUCHED,
    earliest,
)
from sessionwatch.replay.baseline import RULE_FILE, entry_key, when_key
from sessionwatch.report.results import Counts, Rate
from sessionwatch.report.sessions import Acts, Session, Sessions
from sessionwatch.report.subject import Dates, Subject

# What became of a session. The last two are no chances: after a hold, or without a review, nobody can tell.
RECURRED, STOPPED, CLEAN, UNKNOWN, UNREVIEWED = "recurred", "stopped", "clean", "unknown", "unreviewed"
FULL_HOST = "claude"  # other hosts cannot do all that a check asks, but each can deny a command
MOST_DRAWN = 100  # sessions on each side of an approval


class Chance(NamedTuple):
    when: str
    outcome: str
    was_told: bool = False  # a fix was recalled, or a reminder given
    attempts: int = 0  # runs after the error, up to the one that passed


class Period:
    """One side of an approval. Of the sessions in which nothing happened, it keeps the number and the latest."""

    def __init__(self, judged: list[Chance], quiet: dict[str, list[int]], sessions: Sessions) -> None:
        self.outcomes = Counter(chance.outcome for chance in judged)
        self._chances = list(judged)
        for outcome, places in quiet.items():
            self.outcomes[outcome] += len(places)
            self._chances += [Chance(sessions.all[place].record.started, outcome) for place in places[-MOST_DRAWN:]]
        self._chances.sort()
        self.sessions = self.outcomes.total()
        self.rate = Rate(self.outcomes[RECURRED], self.sessions - self.outcomes[UNKNOWN] - self.outcomes[UNREVIEWED])
        recoveries = [chance.attempts for chance in judged if chance.attempts]
        self.attempts = round(mean(recoveries), 1) if recoveries else None
        self.last_time = self._chances[-1].when if self._chances else ""

    def latest(self, most: int) -> list[Chance]:
        """Return the sessions to draw, oldest first. If not all fit, unreviewed ones are the first to go."""
        if self.sessions > most and self.rate.chances:
            return [chance for chance in self._chances if chance.outcome != UNREVIEWED][-most:]
        return self._chances[-most:]


class Measure:
    """One approved lesson's history on this machine. Its sets hold places in `Sessions.all`."""

    def __init__(self, subject: Subject, dates: Dates, sessions: Sessions) -> None:
        self.lesson = subject.lesson
        self.subject, self.dates, self.sessions = subject, dates, sessions
        self.acts: Counter[str] = Counter()  # how often the hooks did each thing since the approval
        self.sighted = 0  # sessions since the approval in which a review saw the lesson come back
        self.spoke_in: set[int] = set()
        self.missed_in = {place for entry in subject.acting for place in self._misses(entry)}
        self.rule_loaded_in = self._loaded_in(subject.rule_key)
        self.skill_used_in = self._loaded_in(subject.skill_key)

        keys = [*subject.ids, *subject.signatures, *subject.checks, *subject.sightings, *subject.known_at_approval]
        eventful = sessions.mentioning(keys) | sessions.spanning(dates.since) | self.missed_in | self.skill_used_in
        earlier, later = self._judge(eventful)
        before, after = {}, {}
        for outcome, places in self._uneventful().items():
            quiet = sorted(places - eventful)
            cut = bisect_left(quiet, sessions.since(dates.since).start)
            before[outcome], after[outcome] = quiet[:cut], quiet[cut:]
        self.before, self.after = Period(earlier, before, sessions), Period(later, after, sessions)
        self.counts = Counts(
            self.before.rate,
            self.after.rate,
            heeded=self.after.outcomes[STOPPED],
            never_acted=self._never_acted(),
            unknown=self.after.outcomes[UNKNOWN],
        )
        self.result = self.counts.result

    @property
    def elsewhere(self) -> int:
        """Count teammates' sessions since the approval. We hear of those alone in which it recurred."""
        later = [each for each in self.lesson.evidence if each.date >= self.dates.approved[:10]]
        new = [each for each in later if each.session not in self.subject.known_at_approval]
        return sum(not self.sessions.mentioning(each.hashes) for each in new)

    @property
    def rule_missed_in(self) -> set[int]:
        """The sessions that record what the host loaded, and lack a rule that it ought to have."""
        subject, sessions = self.subject, self.sessions
        if RULE_FILE not in self.dates.came:
            return set()
        due = sessions.instructed.intersection(sessions.since(self.dates.came[RULE_FILE]))
        if len(subject.acting) < len(subject.entries):  # the rule has paths
            due = {
                place
                for place in due & sessions.mentioning(subject.ids)
                if sessions.all[place].first(EDITED, subject.ids)
            }
        return due - sessions.mentioning([subject.rule_key])

    def _judge(self, places: set[int]) -> tuple[list[Chance], list[Chance]]:
        earlier, later = [], []
        for place in places:
            session = self.sessions.all[place]
            judge = Judge(session, self.subject, self.dates)
            self.acts.update(judge.acts.counts())
            if judge.acts.first():
                self.spoke_in.add(place)
            is_new = self.subject.known_at_approval.isdisjoint(session.hashes)
            if is_new and session.record.started >= self.dates.since and judge.sighted():
                self.sighted += 1
            chance = judge.chance(is_missed=place in self.missed_in)
            if chance and is_new and chance.when >= self.dates.since:
                later.append(chance)
            elif chance:
                earlier.append(chance)
        return earlier, later

    def _uneventful(self) -> dict[str, set[int]]:
        """Return the sessions that are clean, and those that wait for a review, unless they name the lesson."""
        if self.subject.checks or self.subject.is_shortcut:
            return {}
        occasions, reviewed = self.sessions.running(self.subject.programs)
        if self.subject.is_general:
            occasions, reviewed = self.sessions.with_content, self.sessions.heard_out
        if self.subject.signatures:
            return {CLEAN: occasions}
        return {CLEAN: reviewed, UNREVIEWED: occasions - reviewed}

    def _misses(self, entry: Trigger) -> Iterator[int]:
        """Yield the sessions in whose replay a guard, recall or check speaks, while their log shows nothing."""
        check = entry.get("check")
        stops = check["then"] in (language.HOLD, language.DENY) if check else entry["as"] == GUARD
        stops = stops and not entry.get("ask")
        # A transcript shows a stop by itself. For anything else the log is the only witness, and it may have been lost.
        since = (self.dates.came if stops else self.dates.logged).get(entry_key(entry))
        works_anywhere = stops and (check is None or check["at"] == language.COMMAND)
        key = when_key(entry)
        for place in self.sessions.mentioning([key]):
            session = self.sessions.all[place]
            if since is None or key not in session.record.of(SLIPPED) or session.record.started < since:
                continue
            if session.record.host != FULL_HOST and not works_anywhere:
                continue
            is_explained = entry["as"] == CHECK and Judge(session, self.subject, self.dates).hook_knew_better()
            if not (
                is_explained or self.dates.was_snoozed(session.record) or Acts(session, self.subject.ids, "").first()
            ):
                yield place

    def _loaded_in(self, key: str) -> set[int]:
        places = self.sessions.mentioning([key])
        return {place for place in places if self.sessions.all[place].first(LOADED, [key]) >= self.dates.approved}

    def _never_acted(self) -> bool:
        """Say whether the records show that no delivery has reached the agent. Lack of records shows nothing."""
        if self.spoke_in or self.rule_loaded_in or self.skill_used_in:
            return False
        if self.subject.rule_key or self.subject.skill_key:
            return not self.sessions.instructed.isdisjoint(self.sessions.since(self.dates.approved))
        return bool(self.subject.acting)


class Judge:
    """Tells what one session shows of one lesson."""

    def __init__(self, session: Session, subject: Subject, dates: Dates) -> None:
        self.session, self.subject, self.dates = session, subject, dates
        self.acts = Acts(session, subject.ids, dates.since)

    def chance(self, *, is_missed: bool = False) -> Chance | None:
        """`is_missed` says that a delivery should have acted there."""
        if self.subject.is_shortcut:
            chance = self._by_use()
        elif self.subject.judging:
            chance = self._by_check()
        elif is_missed and not self.subject.checks:
            chance = Chance(self.session.record.started, RECURRED)
        else:
            chance = self._by_evidence() or self._by_hooks() or self._occasion()
        was_told = bool(self.acts.first(events.RECALLED, events.REMINDED))
        return chance and chance._replace(was_told=was_told, attempts=self._attempts())

    def sighted(self) -> str:
        """Return when a review saw the lesson come back, or "". A call that was stopped in time is not that."""
        record, names = self.session.record, self.session.names
        for sighting in filter(None, map(self.subject.sightings.get, sorted(names))):
            cited = sighting.anchors - names
            if cited and cited.issubset(self.acts.calls(events.BLOCKED)):
                continue
            # In doubt a recurrence counts against the lesson, so this is the session's last time on that day.
            ended = record.reviewed or record.ended
            return ended if ended.startswith(sighting.date) else f"{sighting.date}T23:59:59.999Z"
        return ""

    def hook_knew_better(self) -> bool:
        """Say whether a check's silence stands against its replay, since the hook saw git and the disk."""
        if self.acts.chance:
            return True
        may_differ = len(self.session.hashes) > 1 or not self.subject.is_replayed_exactly
        return bool(self.session.record.logged) and may_differ and not self.dates.absent

    def _by_use(self) -> Chance | None:
        """A shortcut's chance is a session that wanted it: the person started it, or typed the request out again."""
        if used := self.session.first(LOADED, [self.subject.skill_key]):
            return Chance(used, STOPPED)
        return self._by_evidence()

    def _by_check(self) -> Chance | None:
        """Judge by the log where the check was there, and by its replay where it was not."""
        fired = self.session.first(FIRED, self.subject.judging)
        slipped = self.session.first(SLIPPED, self.subject.judging)
        if fired and fired < self.dates.since:
            return Chance(fired, RECURRED)
        if chance := self._by_hooks():
            is_doubted = chance.outcome == STOPPED and slipped > self.acts.last(
                events.HEEDED, events.BLOCKED, events.CHORE
            )
            return Chance(chance.when, UNKNOWN) if is_doubted else chance
        if self.dates.was_snoozed(self.session.record):
            return None
        if slipped and not self.hook_knew_better():
            return Chance(slipped, RECURRED)
        if fired and not self.acts.chance:  # the two disagree, or something other than this check stopped the agent
            return None
        when = earliest([self.acts.chance, self.session.first(REACHED, self.subject.checks)])
        return Chance(when, CLEAN) if when else None

    def _by_hooks(self) -> Chance | None:
        """Judge by what the hooks did. One breach that got through outweighs any that were stopped."""
        acts, subject = self.acts, self.subject
        breaches = [events.OVERRIDDEN, events.BREACHED]
        if subject.judging:
            breaches += [ALLOWED, events.RECALLED]
        if subject.judging and len(subject.judging) == len(subject.checks):
            breaches.append(events.REMINDED)
        if when := acts.first(*breaches):
            return Chance(when, RECURRED)
        is_open = len(acts.calls(events.HELD)) > len(acts.calls(events.HEEDED))
        if is_open or acts.last(CHORE_FAILED) > acts.last(events.CHORE, events.HEEDED):
            return Chance(acts.first(), UNKNOWN)
        when = acts.first(events.HELD, events.CHORE)
        if subject.blocks_prove:
            when = earliest([when, acts.first(events.BLOCKED)])
        return Chance(when, STOPPED) if when else None

    def _by_evidence(self) -> Chance | None:
        """Judge by the lesson's error, and by reviews."""
        runs = self.session.record.runs.values()
        when = earliest(run[0] for run in runs if run[1] in self.subject.signatures) or self.sighted()
        return Chance(when, RECURRED) if when else None

    def _occasion(self) -> Chance | None:
        """Return when the lesson could first have applied, and whether anything would have shown it coming back."""
        session, subject = self.session, self.subject
        labels = []
        if subject.is_general:
            times = [session.record.started] if session.has_content else []
        elif subject.checks:
            times = [self.acts.chance, session.first(REACHED, subject.checks)]
        else:
            labels = list(filter(subject.covers, session.record.of(RAN)))
            times = [session.first(TOUCHED, subject.ids), session.first(RAN, labels), self.acts.first(events.BLOCKED)]
        when = earliest(times)
        if not when:
            return None
        is_seen = subject.signatures or session.was_reviewed_at(when) or any(map(session.was_reviewed_with, labels))
        return Chance(when, CLEAN if is_seen else UNREVIEWED)

    def _attempts(self) -> int:
        """Count runs of the failed program, or of the lesson's, from its error until one passed. 0 if none did."""
        failed: set[str] | None = None
        attempts = 0
        for _, ending, *programs in sorted(self.session.record.runs.values()):
            is_the_error = ending in self.subject.signatures
            if failed is None:
                failed = set(programs) if is_the_error else None
            elif is_the_error or not failed.isdisjoint(programs) or any(map(self.subject.covers, programs)):
                attempts += 1
                if ending == PASSED:
                    return attempts
        return 0
