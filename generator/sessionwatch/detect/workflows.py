"""Trails of skills, and of commands. `history.chains` finds the stretches of them that several sessions share."""

from __future__ import annotations

from sessionwatch.core import events, startup
from sessionwatch.core.candidates import ARROW, PROGRAMS, Candidate
from sessionwatch.detect import lines
from sessionwatch.detect.base import Detector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.core.candidates import Line
    from sessionwatch.core.events import Event
    from sessionwatch.detect.commands import ToolCall

# A step's label: a skill that a person typed, a step that the agent took, or one that any agent takes anywhere.
BY_PERSON, BY_AGENT, ROUTINE = "person", "agent", "routine"

MAX_TRAILS = 50
MAX_STEPS = 30
LEAST_SKILLS, LEAST_COMMANDS = 2, 3
SKILL_SCORE = 0.4

# These are no steps at all.
_CHORES = frozenset(
    (
        *("chmod", "cp", "curl", "kill", "ln", "mkdir", "mv", "pkill", "rm", "rmdir", "sed", "source", ".", "touch"),
        *("python", "python3", "node", "bash", "sh", "xargs", "open", "sqlite3", "psql", "mysql"),
    )
)
_ROUTINE_WORDS = """
    add biome black build check checkout ci clippy clone commit eslint fetch fmt format gofmt goimports i
    install issue jest lint merge mod mypy pr prettier pull push pyright pytest rebase reset restore rm mv rspec ruff
    stash switch sync test tests tsc typecheck type vet vitest branch api cherry golangci worktree get init
"""
_ROUTINE = frozenset(_ROUTINE_WORDS.split())


class Workflows(Detector):
    def __init__(self, resumed: bool) -> None:
        super().__init__(resumed)
        self.skills = _Trails(self.found, LEAST_SKILLS, SKILL_SCORE)
        self.commands = _Trails(self.found, LEAST_COMMANDS, 0.0)

    def see_skill(self, start: Event) -> None:
        who = BY_PERSON if start.by_person else BY_AGENT
        self.skills.add(_Step(lines.text_of(lines.COMMAND_NAME, start), who, start))

    def see_call(self, call: ToolCall) -> None:
        if call.failed or call.event.outcome != events.OK:
            return
        for number, step in enumerate(call.steps):
            if step.job not in _CHORES:
                who = ROUTINE if _is_routine(step.job) else BY_AGENT
                self.commands.add(_Step(step.job, who, call.event, number, step.label))

    def candidates(self) -> list[Candidate]:
        self.skills.close()
        self.commands.close()
        return self.found


class _Step:
    __slots__ = ("event", "label", "name", "number", "who")

    def __init__(self, name: str, who: str, event: Event, number: int = 0, label: str = "") -> None:
        self.name = name
        self.who = who
        self.event = event
        self.number = number  # among the steps of its call
        self.label = label  # as the log spells it; a skill has none

    def line(self) -> Line:
        view = f"{lines.STEP} {self.number}" if self.label else lines.COMMAND_NAME
        return lines.line_of(self.who, view, self.event, self.name)

    def programs_note(self) -> Line:
        return lines.line_of(PROGRAMS, f"{lines.STEP_LABEL} {self.number}", self.event, self.label)


class _Trails:
    """Cuts a session's steps into trails, each of which holds no step twice."""

    def __init__(self, found: list[Candidate], least_steps: int, score: float) -> None:
        self.found = found
        self.least_steps = least_steps
        self.score = score
        self.steps: dict[str, _Step] = {}
        self.seen: set[str] = set()

    def add(self, step: _Step) -> None:
        if step.name in self.steps:
            if step.name == next(reversed(self.steps)):
                return
            self._begin_after(step.name)
        elif len(self.steps) >= MAX_STEPS:
            self.close()
        self.steps[step.name] = step

    def close(self) -> None:
        steps = list(self.steps.values())
        self.steps = {}
        if len(steps) < self.least_steps or len(self.seen) >= MAX_TRAILS or all(step.who == ROUTINE for step in steps):
            return
        sequence = ARROW.join([step.name for step in steps])
        if sequence not in self.seen:
            self.seen.add(sequence)
            self.found.append(self._candidate(steps))

    def _begin_after(self, name: str) -> None:
        """Close the trail, and begin the next with the steps that followed `name`, since a chain may start there."""
        names = list(self.steps)
        kept = {each: self.steps[each] for each in names[names.index(name) + 1 :]}
        self.close()
        self.steps = kept

    def _candidate(self, steps: list[_Step]) -> Candidate:
        first = steps[0].event
        links = tuple(startup.digest(f"{one.name}{ARROW}{two.name}") for one, two in zip(steps, steps[1:]))
        return Candidate(
            chain_anchor(first.id or first.session + first.timestamp, links),
            "debugging_techniques",
            self.score,
            session=first.session,
            host=first.host,
            timestamp=first.timestamp,
            keys=links,
            subject=tuple(step.line() for step in steps),
            notes=tuple(step.programs_note() for step in steps if step.label),
        )


def chain_anchor(first_call: str, links: tuple[str, ...]) -> str:
    return "flow-" + startup.digest(" ".join([first_call, *links]), 16)


def _is_routine(job: str) -> bool:
    """Return whether a job builds, tests, lints, installs or is everyday git: `pnpm run test:unit`, `gofmt`."""
    return job.rpartition(" ")[2].partition(":")[0].partition("-")[0] in _ROUTINE
