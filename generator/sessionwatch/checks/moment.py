"""One event as triggers see it: parsed once, with what is known of the place where it happens."""

from __future__ import annotations

from sessionwatch.checks.calls import Call
from sessionwatch.core import events
from sessionwatch.shell.results import result_facts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Protocol

    from sessionwatch.checks.calls import Edit
    from sessionwatch.shell.results import ResultFacts

    class Surroundings(Protocol):
        """What no event tells. The hook asks the disk, and a replay what the transcript recorded."""

        context_before_call: bool  # the host can give the model a reminder along with a call

        def roots(self) -> Iterable[str]:
            """Return the project's checkouts."""

        def branch(self, now: Moment, folder: str) -> str:
            """Return the git branch that is checked out in a folder, or "" if there is none or it is unknown."""

        def is_new(self, now: Moment, edit: Edit) -> bool:
            """Say whether the file that is about to change does not exist yet."""


class Moment:
    def __init__(self, event: events.Event, surroundings: Surroundings, facts: ResultFacts | None = None) -> None:
        self.event = event
        self.surroundings = surroundings
        self.call = Call(event, surroundings.roots())
        self.facts = facts or result_facts(event, self.call.steps)
        self.is_before_work = event.kind == events.CALL and event.action in (events.RUN, events.EDIT)
        # A call that started a skill ends as SKILL. One that was refused has not run, and no hook hears of its end.
        ends_call = event.kind == events.RESULT or (event.kind == events.SKILL and not event.by_person)
        self.has_run = ends_call and event.outcome in (events.OK, events.FAILED)

    @property
    def signatures(self) -> tuple[str, ...]:
        """The names of the error with which a call has just failed."""
        return self.facts.signatures if self.has_run else ()
