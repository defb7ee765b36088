"""Keep a session's memory between hook calls, in a file that one call at a time may read and change."""

from __future__ import annotations

import os

from sessionwatch.checks.memory import new_note
from sessionwatch.core import local_state, startup
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.files import Lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sessionwatch.checks.memory import Note
    from sessionwatch.core.project import Project

FOLDER = "memory"
PATIENCE_SECONDS = 2
MAX_BYTES = 4 * 1024 * 1024


class MemoryFile:
    """It is changed in place under its own lock, since Windows replaces no file that another hook has open."""

    def __init__(self, project: Project, session: str) -> None:
        self.project = project
        self.session = session
        self.path = os.path.join(project.private, FOLDER, f"{startup.digest(session)}.json")
        self.error: Exception | None = None
        self._lock: Lock | None = None
        self._saved = b""
        self._note: Note | None = None

    def load(self) -> Note | None:
        """Return the note and keep the file locked until `close`. If it is lost or out of reach, return None."""
        try:
            self._saved = self._read_locked()
        except (OSError, SessionwatchError) as error:
            self.error = error
            return None
        if not self._saved and not local_state.is_claimed(self.project, FOLDER, self.session):
            self._note = new_note()
            return self._note
        self._note = _parsed(self._saved)
        if self._note is None:
            self.error = _lost()
            self._note = new_note(whole=False)  # for the calls after this one
            return None
        return self._note

    def close(self) -> bool:
        """Save what has changed and free the file. Return False if it could not be saved."""
        if self._lock is None:
            return True
        try:
            self._write(self._lock.descriptor)
        except (OSError, SessionwatchError) as error:
            self.error = error
            return False
        finally:
            self._lock.__exit__()
        return True

    def _read_locked(self) -> bytes:
        folder = os.path.dirname(self.path)
        if not os.path.isdir(folder):
            local_state.prepare(self.project)
            os.makedirs(folder, mode=0o700, exist_ok=True)
        if os.path.islink(folder) or os.path.islink(self.path):
            raise _lost()
        self._lock = Lock(self.path, PATIENCE_SECONDS).__enter__()
        with open(self._lock.descriptor, "rb", buffering=0, closefd=False) as file:
            return file.read(min(os.fstat(file.fileno()).st_size, MAX_BYTES))

    def _write(self, descriptor: int) -> None:
        if self._note is None or (not self._saved and self._note == new_note()):
            return
        data = startup.dumps(self._note).encode()
        if data == self._saved:
            return
        with open(descriptor, "r+b", closefd=False) as file:
            file.seek(0)
            file.write(data)
            file.truncate()
        if not self._saved:  # so that an empty or missing file is known for a lost one
            local_state.claim(self.project, FOLDER, self.session)


def _lost() -> Exception:
    from sessionwatch.records.failures import LostMemoryError

    return LostMemoryError()


def _parsed(data: bytes) -> Note | None:
    try:
        note: Note = startup.loads(data.decode())
    except (ValueError, RecursionError):
        return None
    if not isinstance(note, dict):
        return None
    for key, empty in new_note().items():
        if type(note.get(key)) is not type(empty):
            return None
    for step in (*note["marks"].values(), *note["minor"].values()):
        if not isinstance(step, int):
            return None
    for mark in (*note["holds"].values(), *note["owed"].values()):
        if not isinstance(mark, str):
            return None
    return note
