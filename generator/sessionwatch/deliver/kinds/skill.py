"""A skill: a procedure that the agent loads when it judges that the description applies."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from sessionwatch.core.project import Project
from sessionwatch.deliver import first_release
from sessionwatch.deliver.destinations import all_destinations, destination_of
from sessionwatch.deliver.escapes import as_read_in_skill, in_skill, mentions_a_file
from sessionwatch.deliver.existing_skills import skill_in_question
from sessionwatch.deliver.kinds.base import FileKind
from sessionwatch.deliver.request import Planning
from sessionwatch.deliver.scaffold import render_skill, skill_parts
from sessionwatch.deliver.stamp import Stamp
from sessionwatch.lessons.lesson import Lesson


@dataclass(frozen=True)
class Skill(FileKind):
    form = "skill"
    flags = ("--dest",)
    file = ".claude/skills/{name}/SKILL.md"
    shows_details = True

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
        if self.external:
            return "The agent loads it, from a folder outside the project, when it judges that it applies."
        return "The agent loads it when it judges that it applies."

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

    @property
    def is_external(self) -> bool:
        return self.external

    @classmethod
    def files_in(cls, project: Project) -> list[Path]:
        return super().files_in(project) + all_destinations(project)

    def body(self, project: Project, lesson: Lesson) -> str:
        return render_skill(lesson, self.safe_name(lesson), project.root)

    def inputs(self, project: Project, lesson: Lesson) -> list[str]:
        return [first_release.skill_inputs(lesson, self.safe_name(lesson))]

    def is_current(self, project: Project, lesson: Lesson, stamp: Stamp, text: str) -> bool:
        """Say whether its lesson is unchanged. A skill in an older release's layout stays until then."""
        if not super().is_current(project, lesson, stamp, text):
            return False
        body = stamp.body.partition("\n---\n")[2]
        verify = in_skill(skill_parts(lesson).verify, project.root)  # the one part that is not among the inputs
        return verify in body.split("\n") and not mentions_a_file(body, project.root)

    def warnings(self, planning: Planning) -> list[str]:
        project, lesson = planning.project, planning.lesson
        warnings = []
        if self.external:
            warnings.append(
                f"--dest moves only the skill's file. The lesson's text stays in {project.relative(project.store)}, "
                "which git shares, and a teammate gets no skill from it."
            )
        if skill := skill_in_question(project, lesson):
            warnings.append(
                f"{lesson.id} is about the skill {skill}, which a second skill may contradict. "
                "Mend that skill, or approve the lesson as a reminder for when it begins."
            )
        for line in skill_parts(lesson).body_lines():
            as_read = as_read_in_skill(line, project.root)
            if as_read != line:
                warnings.append(
                    f"Claude Code would act on a part of this line in a skill, so it is spelled: {as_read}\n"
                    "Any other delivery carries it letter for letter."
                )
        return warnings


KIND = Skill
