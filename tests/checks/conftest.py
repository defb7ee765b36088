import os

import pytest

from support.checks import Live, write_checks

PYTEST = """#!/bin/sh
if grep -rqs BUG src; then echo "1 failed, 2 passed in 0.10s"; exit 1; fi
echo "3 passed in 0.10s"
"""


@pytest.fixture
def shop(project, monkeypatch):
    """A pushed repository, and a `pytest` that fails while a source file says BUG."""
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project.root))
    tool = project.home / "bin" / "pytest"
    tool.parent.mkdir()
    tool.write_text(PYTEST)
    tool.chmod(0o755)
    project.env["PATH"] = f"{tool.parent}{os.pathsep}{project.env['PATH']}"
    for path in ("src/a.py", "src/b.py", "README.md", "db/migrations/001.sql"):
        project.write(path, "a\n")
    project.write(".gitignore", "*.log\n.ai-engineering/\n")
    project.commit()
    project.git("clone", "-q", "--bare", ".", "../remote.git")
    project.git("remote", "add", "origin", "../remote.git")
    project.git("push", "-q", "-u", "origin", "main")
    yield project
    assert not (project.log.parent / "sessionwatch/failure.json").exists()


@pytest.fixture
def begin(shop):
    """Starts a session's first turn, having approved these checks if any are given."""

    def start(*checks):
        if checks:
            write_checks(shop, *checks)
        live = Live(shop)
        live.send("SessionStart", source="startup")
        live.prompt()
        return live

    return start
