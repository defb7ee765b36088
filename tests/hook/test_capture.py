"""The shipped hook command, as a host runs it."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from sessionwatch.hook.main import TIME_LIMIT_SECONDS
from sessionwatch.hook.question import DEADLINE_SECONDS
from support.machine import FIXTURES, REPOSITORY, copy_hook, programs, tool
from support.reviews import add
from support.sessions import Session
from support.workspace import Workspace, hook_command

CALL = {"tool_name": "Bash", "tool_input": {"command": "git push origin main"}, "tool_use_id": "toolu_1"}
PYTHON = os.path.realpath(sys.executable)


def test_every_event_runs_the_same_command():
    registered = json.loads((REPOSITORY / "hooks/hooks.json").read_text())["hooks"]
    assert {"PreToolUse", "PostToolUse", "PostToolUseFailure", "UserPromptSubmit", "UserPromptExpansion"} < set(
        registered
    )
    assert len(set(map(hook_command, registered))) == 1


def test_an_event_holds_only_derived_fields(project):
    project.hook("PostToolUseFailure", **CALL, error="Exit code 128\nfatal: no upstream branch is set")
    (event,) = project.events()
    assert event.pop("timestamp").endswith("Z")
    assert event.pop("signature")
    assert event == {
        "kind": "result",
        "host": "claude",
        "session": "session-1",
        "id": "toolu_1",
        "tool": "Bash",
        "action": "run",
        "programs": ["git push"],
        "outcome": "failed",
        "exit_code": 128,
    }
    assert project.log.stat().st_mode & 0o777 == 0o600


@pytest.mark.slow
@pytest.mark.parametrize("version", ["3.9", "3.13"])
def test_every_hook_works_without_packages(project, version):
    project.configure(offers=False)
    env = {"PATH": programs(project.home / "only", python3=f'exec {tool(f"python{version}")} "$@"')}
    for path in (FIXTURES / "payloads/claude").glob("[A-Z]*.json"):
        result = project.raw_hook(json.dumps({**json.loads(path.read_text()), "cwd": str(project.root)}), env=env)
        assert (result.stdout, result.stderr) == ("", "")
    assert {event["kind"] for event in project.events()} == {"session_start", "prompt", "skill", "call", "result"}

    project.configure(min_session_length=1)
    project.cli("approve", add(project), "--command", "git push", "--path", "gen/**", "--once")
    session = Session(project)
    session.correction()
    session.recovery()
    assert "deny" in str(project.hook("PreToolUse", **CALL, env=env))
    assert "2 candidates" in str(project.hook("Stop", transcript_path=str(session.path), env=env))
    assert "to review" in str(project.hook("SessionStart", session_id="next", env=env))
    assert not (project.root / ".ai-engineering/state/sessionwatch/failure.json").exists()
    assert version in (project.home / ".cache/sessionwatch/hook-python").read_text()


@pytest.mark.parametrize(
    "stdin",
    [
        b"",
        b"garbage",
        b"\xff\xfe{",
        b"[]",
        b"null",
        b"x" * 5_000_000,
        b"[" * 1_000_000,
        b'{"hook_event_name": ["Stop"]}',
    ],
    ids=range(8),
)
def test_bad_input_is_met_with_silence(project, stdin):
    result = project.raw_hook(stdin)
    assert (result.stdout, result.stderr, project.files()) == ("", "", {})


@pytest.mark.parametrize(
    "fields",
    [
        {"tool_response": {"stdout": "x" * 50_000}},
        {"tool_response": {"stdout": "error\n" * 900_000}, "tool_input": {"command": "make | tail"}},
        {"tool_input": {"command": "echo " + "x " * 2_500_000}},
        {"tool_input": {"command": "echo \ud800 é"}},
        {"tool_input": 7, "tool_response": None, "tool_use_id": {}},
    ],
    ids=["50 KB", "5 MB", "a 5 MB command", "a lone surrogate", "wrong types"],
)
def test_odd_payloads_are_recorded_and_never_echoed(project, fields):
    assert project.hook("PostToolUse", **{**CALL, **fields}, env={"LANG": "C", "LC_ALL": "C"}) is None
    assert len(project.events()) == 1
    assert project.log.stat().st_size < 400


def test_a_byte_order_mark_and_invalid_bytes_are_tolerated(project):
    project.raw_hook(b'\xef\xbb\xbf{"hook_event_name": "UserPromptSubmit", "prompt": "\xff"}')
    assert len(project.events()) == 1


def started_hook(project):
    env = {**project.env, "CLAUDE_PLUGIN_ROOT": str(REPOSITORY)}
    command = ["sh", "-c", hook_command()]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=project.root, env=env)


def test_the_time_limit_is_well_inside_the_hosts():
    registered = json.loads((REPOSITORY / "hooks/hooks.json").read_text())["hooks"]
    shortest = min(hook["timeout"] for groups in registered.values() for group in groups for hook in group["hooks"])
    assert TIME_LIMIT_SECONDS == 5
    assert max(TIME_LIMIT_SECONDS, DEADLINE_SECONDS + 3) < shortest


@pytest.mark.slow
def test_half_a_payload_does_not_stall(project):
    with started_hook(project) as hook:
        hook.stdin.write(b'{"hook_event_name": "PreToolUse", "tool_input": {}')
        hook.stdin.flush()
        assert hook.wait(timeout=3 * TIME_LIMIT_SECONDS) == 0


@pytest.mark.parametrize("padding", ["", "}" * 1_000_000, '\\"}' * 300_000], ids=["small", "braces", "escapes"])
def test_a_whole_payload_is_answered_though_the_input_stays_open(project, padding):
    project.cli("approve", add(project), "--command", "git push")
    payload = {"hook_event_name": "PreToolUse", "cwd": str(project.root), **CALL, "padding": padding}
    with started_hook(project) as hook:
        hook.stdin.write(json.dumps(payload).encode() + b"\n")
        hook.stdin.flush()
        assert b'"deny"' in hook.stdout.read()  # at the time limit it would leave in silence
    assert [event["kind"] for event in project.events()] == ["blocked", "call"]


def test_doctor_shows_the_last_event(project):
    project.hook("PostToolUse", **CALL)
    assert project.events()[0]["timestamp"] in project.cli("doctor").stdout


@pytest.mark.parametrize(
    "scripts",
    [
        {"python": f'exec {PYTHON} "$@"'},
        {"python3": f'exec {PYTHON} "$@"'},
        {"python3": "exit 49", "python": f'exec {PYTHON} "$@"'},
    ],
    ids=["python", "python3", "a stub that fails"],
)
def test_either_name_of_python_will_do(project, scripts):
    project.hook("PostToolUse", **CALL, env={"PATH": programs(project.home / "only", **scripts)})
    assert len(project.events()) == 1
    assert (project.home / ".cache/sessionwatch/hook-python").read_text().strip() == PYTHON


def test_a_shim_is_paid_once_and_a_stale_note_is_replaced(project):
    env = {"PATH": programs(project.home / "only", python3=f'echo >> {project.home}/shim-ran; exec {PYTHON} "$@"')}
    for _ in range(3):
        project.hook("PostToolUse", **CALL, env=env)
    assert (project.home / "shim-ran").read_text() == "\n"
    (project.home / ".cache/sessionwatch/hook-python").write_text("/gone/python\n")
    project.hook("PostToolUse", **CALL, env=env)
    assert len(project.events()) == 4


@pytest.mark.parametrize("gone", ["hooks/run.sh", "hooks/entry.py", "generator/sessionwatch/records/log.py"])
def test_a_missing_file_blocks_nothing(project, tmp_path, gone):
    plugin = copy_hook(tmp_path / "plugin")
    (plugin / gone).unlink()
    assert project.hook("PreToolUse", plugin=plugin, **CALL) is None


def test_odd_paths_and_no_execute_bits(home, tmp_path):
    plugin = copy_hook(tmp_path / "it's $x é" / "1.2.3")
    for path in filter(os.path.isfile, plugin.rglob("*")):
        path.chmod(0o644)
    project = Workspace(home, "my shöp")
    project.hook("PostToolUse", plugin=plugin, **CALL)
    assert len(project.events()) == 1


def test_a_folder_that_cannot_be_written_blocks_nothing(project):
    project.write(".ai-engineering/state", "a file in the way")
    assert project.hook("PreToolUse", **CALL) is None


@pytest.mark.parametrize(("settings", "env"), [({"enabled": False}, {}), ({}, {"SESSIONWATCH_OFF": "1"})])
def test_hooks_can_be_turned_off(project, settings, env):
    project.cli("approve", add(project), "--command", "git push")
    project.configure(**settings)
    assert project.hook("PreToolUse", **CALL, env=env) is None
    assert not project.events()


@pytest.mark.slow
def test_observing_leaves_no_litter_and_hides_only_ours(project):
    for number in range(50):
        folder = project.root / f"src/{number}"
        folder.mkdir(parents=True)
        project.hook(
            "PreToolUse", cwd=str(folder), tool_name=("Read", "Edit")[number % 2], tool_input={"file_path": "a.py"}
        )
    assert set(project.files()) == {
        ".ai-engineering/.gitignore",
        ".ai-engineering/state/observation-events.ndjson",
        ".ai-engineering/state/sessionwatch/checkouts",
    }
    assert project.git("status", "--porcelain") == ""
    project.write(".ai-engineering/state/decision-store.json", "{}")
    assert project.git("status", "--porcelain", "-uall") == "?? .ai-engineering/state/decision-store.json\n"


def test_someone_elses_ignore_file_is_left_alone(project):
    project.write(".ai-engineering/.gitignore", "cache/\n")
    project.commit()
    project.hook("SessionStart")
    assert project.events()
    assert project.git("status", "--porcelain") == ""


def test_nothing_is_written_outside_a_project_or_in_the_home_folder(project):
    shutil.move(project.root / ".git", project.home / ".git")  # a home folder kept in git
    for folder in (project.home, project.root, project.home.parent):
        project.hook("PostToolUse", **CALL, cwd=str(folder))
    assert [path.name for path in project.home.parent.rglob("*") if ".git" not in path.parts] == ["home", "shop"]


def test_a_link_does_not_lead_the_log_out_of_the_project(project):
    (project.home / "elsewhere").mkdir()
    (project.root / ".ai-engineering").symlink_to(project.home / "elsewhere")
    project.hook("PostToolUse", **CALL)
    assert not list((project.home / "elsewhere").iterdir())


def test_a_worktree_shares_the_main_checkouts_log(project):
    project.commit()
    project.git("worktree", "add", "-q", "../feature")
    project.hook("PostToolUse", **CALL, cwd=str(project.home / "feature"))
    assert len(project.events()) == 1
    assert project.git("status", "--porcelain", cwd=project.home / "feature") == ""


def loaded_by(project, event, **fields):
    """The modules that one call adds to a bare interpreter's, and what it opened or started."""
    watch = (
        "import os, sys; bare = set(sys.modules) - {'os'}; seen = []\n"
        "sys.addaudithook(lambda name, args: seen.append(f'{name} {args[0] if args else 0} {args[1:2]}'))\n"
        "def report(_): os.write(2, repr((sorted(set(sys.modules) - bare), seen[:])).encode())\n"
        f"os._exit = report; __file__ = {str(REPOSITORY / 'hooks/entry.py')!r}; exec(open(__file__).read())"
    )
    payload = json.dumps({"hook_event_name": event, "session_id": "s", **CALL, **fields})
    modules, seen = eval(project.run(PYTHON, "-I", "-S", "-c", watch, stdin=payload).stderr)
    return set(modules), seen


@pytest.mark.slow
def test_the_hook_path_imports_little(project):
    project.hook("SessionStart")
    for event in ("PreToolUse", "PostToolUse"):
        modules, _ = loaded_by(project, event)
        ours = {name for name in modules if name.startswith("sessionwatch")}
        assert modules - ours == {"_json", "fcntl", "gc", "os"}
        assert len(ours) <= 26

    project.cli("approve", add(project), "--command", "npm install")
    project.configure(min_session_length=1)
    session = Session(project)
    session.correction()
    calls = [("PreToolUse", {}), ("PostToolUseFailure", {"error": "fatal: no upstream branch"})]
    for event, fields in [*calls, ("Stop", {"transcript_path": str(session.path)})]:
        modules, seen = loaded_by(project, event, **fields)
        assert not modules & {"re", "json", "typing", "pathlib", "dataclasses", "hashlib", "subprocess"}
        assert not [
            entry
            for entry in seen
            if entry.startswith(("subprocess", "os.posix_spawn", "os.fork", "os.exec", "os.system", "socket"))
        ]
        assert not [entry for entry in seen if "observation-events" in entry and "'r'" in entry]
