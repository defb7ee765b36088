"""The note that each brief leaves on this machine: what it showed, as hashes, and all about it that must be exact."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

import msgspec

from sessionwatch.core import events, local_state
from sessionwatch.core.files import remove
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.sessions.sessions import current_sessions

MAX_NOTES = 200  # a count and not an age, so that a wrong clock cannot expire an open brief

_LEAST_DIGITS = 6
_SHORT_NAME = re.compile(rf"[mg][0-9a-f]{{{_LEAST_DIGITS},12}}")


class Seen(msgspec.Struct, array_like=True, frozen=True):
    """Where and when a moment was seen. Earlier releases read this list by position, so it can never grow."""

    session: str
    origin: str  # the same in a session and its forks
    date: str
    skill: str = ""
    signature: str = ""
    programs: tuple[str, ...] = ()


class CoveredSpan(msgspec.Struct):
    """The part of a session that a brief covers."""

    started: str
    ended: str
    programs: list[str]


class RuleSource(msgspec.Struct, frozen=True):
    """Where a rule is written, and the hash of its words."""

    file: str
    digest: str


class BriefNote(msgspec.Struct):
    """Every key of these mappings is the hash of an anchor or of a session's id."""

    anchors: dict[str, Seen]  # answering the brief marks these as reviewed
    sessions: dict[str, CoveredSpan] = {}
    groups: dict[str, list[str]] = {}  # each with its members
    members: dict[str, Seen] = {}  # of those groups, from any session
    rules: dict[str, RuleSource] = {}
    is_preview: bool = False  # from a dry run: only verdicts that name it or cite it can answer it
    number: int = 0  # higher in a later brief
    made: str = ""
    reviewer: list[str] = msgspec.field(name="for", default_factory=list)

    def names(self) -> set[str]:
        """Returns the hash of everything that a verdict can cite."""
        return {*self.anchors, *self.groups, *self.members, *self.rules}


class ShortNames:
    """The anchors as a brief's text spells them: a letter, and enough of the hash to be unique in that brief."""

    def __init__(self, note: BriefNote) -> None:
        keys = note.names()
        self.length = _LEAST_DIGITS
        while len({key[: self.length] for key in keys}) < len(keys):
            self.length += 1

    def moment(self, anchor: str) -> str:
        return "m" + digest(anchor, self.length)

    def group(self, anchor: str) -> str:
        return "g" + digest(anchor, self.length)


def find_key(note: BriefNote, name: str) -> str:
    """Returns the hash that an anchor, whole or short, has in this note, or "" if it has none."""
    key = digest(name)
    if key in note.anchors or key in note.groups or key in note.members or key in note.rules:
        return key
    if not _SHORT_NAME.fullmatch(name):
        return ""
    keys = [key for key in note.names() if key.startswith(name[1:])]
    return keys[0] if len(keys) == 1 else ""


def load_notes(project: Project) -> dict[str, BriefNote]:
    """Returns the notes by their brief's id, newest first. A damaged one is left out."""
    notes = {}
    for brief_id in local_state.names(project, "briefs"):
        try:
            notes[brief_id] = msgspec.convert(local_state.load(project, _name(brief_id)), BriefNote)
        except msgspec.ValidationError:
            continue
    return dict(sorted(notes.items(), key=lambda item: (item[1].number, item[1].made), reverse=True))


def save_notes(project: Project, notes: Iterable[tuple[str, BriefNote]]) -> None:
    """Saves each note as the newest, and drops the oldest of those that were there."""
    older = load_notes(project)
    number = max((note.number for note in older.values()), default=0)
    for brief_id, note in notes:
        number += 1
        dated = msgspec.structs.replace(note, number=number)
        if not note.is_preview:
            dated.made = events.timestamp()
            dated.reviewer = reviewer()
        local_state.save(project, _name(brief_id), msgspec.to_builtins(dated))
        older.pop(brief_id, None)
    for brief_id in list(older)[MAX_NOTES:]:
        remove(os.path.join(project.private, _name(brief_id)))


def save_previews(project: Project, notes: Iterable[tuple[str, BriefNote]]) -> None:
    """Saves the notes of a dry run. A brief that was really prepared keeps its own."""
    prepared = {brief_id for brief_id, note in load_notes(project).items() if not note.is_preview}
    previews = [(brief_id, note) for brief_id, note in notes if brief_id not in prepared]
    save_notes(project, [(brief_id, msgspec.structs.replace(note, is_preview=True)) for brief_id, note in previews])


def reviewer() -> list[str]:
    """Returns the hashes of the sessions that this command runs in."""
    return sorted(map(digest, current_sessions()))


def _name(brief_id: str) -> str:
    return f"briefs/{brief_id}.json"
