"""A skill: a procedure that the agent loads when it judges that the description applies."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.deliver.destinations import destination_of
from sessionwatch.deliver.kinds.base import FileKind
from sessionwatch.deliver.request import Planning
from sessionwatch.deliver.scaffold import render_skill, skill_inputs
from sessionwatch.deliver.stamp import stamp_in
from sessionwatch.lessons.lesson import Lesson


@dataclass(frozen=True)
class Skill(FileKind):
    form = "skill"
    flags = ("--dest",)
    file = ".claude/skills/{name}/SKILL.md"

    external: bool = False  # --dest put it outside the project

    @classmethod
    def plan(cls, planning: Planning, known: list[Skill]) -> list[Skill]:
        request = planning.request
        earlier = known[0] if known else cls()
        if earlier.name and not request.dest:
            return [cls(earlier.name, external=earlier.external and not request.forms)]
        skill = cls(external=request.dest is not None)
        return [skill.with_free_name(planning.project, planning.lesson, cls.names_of_others(planning), request.dest)]

    def sentence(self) -> str:
        return "Is a skill, which the agent loads when it judges that it applies."

    def place(self, planning: Planning) -> str:
        if not self.external:
            return super().place(planning)
        if planning.request.dest:
            return str(planning.request.dest / self.name / "SKILL.md")
        return self.name

    def path(self, project: Project, lesson: Lesson) -> Path | None:
        if self.external:
            return destination_of(project, lesson.id)
        return super().path(project, lesson)

    def render(self, lesson: Lesson) -> str:
        return render_skill(lesson, self.safe_name(lesson))

    def is_current(self, lesson: Lesson, text: str) -> bool:
        stamp = stamp_in(text)
        return stamp is not None and stamp.inputs == digest(skill_inputs(lesson, self.safe_name(lesson)))


KIND = Skill
