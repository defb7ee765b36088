"""Remember what a session has changed, run and used, as far as some check asks, and answer from that memory.

No path or command is kept. A mark is the hash of the check's own glob, prefix or name that the event matched.
"""

from __future__ import annotations

from sessionwatch.checks.calls import prefix_program
from sessionwatch.checks.check_language import ANY_COMMAND, FINISH
from sessionwatch.core import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from sessionwatch.checks.check_language import Check
    from sessionwatch.checks.memory import Memory
    from sessionwatch.checks.moment import Moment
    from sessionwatch.shell.command import Command

CHANGED, RAN, PASSED, USED = "changed", "ran", "passed", "used"
MADE = "made"  # with a path: the session created that file
HELD_CALL = "held call"  # with a lesson and a call's id
TURN = "turn"  # a turn began
COMPACTED = "compacted"  # with an agent: its context was replaced by a summary
ANY_FILE = ("**",)


class Recorder:
    """All that a list of checks asks about the past, each thing once."""

    def __init__(self, checks: Iterable[Check]) -> None:
        self.globs: set[tuple[str, ...]] = set()
        self.prefixes: set[tuple[str, str]] = set()  # RAN or PASSED, and the prefix
        self.names: set[str] = set()
        self._by_program: dict[str, list[tuple[str, str]]] | None = None
        for check in checks:
            needed, excuses = check.get("if", {}), check.get("unless", {})
            for conditions in (needed, excuses):
                if CHANGED in conditions:
                    self.globs.add(tuple(conditions["changed"]))
                for prefix in conditions.get("ran", ()):
                    self.prefixes.add((RAN, prefix))
            for prefix in excuses.get("passed", ()):
                self.prefixes.add((PASSED, prefix))
                self.globs.add(tuple(needed.get("changed", ANY_FILE)))
            self.names.update(excuses.get("used", ()))

    def record(self, now: Moment, memory: Memory) -> None:
        """Mark what a call that has run, or a skill that has begun, adds to the session."""
        event = now.event
        skill = event.skill if event.kind == events.SKILL else ""
        for name in self.names:
            if (event.tool and names_tool(name, event.tool)) or (skill and names_skill(name, skill)):
                memory.mark(USED, name)
        if event.action == events.RUN or (event.action == events.EDIT and event.outcome == events.OK):
            for _, key in sorted(self._changes(now) + self._runs(now)):
                memory.mark(*key)

    def _changes(self, now: Moment) -> list[tuple[float, tuple[str, ...]]]:
        """Return each mark with its place in the line, since a change after the tests leaves them stale."""
        found: list[tuple[float, tuple[str, ...]]] = []
        if not self.globs or not now.call.edits:
            return found
        places: dict[Command | None, int] = {command: place for place, command in enumerate(now.call.commands)}
        for globs in self.globs:
            edits = now.call.edits_of(globs)
            if edits:
                found.append((places.get(edits[-1].command, 0), (CHANGED, *globs)))
        return found

    def _runs(self, now: Moment) -> list[tuple[float, tuple[str, ...]]]:
        found: list[tuple[float, tuple[str, ...]]] = []
        if not self.prefixes or not now.call.commands:
            return found
        if self._by_program is None:
            self._by_program = {}
            for key, prefix in self.prefixes:
                self._by_program.setdefault(program_of(prefix), []).append((key, prefix))
        for program in (ANY_COMMAND, *now.call.programs(runners=True)):
            for key, prefix in self._by_program.get(program, ()):
                if key == PASSED and now.event.background:  # nobody knows yet how it ends
                    continue
                commands = now.call.matching([prefix], runners=True)
                if key == PASSED:
                    commands = list(filter(now.call.passed, commands))
                if commands:
                    found.append((_after_pipeline(now.call.commands, commands[-1]), (key, prefix)))
        return found


def program_of(prefix: str) -> str:
    """Return the key under which to index a prefix."""
    if prefix == ANY_COMMAND:
        return prefix
    return prefix_program(prefix)


def last_changed(memory: Memory, globs: Sequence[str]) -> int:
    """Return the step at which the session last changed such a path, or 0."""
    return memory.when(CHANGED, *globs)


def last_of(memory: Memory, key: str, values: Iterable[str]) -> int:
    """Return the step at which any of these last ran, passed or was used, or 0."""
    return max((memory.when(key, value) for value in values), default=0)


def is_done(check: Check, memory: Memory, is_outdated: bool = False) -> bool:
    """Say whether the session's past holds one of the check's excuses. A part that was lost may have held one.

    `is_outdated` says that the present line changes files first, so that no earlier run has passed since.
    """
    excuses = check.get("unless", {})
    if not asks_for_a_step(check):
        return False
    if "passed" in excuses and not is_outdated:
        changed = last_changed(memory, check.get("if", {}).get("changed", ANY_FILE))
        if last_of(memory, PASSED, excuses["passed"]) > changed or not (changed or memory.note["whole"]):
            return True
    if "changed" in excuses and last_changed(memory, excuses["changed"]):
        return True
    if last_of(memory, RAN, excuses.get("ran", ())) or last_of(memory, USED, excuses.get("used", ())):
        return True
    return not memory.note["whole"] and not excuses.keys().isdisjoint((CHANGED, RAN, USED))


def asks_for_a_step(check: Check) -> bool:
    """Say whether something that the session does, and that is remembered, would excuse the check."""
    return not check.get("unless", {}).keys().isdisjoint((CHANGED, RAN, PASSED, USED))


def is_set_up(check: Check, memory: Memory, is_changed_now: bool = False) -> bool:
    """Say whether the session has changed and run what the check's `if` names. At `finish`, this turn must have."""
    needed = check.get("if", {})
    if "changed" not in needed and "ran" not in needed:
        return True
    since = 0
    if check["at"] == FINISH:
        since = memory.when(TURN)
    if "changed" in needed and not is_changed_now and last_changed(memory, needed["changed"]) <= since:
        return False
    return "ran" not in needed or last_of(memory, RAN, needed["ran"]) > since


def names_tool(pattern: str, name: str) -> bool:
    """Say whether a name fits a pattern, in which `*` stands for anything. Case is ignored."""
    first, *rest = pattern.lower().split("*")
    name = name.lower()
    if not rest or not name.startswith(first):
        return name == first
    at = len(first)
    for piece in rest[:-1]:
        at = name.find(piece, at)
        if at < 0:
            return False
        at += len(piece)
    return name[at:].endswith(rest[-1])


def names_skill(pattern: str, name: str) -> bool:
    """Like `names_tool`, but either side may leave out the plugin's prefix."""
    if ":" not in name:
        bare = pattern.rpartition(":")[2]
        return names_tool(pattern, name) or (bool(bare.strip("*")) and names_tool(bare, name))
    return names_tool(pattern, name) or names_tool(pattern, name.partition(":")[2])


def _after_pipeline(commands: list[Command], command: Command) -> float:
    """Return the place just after a command's pipeline, so that `pytest | tee log` does not outdate itself."""
    place = commands.index(command)
    while commands[place].piped and place + 1 < len(commands):
        place += 1
    return place + 0.5
