"""The launcher and the commands that start other programs, on a Windows Python under Wine, with no POSIX shell."""

import json
import shutil
import sys

import pytest

from sessionwatch import __version__
from support.machine import TOOLS, copy_repository
from support.sessions import Session
from support.wine import PYTHON, windows_path

pytestmark = pytest.mark.client

VERSION_LINE = f"sessionwatch {__version__}\n"

# Stands in for the client behind npm's claude.cmd, whose Windows build does not run here.
CLAUDE = """
import json, sys
def value(flag):
    return sys.argv[sys.argv.index(flag) + 1]
seen = {
    "instructions": open(value("--system-prompt-file"), encoding="utf-8").read(),
    "schema": json.loads(value("--json-schema")),
    "question": sys.stdin.buffer.read().decode(),
    "tools": value("--tools"),
    "length": len(" ".join(sys.argv).replace('"', '""')),
}
json.dump(seen, open(sys.argv[0] + ".json", "w"))
print(json.dumps({"is_error": False, "structured_output": {"verdicts": []}}))
"""


def batch_file(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(f"{line}\r\n" for line in ["@echo off", *lines]).encode())
    return windows_path(path.parent)


def test_arguments_and_exit_codes_pass_through_the_launcher(windows):
    words = "Run a & b | c > d (now)! é"
    lesson = windows.cli("add", "--trigger", "building", "--action", words, "--json").json
    assert words in json.dumps(lesson, ensure_ascii=False)
    windows.cli("no-such-command", code=2)


def test_the_launcher_builds_its_environment_once(windows, home, index_environment):
    # The packages that starting needs are fetched here, so that pip under Wine needs no network.
    wanted = ("typer=", "annotated-doc=", "colorama=", "shellingham=", "typing-extensions=", "pyyaml=", "msgspec=")
    pins = [pin for pin in (TOOLS / "windows-packages/installed.txt").read_text().split() if pin.startswith(wanted)]
    wheels = home / "wheels"
    flags = ["--no-deps", "--only-binary=:all:", "--platform=win_amd64", "--python-version=3.11", "--dest", wheels]
    windows.run(sys.executable, "-m", "pip", "download", *flags, *pins, env=index_environment, timeout=600)
    plugin = copy_repository(home / "plugin")
    (plugin / "requirements.lock").write_text("\n".join(pins))
    env = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": windows_path(wheels)}
    launcher = windows_path(plugin / "bin" / "sessionwatch.cmd")
    first = windows.windows(launcher, "--version", env=env)
    assert (first.stdout, "first use only" in first.stderr) == (VERSION_LINE, True)
    assert "No such command" in windows.windows(launcher, "no-such-command", code=2).stderr
    assert windows.windows(launcher, "--version").stderr == ""


def test_without_python_the_launcher_asks_uv_or_gives_one_command(windows, home):
    launcher = windows_path(windows.plugin / "bin" / "sessionwatch.cmd")
    folder = batch_file(home / "bin" / "python.bat", "echo Python was not found", "exit /b 9009")
    batch_file(windows.root / "python.bat", "echo ran > ran.txt", "exit /b 1")
    assert "winget install" in windows.windows(launcher, "--version", env={"WINEPATH": folder}, code=1).stderr
    assert not (windows.root / "ran.txt").exists()

    batch_file(home / "bin" / "uv.bat", f'echo %* "%UV_PYTHON_INSTALL_DIR%">> "{windows_path(home)}\\uv.txt"')
    windows.windows(launcher, "--version", env={"WINEPATH": folder}, code=1)
    asked = f'python install --quiet 3.13 "{windows_path(home)}\\.cache\\sessionwatch\\python"'
    assert asked == " ".join((home / "uv.txt").read_text().split())


def test_link_follows_the_plugins_updates(windows, home):
    versions = home / ".claude/plugins/cache/market/sessionwatch"
    windows.plugin = copy_repository(versions / "1")
    assert "SetEnvironmentVariable" in windows.cli("link").stderr
    command = windows_path(home / ".local/bin/sessionwatch.cmd")
    env = {"SESSIONWATCH_PYTHON": windows_path(PYTHON)}
    assert windows.windows(command, "--version", env=env).stdout == VERSION_LINE
    windows.windows(command, "no-such-command", env=env, code=2)

    newer = copy_repository(versions / "2") / "generator/sessionwatch/__init__.py"
    newer.write_text(newer.read_text().replace(__version__, "99.0.0"))
    (versions / "1" / ".orphaned_at").touch()
    assert windows.windows(command, "--version", env=env).stdout == "sessionwatch 99.0.0\n"
    shutil.rmtree(versions)
    assert "no longer installed" in windows.windows(command, "--version", code=1).stderr


def test_link_leaves_pipxs_command_alone(windows, home):
    (home / ".local/bin").mkdir(parents=True)
    (home / ".local/bin/sessionwatch.exe").write_text("theirs")
    assert "did not write it" in windows.cli("link", code=1).stderr


def test_the_demo_runs(windows, home):
    windows.cli("demo", windows_path(home / "demo"))
    assert "approved" in (home / "demo/.ai-engineering/observations/observations.yml").read_text()


def test_doctor_tries_powershell_for_a_host_that_uses_it(windows, home):
    assert "recorded through the bundled hook" in windows.cli("doctor").stdout

    source = {"source": {"source": "directory", "path": windows_path(windows.plugin)}}
    settings = {"extraKnownMarketplaces": {"sessionwatch": source}, "enabledPlugins": {"sessionwatch@sessionwatch": 1}}
    (home / ".copilot").mkdir()
    (home / ".copilot/settings.json").write_text(json.dumps(settings))
    # Wine's powershell.exe does nothing, as a broken one would.
    assert "copilot was not recorded. There, powershell runs the hooks" in windows.cli("doctor", code=1).stdout


def test_learn_reaches_the_client_whole_through_a_batch_file(windows, home):
    (home / "npm").mkdir()
    (home / "npm" / "client.py").write_text(CLAUDE)
    folder = batch_file(home / "npm" / "claude.cmd", f'"{windows_path(PYTHON)}" "%~dp0client.py" %*')
    Session(windows, cwd=windows_path(windows.root)).correction("No, don’t use pip here. We always use uv.")
    windows.cli("learn", "--yes", env={"WINEPATH": folder})
    seen = json.loads((home / "npm" / "client.py.json").read_text())
    assert "don’t use pip" in seen["question"]
    assert seen["instructions"].count("\n") > 20
    assert (seen["tools"], "verdicts" in seen["schema"]["properties"]) == ("", True)
    assert seen["length"] < 8191  # cmd.exe's limit, which Wine does not have
