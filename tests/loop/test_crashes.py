"""SIGKILL or a full disk at any write leaves files that open, and running the command again gives the right result."""

import itertools
import json
import re
import shutil
import signal
import sys

import pytest

from sessionwatch.checks.triggers import trigger_files
from sessionwatch.core.project import Project
from sessionwatch.formats.spelling import today
from sessionwatch.lessons.library import Library
from support.machine import REPOSITORY
from support.reviews import corrected, learn, new, reinforce

pytestmark = pytest.mark.slow

# Every write of ours ends in a rename or a removal, so failing before each of those covers every state on disk.
FAULTY = """
import errno, os, signal, sys
fault, left, root = sys.argv.pop(1), [int(sys.argv.pop(1))], os.getcwd()
def strike(name, args):
    if name in ("os.rename", "os.remove") and str(args[0]).startswith(root):
        left[0] -= 1
        if left[0] < 0 and fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if left[0] < 0 and name == "os.rename":
            print("STRUCK", file=sys.stderr)
            raise OSError(errno.ENOSPC, "No space left on device")
sys.addaudithook(strike)
from sessionwatch.cli.main import main
main()
"""


def review(project):
    """One that archives a lesson, brings another back, and proposes a third."""
    returning = learn(project, action="Returning")
    for _ in range(2):
        project.store.write_text(project.store.read_text().replace(str(today()), "2020-01-01"))
        learn(project, action=f"Fading {_}")
    project.store.write_text(project.store.read_text().replace(str(today()), "2020-01-01"))
    anchors = corrected(project, 3)
    return ["review", "apply", "--data", json.dumps([new(*anchors), reinforce(returning, anchors[0])])]


def approval(project):
    project.write("AGENTS.md", "# Agents\n")
    lesson = learn(project, times=3)
    project.cli("sync")
    return ["approve", lesson, "--as", "skill", "--as", "rule", "--as", "guard", "--command", "pip install"]


def shared_files(project):
    names = project.git("ls-files", "--others", "--exclude-standard").splitlines()
    return {name: re.sub("approvedAt: .*", "", project.read(name)) for name in names}


@pytest.mark.parametrize("fault", ["kill", "full disk"])
@pytest.mark.parametrize("set_up", [review, approval])
def test_a_fault_at_any_write(project, tmp_path, set_up, fault):
    command = set_up(project)
    shutil.copytree(project.root, tmp_path / "start")
    project.cli(*command)
    expected = shared_files(project)
    for writes in itertools.count():
        shutil.rmtree(project.root)
        shutil.copytree(tmp_path / "start", project.root)
        env = {"PYTHONPATH": str(REPOSITORY / "generator")}
        result = project.run(sys.executable, "-c", FAULTY, fault, writes, *command, env=env, code=None)
        if result.returncode != -signal.SIGKILL and "STRUCK" not in result.stderr:
            break
        assert "Traceback" not in result.stderr
        assert list(Library(Project(project.root)))
        assert not trigger_files(Project(project.root)).problems
        if set_up is approval and "status: approved" not in project.store.read_text():
            assert [name for name in project.files() if "learned-" in name or name.endswith("rules.json")] == []
        project.cli(*command)
        assert shared_files(project) == expected, f"after {writes} writes"
    assert writes >= 6


def test_a_write_that_is_cut_short_leaves_the_old_file(project):
    lesson = learn(project)
    before = project.store.read_bytes()
    command = f"ulimit -f 1; exec {sys.executable} -B -m sessionwatch edit {lesson} --action '{'long ' * 99}'"
    error = project.run("sh", "-c", command, env={"PYTHONPATH": str(REPOSITORY / "generator")}, code=1).stderr
    assert "Free some disk space" in error
    assert project.store.read_bytes() == before
    assert not [name for name in project.files() if name.endswith("tmp")]
