"""Writes that a crash, a full disk or a second writer cannot spoil."""

from __future__ import annotations

import os
import sys
import time

from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.paths import bytes_in, entries, native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

TEMPORARY_SUFFIX = ".sessionwatch-tmp"
BUSY_PATIENCE_SECONDS = 2.0


class WriteError(SessionwatchError):
    def __init__(self, path: object, error: OSError) -> None:
        import errno

        if error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
            remedy = "Free some disk space, then run the command again."
        elif sys.platform == "win32" and isinstance(error, PermissionError):
            remedy = "Close any program that has it open, check that it is not read-only, then run the command again."
        else:
            remedy = (
                "Check the folder's permissions. Inside an agent's sandbox, run the same command in your own terminal."
            )
        super().__init__(f"{path} could not be written ({error.strerror}), and is as it was. {remedy}")


def write_bytes(path: str | os.PathLike[str], data: bytes, *, mode: int | None = None, durable: bool = True) -> bool:
    """Replace a file in one step, and say whether it changed. Without `mode`, an existing file keeps its own.

    `durable=False` skips the wait for the disk, for files that can be made again.
    """
    target = os.path.realpath(path)
    try:
        with open(target, "rb") as file:
            old_mode = os.fstat(file.fileno()).st_mode & 0o777
            if mode in (None, old_mode) and file.read(len(data) + 1) == data:
                return False
        if mode is None:
            mode = old_mode
    except OSError:
        pass
    try:
        _replace(target, data, mode, durable)
    except OSError as error:
        raise WriteError(path, error) from None
    return True


def write_text(path: str | os.PathLike[str], text: str) -> bool:
    """Write UTF-8. A file that has CRLF line ends keeps them."""
    first_line, ending, _ = bytes_in(path, 65536).partition(b"\n")
    if ending and first_line.endswith(b"\r"):
        text = text.replace("\n", "\r\n")
    return write_bytes(path, text.encode("utf-8", "replace"))


def require_inside(root: str | os.PathLike[str], path: str | os.PathLike[str]) -> None:
    """Refuse a path that a link leads out of the project."""
    # On Windows, `realpath` leaves its long-path prefix on if another process makes the parent folder meanwhile.
    real, top = native(os.path.realpath(path)), native(os.path.realpath(root))
    if real != top and not real.startswith(top.rstrip(os.sep) + os.sep):
        raise SessionwatchError(
            f"{path} leads outside the project, to {real}, so it was not written. Replace the link with a real "
            "file or folder."
        )


def _replace(target: str, data: bytes, mode: int | None, durable: bool) -> None:
    folder, name = os.path.split(target)
    if not os.path.isdir(folder):  # asking first spares a hook the import of all of `os`
        os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".{name[:100]}.{os.getpid()}{TEMPORARY_SUFFIX}")
    try:
        with open(temporary, "wb", opener=lambda file, flags: os.open(file, flags, mode or 0o666)) as file:
            file.write(data)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        if mode is not None:
            os.chmod(temporary, mode)
        when_free(lambda: os.replace(temporary, target))
    except BaseException:
        remove(temporary)
        raise


def remove(path: str | os.PathLike[str]) -> None:
    try:
        when_free(lambda: os.unlink(path))
    except FileNotFoundError:
        pass


def when_free(change: Callable[[], object]) -> None:
    """Rename or remove a file. Windows refuses while any program has it open, so there wait briefly for that to end."""
    deadline = time.monotonic() + BUSY_PATIENCE_SECONDS
    while True:
        try:
            change()
            return
        except PermissionError:
            if sys.platform != "win32" or time.monotonic() >= deadline:
                raise
        time.sleep(0.02)


def sweep(folder: str | os.PathLike[str]) -> None:
    """Remove what a killed writer left in `folder`. Call it while holding the project's lock."""
    for path in entries(folder):
        if path.endswith(TEMPORARY_SUFFIX):
            remove(path)


class Lock:
    """An exclusive lock between processes. The system frees it when its holder dies."""

    def __init__(self, path: str, patience: float = 60) -> None:
        self.path = path
        self.patience = patience

    def __enter__(self) -> Lock:
        try:
            self.descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise WriteError(self.path, error) from None
        deadline = time.monotonic() + self.patience
        while not _try_lock(self.descriptor):
            if time.monotonic() >= deadline:
                os.close(self.descriptor)
                raise SessionwatchError(
                    "Another sessionwatch command is changing this project. Try again when it ends."
                )
            time.sleep(0.005)
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if sys.platform == "win32":  # closing frees it too, but Windows may take its time over that
                import msvcrt

                os.lseek(self.descriptor, 0, os.SEEK_SET)
                msvcrt.locking(self.descriptor, msvcrt.LK_UNLCK, 1)
        finally:
            os.close(self.descriptor)


def _try_lock(descriptor: int) -> bool:
    if sys.platform == "win32":
        import msvcrt

        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError:  # C libraries differ in the code that they give for a lock that is taken
            return False
        return True
    import fcntl

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
