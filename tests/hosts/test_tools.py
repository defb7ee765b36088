"""What a call asks for, whichever host and tool it comes through. Every case goes through the hook's own reader."""

import json

import pytest

from sessionwatch import hosts
from sessionwatch.core import events
from sessionwatch.hosts.claude.hooks import before_line
from support import agent_sessions as rows
from support.payloads import call_payload, read

EDITS = [{"old_string": "a", "new_string": "b"}, {"old_string": "c", "new_string": "d"}]
PWSH = ["C:\\Program Files\\PowerShell\\7\\pwsh.exe", "-Command", "npm install"]


@pytest.mark.parametrize(
    ("host", "tool", "given", "cwd", "syntax", "folder"),
    [
        ("claude", "Bash", {}, "C:\\shop", events.POSIX, "C:\\shop"),
        ("claude", "Monitor", {}, "/shop", events.POSIX, "/shop"),
        ("claude", "PowerShell", {}, "/shop", events.POWERSHELL, "/shop"),
        ("claude", "mcp__ide__execute_terminal_command", {}, "/shop", events.POSIX, "/shop"),
        ("codex", "Bash", {}, "C:\\shop", events.POWERSHELL, "C:\\shop"),
        ("codex", "Bash", {"shell": "bash.exe"}, "C:\\shop", events.POSIX, "C:\\shop"),
        ("codex", "shell", {"command": PWSH, "workdir": "web"}, "/shop", events.POWERSHELL, "/shop/web"),
        ("copilot", "Bash", {}, "C:\\shop", events.POSIX, "C:\\shop"),
        ("copilot", "powershell", {}, "/shop", events.POWERSHELL, "/shop"),
        ("copilot", "run_in_terminal", {}, "/shop", events.POSIX, "/shop"),
        ("copilot", "run_in_terminal", {}, "c:\\shop", events.POWERSHELL, "c:\\shop"),
        ("gemini", "run_shell_command", {"dir_path": "gen"}, "/shop", events.POSIX, "/shop/gen"),
        ("gemini", "run_shell_command", {"dir_path": "/elsewhere"}, "/shop", events.POSIX, "/elsewhere"),
        ("gemini", "run_shell_command", {}, "C:\\shop", events.POWERSHELL, "C:\\shop"),
        ("cursor", "Shell", {"working_directory": "/shop/web"}, "/shop", events.POSIX, "/shop/web"),
    ],
)
def test_every_tool_that_runs_a_command(host, tool, given, cwd, syntax, folder):
    event = read(call_payload(host, tool, {"command": "npm install", **given}, cwd))
    assert (event.host, event.action, event.command) == (host, events.RUN, "npm install")
    assert (event.syntax, event.cwd) == (syntax, folder)


@pytest.mark.parametrize(
    ("host", "tool", "given", "change"),
    [
        ("claude", "MultiEdit", {"file_path": "/shop/a", "edits": EDITS}, ("a\nc", "b\nd")),
        ("claude", "NotebookEdit", {"notebook_path": "/shop/a", "new_source": "b"}, ("", "b")),
        ("claude", "mcp__fs__write_file", {"path": "a", "content": "b"}, ("", "b")),
        ("claude", "mcp__fs__edit_file", {"path": "/shop/a", "edits": [{"oldText": "a", "newText": "b"}]}, ("a", "b")),
        ("codex", "mcp__code__create_text_file", {"relative_path": "a", "content": "b"}, ("", "b")),
        ("copilot", "fs-write_file", {"path": "a", "content": "b"}, ("", "b")),
        ("copilot", "str_replace_editor", {"command": "insert", "path": "a", "new_str": "b"}, ("", "b")),
        ("copilot", "create_file", {"filePath": "/shop/a", "content": "b"}, ("", "b")),
        ("copilot", "multi_replace_string_in_file", {"replacements": [{"filePath": "a", "newString": "b"}]}, ("", "b")),
        ("gemini", "mcp_fs_write_file", {"path": "a", "content": "b"}, ("", "b")),
        ("cursor", "Write", {"file_path": "a", "content": "b"}, ("", "b")),
        ("cursor", "MCP:write_file", json.dumps({"path": "a", "content": "b"}), ("", "b")),
    ],
)
def test_every_tool_that_writes_a_file(host, tool, given, change):
    event = read(call_payload(host, tool, given))
    assert (event.action, event.paths, event.change) == (events.EDIT, ("/shop/a",), change)
    assert event.overwrites is ("content" in given)


@pytest.mark.parametrize("host", ["claude", "codex", "copilot", "gemini", "cursor"])
@pytest.mark.parametrize("tool", ["mcp__fs__read_file", "mcp__github__delete_file"])
def test_any_other_tool_keeps_its_input_and_changes_nothing(host, tool):
    given = {"path": "a", "repo": "shop"} if "github" in tool else {"path": "a"}
    event = read(call_payload(host, tool, given))
    assert (event.action, event.paths, event.arguments) == (events.OTHER, (), given)


@pytest.mark.parametrize(("host", "tool"), [("claude", "Write"), ("gemini", "write_file"), ("cursor", "Write")])
def test_writing_over_a_file_creates_none(tmp_path, host, tool):
    payload = call_payload(host, tool, {"file_path": str(tmp_path / "a"), "content": "b"})
    assert read(payload).creates
    (tmp_path / "a").touch()
    assert not read(payload).creates


@pytest.mark.parametrize(
    ("line", "after", "before"),
    [
        ("cd web && touch a", "/shop/web", "/shop"),
        ("cd web; cd ./src/ && touch a", "/shop/web/src", "/shop"),
        ("cd ../api && touch a", "/shop/api", "/shop/_"),
        ("(cd web && touch a)", "/shop", "/shop"),
        ("cd web && make && cd ..", "/shop", "/shop"),
        ("cd web && make && cd -", "/shop", "/shop"),
        ("cd /shop/web && touch a", "/shop/web", "/shop/web"),
        ("echo 'cd web '", "/shop/web", "/shop/web"),
    ],
)
def test_a_finished_command_is_read_from_where_it_began(line, after, before):
    assert before_line(line, events.POSIX, after) == before
    assert (
        read({**call_payload("claude", "Bash", {"command": line}, after), "hook_event_name": "PostToolUse"}).cwd
        == before
    )


def test_codex_names_the_commands_folder_so_the_launch_comes_from_its_transcript(tmp_path):
    path = rows.save(tmp_path / "rollout-1.jsonl", rows.codex([], cwd='/sh"öp'))
    payload = call_payload("codex", "Bash", {"command": "make"}, "/vendor")
    assert read({**payload, "transcript_path": str(path)}).launch == '/sh"öp'
    assert read(payload).launch == ""


def test_every_host_has_its_record():
    records = hosts.records()
    assert [record.name for record in records] == [*hosts.HOSTS, *hosts.PARTIAL_HOSTS]
    assert len({record.home() for record in records}) == len(records)


@pytest.mark.parametrize(
    ("host", "tool", "given"),
    [
        ("claude", "Monitor", {"command": "rm gen/a.py"}),
        ("claude", "mcp__fs__move_file", {"source": "a.py", "destination": "gen/a.py"}),
        ("copilot", "run_in_terminal", {"command": "rm gen/a.py"}),
        ("gemini", "run_shell_command", {"command": "rm a.py", "dir_path": "gen"}),
        ("cursor", "Shell", {"command": "rm gen/a.py"}),
    ],
)
def test_a_guard_stops_it(project, host, tool, given):
    rule = {"lesson": "generated", "as": "guard", "paths": ["gen/**"], "text": "Leave generated code alone"}
    project.write(".ai-engineering/observations/rules.json", json.dumps({"version": 1, "rules": [rule]}))
    answer = project.raw_hook(
        "\ufeff" + json.dumps(call_payload(host, tool, given, str(project.root))), cwd=project.home
    )
    assert '"deny"' in answer.stdout
    assert rule["text"] in answer.stdout
