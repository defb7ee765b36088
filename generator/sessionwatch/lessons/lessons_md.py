"""What the project has already written down in LESSONS.md, which we only ever read, and only if it is the team's."""

import os
from pathlib import Path

from sessionwatch.core.project import Project
from sessionwatch.formats.markdown import read_markdown, sections
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.matching import Index, says
from sessionwatch.lessons.personal_files import PersonalFiles

PLACES = (".ai-engineering/LESSONS.md", "LESSONS.md", ".ai-engineering/contexts/team/lessons.md")


class WrittenLessons:
    def __init__(self, project: Project) -> None:
        self.path = first_file(project, *PLACES)
        self.is_in_use = bool(self.path) or os.path.exists(project.manifest)  # ai-engineering makes one when needed
        self.warnings: list[str] = []  # about its encoding
        self.sections = []
        if self.path and PersonalFiles(project).shared([Path(self.path)]):
            self.sections = sections(read_markdown(self.path, self.warnings.append))
        self.index = Index((section, f"{section.heading} {section.body}") for section in self.sections)

    def heading_for(self, lesson: Lesson) -> str:
        """Return the heading that holds this lesson: the one that a review named, or one whose text nearly matches."""
        if named := self.named(lesson.captured_in):
            return named
        for section in self.index.nearest(f"{lesson.trigger} {lesson.action}", 5):
            if says(f"{section.heading}\n{section.body}", lesson.action):
                return section.heading or os.path.basename(self.path)
        return ""

    def named(self, heading: str) -> str:
        """Return the real heading that a model's spelling of one means, or ""."""
        wanted = " ".join(heading.lstrip("# ").rstrip("…").casefold().split())
        if not wanted:
            return ""
        headings = [section.heading for section in self.sections]
        return min((each for each in headings if wanted in " ".join(each.casefold().split())), key=len, default="")


def first_file(project: Project, *places: str) -> str:
    """Return the first of these files that exists, in any letter case, or ""."""
    for place in places:
        path = Path(project.root, place)
        found = [each for each in path.parent.glob("*") if each.name.lower() == path.name.lower() and each.is_file()]
        if found:
            return str(min(found, key=lambda each: each.name != path.name))
    return ""
