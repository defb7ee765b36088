"""What checks remember of one session: hashes of the things that happened, and when they did.

No path or command is kept. Most stamps are the hash of a check's own glob, prefix or name that an event matched.
"""

from __future__ import annotations

from sessionwatch.checks import language
from sessionwatch.checks.calls import Edit, Index, glob_clues, prefix_clue
from sessionwatch.core import events
from sessionwatch.core.startup import cached_property, digest
from sessionwatch.shell import programs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, TypedDict

    from sessionwatch.checks.language import Check
    from sessionwatch.checks.situation import Globs, Situation
    from sessionwatch.shell.command import Command

    class Saved(TypedDict):
        """A memory as it is stored. Times are in microseconds, and no two stamps have the same."""

        clock: int
        stamps: dict[str, int]  # at most a few for each check
        minor: dict[str, int]  # those that grow with the session, of which only the latest are kept
        calls: list[int]  # the start and end of each call that may have changed files
        begun: dict[str, int]  # the start of each such call that has not ended
        tasks: list[dict[str, Any]]  # awaited runs that go on in the background
        open: dict[str, dict[str, Any]]  # the holds whose outcome is not known yet, by their breach
        owed: dict[str, str]  # each reminder that waits, and the event for which it does
        prompt: str  # the hash of the prompt that began this turn
        whole: bool  # false once an earlier part was lost


MAX_MINOR_STAMPS = 2000
MAX_CALLS = 400
MAX_BEGUN = 50

# Kinds of stamp. These go with a checkout and a check's globs or prefix:
CHANGED, PASSED, FAILED, UNCLEAR = "changed", "passed", "failed", "unclear"
UNSEEN = "unseen"  # such a file was changed where git cannot see it
WORKED = "worked"  # the session ran or changed something in that checkout
# And these do not:
RAN, USED = "ran", "used"
EDITED, MADE = "edited", "made"  # with a file
TURN, PROMPTED = "turn", "prompted"  # the work of the present turn began; a person last began one
ENDED, WAITED = "ended", "waited"  # a turn ended: for good unless a hook forces more, or with work in the background
WATCHING = "watching"  # all that the checks of this time ask about has been recorded
COMPACTED = "compacted"  # with an agent: its context was replaced by a summary

_REWRITING = frozenset(("stash", "pull", "rebase", "merge"))  # these put back changed files that they took away
_BRINGING = _REWRITING | {"switch", "checkout", "reset"}
CACHES = frozenset(("__pycache__", "node_modules", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".DS_Store"))


def blank(*, whole: bool = True) -> Saved:
    """Return the memory of a session of which nothing is known."""
    return {
        "clock": 0,
        "stamps": {},
        "minor": {},
        "calls": [],
        "begun": {},
        "tasks": [],
        "open": {},
        "owed": {},
        "prompt": "",
        "whole": whole,
    }


def hash_of(*key: str) -> str:
    return digest("\n".join(key))


class Memory:
    """By default a fresh one. `load` is called on first use, and gives None if nothing can be remembered just now."""

    def __init__(self, load: Callable[[], Saved | None] = blank) -> None:
        self.time = 0  # of the present event
        self._is_out_of_order = False
        self._load = load

    @cached_property
    def saved(self) -> Saved:
        loaded = self._load()
        self._is_out_of_order = loaded is None
        return loaded or blank(whole=False)

    def when(self, *key: str) -> int:
        """Return the time at which this last happened, or 0."""
        name, saved = hash_of(*key), self.saved
        return saved["stamps"].get(name) or saved["minor"].get(name, 0)

    def tick(self) -> int:
        """Return the present time, which is later than any before."""
        self.saved["clock"] = max(self.saved["clock"] + 1, self.time)
        return self.saved["clock"]

    def stamp(self, *key: str, is_minor: bool = False, time: int = 0) -> None:
        """Remember that this has happened, by default just now."""
        stamps = self.saved["minor"] if is_minor else self.saved["stamps"]
        stamps[hash_of(*key)] = time or self.tick()
        if is_minor and len(stamps) > MAX_MINOR_STAMPS:
            del stamps[next(iter(stamps))]

    def claim(self, *key: str, is_minor: bool = False) -> bool:
        """Say whether this happens for the first time. What could not be remembered would repeat, so it never does."""
        if self.when(*key) or self._is_out_of_order:
            return False
        self.stamp(*key, is_minor=is_minor)
        return True

    def forget(self, *key: str) -> None:
        self.saved["minor"].pop(hash_of(*key), None)

    def was_in_a_call(self, earliest: int, latest: int, since: int) -> bool:
        """Say whether a span of time meets one of the calls after `since` that may have changed files."""
        calls = self.saved["calls"]
        return any(max(since, earliest) <= end and start <= latest for start, end in zip(calls[::2], calls[1::2]))


class Recorder:
    """Stamps all that some checks ask about the past."""

    def __init__(self, checks: Iterable[Check]) -> None:
        self.awaited: dict[str, set[Globs]] = {}  # each prefix that must pass, with the files that it must pass on
        self.ran: set[str] = set()
        self.names: set[str] = set()
        self.globs: set[Globs] = set()
        for check in checks:
            needed, excuses = check.get("if", {}), check.get("unless", {})
            watched = language.watched_files(check)
            if "changed" in needed:
                self.globs.add(watched)
            if "changed" in excuses:
                self.globs.add(tuple(excuses["changed"]))
            for prefix in language.awaited_runs(check):
                self.awaited.setdefault(prefix, set()).add(watched)
            self.ran.update(needed.get("ran", ()), excuses.get("ran", ()))
            self.names.update(excuses.get("used", ()))
        self.globs.update(*self.awaited.values())

    @cached_property
    def _by_glob(self) -> Index:
        return Index(self.globs, glob_clues)

    @cached_property
    def _by_prefix(self) -> Index:
        return Index(self.ran | self.awaited.keys(), lambda prefix: [prefix_clue(prefix)])

    def record(self, now: Situation) -> None:
        """Stamp what a call that has run, a skill that has begun or a task that has ended adds to the session."""
        event = now.event
        if self.names:
            self._record_use(now)
        if event.kind == events.TASK_END or (event.task and not event.background):
            self._end_task(now)
        if now.has_run and (event.action != events.EDIT or event.outcome == events.OK):
            self._record_work(now)

    def _record_use(self, now: Situation) -> None:
        from sessionwatch.checks.matching import names_skill, names_tool

        skill = now.event.skill if now.event.kind == events.SKILL else ""
        for name in self.names:
            if (now.event.tool and names_tool(name, now.event.tool)) or (skill and names_skill(name, skill)):
                now.memory.stamp(USED, name)

    def _record_work(self, now: Situation) -> None:
        call, verbs = now.call, set(map(_git_verb, now.call.commands))
        start = now.memory.saved["begun"].pop(_call_key(now.event), 0)
        edits = [edit for edit in call.edits if not is_cache(edit.path)]
        if verbs & _BRINGING:
            edits = [edit for edit in edits if edit.command]
        prefixes = self._by_prefix.within(call.spelt(runners=True)) if call.commands and not call.is_cut else []
        runs = [(command, prefix) for prefix in prefixes for command in call.matching([prefix], runners=True)]
        steps: list[tuple[float, Edit | tuple[Command, str]]] = [(call.place_of(edit.command), edit) for edit in edits]
        steps += [(call.end_of_pipeline(command) + 0.5, (command, prefix)) for command, prefix in runs]
        for place, step in sorted(steps, key=lambda step: step[0]):  # a change after the tests leaves them stale
            if isinstance(step, tuple):
                later = [edit for edit in edits if call.place_of(edit.command) > place]
                self._record_run(now, *step, start, later)
            else:
                self._record_edit(now, step)
        if start and verbs & _REWRITING:  # only what the line wrote after git is its own
            start = max(start, now.surroundings.rewritten_at(now, call.root_of(call.commands[-1])) + 1)
        if start and not _only_brings(now) and "stash" not in verbs:  # a stash writes files last
            _add_call(now, start)
            for root in {call.root_of(command) for command in call.commands[:MAX_BEGUN]} - {call.home}:
                now.stamp(WORKED, root)

    def _record_edit(self, now: Situation, edit: Edit) -> None:
        if now.event.creates:
            now.memory.stamp(MADE, edit.path, is_minor=True)
        watched = self._by_glob.items if edit.removes else self._by_glob.within(edit.path.lower())
        fitting = [globs for globs in watched if now.call.fits(globs, edit)]
        if not fitting:
            return
        kinds = [CHANGED] if now.surroundings.shows(now, edit) else [CHANGED, UNSEEN]
        for globs in fitting:
            for kind in kinds:
                now.stamp(kind, edit.root, globs)
        now.memory.stamp(EDITED, edit.file, is_minor=True)
        if edit.root != now.call.home:
            now.stamp(WORKED, edit.root)

    def _record_run(self, now: Situation, command: Command, prefix: str, start: int, later: list[Edit]) -> None:
        from sessionwatch.shell import outcomes

        call, event = now.call, now.event
        if prefix in self.ran and call.outcomes.started(command):
            now.memory.stamp(RAN, prefix)
        root = call.root_of(command)
        if prefix not in self.awaited or call.is_outside(command):
            return
        before, after = call.commands[: call.flow.order[command]], call.commands[call.end_of_pipeline(command) + 1 :]
        if event.background:
            start = start or now.memory.tick()
            task = {
                "names": [hash_of(name) for name in (event.id, event.task) if name],
                "run": hash_of(prefix, root),
                "start": start,
                "ends": outcomes.once_ended(call.flow, command, prefix),
                # Changes after its start make it stale, unless the line itself may have made them.
                "stale after": 0 if any(map(_may_write, before)) else start,
            }
            now.memory.saved["tasks"] = [*now.memory.saved["tasks"][-MAX_BEGUN:], task]
            return
        # Which of a line's programs changed a file is plain only if none could before the run.
        is_suspect = any(map(_may_write, after[:MAX_BEGUN])) and not any(map(_may_write, before[:MAX_BEGUN]))
        watched = {}
        for globs in self.awaited[prefix]:
            is_edited = any(call.fits(globs, edit) for edit in later)
            is_overtaken = not before and now.when(CHANGED, root, globs) > start > 0
            watched[globs] = start if is_suspect or is_edited or (is_overtaken and not call.edits) else 0
        _record_outcome(now, root, prefix, call.outcomes.of(command, prefix), watched)

    def _end_task(self, now: Situation) -> None:
        from sessionwatch.shell import outcomes, summaries

        event, saved = now.event, now.memory.saved
        names = {hash_of(event.id), hash_of(event.task)}
        ended = [task for task in saved["tasks"] if names.intersection(task["names"])]
        saved["tasks"] = [task for task in saved["tasks"] if task not in ended]
        for task in ended:
            outcome = task["ends"][0] if event.outcome == events.OK else task["ends"][1]
            if event.outcome == events.REJECTED:
                outcome = outcomes.FAILED
            elif outcome in (outcomes.UNKNOWN, outcomes.PASSED) and event.text:
                shown = summaries.outcome_shown(event.text)
                outcome = shown if outcome == outcomes.UNKNOWN or shown == outcomes.NOT_RUN else outcome
            start = task["stale after"]
            for prefix, watched in self.awaited.items():
                for root in now.call.roots:
                    if hash_of(prefix, root) == task["run"]:
                        _record_outcome(now, root, prefix, outcome, dict.fromkeys(watched, start), task["start"])


def is_cache(path: str) -> bool:
    """Say whether a path is one that tools make and nobody means, even where git is not told to ignore it."""
    return not CACHES.isdisjoint(path.split("/"))


def begin_call(now: Situation) -> None:
    """Remember when a call begins that may change files in ways which its words do not show."""
    event, begun = now.event, now.memory.saved["begun"]
    if not _REWRITING.isdisjoint(map(_git_verb, now.call.commands)):
        now.surroundings.before_rewriting(now, now.call.root_of(now.call.commands[-1]))
    begun[_call_key(event)] = now.memory.tick()
    if len(begun) > MAX_BEGUN:  # those that were refused never end
        del begun[next(iter(begun))]


def may_change_files(now: Situation) -> bool:
    if now.event.action == events.RUN:
        return any(map(_may_write, now.call.commands))
    return now.event.action == events.OTHER and "mcp" in now.event.tool.lower()


def record_run(now: Situation, root: str, prefix: str, passed: bool, watched: dict[Globs, int], time: int = 0) -> None:
    """Remember that an awaited run has passed or failed. A pass may count from an earlier `time`."""
    if not passed or time < now.when(FAILED, root, [prefix]):
        time = 0
    now.stamp(PASSED if passed else FAILED, root, [prefix], time)
    now.surroundings.save_run(now, root, prefix, passed, watched if passed else {})


def _record_outcome(
    now: Situation, root: str, prefix: str, outcome: str, watched: dict[Globs, int], time: int = 0
) -> None:
    """A run that tells nothing leaves an earlier pass as it is."""
    from sessionwatch.shell import outcomes

    if outcome == outcomes.UNKNOWN:
        now.stamp(UNCLEAR, root, [prefix])
    elif outcome != outcomes.NOT_RUN:
        record_run(now, root, prefix, outcome == outcomes.PASSED, watched, time)


def _add_call(now: Situation, start: int) -> None:
    calls = now.memory.saved["calls"]
    calls += [start, now.memory.tick()]
    if len(calls) > 2 * MAX_CALLS:
        del calls[1:3]  # the two oldest become one


def _may_write(command: Command) -> bool:
    return not programs.only_reads(command) or any(target != "/dev/null" for target in command.writes)


def _only_brings(now: Situation) -> bool:
    """Say whether all that a line can write is what git brings from other commits."""
    writers = list(filter(_may_write, now.call.commands))
    return bool(writers) and all(_git_verb(each) in _BRINGING and "--" not in each.words for each in writers)


def _git_verb(command: Command) -> str:
    return "".join(programs.arguments(command.words)[:1]) if command.program == "git" else ""


def _call_key(event: events.Event) -> str:
    """Some hosts give a call one id before it runs and another afterwards."""
    return hash_of(event.agent, event.tool, event.command)
