"""One event as checks see it: parsed once, with what is known of the place where it happens."""

from __future__ import annotations

from sessionwatch.checks.calls import Call, Edit
from sessionwatch.core import events
from sessionwatch.shell.results import ResultFacts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable, Sequence

    from sessionwatch.checks.decide import Triggers
    from sessionwatch.checks.language import Check
    from sessionwatch.checks.memory import Memory
    from sessionwatch.shell.command import Command

    Changes = dict[str, str]  # paths from the root, each with a name for what the file now holds
    Globs = tuple[str, ...]


class Surroundings:
    """What no event tells. The hook asks git and the disk, a replay the transcript, and `check` a diff.

    Each overrides what it knows. Where the answer is None, a check falls back on what the session's calls said.
    """

    context_before_call = True  # the host can give the model a reminder along with a call
    tells_running = False  # the end of a turn comes with what still runs in the background
    ruled_out: Container[object] = ()  # the checks, as `Triggers.all` has them, that are known not to apply

    def roots(self) -> Iterable[str]:
        """Return the project's checkouts, the session's own first."""
        raise NotImplementedError

    def clock(self) -> int:
        """Return the time in microseconds, or 0 if only the order of events is known."""
        return 0

    def is_elsewhere(self, folder: str) -> bool:
        """Say whether a folder belongs to another repository."""
        return False

    def branch(self, now: Situation, folder: str) -> str:
        """Return the git branch that is checked out in a folder, or "" if there is none or it is unknown."""
        return ""

    def pushed_branches(self, now: Situation, root: str, is_all: bool) -> list[str] | None:
        """Return the branches that a bare `git push`, or one with `--all`, would update."""
        return None

    def read(self, file: str) -> str:
        """Return a file's text, or "" if it is not known."""
        return ""

    def exists(self, file: str) -> bool:
        """Where that cannot be known, nothing is taken to be missing."""
        return True

    def is_new(self, now: Situation, edit: Edit) -> bool | None:
        """Say whether the file that is about to change is not in the branch's base."""
        return None

    def shows(self, now: Situation, edit: Edit) -> bool:
        """Say whether `changes` can see an edit that was just made."""
        return True

    def changes(self, now: Situation, root: str, command: Command | None, globs: Globs) -> Changes | None:
        """Return such files in what a command commits or pushes, or else in the session's work after `now.since`."""
        return None

    def save_run(self, now: Situation, root: str, prefix: str, passed: bool, watched: dict[Globs, int]) -> None:
        """Keep a run for other sessions. A pass is void for globs whose files changed after their time, unless 0."""

    def has_passed(self, now: Situation, root: str, prefix: str, globs: Globs) -> bool | None:
        """Say whether the latest such run passed, on the files as they are now."""
        return None

    def recall_past(self, now: Situation, triggers: Triggers) -> None:
        """Add to the memory what happened before the present checks were watching."""

    def before_rewriting(self, now: Situation, root: str) -> None:
        """Settle whose the changed files are, since git is about to write them anew."""

    def rewritten_at(self, now: Situation, root: str) -> int:
        """Return when git had finished with that."""
        return now.memory.time

    def is_paused(self, lesson: str) -> bool:
        return False

    def may_run(self, check: Check) -> bool:
        """Say whether the caller will run this chore when it is due."""
        return False


class Situation:
    memory: Memory  # `decide` sets it

    def __init__(self, event: events.Event, surroundings: Surroundings, facts: ResultFacts | None = None) -> None:
        self.event = event
        self.surroundings = surroundings
        self.call = Call(event, surroundings.roots(), surroundings.is_elsewhere)
        self.facts = facts or ResultFacts(event)
        self.since = 0  # the time after which the work counts for the check that is being judged
        self.is_before_work = event.kind == events.CALL and event.action in (events.RUN, events.EDIT)
        self.ends_turn = event.kind == events.STOP and not event.agent
        # A call that started a skill ends as SKILL. One that was refused has not run, and no hook hears of its end.
        ends_call = event.kind == events.RESULT or (event.kind == events.SKILL and not event.by_person)
        self.has_run = ends_call and event.outcome in (events.OK, events.FAILED)

    def when(self, kind: str, root: str, values: Sequence[str] = ()) -> int:
        return self.memory.when(*self.key(kind, root, values))

    def stamp(self, kind: str, root: str, values: Sequence[str] = (), time: int = 0) -> None:
        self.memory.stamp(*self.key(kind, root, values), time=time)

    def key(self, kind: str, root: str, values: Sequence[str] = ()) -> tuple[str, ...]:
        """Return the key under which the memory holds a fact about one checkout."""
        if root == self.call.home:
            return (kind, *values)
        return (kind, *values, root)
