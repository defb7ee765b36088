"""Which moments have been judged on this machine: each by itself, or as a member of a group."""

from __future__ import annotations

from collections.abc import Callable

from sessionwatch.core import local_state
from sessionwatch.core.project import Project
from sessionwatch.lessons.library import Library
from sessionwatch.records.reviews import load_reviews
from sessionwatch.review.notes import BriefNote

GROUPED = "grouped.json"  # apart from the sessions' own notes, which say that a whole session was reviewed

Credits = dict[str, list[str]]  # the hashes of moments, each with the lessons that it counted for


class Marks:
    """A moment whose evidence is not in this checkout's store, as from a discarded branch, counts as not judged."""

    def __init__(self, library: Library) -> None:
        reviews = load_reviews(library.project)
        self.reviewed_until = {session: review.ended for session, review in reviews.items()}
        stands = _stands_in(library)
        self.alone: Credits = {}
        self.grouped: Credits = {}
        self._lost: set[str] = set()
        for session, review in reviews.items():
            for key, lessons in review.anchors.items():
                if stands(session, key, lessons):
                    self.alone[key] = lessons
        for session, members in load_grouped(library.project).items():
            for key, lessons in members.items():
                if stands(session, key, lessons):
                    self.grouped[key] = lessons
                else:
                    self._lost.add(key)

    def is_counted(self, key: str) -> bool:
        """Says whether a member adds nothing new to its group."""
        return key not in self._lost and (key in self.grouped or key in self.alone)

    def lessons_of(self, key: str) -> list[str]:
        return list(dict.fromkeys([*self.alone.get(key, ()), *self.grouped.get(key, ())]))

    def assume_answered(self, note: BriefNote) -> None:
        """Marks a brief's moments, in memory only."""
        for key in note.anchors:
            self.alone.setdefault(key, [])
        for key in note.members:
            self.grouped.setdefault(key, [])
            self._lost.discard(key)
        for session, span in note.sessions.items():
            self.reviewed_until[session] = max(span.ended, self.reviewed_until.get(session, ""))


def load_grouped(project: Project) -> dict[str, Credits]:
    """Returns the marks of groups' members, by session."""
    note = local_state.load(project, GROUPED)
    return {session: members for session, members in note.items() if isinstance(members, dict)}


def _stands_in(library: Library) -> Callable[[str, str, list[str]], bool]:
    known_ids = set()
    reached = set()
    for lesson in library:
        known_ids.update([lesson.id, *lesson.texts("aliases")])
        for sighting in (*lesson.evidence, *lesson.contradictions):
            reached.update([sighting.session, *sighting.anchors])

    def stands(session: str, key: str, lessons: list[str]) -> bool:
        if not lessons:
            return True
        return (key in reached or session in reached) and known_ids.issuperset(lessons)

    return stands
