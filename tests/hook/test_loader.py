"""The hook's own loader runs the same code as Python's would."""

import json
import os
import sys

import pytest

from support.checks import FAILING, TESTS_FIRST, said, write_checks
from support.machine import REPOSITORY, copy_repository, tool
from support.workspace import Workspace

CALL = {"tool_name": "Bash", "tool_input": {"command": "cd web && pnpm test > out.log"}}


@pytest.fixture
def used_plugin(project, tmp_path):
    plugin = copy_repository(tmp_path / "plugin")
    project.hook("PostToolUse", plugin=plugin, **CALL)
    return plugin


def test_changed_source_wins_over_its_bytecode(project, used_plugin):
    source = used_plugin / "generator/sessionwatch/core/events.py"
    source.write_text(source.read_text().replace('RESULT = "result"', 'RESULT = "changed result"'))
    project.hook("PostToolUse", plugin=used_plugin, **CALL)
    assert [event["kind"] for event in project.events()] == ["result", "changed result"]


def test_bytecode_of_another_python_is_passed_over(project, used_plugin):
    cached = list(used_plugin.glob(f"generator/**/*.{sys.implementation.cache_tag}.pyc"))
    assert len(cached) > 10
    for path in cached:
        path.write_bytes(b"\0\0\r\n" + path.read_bytes()[4:16] + b"not this Python's")
    project.hook("PostToolUse", plugin=used_plugin, **CALL)
    assert len(project.events()) == 2


@pytest.mark.parametrize("event", ["PreToolUse", "PostToolUse"])
def test_an_ordinary_call_does_without_the_os_module(project, event):
    write_checks(project, TESTS_FIRST)
    watch = (
        "import posix, sys; posix._exit = lambda _: print('os' in sys.modules)\n"
        f"__file__ = {str(REPOSITORY / 'hooks/entry.py')!r}; exec(open(__file__).read())"
    )
    payload = json.dumps({"hook_event_name": event, "session_id": "s", "cwd": str(project.root), **CALL})
    python = os.path.realpath(sys.executable)
    runs = [project.run(python, "-I", "-S", "-c", watch, stdin=payload).stdout for _ in range(2)]
    assert runs == ["True\n", "False\n"]  # the first call makes our folders
    assert len(project.events()) == 2


def story(project, python, entry):
    """Returns the answers to a short session and its log. It runs twice, so that all bytecode is there."""
    on_main = {"at": "command", "match": ["git commit"], "if": {"branch": ["main"]}, "then": "deny"}
    write_checks(project, TESTS_FIRST, on_main, {"at": "error", "match": ["1 failed"], "then": "remind"})
    steps = [
        ("SessionStart", {}),
        ("PostToolUse", {"tool_name": "Write", "tool_input": {"file_path": "~/shop/src/é.ts", "content": "a"}}),
        ("PostToolUseFailure", {**CALL, "error": f"Exit code 1\n{FAILING}"}),
        ("PreToolUse", {"tool_name": "Bash", "tool_input": {"command": "cd src/.. && git commit"}}),
        ("Stop", {}),
    ]
    answers = []
    for session in "ab":
        for name, fields in steps:
            payload = json.dumps({"hook_event_name": name, "session_id": session, "cwd": str(project.root), **fields})
            answers.append(json.loads(project.run(python, "-I", "-S", *entry, stdin=payload).stdout or "{}"))
    return answers, [{**event, "timestamp": "", "id": ""} for event in project.events()]


@pytest.mark.slow
@pytest.mark.parametrize("version", ["3.9", "3.13"])
def test_the_hook_does_the_same_with_pythons_own_imports(home, version):
    python = tool(f"python{version}")
    plain = f"import sys; sys.path.append({str(REPOSITORY / 'generator')!r})\n"
    plain += "from sessionwatch.hook.main import main; main()"
    theirs = story(Workspace(home / "theirs"), python, ["-c", plain])
    assert [said(answer)[0] for answer in theirs[0]] == ["tell", "", "tell", "deny", "resume"] * 2
    assert story(Workspace(home / "ours"), python, [REPOSITORY / "hooks/entry.py"]) == theirs
