"""A guard: a call that is denied, or that a person must confirm, before it runs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sessionwatch.checks.triggers import Trigger
from sessionwatch.core.errors import UsageError
from sessionwatch.deliver.kinds.base import Kind
from sessionwatch.deliver.matchers import normal_globs, normal_prefix
from sessionwatch.deliver.request import Planning
from sessionwatch.deliver.wording import with_steps
from sessionwatch.lessons.lesson import Lesson


@dataclass(frozen=True)
class Guard(Kind):
    form = "guard"
    flags = ("--command", "--path", "--ask", "--once")
    is_replayed = True

    commands: tuple[str, ...] = ()  # prefixes
    paths: tuple[str, ...] = ()  # globs
    ask: bool = False
    once: bool = False

    @classmethod
    def plan(cls, planning: Planning, known: list[Guard]) -> list[Guard]:
        request = planning.request
        if request.commands or request.paths:
            known = [cls(request.commands, request.paths)]
        guards = [guard for guard in known if guard.commands or guard.paths]
        if not guards:
            lesson = planning.lesson.id
            raise UsageError(
                f"A guard needs --command PREFIX or --path GLOB, and the review suggested none for {lesson}."
            )
        return [
            cls(
                commands=tuple(dict.fromkeys(map(normal_prefix, guard.commands))),
                paths=normal_globs(guard.paths, is_guard=True),
                ask=request.ask or guard.ask,
                once=request.once or guard.once,
            )
            for guard in guards
        ]

    @classmethod
    def next_step(cls, lesson: Lesson, have: Sequence[Kind]) -> Guard | None:
        """Return a guard that denies, for one that asks. One that stops once needs a condition, which is a check."""
        guards = cls.among(have)
        if len(guards) == 1 and guards[0].ask and not guards[0].once:
            return replace(guards[0], ask=False)
        return None

    @property
    def stops(self) -> bool:
        return True

    def sentence(self) -> str:
        return f"It {self._clause()}."

    def place(self, planning: Planning) -> str:
        return self._clause()

    def arguments(self) -> list[str]:
        words = [word for command in self.commands for word in ("--command", command)]
        words += [word for path in self.paths for word in ("--path", path)]
        if self.ask:
            words.append("--ask")
        if self.once:
            words.append("--once")
        return words

    def entries(self, lesson: Lesson) -> list[Trigger]:
        entry: Trigger = {"lesson": lesson.id, "as": self.form}
        if self.commands:
            entry["commands"] = list(self.commands)
        if self.paths:
            entry["paths"] = list(self.paths)
        if self.ask:
            entry["ask"] = True
        if self.once:
            entry["once"] = True
        entry["text"] = with_steps(lesson)
        return [entry]

    def _clause(self) -> str:
        verb = "asks before" if self.ask else "stops"
        named = [f"`{command}`" for command in self.commands]
        named += [f"changes to {path}" for path in self.paths]
        how_often = ", once a session" if self.once else ""
        return f"{verb} {', '.join(named)}{how_often}"


KIND = Guard
