"""From a wheel and from a git URL, with each installer, to a working plugin in the real Claude Code."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.claude import call, say
from support.machine import copy_repository, tool
from support.workspace import Workspace

pytestmark = pytest.mark.client


@pytest.fixture(scope="session")
def sources(tmp_path_factory):
    source = Workspace(tmp_path_factory.mktemp("sources"), "sessionwatch")
    copy_repository(source.root)
    source.commit()
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", source.home]
    subprocess.run(build, cwd=source.root, check=True, capture_output=True)
    return {"wheel": next(source.home.glob("*.whl")), "git": f"git+{source.root.as_uri()}"}


def with_pip(run, home, source):
    run(tool("python3.10"), "-m", "venv", home / "venv")
    run(home / "venv/bin/pip", "install", "--no-compile", source)
    return home / "venv/bin/sessionwatch"


def with_pipx(run, home, source):
    run(sys.executable, "-m", "pipx", "install", "--pip-args=--no-compile", source)
    return home / ".local/bin/sessionwatch"


def with_uv(run, home, source):
    run(Path(sys.executable).with_name("uv"), "tool", "install", "--python", tool("python3.13"), source)
    return home / ".local/bin/sessionwatch"


@pytest.mark.parametrize("form", ["wheel", "git"])
@pytest.mark.parametrize("installer", [with_pip, with_pipx, with_uv])
def test_install_to_uninstall(project, home, sources, index_environment, request, installer, form):
    caches = {f"{name}_CACHE_DIR": str(sources["wheel"].parent / name) for name in ("PIP", "UV")}
    command = installer(
        lambda *words: project.run(*words, env=caches | index_environment, timeout=900), home, sources[form]
    )
    claude = request.getfixturevalue("claude")  # from here on there is no network
    project.run(command, "demo", home / "demo")
    assert (home / "demo/.ai-engineering/observations/observations.yml").exists()

    project.run(command, "install")
    shutil.rmtree(home / ".local/bin", ignore_errors=True)  # the session must find the plugin's own command
    add = "sessionwatch add --trigger 'Adding a package' --action 'Run pnpm add'"
    claude.session(["Note that"], [call("Bash", command=add), say("Noted.")], approve=True)
    assert [event["outcome"] for event in project.events() if event["kind"] == "result"] == ["ok"]
    lessons = project.store.read_bytes()
    assert b"Run pnpm add" in lessons

    project.run(home / ".local/share/sessionwatch/claude/bin/sessionwatch", "uninstall")
    project.log.unlink()
    claude.session(["Hello"])
    assert (project.events(), project.store.read_bytes()) == ([], lessons)
    assert not (home / ".local/share/sessionwatch/claude").exists()
