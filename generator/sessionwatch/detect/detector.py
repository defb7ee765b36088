"""Find the candidates in one session's events. Memory grows with what is found, not with the session's length."""

from __future__ import annotations

from sessionwatch.core import candidates, events
from sessionwatch.core.candidates import Candidate, Line
from sessionwatch.core.config import Config
from sessionwatch.core.events import Event
from sessionwatch.detect import lines
from sessionwatch.detect.base import Detector
from sessionwatch.detect.commands import ToolCall
from sessionwatch.detect.corrections import Corrections
from sessionwatch.detect.failures import Failure
from sessionwatch.detect.recoveries import Errors, Recoveries
from sessionwatch.detect.workflows import Workflows
from sessionwatch.shell.results import ResultFacts, result_facts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

DETECTORS = (Corrections, Recoveries, Errors, Workflows)
MIN_SCORES = {"low": 0.25, "medium": 0.5, "high": 0.75}
OWN_SKILLS = ("ai-session-watch", "continuous-learning")


def find_candidates(stream: Iterable[Event], config: Config, *, resumed: bool = False) -> list[Candidate]:
    """Return a stream's shortlist. `resumed` says that its first prompt is not the session's opening one."""
    detection = Detection(resumed=resumed)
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
    """Shows one session's events to every detector, and keeps our own activity from all of them."""

    def __init__(self, *, resumed: bool = False, for_review: bool = True) -> None:
        self.failures = 0
        self.hidden_failures = 0
        self.programs: list[Line] = []  # a fact for each call that was the first to run some program
        self._detectors: list[Detector] = [detector(resumed, for_review) for detector in DETECTORS]
        self._for_review = for_review
        self._labels: set[str] = set()
        self._skill: tuple[Line, ...] = ()
        self._is_reviewing = False

    def read(self, stream: Iterable[Event]) -> None:
        for event in stream:
            kind = event.kind
            if kind == events.RESULT:
                self._see_result(event)
            elif kind == events.REPLY:
                self._see_reply(event)
            elif kind == events.PROMPT:
                self._see_prompt(event)
            elif kind == events.SKILL:
                self._see_skill(event)
            elif kind == events.INTERRUPT and not self._is_reviewing:
                for detector in self._detectors:
                    detector.see_interrupt()
            elif kind == events.BLOCKED:
                for detector in self._detectors:
                    detector.see_block(event)

    def candidates(self) -> list[Candidate]:
        """Return everything found, whatever its score. Of two with one anchor, the earlier detector's stands."""
        found: dict[str, Candidate] = {}
        for detector in self._detectors:
            for candidate in detector.candidates():
                found.setdefault(candidate.anchor, candidate)
        return list(found.values())

    def _see_reply(self, reply: Event) -> None:
        if reply.agent or self._is_reviewing:
            return
        if reply.skill:
            self._follow_skill(reply)
        for detector in self._detectors:
            detector.see_reply(reply)

    def _see_prompt(self, prompt: Event) -> None:
        if prompt.agent or (self._is_reviewing and prompt.channel != events.TYPED):
            return
        skill = _skill_fact(prompt) or self._skill
        for detector in self._detectors:
            detector.see_prompt(prompt, skill)
        self._is_reviewing = False
        if prompt.channel == events.TYPED:
            self._skill = ()

    def _see_skill(self, start: Event) -> None:
        self._skill = _skill_fact(start)
        if self._skill:
            self._is_reviewing = False
            for detector in self._detectors:
                detector.see_skill(start)
        elif start.skill:  # bare, /ai-session-watch only says that it is listening
            self._is_reviewing = "review" in start.text or start.skill.endswith("continuous-learning")

    def _see_result(self, result: Event) -> None:
        if result.skill:
            self._follow_skill(result)
        if result.outcome == events.FAILED:
            self.failures += 1
        acts = result.action in (events.RUN, events.EDIT) or result.tool.startswith("mcp_")
        if acts or result.outcome not in (events.OK, events.FAILED):
            self._see_call(ToolCall(result, self._skill))
        elif not self._is_reviewing:
            for detector in self._detectors:
                detector.see_other_call(result, self._skill)

    def _see_call(self, call: ToolCall) -> None:
        facts = None
        if call.commands:
            if call.runs_us():
                self._is_reviewing = self._is_reviewing or any("review" in words[:4] for words in call.commands)
                return
            facts = result_facts(call.event)
            self._tally(call, facts)
        if self._is_reviewing:
            return
        is_failed_edit = call.failed and call.event.action == events.EDIT  # a host's own tools fail alike everywhere
        if (call.failed and not is_failed_edit) or call.event.outcome == events.DENIED:
            failure = Failure(call, facts)
            for detector in self._detectors:
                detector.see_failure(failure)
        else:
            for detector in self._detectors:
                detector.see_call(call)

    def _tally(self, call: ToolCall, facts: ResultFacts) -> None:
        outcome = call.event.outcome
        if self._for_review and outcome in (events.OK, events.FAILED) and not self._labels.issuperset(call.labels):
            self._labels.update(call.labels)
            self.programs.append(lines.programs_fact(call))
        if outcome == events.OK and call.steps and facts.hidden:
            self.hidden_failures += 1
            call.failed = True

    def _follow_skill(self, event: Event) -> None:
        if not self._skill or self._skill[0].text != event.skill:
            self._skill = _skill_fact(event) or self._skill


def _skill_fact(event: Event) -> tuple[Line, ...]:
    """Return the fact that names the event's skill, unless it has none or one of ours."""
    if not event.skill or event.skill.endswith(OWN_SKILLS):
        return ()
    return (lines.line_of(candidates.SKILL, lines.SKILL_NAME, event),)
