"""Chores on a Windows Python under Wine, where a program such as `npx` is a batch file."""

import json

import pytest

from support.checks import said, write_checks
from support.wine import PYTHON, windows_path

pytestmark = pytest.mark.client

RECORD = "import json, sys; print(json.dumps(sys.argv[1:]), file=open('given.txt', 'a'))"


def test_a_batch_file_gets_names_as_they_are_and_is_not_shadowed(windows, home):
    (home / "npm").mkdir()
    (home / "npm/record.py").write_text(RECORD)
    (home / "npm/fmt.cmd").write_bytes(f'@echo off\r\n"{windows_path(PYTHON)}" "%~dp0record.py" %*\r\n'.encode())
    windows.windows_env["WINEPATH"] += f";{windows_path(home / 'npm')}"
    windows.write("fmt.cmd", "@echo x > shadowed\r\n")
    write_checks(windows, {"at": "edit", "match": ["*.ts"], "then": "run", "run": "fmt {files}"})
    windows.cli("trust", "--yes")

    def edit(name):
        arguments = {"file_path": windows_path(windows.write(name, "x")), "content": "x"}
        payload = {"hook_event_name": "PostToolUse", "cwd": windows_path(windows.root), "session_id": "s"}
        payload |= {"tool_name": "Write", "tool_input": arguments}
        entry = windows_path(windows.plugin) + "/hooks/entry.py"
        answer = windows.windows(windows_path(PYTHON), "-I", "-S", entry, stdin=json.dumps(payload)).stdout
        return said(json.loads(answer or "{}"))[1]

    assert edit("a&md,made (1).ts") == ""
    assert "cmd.exe would act on it" in edit("%OS%.ts")
    assert windows.read("given.txt").splitlines() == ['["a&md,made (1).ts"]']
    assert not (windows.root / "shadowed").exists()
