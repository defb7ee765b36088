"""Sequences of skills, and of commands. One session only shows them; it takes several to make one a workflow."""

from __future__ import annotations

from sessionwatch.core import events, startup
from sessionwatch.core.candidates import ARROW, PROGRAMS, Candidate, Line
from sessionwatch.detect import lines
from sessionwatch.detect.base import Detector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.events import Event
    from sessionwatch.detect.commands import ToolCall

MAX_SEQUENCES = 100
SKILL_SCORE, COMMAND_SCORE = 0.4, 0.3

# Steps that say nothing of a project's own procedures.
_CHORES = frozenset(
    (
        *("chmod", "cp", "curl", "kill", "ln", "mkdir", "mv", "pkill", "rm", "sed", "source", ".", "touch"),
        *("python", "python3", "node", "bash", "sh"),
    )
)
_EVERYDAY = ("git ", "gh ")


class Workflows(Detector):
    def __init__(self, resumed: bool) -> None:
        super().__init__(resumed)
        self.seen: set[str] = set()
        self.skills: list[tuple[Line, str, Event]] = []  # each step, its label in the log, and its event
        self.commands: list[tuple[Line, str, Event]] = []

    def see_skill(self, start: Event) -> None:
        step = lines.line_of("", lines.COMMAND_NAME, start)
        if not self.skills or self.skills[-1][0].text != step.text:
            self.skills = [*self.skills[-1:], (step, "", start)]
            if len(self.skills) == 2:
                self._add(self.skills, SKILL_SCORE)

    def see_call(self, call: ToolCall) -> None:
        if call.failed or call.event.outcome != events.OK:
            return
        for number, step in enumerate(call.steps):
            if step.job in _CHORES:
                continue
            line = lines.line_of("", f"{lines.STEP} {number}", call.event, step.job)
            earlier = [each for each in self.commands if each[0].text != step.job][-2:]
            self.commands = steps = [*earlier, (line, step.label, call.event)]
            if len(steps) == 3 and not all(each[0].text.startswith(_EVERYDAY) for each in steps):
                self._add(steps, COMMAND_SCORE)

    def _add(self, steps: list[tuple[Line, str, Event]], score: float) -> None:
        sequence = ARROW.join([step[0].text for step in steps])
        if sequence in self.seen or (len(self.seen) >= MAX_SEQUENCES and score == COMMAND_SCORE):
            return
        self.seen.add(sequence)
        first = steps[0][2]
        self.found.append(
            Candidate(
                "flow-" + startup.digest(f"{first.id or first.session + first.timestamp} {sequence}", 16),
                "debugging_techniques",
                score,
                session=first.session,
                host=first.host,
                timestamp=first.timestamp,
                keys=(startup.digest(sequence),),
                subject=tuple(step[0] for step in steps),
                notes=tuple(Line(PROGRAMS, step[1]) for step in steps),
            )
        )
