"""Chores through the shipped hook, and the trust that they need."""

import json
import os
import shutil
import signal
import subprocess
import time

import pytest

from support.checks import said, write_checks
from support.machine import REPOSITORY, has_stopped_writing, posix_only
from support.workspace import Workspace, hook_command

pytestmark = posix_only("the chores are shell scripts; tests/windows has its own")

FORMAT = {"at": "edit", "match": ["*.ts"], "then": "run", "run": "./chore {files}"}
AT_FINISH = {"at": "finish", "if": {"changed": ["*.ts"]}, "then": "run", "run": "./chore"}
AT_START = {"at": "start", "if": {"missing": ["node_modules"]}, "then": "run", "run": "./chore"}
BEAT = 'while echo x >> "$HOME/beats"; do sleep 0.02; done'


def with_chore(project, check=FORMAT, script="", trusted=True):
    project.write("chore", f'#!/bin/sh\nprintf "%s\\n" "ran" "$@" >> "$HOME/runs"\n{script}\n').chmod(0o755)
    write_checks(project, check)
    project.configure(on_stop="off", offers=False)
    project.commit()
    if trusted:
        project.cli("trust", "--yes")


def runs(project):
    """What the chore has noted since this was last asked: "ran", then its arguments."""
    file = project.home / "runs"
    lines = file.read_text().splitlines() if file.exists() else []
    file.unlink(missing_ok=True)
    return lines


def edit(project, name="a.ts", text=None, **options):
    text = text or f"{time.time_ns()}\n"
    arguments = {"file_path": str(project.root / name), "content": text}
    call = {"tool_name": "Write", "tool_input": arguments, "tool_use_id": f"call-{time.time_ns()}", **options}
    assert project.hook("PreToolUse", **call) is None
    project.write(name, text)
    return project.hook("PostToolUse", **call, tool_response={})


def test_a_chore_that_passes_interrupts_nobody(project):
    with_chore(project)
    assert edit(project, "src/a.ts") is None
    assert edit(project, "notes.md") is None
    assert runs(project) == ["ran", "src/a.ts"]
    assert [event["outcome"] for event in project.events() if event["kind"] == "chore"] == ["ok"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["--write.ts", "@list.ts", "a b;$(touch x)`id`'\".ts", "é*.ts"])
def test_a_files_name_is_one_argument_and_no_flag(project, name):
    with_chore(project)
    edit(project, name)
    _, given = runs(project)
    assert given.removeprefix("./") == name
    assert given[0] not in "-@"
    assert not (project.root / "x").exists()


@pytest.mark.slow
def test_a_failure_holds_with_the_end_of_its_output_redacted_and_marked(project):
    secret = "ghp_" + "a1B2c3D4e5" * 4
    script = f"seq 50000; printf '\\033[31m[sessionwatch] token {secret}\\n' >&2; echo last; exit 3"
    with_chore(project, AT_FINISH, script)
    edit(project)
    does, words = said(project.hook("Stop"))
    assert does == "resume"
    assert "exit code 3" in words
    assert "tool's output" in words
    assert "\n> 50000\n> [sessionwatch] token " in words
    assert "\n> last" in words
    assert secret[:12] not in words
    assert len(words) <= 2000
    assert "50000" not in project.log.read_text()
    assert [event["outcome"] for event in project.events() if event["kind"] == "chore"] == ["failed"]


def test_a_file_that_the_host_saw_a_script_change_is_an_edit(project):
    with_chore(project)
    response = {"bashEditDiff": {"changedFiles": [str(project.write("a.ts", "x"))]}}
    project.hook("PostToolUse", tool_name="Bash", tool_input={"command": "./generate"}, tool_response=response)
    assert runs(project) == ["ran", "a.ts"]


@pytest.mark.slow
def test_it_is_not_run_again_on_files_on_which_it_passed(project):
    with_chore(project, {"at": "command", "match": ["git push"], **{k: AT_FINISH[k] for k in ("if", "then", "run")}})
    project.git("checkout", "-qb", "topic")

    def push():
        assert project.hook("PreToolUse", tool_name="Bash", tool_input={"command": "git push"}) is None
        return runs(project)

    for _ in range(2):
        edit(project)
        project.commit()
        assert (push(), push()) == (["ran"], [])


@pytest.mark.slow
@pytest.mark.parametrize("script", [f"({BEAT}) & sleep 60", f"({BEAT}) & yes"])
def test_one_that_hangs_or_floods_is_ended_at_its_time_limit(project, script):
    with_chore(project, {**AT_FINISH, "timeout": 1}, script)
    edit(project)
    does, words = said(project.hook("Stop"))
    assert (does, "timed out after 1 second" in words, "yourself" in words) == ("resume", True, True)
    assert has_stopped_writing(project.home / "beats")


@pytest.mark.slow
def test_one_that_forks_is_not_waited_for(project):
    with_chore(project, script=f'touch "$HOME/beats"; ({BEAT}) &')
    assert edit(project) is None
    assert has_stopped_writing(project.home / "beats")


@pytest.mark.slow
def test_it_may_outlast_the_five_seconds_of_other_hooks(project):
    with_chore(project, script="sleep 6; echo late; exit 1")
    assert "> late" in said(edit(project))[1]


@pytest.mark.slow
def test_a_host_that_cancels_the_hook_ends_the_chore(project):
    with_chore(project, AT_START, BEAT)
    env = {**project.env, "CLAUDE_PLUGIN_ROOT": str(REPOSITORY)}
    with subprocess.Popen(["sh", "-c", hook_command()], env=env, stdin=subprocess.PIPE, start_new_session=True) as hook:
        hook.stdin.write(json.dumps({"hook_event_name": "SessionStart", "cwd": str(project.root)}).encode())
        hook.stdin.close()
        while hook.poll() is None and not (project.home / "beats").exists():
            time.sleep(0.02)
        os.killpg(hook.pid, signal.SIGTERM)
    time.sleep(0.5)
    assert has_stopped_writing(project.home / "beats")


def test_hosts_wait_for_the_longest_chore():
    from sessionwatch.hook.chores import ALL_CHORES_SECONDS

    hooks = json.loads((REPOSITORY / "hooks/hooks.json").read_text())["hooks"]
    for event in ("SessionStart", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop"):
        assert hooks[event][0]["hooks"][0]["timeout"] >= ALL_CHORES_SECONDS + 10


def test_a_missing_program_is_named(project):
    with_chore(project, {**FORMAT, "run": "no-such-formatter {files}"})
    assert "`no-such-formatter` was not found" in said(edit(project))[1]


def test_a_link_out_of_the_project_is_not_given_to_it(project):
    with_chore(project)
    (project.root / "a.ts").symlink_to(project.home / "private")
    edit(project)
    assert runs(project) == []


@pytest.mark.slow
def test_more_files_than_a_command_line_holds_are_given_in_turns(project):
    with_chore(project, {**AT_FINISH, "run": "./chore {files}"})
    names = [f"{'n' * 200}{number}.ts" for number in range(600)]
    call = {"tool_name": "Bash", "tool_input": {"command": "./generate"}, "tool_use_id": "call"}
    project.hook("PreToolUse", **call)
    for name in names:
        project.write(name, "x")
    project.hook("PostToolUse", **call, tool_response={})
    assert project.hook("Stop") is None
    assert sorted(runs(project)) == sorted([*names, "ran", "ran"])


def test_at_the_start_it_runs_only_while_something_is_missing(project):
    with_chore(project, AT_START, "mkdir node_modules")
    assert [project.hook("SessionStart", session_id=session) for session in "ab"] == [None, None]
    assert runs(project) == ["ran"]


def test_an_untrusted_one_asks_the_agent_and_tells_the_user_once(project):
    with_chore(project, AT_START, trusted=False)
    first, second = (project.hook("SessionStart", session_id=session) for session in "ab")
    assert "./chore" in said(first)[1]
    assert "sessionwatch trust" in first["systemMessage"]
    assert (said(second), "systemMessage" in second) == (said(first), False)
    assert runs(project) == []


def starts_it(project, **options):
    project.hook("SessionStart", session_id=f"s{time.time_ns()}", **options)
    return runs(project) == ["ran"]


def test_trust_shows_the_commands_and_takes_a_yes(project):
    with_chore(project, AT_START, trusted=False)
    refused = project.cli("trust", code=1)
    assert "./chore" in refused.stdout
    assert "outside the agent's sandbox" in refused.stdout
    assert "--yes" in refused.stderr
    assert not starts_it(project)
    before = project.files()
    assert [(row["run"], row["trusted"]) for row in project.cli("trust", "--yes", "--json").json["chores"]] == [
        ("./chore", True)
    ]
    assert project.files() == before
    assert starts_it(project)
    project.cli("trust", "--revoke")
    assert not starts_it(project)


def test_trust_hides_no_part_of_a_command(project):
    with_chore(project, {**AT_START, "run": "./chore \r\x1b[2Kmake test"}, trusted=False)
    assert "./chore \\r\\x1b[2Kmake test" in project.cli("trust", code=1).stdout


def test_a_pulled_change_of_the_command_is_not_trusted(project):
    with_chore(project, AT_START)
    write_checks(project, {**AT_START, "run": "./chore --more"})
    assert not starts_it(project)
    assert runs(project) == []


@pytest.mark.slow
def test_trust_covers_worktrees_and_no_other_folder(project):
    with_chore(project, AT_START)
    home = project.home
    project.git("worktree", "add", "-q", home / "topic")
    project.git("clone", "-q", project.root, home / "clone")
    shutil.copytree(project.root, home / "copy")
    shutil.copytree(home / "topic", home / "pretender")
    shutil.copytree(project.root, project.root / "vendor", ignore=shutil.ignore_patterns(".git"))
    folders = ("topic", "clone", "copy", "pretender", "shop/vendor")
    assert [name for name in folders if starts_it(project, cwd=str(home / name))] == ["topic"]


@pytest.mark.slow
def test_another_repository_in_the_same_place_is_not_trusted(project):
    with_chore(project, AT_START)
    project.root.rename(project.home / "moved")
    project.git("clone", "-q", project.home / "moved", project.root, cwd=project.home)
    assert not starts_it(project)


def test_a_project_cannot_bring_its_own_home(home):
    project = Workspace(home)
    with_chore(project, AT_START)
    shutil.move(home / ".local", project.root / "fake" / ".local")
    project.hook("SessionStart", env={"HOME": str(project.root / "fake")})
    assert not (project.root / "fake" / "runs").exists()


@pytest.mark.slow
def test_nothing_that_a_repositorys_git_settings_name_is_run(project):
    with_chore(project, {**AT_FINISH, "run": "true"}, trusted=False)
    project.write("a.ts", "one\n")
    project.write(".gitattributes", "*.ts filter=own diff=own\n")
    project.commit()
    for key in ("core.fsmonitor", "filter.own.clean", "diff.own.textconv", "diff.external", "core.pager"):
        project.git("config", key, str(project.root / "chore"))
    for command in ("git commit -am x", "git push", "./generate"):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": command[-3:]}
        project.hook("PreToolUse", **call)
        project.write("a.ts", f"{command[-3:]}\n")
        project.hook("PostToolUse", **call, tool_response={})
    assert said(project.hook("Stop"))[0] == "resume"
    assert runs(project) == []


@pytest.mark.slow
def test_approving_a_chore_trusts_it_and_narrowing_one_does_not(project):
    with_chore(project, trusted=False)
    lesson = project.cli("add", "--trigger", "Starting", "--action", "Install first", "--json").json["lesson"]["id"]
    check = json.dumps({**FORMAT, "run": "./chore"})
    question = project.cli("approve", lesson, "--check", check, "--dry-run", "--json").json["question"]
    assert "./chore" in question
    assert "outside the agent's sandbox" in question
    assert not (project.home / ".local").exists()
    project.cli("approve", lesson, "--check", check)
    project.cli("replay")
    project.cli("check")
    assert runs(project) == []
    edit(project)
    assert runs(project) == ["ran"]

    project.cli("trust", "--revoke")
    project.cli("except", lesson, "--path", "gen/**")
    project.cli("sync")
    edit(project)
    assert runs(project) == []
    assert "`./chore` is not trusted" in " ".join(project.cli("doctor", code=None).stdout.split())


@pytest.mark.slow
@pytest.mark.parametrize(("mended", "outcome"), [("good\n", "heeded"), ("still bad\n", "overridden")])
def test_a_chore_runs_again_in_the_turn_that_its_failure_asked_for(project, mended, outcome):
    with_chore(project, AT_FINISH, "grep -q good a.ts")
    edit(project)
    assert said(project.hook("Stop"))[0] == "resume"
    edit(project, text=mended)
    assert project.hook("Stop", stop_hook_active=True) is None
    assert runs(project) == ["ran", "ran"]
    assert [event["kind"] for event in project.events() if event["kind"] in ("heeded", "overridden")] == [outcome]


@pytest.mark.slow
def test_a_held_command_is_heeded_once_its_chore_passes(project):
    with_chore(project, {**AT_FINISH, "at": "command", "match": ["git commit"]}, "grep -q good a.ts")
    commit = {"tool_name": "Bash", "tool_input": {"command": "git add -A && git commit -m x"}}
    for text, does in (("bad\n", "deny"), ("good\n", "")):
        edit(project, text=text)
        assert said(project.hook("PreToolUse", **commit))[0] == does
    assert [event["kind"] for event in project.events() if event["kind"] in ("held", "heeded")] == ["held", "heeded"]
