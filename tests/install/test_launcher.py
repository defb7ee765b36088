"""bin/sessionwatch, on machines that lack something."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sessionwatch import __version__
from support.machine import copy_repository, tool

pytestmark = pytest.mark.slow

VERSION_LINE = f"sessionwatch {__version__}\n"
FIRST_USE = "first use only"


@pytest.fixture
def launch(project, tmp_path):
    """Runs the launcher with nothing on PATH but a few basic programs and those that are named."""
    plugin = copy_repository(tmp_path / "it's a $plugin")
    (tmp_path / "bin").mkdir()

    def launch(programs, *arguments, env=None, **options):
        basics = {name: shutil.which(name) for name in ("sh", "cat", "cksum", "dirname", "readlink", "git")}
        for name, path in {**basics, **programs}.items():
            if not (tmp_path / "bin" / name).exists():
                (tmp_path / "bin" / name).symlink_to(path)
        env = {"PATH": str(tmp_path / "bin"), **(env or {})}
        return project.run(plugin / "bin" / "sessionwatch", *arguments, env=env, timeout=600, **options)

    return launch


def built_with(home):
    return [path.name for path in home.glob(".cache/sessionwatch/env-*/lib/python*")]


def test_an_old_default_python_is_passed_over_for_3_10(launch, home, index_environment):
    pythons = {"python3": tool("python3.9"), "python3.10": tool("python3.10")}
    first = launch(pythons, "--version", env=index_environment)
    assert (first.stdout, built_with(home)) == (VERSION_LINE, ["python3.10"])
    assert FIRST_USE in first.stderr
    assert FIRST_USE not in launch(pythons, "demo", home / "demo").stderr
    assert (home / "demo/.ai-engineering/observations/observations.yml").exists()


def test_two_first_uses_at_once_build_one_environment_on_3_13(launch, home, index_environment):
    programs = {"python3": tool("python3.13"), "uv": Path(sys.executable).with_name("uv")}
    launch(programs, "--version", env={"SESSIONWATCH_PYTHON": sys.executable})
    assert built_with(home) == []
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: launch(programs, "--version", env=index_environment), range(2)))
    assert [result.stdout for result in results] == [VERSION_LINE] * 2
    assert sum(FIRST_USE in result.stderr for result in results) == 1
    assert built_with(home) == ["python3.13"]
    launch(programs, "demo", home / "demo")
    assert (home / "demo/.ai-engineering/observations/observations.yml").exists()


@pytest.mark.parametrize("has_old_python", [True, False])
def test_no_python_that_is_new_enough(launch, has_old_python):
    if any(map(os.path.exists, ("/usr/local/bin/python3", "/opt/homebrew/bin/python3"))):
        pytest.skip("this machine has a Python where the launcher always looks")
    result = launch({"python3": tool("python3.9")} if has_old_python else {}, "--version", code=1)
    assert "needs Python 3.10 or newer" in result.stderr


def test_a_python_without_venv(launch, tmp_path):
    real = tool("python3.13").resolve()
    library = tmp_path / "python/lib/python3.13"  # as Debian ships it: all but ensurepip
    library.mkdir(parents=True)
    for module in (real.parents[1] / "lib/python3.13").iterdir():
        if module.name != "ensurepip":
            (library / module.name).symlink_to(module)
    (tmp_path / "python/bin").mkdir()
    python = shutil.copy(real, tmp_path / "python/bin/python3")
    assert "sudo apt install python3-venv" in launch({"python3": python}, "--version", code=1).stderr


def test_no_network(launch, home, offline):
    if not offline:
        pytest.skip("the network cannot be taken away here")
    result = launch({"python3": tool("python3.13")}, "--version", code=1)
    assert "lack of a network" in result.stderr
    assert "Traceback" not in result.stderr
    assert not list(home.glob(".cache/sessionwatch/env-*/ready"))


def test_a_cache_that_cannot_be_written(launch, home):
    (home / ".cache").write_text("")  # permissions would not stop root
    result = launch({"python3": tool("python3.13")}, "--version", code=1)
    assert "cannot be written" in result.stderr
    assert "XDG_CACHE_HOME" in result.stderr
