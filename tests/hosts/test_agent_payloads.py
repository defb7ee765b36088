"""Hook payloads that Codex, Copilot and Gemini really sent."""

import json
import time

import pytest

from sessionwatch import hosts
from sessionwatch.core import events
from support import agent_sessions as rows
from support.machine import FIXTURES, REPOSITORY, tool
from support.payloads import read

CAPTURES = ("codex", "copilot-camelcase", "copilot-claude-style", "gemini")
ERROR = "ls: cannot access '/no-such-dir': No such file or directory"
PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n-x\n+y\n*** Delete File: ../c.py\n*** End Patch"


def captured(name):
    return [json.loads(line)["payload"] for line in (FIXTURES / "payloads" / f"{name}.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("name", CAPTURES)
def test_the_payload_names_the_host_whatever_the_environment_says(name, monkeypatch):
    for variable in ("CLAUDECODE", "COPILOT_CLI", "GEMINI_SESSION_ID", "CODEX_THREAD_ID"):
        monkeypatch.setenv(variable, "1")
    assert {hosts.identify(payload) for payload in captured(name)} == {name.partition("-")[0]}


def test_claude_codes_payloads_stay_its_own():
    payloads = [json.loads(path.read_text()) for path in (FIXTURES / "payloads" / "claude").glob("[A-Z]*.json")]
    assert {hosts.identify(payload) for payload in payloads} == {"claude"}


@pytest.mark.parametrize("name", CAPTURES)
def test_a_failed_command_is_told_from_one_that_passed(name, tmp_path):
    payloads = captured(name)
    if name == "codex":
        item = rows.codex_item("CommandExecution", "call_0", aggregated_output=ERROR, exit_code=2)
        later = rows.codex_item("CommandExecution", "call_1", aggregated_output="fine" + " " * 200_000, exit_code=0)
        path = rows.save(tmp_path / "rollout-1.jsonl", [item, later])
        payloads = [{**payload, "transcript_path": str(path)} for payload in payloads]
    found = [event for event in map(read, payloads) if event]
    assert [event.kind for event in found[:6]] == [events.START, events.PROMPT, *[events.CALL, events.RESULT] * 2]
    assert found[-1].kind == events.STOP
    assert all(event.session and event.transcript and event.cwd == "/home/user/project" for event in found)
    assert [(e.action, e.command, e.outcome, e.exit_code, e.text) for e in (found[3], found[5])] == [
        (events.RUN, "ls /no-such-dir", events.FAILED, 2, ERROR),
        (events.RUN, "echo fine", events.OK, None, "fine"),
    ]


@pytest.mark.parametrize("name", CAPTURES[1:])
def test_a_skill_is_named(name):
    assert [event.skill for event in map(read, captured(name)) if event and event.kind == events.SKILL] == ["demo"]


def test_copilots_two_forms_of_one_call_share_an_id():
    own, borrowed = ([(e.kind, e.id) for e in map(read, captured(name)) if e] for name in CAPTURES[1:3])
    assert own == borrowed
    assert len(set(own)) == len(own) == 9


@pytest.mark.parametrize("name", CAPTURES[2:])
def test_a_second_run_of_a_command_has_another_id(name):
    first = captured(name)[3]
    assert read(first).id == read(dict(first)).id != read({**first, "timestamp": "2026-12-25T09:39:04.458Z"}).id


@pytest.mark.parametrize("name", CAPTURES)
def test_our_replayed_message_is_no_prompt(name):
    before = "<hook_context>x</hook_context>\n\n" if name == "gemini" else ""
    assert read({**captured(name)[1], "prompt": f"{before}{events.OWN_VOICE} Review now."}) is None


def test_a_copilot_subagent_works_in_its_parents_session():
    agent = {"session_id": "child", "agent_id": "child", "parent_agent_id": "parent"}
    found = [read({**payload, **agent}) for payload in captured("copilot-claude-style")]
    assert {(event.session, event.agent) for event in found if event} == {("parent", "child")}
    assert not any(event.kind in (events.PROMPT, events.STOP) for event in found if event)


@pytest.mark.parametrize(("name", "given"), [("codex", {"command": PATCH}), ("copilot-claude-style", PATCH)])
def test_a_patch_gives_every_file(name, given):
    event = read({**captured(name)[2], "tool_name": "apply_patch", "tool_input": given})
    assert (event.action, event.command) == (events.EDIT, "")
    assert event.paths == ("/home/user/project/a.py", "/home/user/project/b.py", "/home/user/c.py")


def test_a_notice_names_the_skill_as_codex_calls_it():
    reply = events.Reply(notice="Run /ai-session-watch --review")
    answer = hosts.hooks_of("codex").write_reply(events.Event(events.STOP), reply)
    assert answer == {"systemMessage": "Run $ai-session-watch --review"}


@pytest.mark.parametrize("python", ["python3.9", "python3.13"])
def test_reading_a_payload_imports_nothing_slow(project, python):
    payloads = [payload for name in CAPTURES for payload in captured(name)]
    script = (
        f"import sys; sys.path.append({str(REPOSITORY / 'generator')!r}); from sessionwatch import hosts\n"
        f"for payload in {payloads!r}: hosts.hooks_of(hosts.identify(payload)).read_payload(payload)\n"
        "print(*sys.modules)"
    )
    loaded = set(project.run(tool(python), "-I", "-S", "-c", script).stdout.split())
    assert "sessionwatch.hosts.gemini.hooks" in loaded
    assert not loaded & {"re", "json", "typing", "pathlib", "dataclasses", "collections", "hashlib"}


def test_copilots_stop_waits_for_its_transcript_only_when_that_is_wanted(tmp_path, monkeypatch):
    path, pauses = tmp_path / "events.jsonl", []

    def sleep(seconds):
        pauses.append(seconds)
        if len(pauses) == 3:
            rows.save(path, [rows.copilot_row("assistant.message", content="All done.")])

    monkeypatch.setattr(time, "sleep", sleep)
    stop = read({"hook_event_name": "Stop", "timestamp": rows.MOMENT, "transcript_path": str(path)})
    assert (pauses, stop.text) == ([], "")
    stop.catch_up()
    stop.catch_up()
    assert (len(pauses), stop.text) == (3, "All done.")
