"""Failed calls, mended or not. One session only shows them; it takes several to make one worth a look."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.core.candidates import add_within_limit
from sessionwatch.detect.base import Detector
from sessionwatch.detect.commands import ToolCall
from sessionwatch.detect.failures import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.candidates import Line
    from sessionwatch.core.events import Event

MAX_REPEATS = 3  # of one error in one session
MAX_FAMILIES = 200


class Errors(Detector):
    """Gives each a score of 0, which `sessions.like_errors` raises if the error returns in another session."""

    def __init__(self, resumed: bool, for_review: bool) -> None:
        super().__init__(resumed, for_review)
        self.repeats: dict[str, int] = {}

    def see_other_call(self, result: Event, skill: tuple[Line, ...]) -> None:
        if result.outcome == events.FAILED and result.action != events.READ:  # a failed search teaches nothing
            self.see_failure(Failure(ToolCall(result, skill)))

    def see_failure(self, failure: Failure) -> None:
        event = failure.call.event
        if not (event.text and event.tool) or events.OWN_VOICE in event.text[:200]:
            return
        for family in failure.keys[:1]:
            repeats = self.repeats.get(family, 0)
            if repeats < MAX_REPEATS and (repeats or len(self.repeats) < MAX_FAMILIES):
                self.repeats[family] = repeats + 1
                add_within_limit(self.found, failure.candidate("error_resolution", 0.0, "", self.for_review))
