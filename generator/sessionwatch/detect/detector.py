"""Find the candidates in one session's events. Memory grows with what is found, not with the session's length."""

from __future__ import annotations

from sessionwatch.core import events
from sessionwatch.detect.commands import Call
from sessionwatch.detect.corrections import Corrections
from sessionwatch.detect.recoveries import Recoveries
from sessionwatch.detect.workflows import Workflows
from sessionwatch.shell import syntax
from sessionwatch.shell.signature import hides_failure, shows_failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from sessionwatch.core.candidates import Candidate
    from sessionwatch.core.config import Config
    from sessionwatch.core.events import Event

MIN_SCORES = {"low": 0.25, "medium": 0.5, "high": 0.75}
OWN_SKILLS = ("ai-session-watch", "continuous-learning")
MAX_AGENTS = 32


def find_candidates(stream: Iterable[Event], config: Config, *, resumed: bool = False) -> list[Candidate]:
    """`resumed` says that the stream begins after the session did, so that its first prompt is not the opening one."""
    detector = Detector(resumed=resumed)
    detector.read(stream)
    return shortlist(detector.candidates(), config)


def shortlist(candidates: Iterable[Candidate], config: Config) -> list[Candidate]:
    """Those that the settings ask for, best first."""
    least = MIN_SCORES[config.extraction_threshold]
    kept = [
        each
        for each in candidates
        if each.score >= least and each.kind in config.patterns_to_detect and each.noise not in config.ignore_patterns
    ]
    return sorted(kept, key=lambda each: -each.score)


class Detector:
    """Hands each event to the three families' detectors, and keeps our own activity from all of them."""

    def __init__(self, *, resumed: bool = False) -> None:
        self.failures = self.hidden_failures = 0
        self.programs: set[str] = set()
        self._corrections = Corrections(resumed)
        self._workflows = Workflows()
        self._recoveries: list[Candidate] = []
        self._agents: dict[str, Recoveries] = {}
        self._skill = ""
        self._is_reviewing = False

    def read(self, stream: Iterable[Event]) -> None:
        for event in stream:
            kind = event.kind
            if kind == events.RESULT:
                self._see_result(event)
            elif kind == events.REPLY:
                if not (event.agent or self._is_reviewing):
                    self._skill = _foreign(event.skill) or self._skill
                    self._corrections.see_reply(event)
            elif kind == events.PROMPT:
                self._see_prompt(event)
            elif kind == events.SKILL:
                self._see_skill(event)
            elif kind == events.INTERRUPT and not self._is_reviewing:
                self._corrections.see_interrupt()
            elif kind == events.BLOCKED:
                self._agents.pop(event.agent, None)  # whatever passes next may have gone round the guard

    def candidates(self) -> list[Candidate]:
        """Everything found, whatever its score."""
        self._corrections.close()
        return [*self._corrections.found, *self._recoveries, *self._workflows.sequences.values()]

    def _see_prompt(self, prompt: Event) -> None:
        if prompt.agent or (self._is_reviewing and prompt.channel != events.TYPED):
            return
        self._corrections.see_prompt(prompt, _foreign(prompt.skill) or self._skill)
        self._is_reviewing = prompt.text.startswith(events.OWN_VOICE)
        if prompt.channel == events.TYPED:
            self._skill = ""

    def _see_skill(self, event: Event) -> None:
        self._skill = _foreign(event.skill)
        if self._skill:
            self._is_reviewing = False
            self._workflows.see_skill(event)
        elif event.skill:  # bare, /ai-session-watch only says that it is listening
            self._is_reviewing = "review" in event.text or event.skill.endswith("continuous-learning")

    def _see_result(self, event: Event) -> None:
        self._skill = (event.skill and _foreign(event.skill)) or self._skill
        self.failures += event.outcome == events.FAILED
        acts = event.action in (events.RUN, events.EDIT) or event.tool.startswith("mcp_")
        if not acts and event.outcome in (events.OK, events.FAILED):  # a failed search or read teaches nothing
            self._corrections.has_begun = True
            return
        call = Call(event, self._skill)
        if event.action == events.RUN and not self._admit_command(call):
            return
        if self._is_reviewing:
            return
        if not event.agent:
            self._corrections.see_call(event)
        if call.steps and event.outcome == events.OK and not call.failed:
            self._workflows.see_call(call)
        self._recoveries_of(event.agent).see(call)

    def _admit_command(self, call: Call) -> bool:
        """Tally a command, unless it is one of ours."""
        if call.runs_us():
            self._is_reviewing = self._is_reviewing or any("review" in words[:4] for words in call.commands)
            return False
        if call.event.outcome in (events.OK, events.FAILED):
            self.programs.update(call.labels)
        if call.event.outcome == events.OK and call.steps and _hides_failure(call.event):
            self.hidden_failures += 1
            call.failed = True
        return True

    def _recoveries_of(self, agent: str) -> Recoveries:
        if agent not in self._agents:
            if len(self._agents) >= MAX_AGENTS:
                del self._agents[next(name for name in self._agents if name)]
            self._agents[agent] = Recoveries(self._recoveries)
        return self._agents[agent]


def _hides_failure(call: Event) -> bool:
    if not call.command:
        return bool(call.signature)  # the hook signs a success only when it hid a failure
    return "|" in call.command and shows_failure(call.text) and hides_failure(syntax.parse(call.command), call.text)


def _foreign(skill: str) -> str:
    """The skill's name, unless it is one of ours."""
    return "" if skill.endswith(OWN_SKILLS) else skill
