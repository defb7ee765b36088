"""What a call's result says: the programs that ran, whether it failed, and with which error."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.shell import programs, syntax

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.shell.command import Command


class ResultFacts:
    """Each fact is worked out on first use. For an event from the log, whose text is gone, they are as logged."""

    def __init__(self, event: events.Event, steps: list[Command | str] | None) -> None:
        self._event = event
        self._steps = steps
        self._hidden: bool | None = None
        self._ranked: list[tuple[int, str]] | None = None
        self._signatures: tuple[str, ...] | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        """What it ran, in words that are safe to store."""
        if not self._event.command:
            return self._event.programs
        return programs.labels(syntax.commands_of(self._read_steps()))

    @property
    def hidden(self) -> bool:
        """It exited 0, but only because the line hid the exit code of a command that failed."""
        if self._hidden is None:
            self._hidden = self._event.outcome == events.OK and self._hides_failure()
        return self._hidden

    @property
    def failed(self) -> bool:
        return self._event.outcome == events.FAILED or self.hidden

    @property
    def line(self) -> str:
        """The line of the output that says what went wrong, or "" if it did not fail or no line does."""
        return self._ranked_lines()[0][1]

    @property
    def explanation(self) -> str:
        """That line, with its cause if the output gives one apart."""
        from sessionwatch.shell.error_lines import with_cause

        return self.line and with_cause(self.line, self._event.text)

    @property
    def is_silent(self) -> bool:
        """It printed nothing but its exit code, as `grep` does when it finds nothing."""
        if not self._event.text or self.line:
            return False
        from sessionwatch.shell.error_lines import both_ends, unwrapped

        return not any(map(unwrapped, both_ends(self._event.text).split("\n")))

    @property
    def family(self) -> str:
        """A key that errors of one kind share, or "" if the line names no particular error."""
        from sessionwatch.shell.error_lines import SYMPTOM
        from sessionwatch.shell.signature import error_family

        if not self._event.text:
            return self._event.signature
        has_list = "following" in self.line  # what comes after it is the particular case, and no cause
        return (
            error_family(self.line if has_list else self.explanation) if self._ranked_lines()[0][0] >= SYMPTOM else ""
        )

    @property
    def signature(self) -> str:
        """The error's name in the log and in lessons, or "" if it did not fail or names no particular error."""
        return self._all_signatures()[0]

    @property
    def signatures(self) -> tuple[str, ...]:
        """Every name under which a recall may know the error."""
        return tuple(dict.fromkeys(filter(None, self._all_signatures())))

    def _ranked_lines(self) -> list[tuple[int, str]]:
        if self._ranked is None:
            self._ranked = [(0, "")]
            if self._event.text and self.failed:
                from sessionwatch.shell.error_lines import ranked_lines

                self._ranked = ranked_lines(self._event.text)
        return self._ranked

    def _all_signatures(self) -> tuple[str, ...]:
        if self._signatures is None:
            self._signatures = (self._event.signature,)
            if self._event.text and self.failed:
                from sessionwatch.shell.signature import signatures

                self._signatures = signatures(self._event.text, self._ranked_lines())
        return self._signatures

    def _hides_failure(self) -> bool:
        command = self._event.command
        if not command:
            return bool(self._event.signature)  # the hook signs a success only when it hid a failure
        if "|" not in command and ";" not in command and "\n" not in command:
            return False
        if not any(programs.does_work(each.words) for each in syntax.commands_of(self._read_steps())):
            return False
        from sessionwatch.shell.summaries import shows_failure

        if "$?" not in command and "PIPESTATUS" not in command and not shows_failure(self._event.text):
            return False
        from sessionwatch.shell.flow import Flow
        from sessionwatch.shell.outcomes import Outcomes
        from sessionwatch.shell.places import Place

        return Outcomes(Flow(self._read_steps(), Place("/", "/", backslashes=False)), self._event).shows_failure

    def _read_steps(self) -> list[Command | str]:
        if self._steps is None:
            self._steps = syntax.read_steps(self._event.command, self._event.syntax)
        return self._steps


def result_facts(event: events.Event, steps: list[Command | str] | None = None) -> ResultFacts:
    """Return the facts of a result. Pass the line's steps if they have been read already."""
    return ResultFacts(event, steps)
