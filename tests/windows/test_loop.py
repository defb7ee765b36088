"""The loop on a Windows Python, under Wine."""

import json

import pytest

from support.checks import write_checks
from support.reviews import add, new
from support.sessions import Session
from support.wine import PYTHON, windows_path

pytestmark = pytest.mark.client

FOUR_WRITERS = """
import subprocess
writer = '''
import sys
sys.path.insert(0, sys.argv[1])
from sessionwatch.hook.main import handle
print(flush=True)
input()
for number in range(200):
    handle({"hook_event_name": "PostToolUse", "session_id": sys.argv[2], "tool_use_id": str(number),
            "tool_name": "Bash", "tool_input": {"command": "ls"}})
'''
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
writers = [subprocess.Popen([sys.executable, "-c", writer, sys.path[0], name], **pipes) for name in "abcd"]
for each in writers:
    each.stdout.readline()
for each in writers:
    each.stdin.write(b"\\n")
    each.stdin.flush()
sys.exit(max(each.wait() for each in writers))
"""

EIGHT_CALLS = """
import json, subprocess
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
hooks = [subprocess.Popen([sys.executable, "-I", "-S", sys.path[0] + "/../hooks/entry.py"], **pipes) for _ in range(8)]
for number, hook in enumerate(hooks):
    call = {"tool_name": "Bash", "tool_input": {"command": "git commit"}, "tool_use_id": str(number)}
    hook.stdin.write(json.dumps({"hook_event_name": "PreToolUse", "session_id": "s", **call}).encode())
    hook.stdin.close()
print(sum(b"deny" in hook.stdout.read() for hook in hooks))
"""

DENIED_AMONG = """
import json
from sessionwatch.hook.main import handle
def is_denied(tool, arguments):
    return "deny" in str(handle({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments}))
print(json.dumps([call for call in json.load(sys.stdin) if is_denied(*call)]))
"""

ASK_PATIENTLY = """
import json
from sessionwatch.hook import question
from sessionwatch.hook.main import handle
question.DEADLINE_SECONDS = 120  # Wine starts programs slowly
call = {"tool_name": "PowerShell", "tool_input": json.load(sys.stdin)}
print(json.dumps(handle({"hook_event_name": "PreToolUse", **call})))
"""

SAVE_WHILE_OPEN = """
import threading
from sessionwatch.core.files import WriteError, write_text
with open("notes.txt") as reader:
    try:
        write_text("notes.txt", "too early")
    except WriteError as error:
        print(error)
    threading.Timer(0.3, reader.close).start()
    write_text("notes.txt", "new")
"""

INSIDE_OR_NOT = r"""
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.files import require_inside
for root, path in [(r"Z:\shop", r"\\?\Z:\shop\new"), (r"Z:\shop", r"\\?\Z:\shop2\new")]:
    try:
        require_inside(root, path)
        print("inside")
    except SessionwatchError:
        print("outside")
"""

SHARE_IN_PLAIN_SPELLING = r"""
from sessionwatch.core.paths import native
print(native(r"\\?\UNC\server\share\shop"))
"""


def decision(windows, tool, **arguments):
    reply = windows.hook("PreToolUse", tool_name=tool, tool_input=arguments)
    return reply and reply["hookSpecificOutput"]["permissionDecision"]


def test_a_correction_becomes_a_skill_and_a_guard(windows):
    Session(windows, cwd=windows_path(windows.root)).correction("No, don’t use pip here. We always use uv.")
    (candidate,) = windows.cli("review", "prepare", "--json").json["candidates"]
    assert "don’t use pip" in candidate["excerpt"]
    verdicts = {"verdicts": [new(candidate["anchor"], action="Run uv add → never pip")]}
    (lesson,) = windows.cli("review", "apply", "--json", "-", stdin=json.dumps(verdicts, ensure_ascii=False)).json[
        "new"
    ]

    windows.cli("approve", lesson, "--as", "skill", "--as", "guard", "--command", "pip install", "--path", "gen/**")
    (skill,) = windows.root.glob(".claude/skills/*/SKILL.md")
    assert "Run uv add → never pip" in skill.read_text()

    root = windows_path(windows.root)
    git_bash_root = f"/z{windows.root}"
    denied = [
        ("PowerShell", {"command": r"$out = .\.venv\Scripts\Pip.exe install httpx"}),
        ("PowerShell", {"command": r"Remove-Item gen\a.py"}),
        ("PowerShell", {"command": rf"'x' | Set-Content '{root}\Gen\a.py'"}),
        ("Bash", {"command": f"echo x > '{git_bash_root}/gen/a.py'"}),
        ("Write", {"file_path": rf"{root.lower()}\GEN\a.py", "content": "x"}),
    ]
    passed = [("PowerShell", {"command": r"Get-Content gen\a.py; uv add httpx"})]
    assert decision(windows, "PowerShell", command="pip install httpx") == "deny"
    assert windows.python(DENIED_AMONG, stdin=json.dumps(denied + passed)).json == [list(call) for call in denied]


def test_four_writers_at_once_lose_no_event(windows):
    windows.python(FOUR_WRITERS)
    assert len({(event["session"], event["id"]) for event in windows.events()}) == 800


def test_a_path_with_the_long_prefix_lies_where_the_plain_one_does(windows):
    assert windows.python(INSIDE_OR_NOT).stdout.split() == ["inside", "outside"]
    assert windows.python(SHARE_IN_PLAIN_SPELLING).stdout.strip() == r"\\server\share\shop"


def test_of_parallel_calls_under_one_hold_exactly_one_is_held(windows):
    check = "{at: command, match: [git commit], unless: {passed: [pytest]}, then: hold}"
    windows.cli("approve", add(windows), "--check", check)
    assert windows.python(EIGHT_CALLS).stdout == "1\n"


def test_checks_find_the_branch_and_the_files_on_disk(windows):
    on_main = {"at": "command", "match": ["git commit"], "if": {"branch": ["main"]}, "then": "deny"}
    only_new = {"at": "edit", "match": ["migrations/**"], "unless": {"new": True}, "then": "deny"}
    write_checks(windows, on_main, only_new)
    old = windows.write("migrations/1.sql", "")
    denied = [
        ["PowerShell", {"command": "git commit -m x"}],
        ["Write", {"file_path": windows_path(old), "content": "x"}],
    ]
    passed = [["Write", {"file_path": windows_path(old.with_name("2.sql")), "content": "x"}]]
    assert windows.python(DENIED_AMONG, stdin=json.dumps(denied + passed)).json == denied


def test_the_question_before_an_approval_shows_the_lessons_words(windows):
    call = {"command": f"sessionwatch approve {add(windows)} --as rule"}
    windows.windows_env["SESSIONWATCH_PYTHON"] = windows_path(PYTHON)
    assert "Run pnpm add" in windows.python(ASK_PATIENTLY, stdin=json.dumps(call)).stdout


def test_a_save_waits_for_a_file_that_is_open_elsewhere(windows):
    windows.write("notes.txt", "old")
    assert "Close any program that has it open" in windows.python(SAVE_WHILE_OPEN).stdout
    assert windows.files() == {"notes.txt": b"new"}
