"""Keep a tally for each session, in notes that outlive the log and the transcripts."""

from __future__ import annotations

import os

from sessionwatch.core import local_state
from sessionwatch.core.files import Lock
from sessionwatch.core.startup import digest
from sessionwatch.records.log_reader import History, lines_of
from sessionwatch.records.tally import Tally

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from sessionwatch.core.events import Event
    from sessionwatch.core.project import Project

BATCH_LINES = 4000  # of the log, in memory at one time
# A tally lies in two notes, because release 1.0 rewrites the first with only the keys that it knows.
_FOLDER, _ADDITIONS_FOLDER = "tallies", "delivery-tallies"


def load_tallies(project: Project) -> dict[str, Tally]:
    """Return the stored tallies, by `core.startup.digest` of the session's id."""
    return {session: _load(project, session) for session in local_state.names(project, _FOLDER)}


def replayed_stamps(project: Project) -> set[str]:
    """Return `Tally.replayed` of each stored tally, without loading the rest of it."""
    stamps = set()
    for session in set(local_state.names(project, _FOLDER)).intersection(local_state.names(project, _ADDITIONS_FOLDER)):
        stamps.add(str(local_state.load(project, f"{_ADDITIONS_FOLDER}/{session}.json").get("replayed")))
    return stamps


def keep_log(project: Project) -> int:
    """Add the whole log to the stored tallies, a batch at a time. Return how many lines could not be read."""
    skipped = 0
    for lines in _batches(lines_of(project.log)):
        skipped += keep_lines(project, lines)
    return skipped


def keep_lines(project: Project, lines: list[bytes]) -> int:
    """Add these lines of the log to the stored tallies. Return how many could not be read."""
    history = History(lines)
    if history.events:
        with _lock(project):
            for session, stream in _streams(history):
                tally = _load(project, session)
                tally.add_logged(stream)
                _save(project, session, tally)
    return history.skipped_lines


def keep_found(project: Project, found: dict[str, Tally]) -> None:
    """Add tallies that were made from transcripts to the stored ones."""
    for session, other in found.items():
        with _lock(project):
            tally = _load(project, session)
            tally.absorb(other)
            _save(project, session, tally)


def current_tallies(project: Project, found: dict[str, Tally]) -> tuple[dict[str, Tally], int]:
    """Return the stored tallies with `found` and the log added, and the log's unreadable lines. Write nothing."""
    known = load_tallies(project)
    for session, other in found.items():
        known.setdefault(session, Tally()).absorb(other)
    skipped = 0
    for lines in _batches(lines_of(project.log)):
        history = History(lines)
        skipped += history.skipped_lines
        for session, stream in _streams(history):
            known.setdefault(session, Tally()).add_logged(stream)
    return known, skipped


def _batches(lines: Iterable[bytes]) -> Iterator[list[bytes]]:
    batch = []
    for line in lines:
        if line.strip():
            batch.append(line)
        if len(batch) == BATCH_LINES:
            yield batch
            batch = []
    yield batch


def _streams(history: History) -> Iterator[tuple[str, list[Event]]]:
    for session, stream in history.by_session().items():
        dated = [event for event in stream if event.timestamp[:4].isdigit()]
        if session and dated:
            yield digest(session), dated


def _lock(project: Project) -> Lock:
    """Return a lock of the tallies' own, since a caller may hold the project's or not."""
    if not os.path.isdir(project.private):
        local_state.prepare(project)
    return Lock(os.path.join(project.private, "tallies.lock"), patience=2)


def _load(project: Project, session: str) -> Tally:
    note = local_state.load(project, f"{_FOLDER}/{session}.json")
    additions = local_state.load(project, f"{_ADDITIONS_FOLDER}/{session}.json")
    return Tally.from_notes(note, additions)


def _save(project: Project, session: str, tally: Tally) -> None:
    note, additions = tally.notes()
    local_state.save(project, f"{_FOLDER}/{session}.json", note)
    if additions:
        local_state.save(project, f"{_ADDITIONS_FOLDER}/{session}.json", additions)
