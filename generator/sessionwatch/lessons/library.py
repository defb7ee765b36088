"""The three files that hold lessons, opened together and saved in an order that a crash cannot spoil."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from sessionwatch.core.project import Project
from sessionwatch.formats.dates import today
from sessionwatch.lessons.joining import absorb, in_order_of_decision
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
        """Return a lesson by its exact id, or by that of a lesson which was joined into it."""
        if found := self.store.get(lesson_id) or self.archive.get(lesson_id):
            return found
        return next((lesson for lesson in self if lesson_id in lesson.aliases), None)

    def require(self, reference: str) -> Lesson:
        if not self.store.find(reference) and self.archive.find(reference):
            return self.archive.require(reference)
        return self.store.require(reference)

    def take(self, reference: str) -> Lesson:
        """Return a lesson as `require` does. An archived one comes back to the store."""
        lesson = self.require(reference)
        if self.store.get(lesson.id):
            return lesson
        return self.store.put(lesson.changed(reviewedOn=str(today())))

    def shelve(self, lesson: Lesson) -> None:
        self.store.remove(lesson.id)
        older = self.archive.get(lesson.id)
        if older:
            self.archive.put(absorb(*in_order_of_decision(lesson, older)))
        else:
            self.archive.put(lesson.changed())

    def save(self) -> list[str]:
        """Return the files that changed. A lesson that moves is written to its new file before it leaves the old."""
        saves = [(self.proposals.path, self.proposals.save()), (self.archive.path, self.archive.save())]
        returned = [lesson for lesson in self.store if self.archive.get(lesson.id)]
        for lesson in returned:
            old = self.archive.require(lesson.id)
            if set(old.evidence) - set(lesson.evidence):
                self.store.put(lesson.with_evidence(old.evidence, old.contradictions))
            self.archive.remove(lesson.id)
        saves.append((self.store.path, self.store.save()))
        if returned:
            saves.append((self.archive.path, self.archive.save()))
        return list(dict.fromkeys(self.project.relative(path) for path, changed in saves if changed))


@contextmanager
def open_library(project: Project) -> Iterator[Library]:
    """Open the library under the project's lock. The caller saves it."""
    with editing(project) as store:
        yield Library(project, store)
