"""Sequences of skills, and of commands. `sessions.chains` finds the parts of them that several sessions share."""

from __future__ import annotations

from sessionwatch.core import events, startup
from sessionwatch.core.candidates import ARROW, Candidate, Line
from sessionwatch.core.events import Event
from sessionwatch.detect import lines
from sessionwatch.detect.commands import ToolCall

# A step's label: a skill that a person typed, a step that the agent took, or one that any agent takes anywhere.
BY_PERSON, BY_AGENT, ROUTINE = "person", "agent", "routine"

MAX_SEQUENCES = 40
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
_ROUTINE = frozenset(
    """
    add biome black build check checkout ci clippy clone commit eslint fetch fmt format gofmt goimports i
    install issue jest lint merge mod mypy pr prettier pull push pyright pytest rebase reset restore rm mv rspec ruff
    stash switch sync test tests tsc typecheck type vet vitest branch api cherry golangci worktree get init
    """.split()
)


class Workflows:
    def __init__(self) -> None:
        self.found: list[Candidate] = []
        self.skills = _Sequences(self.found, LEAST_SKILLS, SKILL_SCORE)
        self.commands = _Sequences(self.found, LEAST_COMMANDS, 0.0)

    def see_skill(self, start: Event) -> None:
        self.skills.add(lines.line_of(BY_PERSON if start.by_person else BY_AGENT, lines.COMMAND_NAME, start), start)

    def see_call(self, call: ToolCall) -> None:
        if not call.steps or call.failed or call.event.outcome != events.OK or self.commands.is_full():
            return
        for number, step in enumerate(call.steps):
            if step.job not in _CHORES:
                who = ROUTINE if _is_routine(step.job) else BY_AGENT
                self.commands.add(lines.line_of(who, f"{lines.STEP} {number}", call.event, step.job), call.event)

    def candidates(self) -> list[Candidate]:
        self.skills.cut()
        self.commands.cut()
        return self.found


class _Sequences:
    """Cuts a session's steps into sequences, each of which holds no step twice."""

    def __init__(self, found: list[Candidate], least_steps: int, score: float) -> None:
        self.found = found
        self.least_steps = least_steps
        self.score = score
        self.names: list[str] = []
        self.steps: list[tuple[Line, Event]] = []
        self.seen: set[tuple[str, ...]] = set()

    def is_full(self) -> bool:
        return len(self.seen) >= MAX_SEQUENCES

    def add(self, step: Line, event: Event) -> None:
        """At a repeat, the next sequence begins with the steps since its last time, since a chain may start there."""
        if self.names and self.names[-1] == step.text:
            return
        if step.text in self.names:
            self.cut(self.names.index(step.text) + 1)
        elif len(self.names) >= MAX_STEPS:
            self.cut()
        self.names.append(step.text)
        self.steps.append((step, event))

    def cut(self, count: int = MAX_STEPS) -> None:
        """Keep the sequence if it is new and more than routine. Then drop its first `count` steps."""
        names = tuple(self.names)
        if len(names) >= self.least_steps and names not in self.seen and not self.is_full():
            steps = tuple([step for step, _ in self.steps])
            if any(step.label != ROUTINE for step in steps):
                self.seen.add(names)
                self.found.append(self._candidate(steps, self.steps[0][1]))
        del self.names[:count], self.steps[:count]

    def _candidate(self, steps: tuple[Line, ...], first: Event) -> Candidate:
        links = tuple([startup.digest(one.text + ARROW + two.text) for one, two in zip(steps, steps[1:])])
        return Candidate(
            chain_anchor(first.id or first.session + first.timestamp, links),
            "debugging_techniques",
            self.score,
            session=first.session,
            host=first.host,
            timestamp=first.timestamp,
            keys=links,
            subject=steps,
        )


def chain_anchor(first_call: str, links: tuple[str, ...]) -> str:
    return "flow-" + startup.digest(" ".join([first_call, *links]), 16)


def _is_routine(job: str) -> bool:
    """Return whether a job builds, tests, lints, installs or is everyday git: `pnpm run test:unit`, `gofmt`."""
    return job.rpartition(" ")[2].partition(":")[0].partition("-")[0] in _ROUTINE
