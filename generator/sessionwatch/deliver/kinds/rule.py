"""A rule: a one-line convention. Each has a file of its own, so that teammates' rules merge."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sessionwatch.checks.triggers import SCOPE, Trigger
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.project import Project
from sessionwatch.deliver import first_release
from sessionwatch.deliver.escapes import list_item
from sessionwatch.deliver.kinds.base import FileKind, Kind
from sessionwatch.deliver.kinds.recall import Recall
from sessionwatch.deliver.matchers import normal_globs
from sessionwatch.deliver.request import Planning
from sessionwatch.deliver.stamp import Stamp
from sessionwatch.deliver.wording import statement
from sessionwatch.lessons.lesson import Lesson

BUDGET_CHARS = 6000  # rules are read in every session, and many of them drown each other


@dataclass(frozen=True)
class Rule(FileKind):
    form = "rule"
    flags = ("--path",)
    file = ".claude/rules/{name}.md"

    paths: tuple[str, ...] = ()  # its scope

    @classmethod
    def plan(cls, planning: Planning, known: list[Rule]) -> list[Rule]:
        check_budget(planning.store, planning.lesson)
        earlier = known[0] if known else cls()
        paths = normal_globs(planning.request.paths or earlier.paths, is_guard=False)
        rule = cls(earlier.name, paths)
        if rule.name:
            return [rule]
        return [rule.with_free_name(planning.project, planning.lesson, cls.names_of_others(planning))]

    @classmethod
    def next_step(cls, lesson: Lesson, have: Sequence[Kind]) -> Rule | None:
        """Return a rule, unless the project has written it down already or something says it at a better moment."""
        if lesson.written_rule or cls.among(have) or Recall.next_step(lesson, have):
            return None
        return None if any(delivery.is_replayed for delivery in have) else cls()

    def sentence(self) -> str:
        if self.paths:
            return f"The agent reads it when it works on {', '.join(self.paths)}."
        return "The agent reads it in every session."

    def arguments(self) -> list[str]:
        return [word for path in self.paths for word in ("--path", path)]

    def entries(self, lesson: Lesson) -> list[Trigger]:
        if not self.paths:
            return []
        return [{"lesson": lesson.id, "as": SCOPE, "paths": list(self.paths)}]

    def body(self, project: Project, lesson: Lesson) -> str:
        return self._frontmatter() + list_item(statement(lesson))

    def inputs(self, project: Project, lesson: Lesson) -> list[str]:
        return [self.body(project, lesson), self._frontmatter() + first_release.rule_line(lesson)]

    def is_current(self, project: Project, lesson: Lesson, stamp: Stamp, text: str) -> bool:
        """Say whether it has the lesson's words. The first release's form will do while nothing has altered them."""
        if super().is_current(project, lesson, stamp, text):
            return True
        line = first_release.rule_line(lesson)
        return line == _plain_line(lesson) and text.startswith(f"{self._frontmatter()}{line}\n\n")

    def warnings(self, planning: Planning) -> list[str]:
        lesson = planning.lesson
        if lesson.written_rule:
            return [f"{lesson.written_rule.file} already says this, so a rule is a second copy of it. A check is not."]
        return []

    def _frontmatter(self) -> str:
        if not self.paths:
            return ""
        scope = "".join(f"  - {json.dumps(path, ensure_ascii=False)}\n" for path in self.paths)
        return f"---\npaths:\n{scope}---\n\n"


def _plain_line(lesson: Lesson) -> str:
    return f"- {statement(lesson)}"


def check_budget(lessons: Iterable[Lesson], lesson: Lesson) -> None:
    """Refuse if `lesson`, as a rule, does not fit beside the other rules."""
    others = sum(len(_plain_line(other)) for other in lessons if Rule.form in other.forms and other.id != lesson.id)
    if others + len(_plain_line(lesson)) > BUDGET_CHARS:
        raise SessionwatchError(
            f"The rules in .claude/rules already take {others:,} of their budget of {BUDGET_CHARS:,} characters. "
            f"Retire one (`sessionwatch report` lists stale ones), or approve {lesson.id} with --as skill."
        )


KIND = Rule
