"""Where things are on this machine, and what happens to a test when one is missing."""

import contextlib
import ctypes
import os
import shutil
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
# Outside the checkout, because installing the plugin from a clone copies the clone whole.
TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sessionwatch-tests"
FIXTURES = REPOSITORY / "tests" / "fixtures"
SHARED_DATA = REPOSITORY.parent / "shared" / "data"

_CLONE_NEWNET = 0x40000000
_SIOCSIFFLAGS = 0x8914


def missing(what):
    """Skip the test, except in CI, which must run them all."""
    reason = f"{what} is not installed; tests/install-tools says why"
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def posix_only(why):
    """A mark that skips a test on Windows."""
    return pytest.mark.skipif(sys.platform == "win32", reason=f"not on Windows: {why}")


def client(name):
    """An agent's client from our own install. One that was already on the machine is never run."""
    path = TOOLS / "clients" / "node_modules" / ".bin" / name
    if not path.exists():
        missing(f"the {name} client")
    return path


def tool(name):
    """A program such as node, gh, pwsh, zsh, prettier or python3.X, as tests/install-tools linked it."""
    path = TOOLS / "bin" / name
    if not path.exists():
        missing(name)
    return path


def shared_data(name):
    path = SHARED_DATA / name
    if not path.exists():
        pytest.skip(f"needs the real {name} in ../shared/data, which is absent")
    return path


def copy_repository(target):
    """The files that a clone would hold, as they are in the working tree."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(command, cwd=REPOSITORY, text=True).split("\0"):
        if (REPOSITORY / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, target / name)
    return target


def copy_hook(target):
    """Those parts of the plugin that a hook runs, with such bytecode as they have."""
    for part in ("hooks", "generator"):
        shutil.copytree(REPOSITORY / part, target / part)
    return target


@contextlib.contextmanager
def loopback_only():
    """Move this thread, and the threads and processes that it starts, to a network with nothing but loopback.

    That takes Linux and the right to make a namespace. Without them this does nothing, and yields False.
    """
    if sys.platform != "linux":
        yield False
        return
    import fcntl

    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as outside:
        if libc.unshare(_CLONE_NEWNET):
            yield False
            return
        try:
            with socket.socket() as probe:
                fcntl.ioctl(probe, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", 1))
            yield True
        finally:
            assert libc.setns(outside.fileno(), _CLONE_NEWNET) == 0


def programs(folder, **scripts):
    """A PATH that holds only these shell scripts."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return str(folder)


def has_stopped_writing(path):
    time.sleep(0.1)
    before = path.read_bytes()
    time.sleep(0.2)
    return path.read_bytes() == before
