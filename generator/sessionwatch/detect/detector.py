"""Find the candidates in one session's events. Memory grows with what is found, not with the session's length."""

from __future__ import annotations

from sessionwatch.core import candidates, events
from sessionwatch.core.candidates import Candidate, Line
from sessionwatch.core.config import Config
from sessionwatch.core.events import Event
from sessionwatch.detect import lines
from sessionwatch.detect.commands import ToolCall
from sessionwatch.detect.corrections import Corrections
from sessionwatch.detect.workflows import Workflows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from sessionwatch.detect.recoveries import Recoveries

MIN_SCORES = {"low": 0.25, "medium": 0.5, "high": 0.75}
OWN_SKILLS = ("ai-session-watch", "continuous-learning")


def find_candidates(
    stream: Iterable[Event], config: Config, *, resumed: bool = False, for_review: bool = True
) -> list[Candidate]:
    """Return a stream's shortlist. `resumed` says that its first prompt is not the session's opening one."""
    detection = Detection(resumed=resumed, for_review=for_review)
    detection.read(stream)
    return shortlist(detection.candidates(), config)


def shortlist(found: Iterable[Candidate], config: Config) -> list[Candidate]:
    """Return those that the settings ask for, best first."""
    least = MIN_SCORES[config.extraction_threshold]
    kept = [
        each
        for each in found
        if each.score >= least and each.kind in config.patterns_to_detect and each.noise not in config.ignore_patterns
    ]
    return sorted(kept, key=lambda each: -each.score)


class Detection:
    """Shows each detector the events that it needs, and keeps our own commands and a review's turn from all of them."""

    def __init__(self, *, resumed: bool = False, for_review: bool = True) -> None:
        """Without `for_review`, the lines that only a review reads are left out."""
        self.failures = 0
        self.hidden_failures = 0
        self.programs: list[Line] = []  # a fact for each call that was the first to run some program
        self._corrections = Corrections(resumed, for_review)
        self._recoveries: Recoveries | None = None
        self._workflows = Workflows()
        self._for_review = for_review
        self._labels: set[str] = set()
        self._skill: tuple[Line, ...] = ()
        self._is_reviewing = False

    def read(self, stream: Iterable[Event]) -> None:
        for event in stream:
            if event.kind == events.RESULT:
                self._see_result(event)
            elif event.kind == events.REPLY and not (event.agent or self._is_reviewing):
                self._follow_skill(event)
                self._corrections.see_reply(event)
            elif event.kind == events.PROMPT:
                self._see_prompt(event)
            elif event.kind == events.SKILL:
                self._see_skill(event)
            elif event.kind == events.INTERRUPT and not self._is_reviewing:
                self._corrections.see_interrupt()
            elif event.kind == events.BLOCKED and self._recoveries:
                self._recoveries.agents.pop(event.agent, None)  # whatever passes next may have gone round the guard

    def candidates(self) -> list[Candidate]:
        """Return everything found, whatever its score. Of two with one anchor, the earlier detector's stands."""
        prompts, sequences = self._corrections.candidates(), self._workflows.candidates()
        failures = [*self._recoveries.mended, *self._recoveries.errors] if self._recoveries else []
        found: dict[str, Candidate] = {}
        for candidate in (*prompts, *failures, *sequences):
            found.setdefault(candidate.anchor, candidate)
        return list(found.values())

    def _see_prompt(self, prompt: Event) -> None:
        if prompt.agent or (self._is_reviewing and prompt.channel != events.TYPED):
            return
        self._corrections.see_prompt(prompt, _skill_fact(prompt) or self._skill)
        if self._recoveries:
            self._recoveries.see_prompt()
        self._is_reviewing = False
        if prompt.channel == events.TYPED:
            self._skill = ()

    def _see_skill(self, start: Event) -> None:
        self._skill = _skill_fact(start)
        if self._skill:
            self._is_reviewing = False
            self._workflows.see_skill(start)
            if start.by_person:
                self._corrections.see_prompt(start, ())
        elif start.skill:  # bare, /ai-session-watch only says that it is listening
            self._is_reviewing = "review" in start.text or start.skill.endswith("continuous-learning")

    def _see_result(self, result: Event) -> None:
        self._follow_skill(result)
        if result.outcome == events.FAILED:
            self.failures += 1
        acts = result.action in (events.RUN, events.EDIT) or result.tool.startswith("mcp_")
        if acts or result.outcome not in (events.OK, events.FAILED):
            self._see_call(ToolCall(result, self._skill))
        elif not self._is_reviewing:
            self._corrections.has_begun = True
            if result.outcome == events.FAILED and result.action != events.READ:  # a failed search teaches nothing
                self._follow_failures().see_failure(ToolCall(result, self._skill))

    def _see_call(self, call: ToolCall) -> None:
        """Take a finished call that runs or changes something, or any call that was refused."""
        if call.runs_us():
            self._is_reviewing = self._is_reviewing or any("review" in words[:4] for words in call.commands)
            return
        self._tally(call)
        if self._is_reviewing:
            return
        if self._recoveries or call.failed or call.event.outcome != events.OK:
            self._follow_failures().see_call(call)
        self._corrections.see_call(call)
        self._workflows.see_call(call)

    def _follow_failures(self) -> Recoveries:
        """Begin with the first. Most turns have none, and the hook is then spared four modules."""
        if not self._recoveries:
            from sessionwatch.detect.recoveries import Recoveries

            self._recoveries = Recoveries(self._for_review)
        return self._recoveries

    def _tally(self, call: ToolCall) -> None:
        outcome = call.event.outcome
        if self._for_review and outcome in (events.OK, events.FAILED) and not self._labels.issuperset(call.labels):
            self._labels.update(call.labels)
            self.programs.append(lines.programs_fact(call))
        if call.steps and call.facts.hidden:
            self.hidden_failures += 1
            call.failed = True

    def _follow_skill(self, event: Event) -> None:
        if event.skill and not (self._skill and self._skill[0].text == event.skill):
            self._skill = _skill_fact(event) or self._skill


def _skill_fact(event: Event) -> tuple[Line, ...]:
    """Return the fact that names the event's skill, unless it has none or one of ours."""
    if not event.skill or event.skill.endswith(OWN_SKILLS):
        return ()
    return (lines.line_of(candidates.SKILL, lines.SKILL_NAME, event),)
