"""What triggers remember of one session: hashes of the things that happened, and the order in which they did."""

from __future__ import annotations

from sessionwatch.core.startup import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypedDict

    class Note(TypedDict):
        """A memory as it is saved."""

        clock: int
        marks: dict[str, int]  # at most a few for each trigger
        minor: dict[str, int]  # those that grow with the session, of which only the latest are kept
        holds: dict[str, str]  # the mark and lesson of each check whose hold is not settled yet
        owed: dict[str, str]  # the mark of each reminder that waits for a result, and that of its agent
        prompt: str  # the mark of the prompt that began this turn
        whole: bool  # false once an earlier part was lost


MAX_MINOR_MARKS = 2000


def new_note(*, whole: bool = True) -> Note:
    """Return the note of a session of which nothing is known."""
    return {"clock": 0, "marks": {}, "minor": {}, "holds": {}, "owed": {}, "prompt": "", "whole": whole}


class Memory:
    """By default a fresh one. `load` is called on first use, and gives None if nothing can be remembered just now."""

    def __init__(self, load: Callable[[], Note | None] = new_note) -> None:
        self._load = load
        self._note: Note | None = None
        self._is_out_of_order = False
        # The triggers, by `id`, that have had their say to an agent. Not saved: it only saves a replay time.
        self.spent: set[tuple[int, str]] = set()

    @property
    def note(self) -> Note:
        if self._note is None:
            loaded = self._load()
            self._is_out_of_order = loaded is None
            self._note = loaded or new_note(whole=False)
        return self._note

    def when(self, *key: str) -> int:
        """Return the number of the step at which this last happened, or 0."""
        name = mark_of(*key)
        return self.note["marks"].get(name) or self.note["minor"].get(name, 0)

    def mark(self, *key: str, is_minor: bool = False) -> None:
        """Note that this has happened now."""
        note = self.note
        note["clock"] += 1
        marks = note["minor"] if is_minor else note["marks"]
        marks[mark_of(*key)] = note["clock"]
        if len(note["minor"]) > MAX_MINOR_MARKS:
            del note["minor"][next(iter(note["minor"]))]

    def claim(self, *key: str, is_minor: bool = False) -> bool:
        """Say whether this happens for the first time. What could not be remembered would repeat, so it never does."""
        if self.when(*key) or self._is_out_of_order:
            return False
        self.mark(*key, is_minor=is_minor)
        return True


def mark_of(*key: str) -> str:
    """Return the hash under which something is remembered."""
    return digest("\n".join(key))
