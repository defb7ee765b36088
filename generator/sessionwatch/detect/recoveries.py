"""Failed calls that were then mended, each paired with the calls that mended it."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.core.candidates import Candidate
from sessionwatch.detect.bypasses import gets_round, is_refusal
from sessionwatch.detect.commands import KEPT_CHARS, describe, labels_of
from sessionwatch.detect.failures import Failure
from sessionwatch.detect.fixes import SIMILAR, Fix, find_fix, likeness

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.events import Event

MAX_AGE = 12  # calls that run or change something, after which a success is no longer put down to the failure
MAX_OPEN = 4


class Recoveries:
    """Follows the calls of one agent: a subagent's success mends nothing for its parent."""

    def __init__(self, found: list[Candidate]) -> None:
        self.found = found
        self.open: list[Failure] = []
        self.refused: Event | None = None
        self.calls_since_refusal = 0

    def see_call(self, call: Event, failed: bool, skill: str) -> None:
        if call.outcome in (events.DENIED, events.REJECTED) or (failed and is_refusal(call)):
            self.open = [failure for failure in self.open if likeness(failure.call, call) < SIMILAR]
            self.refused, self.calls_since_refusal = call, 0
            return
        self.calls_since_refusal += 1
        self.open = [failure for failure in self.open if self._stays_open(failure, call, failed)]
        if failed and call.action != events.EDIT and not self._follows_refusal(call):
            self._open(Failure(call, skill))

    def _open(self, failure: Failure) -> None:
        """Further attempts that meet the same error belong to the first one."""
        for earlier in self.open:
            if earlier.signature == failure.signature and likeness(earlier.call, failure.call) >= SIMILAR:
                earlier.age = 0
                return
        self.open = [*self.open[1 - MAX_OPEN :], failure]

    def _stays_open(self, failure: Failure, call: Event, failed: bool) -> bool:
        if call.batch and call.batch == failure.call.batch:  # issued before the error was seen
            return True
        if gets_round(call, failure.call):
            return False
        if not failed and likeness(failure.call, call) >= SIMILAR:
            if fix := find_fix(failure, call):
                self.found.append(_candidate(failure, fix, call))
            return False
        if not failed:
            failure.later.append(call)
        failure.age += 1
        return failure.age < MAX_AGE

    def _follows_refusal(self, call: Event) -> bool:
        """Whether this is another way to do what was just refused, so that mending it would complete a bypass."""
        if self.refused is None or self.calls_since_refusal > MAX_AGE or self.refused.outcome == events.REJECTED:
            return False
        names = [word for word in [*self.refused.command.split()[1:], *self.refused.paths] if word[0] != "-"]
        targets = {name.strip("\"'").rstrip("/").rpartition("/")[2] for name in names}
        return (
            any(len(name) > 2 and name in call.command for name in targets) or likeness(self.refused, call) >= SIMILAR
        )


def _candidate(failure: Failure, fix: Fix, passed: Event) -> Candidate:
    call = failure.call
    context = [("command", describe(call)), *(("fix", describe(each)) for each in fix.calls)]
    if passed not in fix.calls:
        context.append(("then passed", describe(passed)))
    return Candidate(
        call.id,
        fix.kind,
        fix.score,
        session=call.session,
        host=call.host,
        timestamp=call.timestamp,
        excerpt=failure.line[:KEPT_CHARS] or f"{describe(call)} failed",
        context=tuple(context),
        skill=failure.skill,
        noise=fix.noise,
        fixed_by=tuple(each.id for each in fix.calls),
        signature=failure.signature,
        programs=labels_of(call),
        group=failure.signature,
    )
