"""The three files that hold lessons, opened together: how lessons move between them, and a save that is crash-safe."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

from sessionwatch.core import local_state
from sessionwatch.core.errors import UsageError
from sessionwatch.core.project import Project
from sessionwatch.core.text import read_text
from sessionwatch.formats.spelling import parse_day, today
from sessionwatch.lessons.evidence import has_decayed
from sessionwatch.lessons.fields import Role, keys_with
from sessionwatch.lessons.lesson import APPROVED, FILE_FORMS, OBSERVED, PROPOSED, REJECTED, RETIRED, Lesson
from sessionwatch.lessons.proposals import COMBINED, Proposals
from sessionwatch.lessons.store import Store, editing, load_archive, load_store

_WEIGHT = {APPROVED: 4, RETIRED: 3, REJECTED: 2, PROPOSED: 1, OBSERVED: 0}

_FIRST_MET = "first-met.json"  # kept out of the store, so that merely meeting another tool's entry leaves it as it is


class Library:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.store = load_store(project)
        self.archive = load_archive(project)
        self.proposals = Proposals(project.proposals, read_text(project.proposals))

    def __iter__(self) -> Iterator[Lesson]:
        yield from self.store
        yield from (lesson for lesson in self.archive if not self.store.get(lesson.id))

    def get(self, lesson_id: str) -> Lesson | None:
        """Return a lesson by its exact id, or by that of a lesson which was joined into it."""
        found = self.store.get(lesson_id) or self.archive.get(lesson_id)
        return found or next((lesson for lesson in self if lesson_id in lesson.aliases), None)

    def shelf_of(self, *lessons: Lesson) -> Store:
        """Return the store if it holds any of these, or else the archive."""
        return self.store if any(self.store.get(lesson.id) for lesson in lessons) else self.archive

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
        self.archive.put(join(lesson, older) if older else lesson.changed())

    def combine(self, reference: str, other_reference: str) -> Lesson:
        """Join two lessons in the store, and point the proposal of the one that goes to the one that stays."""
        one, other = self.take(reference), self.take(other_reference)
        if other.id == one.id:
            raise UsageError(f"Both name the lesson {other.id}. Give two lessons.")
        joined = self.store.put(join(one, other))
        gone = other if joined.id == one.id else one
        self.store.remove(gone.id)
        proposal = self.proposals.of(gone)
        if proposal and proposal.label == joined.proposal:
            proposal.set("Lesson", joined.id)
            proposal.set("Status", proposal.status if joined.is_open else joined.status)
        elif proposal:
            proposal.set("Status", f"{COMBINED} {joined.proposal or joined.id}")
        return joined

    def save(self) -> list[str]:
        """Return the files that changed. A lesson that moves is written to its new file before it leaves the old."""
        changed = [file.path for file in (self.proposals, self.archive) if file.save()]
        archived = len(self.archive)
        for lesson in self.store:
            for old in filter(None, map(self.archive.get, (lesson.id, *lesson.aliases))):
                if set(old.evidence) - set(lesson.evidence):
                    lesson = self.store.put(lesson.with_evidence(old.evidence, old.contradictions))
                self.archive.remove(old.id)
        shelves = [self.store] if len(self.archive) == archived else [self.store, self.archive]
        changed += [shelf.path for shelf in shelves if shelf.save()]
        return list(dict.fromkeys(map(self.project.relative, changed)))


@contextmanager
def open_library(project: Project) -> Iterator[Library]:
    """Open the library under the project's lock. The caller saves it."""
    with editing(project):
        yield Library(project)


def join(one: Lesson, other: Lesson) -> Lesson:
    """Return one lesson with the text and id of that on which more was decided, else of the first.

    No evidence is lost, and no delivery but a second file of one kind.
    """
    kept, gone = sorted((one, other), key=lambda lesson: -_WEIGHT[lesson.status])
    deliveries = kept.deliveries
    for delivery in gone.deliveries:
        if delivery not in deliveries and not (delivery.form in FILE_FORMS and delivery.form in kept.forms):
            deliveries.append(delivery)
    if deliveries != kept.deliveries:
        kept = kept.with_deliveries(deliveries)
    lists = {key: {*kept.texts(key), *gone.texts(key)} for key in keys_with(Role.SET)}
    lists["aliases"] = (lists["aliases"] | {gone.id}) - {kept.id}
    joined = kept.with_evidence(gone.evidence, gone.contradictions).changed(
        **{key: sorted(values) for key, values in lists.items() if values},
        # Counts from before we met the entries may stand for the same sessions, so they are not added up.
        priorCount=max(kept.prior_count, gone.prior_count) or None,
        proposal=kept.proposal or gone.proposal or None,
        reviewedOn=max(kept.reviewed_on, gone.reviewed_on) or None,
    )
    return joined.with_evidence()


def archive_decayed(library: Library, today: date) -> list[Lesson]:
    """Archive and return the lessons that have faded.

    One that a person decided on never fades: a lesson that works goes quiet, and a tombstone must stay.
    """
    undecided = [lesson for lesson in library.store if lesson.is_open]
    first_met = _first_met(library.project, [lesson for lesson in undecided if not lesson.reviewed_on], today)
    decayed = []
    for lesson in undecided:
        touched = parse_day(lesson.reviewed_on or first_met[lesson.id]) or today
        touched = max(touched, lesson.last_seen or date.min)
        if touched < today and has_decayed(lesson.confidence, touched, today):
            library.shelve(lesson)
            decayed.append(lesson)
    return decayed


def _first_met(project: Project, lessons: list[Lesson], today: date) -> dict[str, str]:
    """Return the day on which this machine first met each of these entries, and record those that are new."""
    known = local_state.load(project, _FIRST_MET)
    days = {lesson.id: known.get(lesson.id, str(today)) for lesson in lessons}
    if days != known:
        local_state.save(project, _FIRST_MET, days)
    return days
