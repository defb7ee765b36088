"""Keep a session's memory between hook calls, in a file that one call at a time may read and change."""

from __future__ import annotations

import os

from sessionwatch.checks.memory import blank
from sessionwatch.core import local_state, startup
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.files import Lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sessionwatch.checks.memory import Saved
    from sessionwatch.core.project import Project

FOLDER = "memory"
PATIENCE_SECONDS = 2.5  # longer than another call can wait for git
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
        self._memory: Saved | None = None

    def load(self) -> Saved | None:
        """Return the memory and keep the file locked until `close`. If it is lost or out of reach, return None."""
        try:
            self._saved = self._read_locked()
        except (OSError, SessionwatchError) as error:
            self.error = error
            return None
        if not self._saved and not local_state.is_claimed(self.project, FOLDER, self.session):
            self._memory = blank()
            return self._memory
        self._memory = _parsed(self._saved)
        if self._memory is None:
            self.error = _lost()
            self._memory = blank(whole=False)  # for the calls after this one
            return None
        return self._memory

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
        if self._memory is None or (not self._saved and self._memory == blank()):
            return
        data = startup.dumps(self._memory).encode()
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


def _parsed(data: bytes) -> Saved | None:
    try:
        stored = startup.loads(data.decode())
        empty: dict[str, Any] = dict(blank())
        saved: Any = {key: stored.get(key, value) for key, value in empty.items()}  # release 1.1 kept fewer
        times = [stored["clock"], *saved["marks"].values(), *saved["minor"].values(), *saved["calls"]]
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        return None
    if set(map(type, times)) != {int} or any(type(saved[key]) is not type(empty[key]) for key in empty):
        return None
    return saved  # type: ignore[no-any-return]
