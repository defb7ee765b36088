"""What a call's result says: the programs that ran, whether it failed, and with which error."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.core.startup import cached_property
from sessionwatch.shell import programs, syntax

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.shell.signature import Error


class ResultFacts:
    """Each fact is worked out on first use. For an event from the log, whose text is gone, they are as logged."""

    def __init__(self, event: events.Event) -> None:
        self._event = event

    @property
    def labels(self) -> tuple[str, ...]:
        """What it ran, in words that are safe to store."""
        if not self._event.command:
            return self._event.programs
        return programs.labels(syntax.parse(self._event.command, self._event.syntax))

    @property
    def failed(self) -> bool:
        return self._event.outcome == events.FAILED or self.hidden

    @cached_property
    def error(self) -> Error:
        """What went wrong, as far as the output says. Ask only of a call that failed."""
        from sessionwatch.shell.signature import Error

        return Error(self._event.text)

    @property
    def signature(self) -> str:
        """The error's name in the log and in lessons, or "" if it did not fail or names no particular error."""
        return self.error.signatures[0] if self._event.text and self.failed else self._event.signature

    @property
    def signatures(self) -> tuple[str, ...]:
        """Every name under which a recall may know the error."""
        others = self.error.signatures if self._event.text and self.failed else ()
        return tuple(dict.fromkeys(filter(None, (self.signature, *others))))

    @cached_property
    def hidden(self) -> bool:
        """It exited 0, but only because the line hid the exit code of a command that failed."""
        command = self._event.command
        if self._event.outcome != events.OK:
            return False
        if not command:
            return bool(self._event.signature)  # the hook signs a success only when it hid a failure
        if not ("|" in command or ";" in command or "\n" in command or self._event.hides_exit):
            return False
        steps = syntax.read_steps(command, self._event.syntax)
        if not any(programs.does_work(each.words) for each in syntax.commands_of(steps)):
            return False
        from sessionwatch.shell.summaries import shows_failure

        if "$?" not in command and "PIPESTATUS" not in command and not shows_failure(self._event.text):
            return False
        from sessionwatch.shell.flow import Flow
        from sessionwatch.shell.outcomes import Outcomes
        from sessionwatch.shell.places import Place

        return Outcomes(Flow(steps, Place("/", "/", backslashes=False)), self._event).shows_failure
