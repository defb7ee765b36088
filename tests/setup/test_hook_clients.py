"""Which calls each real client hands to our hook. They share one matcher, and read it with different engines."""

import json
import sys

import pytest

from support import agents, model_apis
from support.claude import call, say
from support.machine import tool
from support.reviews import add

pytestmark = pytest.mark.client

MCP_SERVER = """
import json, sys
results = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                   "serverInfo": {"name": "notes", "version": "1"}},
    "tools/list": {"tools": [{"name": "Read", "description": "Reads a note.", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": "a note"}]},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": results.get(request["method"], {})}))
        sys.stdout.flush()
"""


@pytest.fixture
def asked(project, home):
    """Sets up a guard and a skill. Returns a function that lists the tools before which a Python was started."""
    project.cli("approve", add(project), "--command", "touch marker")
    for folder in (".claude", ".agents"):
        project.write(f"{folder}/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidy up.\n---\nTidy.\n")
    (home / "server.py").write_text(MCP_SERVER)
    (home / "payloads").mkdir()
    spy = home / "spy" / "python3"
    spy.parent.mkdir()
    spy.write_text(f'#!/bin/sh\nunset SESSIONWATCH_PYTHON_NOTE\ntee {home}/payloads/$$ | {sys.executable} "$@"\n')
    spy.chmod(0o755)
    project.env["PATH"] = f"{spy.parent}:{project.env['PATH']}"

    def asked():
        payloads = [json.loads(path.read_text()) for path in (home / "payloads").iterdir()]
        return {each["tool_name"] for each in payloads if each["hook_event_name"] in ("PreToolUse", "BeforeTool")}

    return asked


def test_claude_code(project, home, plugin, claude, asked):
    server = json.dumps({"mcpServers": {"notes": {"command": sys.executable, "args": [str(home / "server.py")]}}})
    turns = [
        call("Read", file_path=str(project.write("a.txt", "the file's words"))),
        call("Bash", command="touch marker"),
        call("Write", file_path=str(project.root / "b.txt"), content="b"),
        call("Skill", skill="tidy"),
        call("mcp__notes__Read"),
        say("Done."),
    ]
    run = claude.session(["Go"], turns, args=["--plugin-dir", plugin, "--mcp-config", server], approve=True)
    assert run.model_saw("the file's words")
    assert asked() == {"Bash", "Write", "Skill", "mcp__notes__Read"}
    assert not (project.root / "marker").exists()


def test_claude_code_through_powershell(project, home, plugin, claude):
    tool("pwsh")
    config = plugin / "hooks/hooks.json"
    config.write_text(config.read_text().replace('"type": "command",', '"type": "command", "shell": "powershell",'))
    (plugin / "hooks/run.sh").unlink()
    project.cli("approve", add(project), "--command", "touch marker")
    turns = [call("Bash", command="touch marker"), say("Done.")]
    run = claude.session(["Go"], turns, args=["--plugin-dir", plugin], approve=True)
    assert not (project.root / "marker").exists()
    assert {"session_start", "prompt", "blocked"} <= {event["kind"] for event in project.events()}
    assert "hook_non_blocking_error" not in run.transcript.read_text()


def test_codex(project, home, offline, asked):
    with agents.started("codex", project) as codex:
        codex.cli("mcp", "add", "notes", "--", sys.executable, home / "server.py")
        codex.install()
        picture = model_apis.call("view_image", path=str(project.write("a.png", "x")))
        turns = [picture, codex.shell("touch marker"), codex.write("b.txt"), model_apis.call("list_mcp_resources")]
        run = codex.session("Go", turns)
    assert "invalid matcher" not in run.output
    assert asked() == {"Bash", "apply_patch", "list_mcp_resources"}
    assert not (project.root / "marker").exists()


def test_copilot(project, home, offline, asked):
    with agents.started("copilot", project) as copilot:
        server = {"type": "local", "command": sys.executable, "args": [str(home / "server.py")], "tools": ["*"]}
        (copilot.folder / "mcp-config.json").write_text(json.dumps({"mcpServers": {"notes": server}}))
        copilot.install()
        reads = [
            model_apis.call("view", path=str(project.write("a.txt", "the file's words"))),
            model_apis.call("grep", pattern="words"),
            model_apis.call("glob", pattern="*"),
        ]
        others = [copilot.shell("touch marker"), copilot.write("b.txt"), copilot.skill("tidy")]
        run = copilot.session("Go", [reads, *others, model_apis.call("notes-Read")])
    assert run.model_saw("the file's words")
    assert asked() == {"Bash", "Write", "skill", "notes-Read"}
    assert not (project.root / "marker").exists()


def test_gemini(project, home, offline, asked):
    project.write("a.txt", "the file's words")
    with agents.started("gemini", project) as gemini:
        settings = json.loads((gemini.folder / "settings.json").read_text())
        settings["mcpServers"] = {"notes": {"command": sys.executable, "args": [str(home / "server.py")]}}
        (gemini.folder / "settings.json").write_text(json.dumps(settings))
        gemini.install(env={"XDG_DATA_HOME": str(home / "it's $HOME data")})
        reads = [model_apis.call("read_file", file_path="a.txt"), model_apis.call("glob", pattern="*")]
        others = [gemini.shell("touch marker"), gemini.write("b.txt"), gemini.skill("tidy")]
        run = gemini.session("Go", [reads, *others, model_apis.call("mcp_notes_Read")])
    assert run.model_saw("the file's words")
    assert asked() == {"run_shell_command", "write_file", "activate_skill", "mcp_notes_Read"}
    assert not (project.root / "marker").exists()
