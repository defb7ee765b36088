"""The sessions that this machine has records of, indexed so that no lesson has to look at each of them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

from sessionwatch.core import events
from sessionwatch.records import log
from sessionwatch.records.sessions import ALLOWED, CHORE_FAILED, RAN, REVIEWED, Record, earliest


class Session:
    """A session together with its forks, which repeat its calls and must not count them twice."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.hashes: set[str] = set()

    @cached_property
    def names(self) -> set[str]:
        """The hashes by which a lesson's evidence may know it."""
        return {*self.hashes, self.record.origin} - {""}

    @cached_property
    def acts(self) -> dict[str, list[tuple[str, str, str]]]:
        """What the hooks did for each lesson: the kind, the call and the time."""
        found = defaultdict(list)
        for kind in (*log.ACTS, CHORE_FAILED):
            for name, when in self.record.of(kind).items():
                lesson, _, call = name.rpartition(" ")
                found[lesson].append((kind, call, when))
        return dict(found)

    @property
    def is_heard_out(self) -> bool:
        """Say whether a review has seen all that the person said, and so any correction."""
        return bool(self.record.reviewed) and self.record.prompted <= self.record.reviewed

    @property
    def has_content(self) -> bool:
        """Say whether it was more than opened and closed."""
        return bool(self.record.reviewed or self.record.of(RAN) or self.record.origin)

    def was_reviewed_at(self, when: str) -> bool:
        """Say whether a review could have seen a correction of what happened then."""
        return self.is_heard_out and when <= self.record.reviewed

    def was_reviewed_with(self, program: str) -> bool:
        """Like `was_reviewed_at`, for the first run of a program."""
        return self.was_reviewed_at(self.record.of(REVIEWED).get(program) or self.record.of(RAN)[program])

    def first(self, kind: str, names: Iterable[str]) -> str:
        """Return when the first of these names came up, or ""."""
        return earliest(map(self.record.of(kind).get, names))


class Acts:
    """What the hooks did for one lesson in one session, at `since` or later."""

    def __init__(self, session: Session, lesson_ids: Collection[str], since: str) -> None:
        self._times: dict[str, dict[str, str]] = {}
        for kind, call, when in (act for lesson in lesson_ids for act in session.acts.get(lesson, ())):
            if kind == events.BLOCKED and call in session.record.of(ALLOWED):
                kind = ALLOWED
            if when >= since:
                self._times.setdefault(kind, {})[call] = when
        for times in self._times.values():
            if list(times.values()).count(times.get("", "")) > 1:  # a migrated act names no call, and is in the log too
                del times[""]
        self.chance = session.first(events.CHANCE, lesson_ids)

    def calls(self, kind: str) -> Collection[str]:
        return self._times.get(kind, {})

    def counts(self) -> dict[str, int]:
        """Return how often each kind happened. A hold that was heeded only in part was overridden."""
        counts = {kind: len(times) for kind, times in self._times.items()}
        if events.OVERRIDDEN in counts:
            not_overridden = max(counts.get(events.HELD, 0) - counts[events.OVERRIDDEN], 0)
            counts[events.HEEDED] = min(counts.get(events.HEEDED, 0), not_overridden)
        return counts

    def first(self, *kinds: str) -> str:
        """Return when the first act of these kinds came, or with none named of any kind, or ""."""
        return earliest(when for kind in kinds or self._times for when in self._times.get(kind, {}).values())

    def last(self, *kinds: str) -> str:
        return max((when for kind in kinds for when in self._times.get(kind, {}).values()), default="")


class Sessions:
    """A set of sessions holds their places in `all`, which has the oldest first."""

    def __init__(self, records: dict[str, Record]) -> None:
        families: dict[str, Session] = {}
        for name, record in sorted(records.items()):
            session = families.setdefault(record.origin or name, Session(record))
            session.hashes.add(name)
            if session.record is not record:
                session.record.absorb(record)
        self.all = sorted(families.values(), key=lambda session: session.record.started)
        self._mentions: dict[str, set[int]] = defaultdict(set)
        self._ran: dict[str, set[int]] = defaultdict(set)
        self._reviewed: dict[str, set[int]] = defaultdict(set)
        self.with_content = {place for place, session in enumerate(self.all) if session.has_content}
        self.heard_out = {place for place, session in enumerate(self.all) if session.is_heard_out}
        # Their transcript records which instructions were loaded.
        self.instructed = {place for place, session in enumerate(self.all) if session.record.instructed}
        for place, session in enumerate(self.all):
            self._index(place, session)

    def mentioning(self, keys: Iterable[str]) -> set[int]:
        """Return those whose record holds one of these lesson ids, errors or hashes."""
        return {place for key in keys for place in self._mentions.get(key, ())}

    def running(self, programs: Collection[str]) -> tuple[set[int], set[int]]:
        """Return those that ran one of these programs, and those of them in which a review has seen that."""
        ran = set().union(*(self._ran[program] for program in programs))
        return ran, set().union(*(self._reviewed[program] for program in programs))

    def since(self, when: str) -> range:
        """Return those that began then or later."""
        return range(bisect_left(self.all, when, key=lambda session: session.record.started), len(self.all))

    def spanning(self, when: str) -> set[int]:
        """Return those that had begun then, and not ended."""
        return {place for place in range(self.since(when).start) if self.all[place].record.ended >= when}

    def _index(self, place: int, session: Session) -> None:
        record = session.record
        named = [name for kind, names in record.times.items() if kind not in (RAN, REVIEWED) for name in names]
        for key in (*session.names, *session.acts, *named, *(run[1] for run in record.runs.values() if run[1])):
            self._mentions[key].add(place)
        for label in record.of(RAN):
            for program in {label, label.partition(" ")[0]}:
                self._ran[program].add(place)
                if session.was_reviewed_with(label):
                    self._reviewed[program].add(place)
