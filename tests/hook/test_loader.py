"""The hook's own loader runs the same code as Python's would."""

import sys

import pytest

from support.machine import copy_repository

CALL = {"tool_name": "Bash", "tool_input": {"command": "make"}}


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
