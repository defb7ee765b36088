"""The first release, taken from git's history and run for real beside today's code."""

import io
import json
import subprocess
import sys
import tarfile

import pytest

from support.machine import REPOSITORY
from support.workspace import Workspace

FIRST_RELEASE = "abb81ed"


class ReleasedWorkspace(Workspace):
    """A project as someone with the first release sees it: commands and hooks are that release's."""

    def __init__(self, home, source, name="shop"):
        super().__init__(home, name)
        self.source = source

    def cli(self, *arguments, env=None, **options):
        return self.python("-m", "sessionwatch", *arguments, env=env, **options)

    def python(self, *arguments, env=None, **options):
        env = {"PYTHONPATH": str(self.source / "generator"), **(env or {})}
        result = self.run(sys.executable, *arguments, env=env, **options)
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def hook(self, event, **payload):
        hooks = json.loads((self.source / "hooks" / "hooks.json").read_text())["hooks"]
        payload = {"hook_event_name": event, "session_id": "session-1", "cwd": str(self.root), **payload}
        command = hooks[event][0]["hooks"][0]["command"]
        env = {"CLAUDE_PLUGIN_ROOT": str(self.source)}
        result = self.run("/bin/sh", "-c", command, stdin=json.dumps(payload), env=env)
        return result.json if result.stdout else None


@pytest.fixture(scope="session")
def released_source(tmp_path_factory):
    archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=REPOSITORY, capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs the commit {FIRST_RELEASE}, which a shallow clone lacks; run `git fetch --unshallow`")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="tar")
    return folder


@pytest.fixture(scope="session")
def released_workspace(released_source):
    """Makes a project in a given home folder, for fixtures that outlive a test."""
    return lambda home, name="shop": ReleasedWorkspace(home, released_source, name)


@pytest.fixture
def released(project, released_workspace):
    """The same folder as `project`."""
    return released_workspace(project.home)
