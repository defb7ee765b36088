"""bin/sessionwatch, on machines that lack something."""

import json
import platform
import shutil
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sessionwatch import __version__
from support.machine import copy_repository, posix_only, tool

pytestmark = [pytest.mark.slow, posix_only("it tests the sh launcher")]

VERSION_LINE = f"sessionwatch {__version__}\n"
UV = Path(sys.executable).with_name("uv")
FIRST_USE = "first use only"


@pytest.fixture
def launch(project, tmp_path):
    """Runs the launcher with nothing on PATH but a few basic programs and those that are named."""
    plugin = copy_repository(tmp_path / "it's a $plugin")
    launcher = plugin / "bin" / "sessionwatch"
    for place in ("/opt/homebrew/bin/python3", "/usr/local/bin/python3"):  # where it looks whatever PATH says
        launcher.write_text(launcher.read_text().replace(place, "/gone"))
    (tmp_path / "bin").mkdir()

    def launch(programs, *arguments, env=None, **options):
        basics = {name: shutil.which(name) for name in ("sh", "cat", "cksum", "dirname", "readlink", "git")}
        for name, path in {**basics, **programs}.items():
            if not (tmp_path / "bin" / name).exists():
                (tmp_path / "bin" / name).symlink_to(path)
        env = {"PATH": str(tmp_path / "bin"), **(env or {})}
        return project.run(launcher, *arguments, env=env, timeout=600, **options)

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
    programs = {"python3": tool("python3.13"), "uv": UV}
    launch(programs, "--version", env={"SESSIONWATCH_PYTHON": sys.executable})
    assert built_with(home) == []
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: launch(programs, "--version", env=index_environment), range(2)))
    assert [result.stdout for result in results] == [VERSION_LINE] * 2
    assert sum(FIRST_USE in result.stderr for result in results) == 1
    assert built_with(home) == ["python3.13"]
    launch(programs, "demo", home / "demo")
    assert (home / "demo/.ai-engineering/observations/observations.yml").exists()


@pytest.mark.parametrize(("has_brew", "command"), [(True, "brew install python"), (False, "uv/install.sh | sh")])
def test_with_only_python_3_9_and_no_uv_it_gives_one_command(launch, has_brew, command):
    programs = {"python3": tool("python3.9")}
    if has_brew:
        programs["brew"] = shutil.which("true")
    error = launch(programs, "--version", code=1).stderr
    assert "needs Python 3.10 or newer" in error
    (offered,) = [line for line in error.splitlines() if line.startswith("    ")]
    assert offered.endswith(command)


def test_with_only_python_3_9_the_real_uv_fetches_a_newer_one(launch, home, tmp_path, index_environment):
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        pytest.skip("the list of downloads below is for x86-64 Linux")
    # uv takes a list of downloads. Ours offers this machine's Python 3.13, from a file.
    unwanted = ("test", "site-packages", "__pycache__")
    prefix = tool("python3.13").resolve().parents[1]
    with tarfile.open(tmp_path / "python.tar.gz", "w:gz", compresslevel=0) as archive:
        archive.add(prefix, "python", filter=lambda entry: None if Path(entry.name).name in unwanted else entry)
    download = {"name": "cpython", "os": "linux", "libc": "gnu", "arch": {"family": "x86_64", "variant": None}}
    download |= {"major": 3, "minor": 13, "patch": 0, "url": (tmp_path / "python.tar.gz").as_uri()}
    (tmp_path / "downloads.json").write_text(json.dumps({"cpython-3.13.0-linux-x86_64-gnu": download}))
    env = {**index_environment, "UV_PYTHON_DOWNLOADS_JSON_URL": str(tmp_path / "downloads.json")}
    programs = {"python3": tool("python3.9"), "uv": UV}

    refused = launch(programs, "--version", env={**env, "UV_PYTHON_DOWNLOADS": "never"}, code=1)
    assert "    uv python install" in refused.stderr
    assert launch(programs, "--version", env=env).stdout == VERSION_LINE
    assert built_with(home) == ["python3.13"]
    assert launch(programs, "--version").stderr == ""
    assert not list(home.glob(".local/bin/python*"))


@pytest.mark.parametrize("python", ["python3.9", "python3.13"])
def test_a_hooks_call_installs_nothing(launch, home, python):
    result = launch({"python3": tool(python), "uv": UV}, env={"SESSIONWATCH_PREVIEW": "[]"}, code=1)
    assert (result.stderr, (home / ".cache").exists()) == ("", False)


def test_apples_python_is_not_run_without_the_developer_tools(launch, tmp_path, home):
    stub = tmp_path / "stub"
    stub.write_text(f"#!/bin/sh\necho > {home}/dialog\n")
    stub.chmod(0o755)
    launch({"python3": stub, "xcode-select": shutil.which("false")}, "--version", code=1)
    assert not (home / "dialog").exists()


def test_it_keeps_working_when_python_is_upgraded_under_it(launch, home, tmp_path, index_environment):
    launch({"python3": tool("python3.10"), "uv": UV}, "--version", env=index_environment)
    (python,) = home.glob(".cache/sessionwatch/env-*/bin/python")
    python.unlink()
    python.symlink_to(tool("python3.13").resolve())  # what its link leads to after an upgrade in place

    verdicts = '{"verdicts": []}'
    first = launch({}, "review", "apply", "--json", "-", stdin=verdicts, env=index_environment)
    assert (first.json["new"], built_with(home)) == ([], ["python3.13"])
    assert launch({}, "--version").stderr == ""

    # So does a chosen Python that has lost its packages, as pipx's does.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "empty"], check=True)
    assert launch({}, "--version", env={"SESSIONWATCH_PYTHON": f"{tmp_path}/empty/bin/python"}).stdout == VERSION_LINE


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
