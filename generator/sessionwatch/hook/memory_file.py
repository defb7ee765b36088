"""Keep a session's memory, and each checkout's latest runs, in files that one hook call at a time may change."""

from __future__ import annotations

import os

from sessionwatch.checks.memory import blank, hash_of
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
    """The file stays locked from `load` until `close`."""

    def __init__(self, project: Project, session: str) -> None:
        self.project = project
        self.session = session
        self.error: Exception | None = None
        self._lock: Lock | None = None
        self._saved = b""
        self._memory: Saved | None = None

    def load(self) -> Saved | None:
        """Return the memory. If it is lost or out of reach, return None."""
        try:
            self._lock = _lock(self.project, f"{FOLDER}/{startup.digest(self.session)}.json").__enter__()
            self._saved = os.read(self._lock.descriptor, min(os.fstat(self._lock.descriptor).st_size, MAX_BYTES))
        except (OSError, SessionwatchError) as error:
            self.error = error
            return None
        if not self._saved and not local_state.is_claimed(self.project, FOLDER, self.session):
            self._memory = blank()
        else:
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

    def _write(self, descriptor: int) -> None:
        if self._memory is None or (not self._saved and self._memory == blank()):
            return
        data = startup.dumps(self._memory).encode()
        if data != self._saved.rstrip():
            _overwrite(descriptor, data)
        if not self._saved:  # so that an empty or missing file is known for a lost one
            local_state.claim(self.project, FOLDER, self.session)


def save_run(project: Project, root: str, prefix: str, run: dict[str, Any]) -> None:
    with _lock(project, _run_name(root, prefix)) as lock:
        _overwrite(lock.descriptor, startup.dumps(run).encode())


def load_run(project: Project, root: str, prefix: str) -> dict[str, Any]:
    return local_state.load(project, _run_name(root, prefix))


def _run_name(root: str, prefix: str) -> str:
    return f"runs/{hash_of(root, prefix)}.json"


def _lock(project: Project, name: str) -> Lock:
    path = os.path.join(project.private, name)
    folder = os.path.dirname(path)
    if not os.path.isdir(folder):
        local_state.prepare(project)
        os.makedirs(folder, mode=0o700, exist_ok=True)
    if os.path.islink(folder) or os.path.islink(path):
        raise _lost()
    return Lock(path, PATIENCE_SECONDS)


def _overwrite(descriptor: int, data: bytes) -> None:
    """Change a file in place: Windows replaces none that another hook has open, and Linux is slow to.

    Blanks cover the rest of the old text, so that a reader without the lock never finds its end.
    """
    with open(descriptor, "r+b", closefd=False) as file:
        size = file.seek(0, 2)
        file.seek(0)
        file.write(data.ljust(size))


def _lost() -> Exception:
    from sessionwatch.records.failures import LostMemoryError

    return LostMemoryError()


def _parsed(data: bytes) -> Saved | None:
    try:
        stored = startup.loads(data.decode())
        if "stamps" not in stored:
            from sessionwatch.migrate.records import old_memory

            stored = old_memory(stored)
        empty: dict[str, Any] = dict(blank())
        saved: Any = {key: stored.get(key, value) for key, value in empty.items()}  # release 1.1 kept fewer
        times = [stored["clock"], *saved["stamps"].values(), *saved["minor"].values(), *saved["calls"]]
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        return None
    if set(map(type, times)) != {int} or any(type(saved[key]) is not type(empty[key]) for key in empty):
        return None
    return saved  # type: ignore[no-any-return]
