"""Find a program, and get the output of a quick one without `subprocess`, whose import takes as long as a hook."""

from __future__ import annotations

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from io import FileIO

_SIGKILL = 9
_PIPE_BYTES = 512  # what every POSIX system takes at once from a pipe that is ready


def find_program(name: str, cwd: str | None = None) -> str | None:
    """Return a program's path. A bare name is never taken from the working folder, which may be a stranger's clone."""
    folders = list(filter(os.path.isabs, os.environ.get("PATH", os.path.defpath).split(os.path.pathsep)))
    if os.path.dirname(name):
        folders = [cwd or os.curdir]
    endings = [""]
    if sys.platform == "win32" and not name.lower().endswith((".exe", ".cmd", ".bat")):
        endings = [".exe", ".cmd", ".bat"]
    for folder in folders:
        for ending in endings:
            path = os.path.abspath(os.path.join(folder, name + ending))
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    return None


def output_of(command: list[str], *, timeout: float, env: Mapping[str, str], stdin: bytes = b"") -> bytes | None:
    """Return what a program prints, or None if it fails or is late. One that cannot be started raises.

    Unlike `processes.run`, it cannot choose the program's folder, and keeps none of its complaints.
    """
    if sys.platform == "win32":
        from sessionwatch.core import processes

        done = processes.run(command, timeout=timeout, env=env, stdin=stdin)
        return None if done.returncode else done.stdout
    its_input, feed = os.pipe()
    printed, its_output = os.pipe()
    # Our copy of its input stays open, so that writing cannot fail where the program does not read.
    with open(its_input, "rb", 0), open(feed, "wb", 0) as writer, open(printed, "rb", 0) as reader:
        streams = [(os.POSIX_SPAWN_DUP2, its_input, 0), (os.POSIX_SPAWN_DUP2, its_output, 1)]
        actions = [*streams, (os.POSIX_SPAWN_OPEN, 2, "/dev/null", os.O_WRONLY, 0)]
        program = find_program(command[0]) or ""
        with open(its_output, "wb", 0):
            pid = os.posix_spawn(program, command, {**os.environ, **env}, file_actions=actions, setpgroup=0)
        out = _exchange(writer, stdin, reader, time.monotonic() + timeout)
    if out is None:
        os.killpg(pid, _SIGKILL)
    return None if os.waitpid(pid, 0)[1] else out


def _exchange(writer: FileIO, data: bytes, reader: FileIO, deadline: float) -> bytes | None:
    """Feed a program and read it to its end, or return None at the deadline."""
    from select import select

    out = bytearray()
    while (left := deadline - time.monotonic()) > 0:
        if not data:
            writer.close()
        readable, writable, _ = select([reader], [writer] if data else [], [], left)
        if writable:
            data = data[writer.write(data[:_PIPE_BYTES]) :]
        if readable:
            chunk = reader.read(1 << 16)
            if not chunk:
                return bytes(out)
            out += chunk
    return None
