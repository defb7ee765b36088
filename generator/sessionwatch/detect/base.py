"""What every detector is: an object that is shown one session in order, and then asked what it found."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.candidates import Candidate, Line
    from sessionwatch.core.events import Event
    from sessionwatch.detect.commands import ToolCall
    from sessionwatch.detect.failures import Failure


class Detector:
    """Override what you need. No detector is shown our own commands, or a turn in which a review runs."""

    def __init__(self, resumed: bool, for_review: bool) -> None:
        """`resumed` says that the stream begins after the session did.

        Without `for_review`, a detector may leave out the lines that only a review reads.
        """
        self.for_review = for_review
        self.found: list[Candidate] = []

    def see_prompt(self, prompt: Event, skill: tuple[Line, ...]) -> None:
        """Take a person's words, and the fact that names the active skill, if there is one."""

    def see_reply(self, reply: Event) -> None:
        """Take what the agent said."""

    def see_interrupt(self) -> None:
        """Learn that the person stopped the agent."""

    def see_skill(self, start: Event) -> None:
        """Take the start of a skill."""

    def see_call(self, call: ToolCall) -> None:
        """Take a finished call that runs or changes something, or any call that was refused."""

    def see_failure(self, failure: Failure) -> None:
        """Take such a call if it was denied, or failed and is no edit. By default it is a call like any other."""
        self.see_call(failure.call)

    def see_other_call(self, result: Event, skill: tuple[Line, ...]) -> None:
        """Take a finished call of any other tool, such as a read or a search."""

    def see_block(self, block: Event) -> None:
        """Learn that one of our guards stopped a call."""

    def candidates(self) -> list[Candidate]:
        """Return everything found, whatever its score."""
        return self.found
