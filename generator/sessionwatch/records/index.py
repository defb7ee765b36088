"""The files of the index: what was worked out from a transcript, kept so that it need not be read again.

They hold offsets, counts, scores, anchors and hashes, and no text. Each opens with a checksum over its content and
over a stamp of what it was made from, so one that is damaged or stale reads as missing.
"""

from __future__ import annotations

import os

from sessionwatch import __version__
from sessionwatch.core import local_state, startup
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.files import write_bytes
from sessionwatch.core.paths import bytes_in
from sessionwatch.core.text import MAX_FILE_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from sessionwatch.core.project import Project

OWNERS = "owners"  # the facts that say which session each transcript belongs to
WORDS = "words.json"  # beside the index, a copy of the lessons for the hook's questions


def folder(project: Project) -> str:
    return os.path.join(project.private, "index")


def file_stamp(path: str) -> str:
    """Return a text that changes whenever the file does, or "" if it is gone."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{path} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def store_stamp(project: Project) -> str:
    """Return what tells whether WORDS is current. A file that came with a clone cannot know it."""
    return file_stamp(project.store) + file_stamp(project.archive)


def load_entry(project: Project, name: str, stamp: str) -> Any:
    """Return what was saved under this name with this stamp, or None."""
    checksum, _, body = bytes_in(os.path.join(folder(project), name), MAX_FILE_BYTES).partition(b"\n")
    return startup.loads(body.decode()) if checksum == _checksum(stamp, body) else None


def save_entry(project: Project, name: str, stamp: str, value: object) -> None:
    """Save an entry if that can be done. A full or read-only disk costs only time."""
    body = startup.dumps(value).encode()
    try:
        if not os.path.isdir(project.private):
            local_state.prepare(project)
        content = _checksum(stamp, body) + b"\n" + body
        write_bytes(os.path.join(folder(project), name), content, mode=0o600, durable=False)
    except (OSError, SessionwatchError):
        return


class FileFacts:
    """One small fact about each of many files, in one entry. A fact is forgotten when its file changes."""

    def __init__(self, project: Project, name: str) -> None:
        self._project = project
        self._name = name
        self._saved: dict[str, Any] = load_entry(project, name, __version__) or {}
        self._used: dict[str, Any] = {}

    def get(self, path: str, work_out: Callable[[], Any], question: str = "") -> Any:
        key = startup.digest(f"{file_stamp(path)} {question}", 16)
        if key not in self._used:
            self._used[key] = self._saved[key] if key in self._saved else work_out()
        return self._used[key]

    def save(self, *, is_complete: bool = True) -> None:
        """Save the facts. After a complete pass, those that it did not ask for are dropped."""
        facts = self._used if is_complete else {**self._saved, **self._used}
        if facts != self._saved:
            save_entry(self._project, self._name, __version__, facts)


class LaunchFolders(FileFacts):
    """Tells where each session on this machine began, while opening only one transcript for each such folder.

    It keeps which transcripts share a folder, and not the folder, which may be another project's.
    """

    def __init__(self, project: Project, read_folder: Callable[[str, str], str]) -> None:
        super().__init__(project, "launches")
        self._read_folder = read_folder
        self._folders: dict[str, str] = {}

    def of(self, path: str, host: str) -> str:
        key = self.get(path, lambda: self._read(path, host))
        if key not in self._folders:
            key = self._read(path, host)
        return self._folders[key]

    def _read(self, path: str, host: str) -> str:
        launch = self._read_folder(path, host)
        key = startup.digest(launch, 16)
        self._folders[key] = launch
        return key


def _checksum(stamp: str, body: bytes) -> bytes:
    return startup.digest(stamp.encode("utf-8", "replace") + b"\n" + body, 32).encode()
