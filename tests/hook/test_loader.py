"""The hook's own loader runs the same code as Python's would."""

import json
import os
import sys

import pytest

from support.checks import TESTS_FIRST, write_checks
from support.machine import REPOSITORY, copy_repository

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
