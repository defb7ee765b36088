"""The store and the archive: two files of one form. A file that cannot be read is never written."""

import heapq
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sessionwatch.core import local_state
from sessionwatch.core.candidates import FAMILIES
from sessionwatch.core.errors import BadFileError, Problem, SessionwatchError, UsageError
from sessionwatch.core.files import require_inside, sweep, write_text
from sessionwatch.core.project import Project
from sessionwatch.core.text import read_text
from sessionwatch.formats.yamledit import Revision, edit_yaml
from sessionwatch.formats.yamlfile import locate, parse_yaml
from sessionwatch.lessons.lesson import Lesson, derive_id
from sessionwatch.lessons.store_faults import FATAL, store_faults

SCHEMA_VERSION = "2.0"  # ai-engineering erases a store that says anything else


class Store:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = self._saved = text
        document = parse_yaml(text, path)
        self.document: dict[str, Any] = {} if document is None else document
        problems = [
            Problem(path, locate(document, fault.place, text), fault.cause, fault.remedy)
            for fault in store_faults(self.document)
            if fault.weight == FATAL
        ]
        if problems:
            raise BadFileError(*problems)
        self._lessons: dict[str, Lesson] = {}
        for family in FAMILIES:
            for entry in self.document.get(family) or ():
                base = lesson_id = str(entry.get("id") or derive_id(family, entry))
                repeats = 1
                while lesson_id in self._lessons:  # a merge can leave one lesson twice; `resolve` joins them
                    repeats += 1
                    lesson_id = f"{base}-{repeats}"
                self.put(Lesson(lesson_id, family, entry, entry))

    def __iter__(self) -> Iterator[Lesson]:
        return iter(list(self._lessons.values()))

    def __len__(self) -> int:
        return len(self._lessons)

    def get(self, lesson_id: str) -> Lesson | None:
        return self._lessons.get(lesson_id)

    def find(self, reference: str) -> list[Lesson]:
        """Return the lessons that one of their `references`, or else the start of an id, could mean."""
        if lesson := self.get(reference):
            return [lesson]
        wanted = reference.strip().lower()
        if not wanted:
            return []
        exact = [item for item in self if wanted in item.references]
        return exact or [item for item in self if item.id.lower().startswith(wanted)]

    def require(self, reference: str) -> Lesson:
        found = self.find(reference)
        if not found:
            raise SessionwatchError(f"There is no lesson {reference}. `sessionwatch list` shows them all.")
        if len(found) > 1:
            raise UsageError(f"{reference} could mean {', '.join(item.id for item in found[:5])}. Give the whole id.")
        return found[0]

    def put(self, lesson: Lesson) -> Lesson:
        self._lessons[lesson.id] = lesson
        return lesson

    def remove(self, lesson_id: str) -> None:
        del self._lessons[lesson_id]

    def render(self) -> str:
        """Return the file's text with our changes spliced in."""
        lists = {family: self._entries(family) for family in FAMILIES}
        changes = {family: entries for family, entries in lists.items() if entries != (self.document.get(family) or [])}
        if not changes:
            return self.text
        missing: dict[str, Any] = {family: [] for family in FAMILIES if family not in self.document}
        document = {"schemaVersion": None, **self.document, **missing, **changes} | {"schemaVersion": SCHEMA_VERSION}
        return edit_yaml(self.text, self.document, document)

    def save(self) -> bool:
        """Write the file if anything changed, and say whether it did. Hold the project's lock."""
        text = self.render()
        if text == self._saved:
            return False
        self._saved = text
        return write_text(self.path, text)

    def _entries(self, family: str) -> list[dict[str, Any]]:
        """Return old entries in their order. New ones go in by id, so that teammates' additions rarely meet."""
        places = {id(entry): place for place, entry in enumerate(self.document.get(family) or ())}
        lessons = [lesson for lesson in self._lessons.values() if lesson.family == family]
        old = [lesson for lesson in lessons if id(lesson.original) in places]
        old.sort(key=lambda lesson: places[id(lesson.original)])
        new = sorted((lesson for lesson in lessons if id(lesson.original) not in places), key=lambda item: item.id)
        in_order = heapq.merge(old, new, key=lambda item: item.id)
        return [
            item.fields if item.fields is item.original else Revision(item.fields, item.original) for item in in_order
        ]


def load_store(project: Project) -> Store:
    return Store(project.store, read_text(project.store))


def load_archive(project: Project) -> Store:
    return Store(project.archive, read_text(project.archive))


def shared_files(project: Project) -> tuple[str, ...]:
    """Return the files of ours that a team has in git, but for the settings."""
    return project.store, project.archive, project.proposals, project.rules, project.checks


@contextmanager
def editing(project: Project) -> Iterator[None]:
    """Hold the project's lock, in order to write the store and the files beside it."""
    with local_state.lock(project):
        for path in (*shared_files(project), project.meta):
            require_inside(project.root, path)
        sweep(project.observations)
        yield
