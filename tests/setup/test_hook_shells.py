"""The registered hook command, under each shell that a host may hand it to."""

import json
import os
import re
import shutil
import sys

import pytest

from sessionwatch.core import events
from sessionwatch.hosts.claude.hooks import ACTIONS
from sessionwatch.hosts.setups import git_bash
from support.machine import REPOSITORY, copy_hook, missing, posix_only, programs, tool
from support.reviews import add
from support.workspace import Workspace, hook_command

PYTHON = os.path.realpath(sys.executable)
GUARDED = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "npm install é"}}
POWERSHELL_FLAGS = ["-NoProfile", "-NonInteractive", "-Command"]
if sys.platform == "win32":
    SHELLS = ["powershell", "pwsh", "git-bash"]
else:
    SHELLS = ["dash", "bash", "zsh", pytest.param("pwsh", marks=pytest.mark.slow)]

with_sh_scripts = posix_only("it lays out programs as sh scripts")


@pytest.fixture(params=SHELLS)
def send(request):
    """Sends a guarded call through the hook. Whatever happens, the shell must exit 0 with nothing on stderr."""
    name = request.param
    if name == "git-bash":
        shell = git_bash() or missing("Git Bash")
    elif name in ("powershell", "pwsh"):
        shell = [shutil.which(name) or tool(name), *POWERSHELL_FLAGS]
    else:
        shell = [shutil.which(name) or tool(name), "-c"]

    def send(project, plugin=REPOSITORY, ending="", **env):
        payload = json.dumps({**GUARDED, "session_id": "s", "cwd": str(project.root)}, ensure_ascii=False)
        env = {"CLAUDE_PLUGIN_ROOT": str(plugin), **env}
        result = project.run(*shell, hook_command() + ending, stdin=payload, env=env)
        assert result.stderr == ""
        return result.stdout

    return send


def without_fixed_pythons(folder):
    """A copy of the plugin that finds no Python outside PATH."""
    plugin = copy_hook(folder)
    search = plugin / "hooks/search.sh"
    search.write_text(search.read_text().replace("/bin/python3", "/gone/python3"), newline="\n")
    return plugin


def test_a_guard_denies_at_the_first_call_and_at_later_ones(send, home, tmp_path):
    plugin = copy_hook(tmp_path / "it's [a] $x é" / "1.2.3")
    project = Workspace(home, "my shöp")
    project.cli("approve", add(project), "--command", "npm install é")
    first = send(project, plugin)
    # With no PATH, only the note of the first call leads to a Python. Gemini adds this ending under PowerShell.
    (plugin / "hooks/search.sh").unlink()
    later = send(project, plugin, "; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }", PATH=str(home))
    assert json.loads(first)["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert later == first


@with_sh_scripts
def test_a_failing_stub_and_a_stale_note_are_passed_over(send, project, home):
    note = home / "data" / "hook-python"
    note.parent.mkdir()
    note.write_text("/gone/python\n")
    path = programs(home / "bin", python3="echo 'Python was not found' >&2; exit 49", python=f'exec {PYTHON} "$@"')
    assert send(project, PATH=path, CLAUDE_PLUGIN_DATA=str(note.parent)) == ""
    assert len(project.events()) == 1
    assert note.read_text().strip() == PYTHON


@pytest.mark.parametrize("gone", ["hooks/*", "hooks/entry.py", "hooks/[sc]*.sh", "generator/sessionwatch/hook/main.py"])
def test_half_a_plugin_is_silent(send, project, tmp_path, gone):
    plugin = without_fixed_pythons(tmp_path / "plugin")
    for path in plugin.glob(gone):
        path.unlink()
    assert send(project, plugin) == ""


def test_a_host_that_names_no_plugin_folder_gets_silence(send, project):
    assert send(project, plugin="") == ""


def test_without_python_on_path_it_is_silent_or_uses_the_command_lines(send, project, home, tmp_path):
    plugin = without_fixed_pythons(tmp_path / "plugin")
    assert (send(project, plugin, PATH=str(home)), project.events()) == ("", [])
    (plugin / "installed-python").write_bytes(f"{sys.executable}\n".encode())
    send(project, plugin, PATH=str(home))
    assert len(project.events()) == 1


@with_sh_scripts
@pytest.mark.parametrize("has_tools", [False, True])
def test_apples_python_is_run_only_where_it_opens_no_dialog(send, project, home, tmp_path, has_tools):
    scripts = {"python3": f'echo > {home}/ran; exec {PYTHON} "$@"', "xcode-select": "echo 'no tools' >&2; exit 2"}
    if has_tools:
        programs(home / "Developer/usr/bin", python3="")
        scripts["xcode-select"] = f"echo {home}/Developer"
    send(project, without_fixed_pythons(tmp_path / "plugin"), PATH=programs(home / "usr/bin", **scripts))
    assert ((home / "ran").exists(), bool(project.events())) == (has_tools, has_tools)


def test_the_matcher_leaves_out_the_read_only_tools_and_no_other():
    matcher = json.loads((REPOSITORY / "hooks/hooks.json").read_text())["hooks"]["PreToolUse"][0]["matcher"]
    assert "(?" not in matcher  # Codex drops a hook whose matcher looks ahead
    read_only = {name for name, action in ACTIONS.items() if action == events.READ} | {"view_image"}
    others = {*ACTIONS, "Skill", "Agent", "LSP", "ReadMcpResourceTool", "Reap", "mcp__files__Read", "view_images"}
    for match in (re.search, re.fullmatch):  # Claude Code and Codex search; Copilot matches the whole name
        assert {name for name in read_only | others if not match(matcher, name)} == read_only
