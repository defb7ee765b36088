"""The versions that we state, and the one that we need."""

import json

from sessionwatch import __version__
from sessionwatch.core.project import Project
from sessionwatch.hosts.claude import headless
from support.machine import REPOSITORY, posix_only


def test_the_manifests_have_the_packages_version():
    for name in ("plugin.json", ".claude-plugin/plugin.json"):
        assert json.loads((REPOSITORY / name).read_text())["version"] == __version__


@posix_only("the old client is an sh script")
def test_a_client_that_lacks_safe_mode_is_told_to_update(tmp_path, monkeypatch):
    client = tmp_path / "claude"
    client.write_text("#!/bin/sh\necho \"error: unknown option '--safe-mode'\" >&2\nexit 1\n")
    client.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    answer = headless.Client(Project(tmp_path)).ask("instructions", "question", {}, "haiku", 1)
    assert "Run `claude update` to get 2.1.169 or newer" in answer.error
    assert headless.OLDEST_CLIENT in (REPOSITORY / "docs/install.md").read_text()
