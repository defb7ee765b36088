"""Lessons that have become proposals, and a manifest that asks for work items."""

from sessionwatch.core.project import Project
from sessionwatch.formats.spelling import today
from sessionwatch.lessons.lesson import new_lesson
from sessionwatch.lessons.library import open_library
from sessionwatch.lessons.proposals import draft

MANIFEST = ".ai-engineering/manifest.yml"
PROPOSALS = ".ai-engineering/observations/proposals.md"


def propose(project, diagnostic="pip is not used here", status="proposed", **fields):
    fields = {"trigger": f"Seeing {diagnostic}", "action": "Run uv add", "diagnostic": diagnostic, **fields}
    lesson = new_lesson("corrections", today(), priorCount=3, **fields).with_evidence()
    with open_library(Project(project.root)) as library:
        proposal = library.proposals.append(draft(lesson, library.proposals.highest_number() + 1))
        lesson = library.store.put(lesson.changed(status=status, proposal=proposal.label))
        library.save()
    return lesson


def use_tracker(project, provider, options="{}"):
    project.write(MANIFEST, f"work_items:\n  provider: {provider}\n  {provider}: {options}\n")


def statuses(result):
    return [item["status"] for item in result.json["work_items"]]
