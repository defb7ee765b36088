"""A kill or a full disk at any step leaves whole files, and the next sync gives the right result."""

import errno
import itertools
import os
import shutil
import signal

import pytest

from sessionwatch.core.errors import SessionwatchError
from support.skills import SOURCE, add_skill


def mirrors(project):
    top = project.root / ".agents" / "skills"
    return {path.relative_to(top): path.read_bytes() for path in top.rglob("*") if path.is_file()}


def start_again(project, sync):
    """Leaves one mirror to change, one to remove and one to make."""
    for folder in (".agents", ".claude", ".ai-engineering"):
        shutil.rmtree(project.root / folder, ignore_errors=True)
    for name in ("deploy", "old"):
        add_skill(project, name)
        project.write(f".claude/skills/{name}/references/a.txt", "a")
    project.write(f"{SOURCE}/b.txt", "first")
    sync()
    (project.root / ".claude/skills/old").rename(project.root / ".claude/skills/new")
    shutil.rmtree(project.root / SOURCE / "references")
    project.write(f"{SOURCE}/references", "now a file")
    project.write(f"{SOURCE}/b.txt", "second")


def fail_at(step, patch, failure):
    """Call `failure` in place of the step'th change to the file system."""
    count = itertools.count()
    for name in ("replace", "unlink", "rmdir", "mkdir", "chmod"):
        real = getattr(os, name)
        patch(
            os, name, lambda *args, real=real, **options: failure() if next(count) == step else real(*args, **options)
        )


def killed(step, sync, _):
    if (child := os.fork()) == 0:
        try:
            fail_at(step, setattr, lambda: os.kill(os.getpid(), signal.SIGKILL))
            sync()
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


def out_of_space(step, sync, monkeypatch):
    failed = []

    def failure():
        failed.append(step)
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        fail_at(step, patch.setattr, failure)
        try:
            sync()
        except SessionwatchError as error:
            failed.append(str(error))
    assert all("disk space" in message for message in failed[1:])
    return bool(failed)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("interrupt", [killed, out_of_space])
@pytest.mark.slow
def test_the_next_sync_finishes_the_work_even_if_the_source_changed_again(project, sync, monkeypatch, interrupt):
    for step in itertools.count():
        start_again(project, sync)
        if not interrupt(step, sync, monkeypatch):
            break
        assert project.read(".agents/skills/deploy/b.txt") in ("first", "second")
        project.write(f"{SOURCE}/b.txt", "third")
        assert sync().problems == []
        result = mirrors(project)
        shutil.rmtree(project.root / ".agents")
        sync()
        assert result == mirrors(project), f"after step {step}"
    assert step > 15
