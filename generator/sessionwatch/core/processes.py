"""Run another program: with no shell, no terminal and a time limit. Only a hook's git goes by `spawn` instead."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time

from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.paths import bytes_in, entries
from sessionwatch.core.spawn import find_program as find_program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import IO

_DRAIN_SECONDS = 2  # how long a daemon that the program left behind can keep us reading
_CMD_SIGNS = frozenset(' \t"&|<>^()!,;=')


class ProcessError(SessionwatchError):
    """A program could not be started."""


class LateError(ProcessError):
    """A program ran past its time limit, and was ended."""


def run(
    command: Sequence[str],
    *,
    timeout: float,
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    tail: int = 0,
) -> subprocess.CompletedProcess[bytes]:
    """Run a program to its end, with `env` added to our environment, and end what it leaves running.

    With `tail`, both streams go to `out`, and only that many of their last bytes are kept.
    """
    process = _start(command, cwd, {**os.environ, **(env or {})}, joins_streams=bool(tail))
    out, err = bytearray(), bytearray()
    threads = [
        threading.Thread(target=_feed, args=(process.stdin, stdin), daemon=True),
        threading.Thread(target=_drain, args=(process.stdout, out, tail), daemon=True),
        threading.Thread(target=_drain, args=(process.stderr, err, tail), daemon=True),
    ]
    waiter = threading.Thread(target=process.wait, daemon=True)  # `wait(timeout)` would poll, and so answer late
    try:
        for thread in (*threads, waiter):
            thread.start()
        waiter.join(timeout)
        if waiter.is_alive():
            raise LateError(f"`{os.path.basename(command[0])}` did not finish in {timeout:g} seconds.")
    finally:
        _end(process)
    deadline = time.monotonic() + _DRAIN_SECONDS
    for thread in threads:
        thread.join(deadline - time.monotonic())
    return subprocess.CompletedProcess(command, process.returncode, bytes(out), bytes(err))


def is_batch_file(program: str) -> bool:
    """Say whether Windows would hand a program's arguments to cmd.exe, as it does for `npx` and `az`."""
    return program.lower().endswith((".cmd", ".bat"))


def command_line(program: str, arguments: Sequence[str]) -> list[str] | str:
    if not is_batch_file(program):
        return [program, *arguments]
    return " ".join(map(_quoted_for_cmd, (program, *arguments)))


def _quoted_for_cmd(word: str) -> str:
    """Inside quotes, cmd.exe acts only on `%` and on a line break. A doubled quote does not leave them."""
    if any(sign in word for sign in "%\r\n"):
        raise ProcessError(f"A batch file cannot be given {word!r}, because cmd.exe would act on it.")
    if word and not _CMD_SIGNS.intersection(word):
        return word
    pieces = [piece + piece[len(piece.rstrip("\\")) :] for piece in word.split('"')]
    return '"' + '""'.join(pieces) + '"'


def _start(
    command: Sequence[str], cwd: str | None, environment: dict[str, str], *, joins_streams: bool
) -> subprocess.Popen[bytes]:
    program = find_program(command[0], cwd)
    if program is None:
        raise ProcessError(f"`{command[0]}` was not found, or is no program.")
    if sys.platform == "win32":
        environment["NoDefaultCurrentDirectoryInExePath"] = "1"  # for the programs that a batch file names
    try:
        return subprocess.Popen(
            command_line(program, command[1:]),
            cwd=cwd,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if joins_streams else subprocess.PIPE,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise ProcessError(f"`{command[0]}` could not be started: {error}.") from None


def _feed(stream: IO[bytes], data: bytes) -> None:
    with contextlib.suppress(OSError), stream:  # a program need not read its input
        stream.write(data)


def _drain(stream: IO[bytes] | None, kept: bytearray, tail: int) -> None:
    if stream is None:
        return
    with stream:
        while chunk := os.read(stream.fileno(), 1 << 16):
            kept += chunk
            if tail:
                del kept[:-tail]


def _end(process: subprocess.Popen[bytes]) -> None:
    """End a program's process group and, if it still runs, those of its descendants that have left the group."""
    is_running = process.returncode is None
    if sys.platform == "win32":
        if is_running:
            taskkill = os.path.join(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
            subprocess.run([taskkill, "/F", "/T", "/PID", str(process.pid)], capture_output=True)
            process.kill()
        return
    targets = [-process.pid]
    if is_running:
        targets += _descendants(process.pid)
    for target in targets:
        with contextlib.suppress(OSError):
            os.kill(target, signal.SIGKILL)


def _descendants(root: int) -> list[int]:
    """Only Linux lists them."""
    children: dict[int, list[int]] = {}
    for name in filter(str.isdecimal, map(os.path.basename, entries("/proc"))):
        if facts := bytes_in(f"/proc/{name}/stat").rpartition(b")")[2].split():
            children.setdefault(int(facts[1]), []).append(int(name))
    found = [root]
    for pid in found:
        found += children.pop(pid, [])
    return found
