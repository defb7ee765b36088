"""The three files that hold lessons, opened together and saved in an order that a crash cannot spoil."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from sessionwatch.core.project import Project
from sessionwatch.formats.dates import today
from sessionwatch.lessons.joining import join
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.lessons.proposals import load_proposals
from sessionwatch.lessons.store import Store, editing, load_archive, load_store


class Library:
    def __init__(self, project: Project, store: Store | None = None) -> None:
        self.project = project
        self.store = load_store(project) if store is None else store
        self.archive = load_archive(project)
        self.proposals = load_proposals(project)

    def __iter__(self) -> Iterator[Lesson]:
        yield from self.store
        yield from (lesson for lesson in self.archive if not self.store.get(lesson.id))

    def get(self, lesson_id: str) -> Lesson | None:
        """By its exact id, or that of a lesson which was joined into it."""
        found = self.store.get(lesson_id) or self.archive.get(lesson_id)
        return found or next((lesson for lesson in self if lesson_id in lesson.texts("aliases")), None)

    def require(self, reference: str) -> Lesson:
        in_archive = not self.store.find(reference) and self.archive.find(reference)
        return (self.archive if in_archive else self.store).require(reference)

    def take(self, reference: str) -> Lesson:
        """Like `require`, and an archived lesson comes back to the store."""
        lesson = self.require(reference)
        return lesson if self.store.get(lesson.id) else self.store.put(lesson.changed(reviewedOn=str(today())))

    def shelve(self, lesson: Lesson) -> None:
        self.store.remove(lesson.id)
        older = self.archive.get(lesson.id)
        self.archive.put(join(lesson, older) if older else lesson.changed())

    def save(self) -> list[str]:
        """Returns the files that changed. A lesson that moves is written to its new file before it leaves the old."""
        saves = [(self.proposals.path, self.proposals.save()), (self.archive.path, self.archive.save())]
        returned = [(lesson, old) for lesson in self.store if (old := self.archive.get(lesson.id))]
        for lesson, old in returned:
            if set(old.evidence) - set(lesson.evidence):
                self.store.put(lesson.with_evidence(old.evidence, old.contradictions))
            self.archive.remove(lesson.id)
        saves.append((self.store.path, self.store.save()))
        if returned:
            saves.append((self.archive.path, self.archive.save()))
        return list(dict.fromkeys(self.project.relative(path) for path, changed in saves if changed))


@contextmanager
def open_library(project: Project) -> Iterator[Library]:
    """Under the project's lock. The caller saves."""
    with editing(project) as store:
        yield Library(project, store)
