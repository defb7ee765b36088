"""The note that each brief leaves on this machine: what it showed, as hashes, and all about it that must be exact."""

from __future__ import annotations

import os
from collections.abc import Iterable

import msgspec

from sessionwatch.core import events, local_state
from sessionwatch.core.files import remove
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.history.sessions import current_sessions

MAX_NOTES = 200  # a count and not an age, so that a wrong clock cannot expire an open brief


class Seen(msgspec.Struct, array_like=True, frozen=True):
    """Where and when a moment was seen. Earlier releases read this list by position, so it can never grow."""

    session: str
    origin: str  # the same in a session and its forks
    date: str
    skill: str = ""
    signature: str = ""
    programs: tuple[str, ...] = ()


class Span(msgspec.Struct):
    """The part of a session that a brief covers."""

    started: str
    ended: str
    programs: list[str]


class Note(msgspec.Struct):
    """Every key of these mappings is the hash of an anchor or of a session's id."""

    anchors: dict[str, Seen]  # answering the brief marks these as reviewed
    sessions: dict[str, Span] = {}
    number: int = 0  # higher in a later brief
    made: str = ""
    reviewer: list[str] = msgspec.field(name="for", default_factory=list)


def load_notes(project: Project) -> dict[str, Note]:
    """Returns the notes by their brief's id, newest first. A damaged one is left out."""
    notes = {}
    for brief_id in local_state.names(project, "briefs"):
        try:
            notes[brief_id] = msgspec.convert(local_state.load(project, _name(brief_id)), Note)
        except msgspec.ValidationError:
            continue
    return dict(sorted(notes.items(), key=lambda item: (item[1].number, item[1].made), reverse=True))


def save_notes(project: Project, notes: Iterable[tuple[str, Note]]) -> None:
    """Saves each note as the newest, and drops the oldest of those that were there."""
    older = load_notes(project)
    number = max((note.number for note in older.values()), default=0)
    for brief_id, note in notes:
        number += 1
        dated = msgspec.structs.replace(note, number=number, made=events.timestamp(), reviewer=reviewer())
        local_state.save(project, _name(brief_id), msgspec.to_builtins(dated))
        older.pop(brief_id, None)
    for brief_id in list(older)[MAX_NOTES:]:
        remove(os.path.join(project.private, _name(brief_id)))


def reviewer() -> list[str]:
    """Returns the hashes of the sessions that this command runs in."""
    return sorted(map(digest, current_sessions()))


def _name(brief_id: str) -> str:
    return f"briefs/{brief_id}.json"
