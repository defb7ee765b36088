"""Sequences of skills, and of commands. One session only shows them; it takes several to make one a workflow."""

from __future__ import annotations

from sessionwatch.core import startup
from sessionwatch.core.candidates import Candidate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.events import Event
    from sessionwatch.detect.commands import Call

ARROW = " → "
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


class Workflows:
    def __init__(self) -> None:
        self.sequences: dict[str, Candidate] = {}
        self.skills: list[tuple[str, str, Event]] = []  # each step's name, its label in the log, and its event
        self.commands: list[tuple[str, str, Event]] = []

    def see_skill(self, event: Event) -> None:
        name = "/" + event.skill.lstrip("/").rpartition(":")[2]  # hosts give it with or without its plugin's name
        if not self.skills or self.skills[-1][0] != name:
            self.skills = [*self.skills[-1:], (name, "", event)]
            if len(self.skills) == 2:
                self._add(self.skills, SKILL_SCORE)

    def see_call(self, call: Call) -> None:
        for step in call.steps:
            if step.job in _CHORES:
                continue
            earlier = [each for each in self.commands if each[0] != step.job][-2:]
            self.commands = steps = [*earlier, (step.job, step.label, call.event)]
            if len(steps) == 3 and not all(each[0].startswith(_EVERYDAY) for each in steps):
                self._add(steps, COMMAND_SCORE)

    def _add(self, steps: list[tuple[str, str, Event]], score: float) -> None:
        sequence = ARROW.join([step[0] for step in steps])
        if sequence in self.sequences or (len(self.sequences) >= MAX_SEQUENCES and score == COMMAND_SCORE):
            return
        first = steps[0][2]
        self.sequences[sequence] = Candidate(
            "flow-" + startup.digest(f"{first.id or first.session + first.timestamp} {sequence}", 16),
            "debugging_techniques",
            score,
            session=first.session,
            host=first.host,
            timestamp=first.timestamp,
            excerpt=sequence,
            programs=tuple(step[1] for step in steps if step[1]),
            group=startup.digest(sequence),
        )
