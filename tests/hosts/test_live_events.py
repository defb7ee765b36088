"""What a replay is told that the hooks saw."""

import pytest

from sessionwatch.core import events
from sessionwatch.hosts.transcripts import Transcript
from sessionwatch.sessions.sessions import PastTranscript
from support import agent_sessions as rows
from support.machine import FIXTURES
from support.sessions import Session


def live(path, kind=None, host="claude"):
    found = list(Transcript(str(path), host).live_events())
    assert list(map(vars, PastTranscript(str(path), host).live_events())) == list(map(vars, found))
    return [event for event in found if kind in (None, event.kind)]


def stops(session):
    return [(event.text, event.continued) for event in live(session.path, events.STOP)]


def test_a_call_comes_before_its_result_and_knows_nothing_of_it(session):
    session.prompt("Test it")
    session.run("pytest", "2 failed", exit_code=1, attributionSkill="testing", gitBranch="cart", cwd="/shop/web")
    last = session.reply("They fail.")
    _, call, result, reply, stop = live(session.path)
    assert (call.kind, call.command, call.outcome, call.exit_code, call.text) == (events.CALL, "pytest", "ok", None, "")
    assert (call.skill, call.branch, call.cwd, call.launch) == ("", "cart", "/shop/web", session.cwd)
    assert (result.id, result.outcome, result.exit_code) == (call.id, events.FAILED, 1)
    assert (stop.kind, stop.id, stop.timestamp, stop.text) == (events.STOP, last, reply.timestamp, "They fail.")


def test_a_turn_ends_once_however_many_rows_say_so(session):
    session.reply("First")
    session.row("system", subtype="stop_hook_summary")
    session.prompt("<task-notification>done</task-notification>")
    session.reply("On my way")
    session.row("attachment", attachment={"type": "queued_command", "prompt": "Also this"})
    session.run("make")
    session.reply("Second")
    session.prompt("<command-name>/exit</command-name>")
    assert stops(session) == [("First", False), ("Second", False)]


@pytest.mark.parametrize(
    "break_off",
    [
        lambda session: session.interrupt(),
        lambda session: session.reply("Overloaded", isApiErrorMessage=True),
        lambda session: session.reply("API Error: 529"),
        lambda session: session._assistant({"type": "tool_use", "id": "killed", "name": "Bash"}),
        lambda session: session.run("make"),
    ],
)
def test_a_turn_that_breaks_off_has_no_stop(session, break_off):
    session.reply("Working on it")
    break_off(session)
    assert stops(session) == []
    session.prompt("Again")
    session.reply("Done")
    assert stops(session) == [("Done", False)]


@pytest.mark.parametrize(
    "force",
    [
        lambda session: session.prompt("Stop hook feedback:\nRun the tests", isMeta=True),
        lambda session: session.row("attachment", attachment={"type": "hook_additional_context", "hookEvent": "Stop"}),
    ],
)
def test_a_forced_turn_is_marked(session, force):
    session.reply("Done")
    force(session)
    session.row("system", subtype="stop_hook_summary")
    session.reply("Tested")
    session.prompt("Thanks")
    session.reply("Welcome")
    assert stops(session) == [("Done", False), ("Tested", True), ("Welcome", False)]


def test_plan_mode_is_followed(session):
    session.prompt("Plan it", permissionMode="plan")
    session.run("one")
    session.call("ExitPlanMode", {}, "The user doesn't want to proceed", failed=True)
    session.run("two")
    session.call("ExitPlanMode", {})
    session.run("three")
    session.call("EnterPlanMode", {})
    session.call("Write", {"file_path": "/home/a/.claude/plans/cart.md", "content": "x"})
    session.run("four")
    session.edit("src/plans.py")  # the person left plan mode with a key, which older clients do not record
    session.run("five")
    assert [call.command for call in live(session.path, events.CALL) if call.command and call.planning] == [
        "one",
        "two",
        "four",
    ]


def test_what_no_hook_hears_is_left_out(session):
    session.call("Edit", {"file_path": "a"}, "<tool_use_error>String not found</tool_use_error>", failed=True)
    session.call("Skill", {"skill": "ship"}, "The user doesn't want to proceed, the user said:\nnot yet", failed=True)
    assert [(event.kind, event.skill, event.outcome) for event in live(session.path)] == [
        (events.CALL, "ship", events.OK),
        (events.RESULT, "", events.REJECTED),
    ]


def test_a_command_in_the_background_has_not_passed(session):
    session.run("pytest", "Command running in background with ID: b1.")
    session.call("Monitor", {"command": "pytest"})
    session.run("pytest", "3 passed")
    assert [result.background for result in live(session.path, events.RESULT)] == [True, True, False]


def test_writing_over_a_file_keeps_its_old_text_where_the_row_has_it(session, tmp_path):
    given = {"file_path": "/shop/a", "content": "new"}
    session.call("Write", given, result_row={"toolUseResult": {"type": "update", "originalFile": "old"}})
    _, written, *_ = rows.gemini_call("c", "write_file", given, output="Successfully overwrote file")
    written["toolCalls"][0]["resultDisplay"] = {"originalContent": "old"}
    for path, host in ((session.path, "claude"), (rows.save(tmp_path / "a.jsonl", [written]), "gemini")):
        (call,) = live(path, events.CALL, host)
        assert (call.change, call.overwrites, call.creates) == (("old", "new"), True, False)


def test_compaction_and_loaded_instructions(session):
    (start,) = live(FIXTURES / "transcripts" / "subagent-compact.jsonl", events.START)
    assert (start.compacted, start.continued) == (True, True)
    session.row("attachment", attachment={"type": "instructions", "files": [{"path": "/a.md"}, {"path": "/b.md"}]})
    session.row("attachment", attachment={"type": "nested_memory", "path": "/c.md"})
    assert [event.paths for event in live(session.path, events.LOADED)] == [("/a.md", "/b.md"), ("/c.md",)]


def test_a_subagent_has_calls_but_no_turns():
    kinds = {event.kind for event in live(next((FIXTURES / "transcripts").rglob("agent-*.jsonl")))}
    assert events.CALL in kinds
    assert events.STOP not in kinds


@pytest.mark.parametrize("form", rows.FORMS)
def test_the_other_hosts_turns(tmp_path, form):
    steps = [("prompt", "Go"), ("reply", "Soon"), ("run", "make", "", 0), ("reply", "Done"), ("prompt", "More")]
    found = live(rows.save(tmp_path / "a.jsonl", rows.FORMS[form](steps)), host=form.partition("-")[0])
    assert " ".join(event.kind for event in found) == "prompt reply call result reply stop prompt"
    assert found[-2].text == "Done"


def test_a_branch_that_was_recorded_once_is_dropped_when_the_session_leaves_it(tmp_path):
    written = list(rows.codex([("run", "git switch -c cart", "", 0), ("run", "git commit", "", 0)]))
    written[0]["payload"]["git"] = {"branch": "main"}
    calls = live(rows.save(tmp_path / "a.jsonl", written), events.CALL, "codex")
    assert [call.branch for call in calls] == ["main", ""]


def test_a_replay_knows_background_runs_and_the_files_that_a_command_changed(project):
    session = Session(project)
    session.prompt("Go")
    session.run("make", result_row={"toolUseResult": {"bashEditDiff": {"changedFiles": ["/shop/a.py"], "hunks": []}}})
    started = session.run(
        "pytest", "Command running in background", result_row={"toolUseResult": {"backgroundTaskId": "b1"}}
    )
    session.reply("Waiting.")
    session.prompt(
        f"<task-notification><task-id>b1</task-id><tool-use-id>{started}</tool-use-id><status>failed</status>"
        '<summary>Background command "pytest" failed with exit code 3</summary></task-notification>'
    )
    session.reply("It failed.")
    seen = list(PastTranscript(str(session.path), "claude").live_events())
    assert [(each.kind, each.changed_files) for each in seen if each.changed_files] == [
        (events.RESULT, ("/shop/a.py",))
    ]
    assert [(each.id, each.exit_code) for each in seen if each.kind == events.TASK_END] == [(started, 3)]
    assert [each.running for each in seen if each.kind == events.STOP] == [("pytest",), ()]


def test_copilots_background_command_ends_with_its_notification(project):
    told = {"content": "<command started in background with shellId: 7>"}
    written = [
        *rows.copilot([("prompt", "Test it")]),
        *rows.copilot_call("c1", "bash", {"command": "pytest"}, result=told),
        rows.copilot_row("system.notification"),
    ]
    written[-1]["data"]["kind"] = {"type": "shell_completed", "shellId": "7", "exitCode": 2}
    (result,) = live(rows.save(project.home / "events.jsonl", written), events.RESULT, "copilot")
    assert (result.command, result.exit_code) == ("pytest", 2)
