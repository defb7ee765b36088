"""What the project has already written down in LESSONS.md, which we only ever read."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from sessionwatch.core.project import Project
from sessionwatch.core.text import read_text
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.matching import Index, says

_PLACES = (".ai-engineering/LESSONS.md", "LESSONS.md", ".ai-engineering/contexts/team/lessons.md")
_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]+(.+?)[ \t#]*$", re.MULTILINE)


class Section(NamedTuple):
    heading: str
    body: str


class WrittenLessons:
    def __init__(self, project: Project) -> None:
        self.path = first_file(project, *_PLACES)
        self.sections = sections(read_text(self.path, guess=True)) if self.path else []
        self.index = Index((section, f"{section.heading} {section.body}") for section in self.sections)

    def heading_for(self, lesson: Lesson) -> str:
        """The heading that holds this lesson: the one that a review named, or one whose text nearly matches."""
        if named := self.named(lesson.text("capturedIn")):
            return named
        for section in self.index.nearest(f"{lesson.trigger} {lesson.action}", 5):
            if says(f"{section.heading}\n{section.body}", lesson.action):
                return section.heading or os.path.basename(self.path)
        return ""

    def named(self, heading: str) -> str:
        """The real heading that a model's spelling of one means, or ""."""
        wanted = " ".join(heading.lstrip("# ").rstrip("…").casefold().split())
        found = (section.heading for section in self.sections if wanted in " ".join(section.heading.casefold().split()))
        return min(found, key=len, default="") if wanted else ""


def sections(markdown: str) -> list[Section]:
    parts = ["", *_HEADING.split(re.sub(r"<!--.*?-->", "", markdown, flags=re.DOTALL))]
    found = [Section(heading, body.strip()) for heading, body in zip(parts[::2], parts[1::2])]
    return [section for section in found if section.heading or section.body]


def first_file(project: Project, *places: str) -> str:
    """The first of these files that exists, in any letter case, or ""."""
    for place in places:
        folder, name = os.path.split(os.path.join(project.root, *place.split("/")))
        found = (
            [entry for entry in os.listdir(folder) if entry.lower() == name.lower()] if os.path.isdir(folder) else []
        )
        if found and os.path.isfile(path := os.path.join(folder, name if name in found else found[0])):
            return path
    return ""
