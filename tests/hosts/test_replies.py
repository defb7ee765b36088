"""Each host's form of reply, and Cursor's and VS Code's payloads, which no real client sends in these tests."""

import json

import pytest

from sessionwatch import hosts
from sessionwatch.core import events
from sessionwatch.core.events import Reply
from support.payloads import call_payload, payload, read

HOSTS = ("claude", "codex", "copilot", "gemini", "cursor")


def answer(sent, **parts):
    return hosts.hooks_of(hosts.identify(sent)).write_reply(read(sent), Reply(**parts))


@pytest.mark.parametrize(
    ("host", "name"),
    [
        *(("claude", name) for name in ("UserPromptSubmit", "UserPromptExpansion", "PreToolUse", "PostToolUseFailure")),
        *(("codex", name) for name in ("UserPromptSubmit", "PreToolUse", "PostToolUse")),
        *(("gemini", name) for name in ("BeforeAgent", "AfterTool")),
    ],
)
def test_context_goes_under_the_events_own_name_beside_a_notice(host, name):
    assert answer(payload(host, name), context="Mind this", notice="Noted") == {
        "hookSpecificOutput": {"hookEventName": name, "additionalContext": "Mind this"},
        "systemMessage": "Noted",
    }


def test_claude_code_holds_a_turn_with_a_request():
    assert answer(payload("claude", "Stop"), resume="Run the tests") == {
        "hookSpecificOutput": {"hookEventName": "Stop", "additionalContext": "Run the tests"}
    }


@pytest.mark.parametrize("host", HOSTS)
def test_a_turn_that_a_hook_forced_is_never_held(host):
    assert "Run the tests" in json.dumps(answer(payload(host, "Stop"), resume="Run the tests"))
    forced = payload(host, "Stop", stop_hook_active=True, loop_count=1)
    assert answer(forced, resume="Run the tests", context="This would force a turn too") is None


@pytest.mark.parametrize("host", ["codex", "gemini", "cursor"])
def test_a_question_that_the_host_would_not_put_is_a_denial(host):
    said = json.dumps(answer(call_payload(host, "Bash", {}), ask="Publish?"))
    assert '"deny"' in said
    assert "Publish? This needs the user's confirmation" in said


def test_copilots_reply_serves_its_cli_and_vs_code():
    decision = {"permissionDecision": "deny", "permissionDecisionReason": "No"}
    sent = call_payload("copilot", "run_in_terminal", {"command": "make"})
    assert answer(sent, deny="No") == {**decision, "hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


@pytest.mark.parametrize("name", ["SessionStart", "Stop"])
def test_vs_codes_transcript_is_left_alone(name):
    event = read(payload("copilot", name, transcript_path="/storage/GitHub.copilot-chat/transcripts/s.jsonl"))
    assert (event.host, event.transcript) == ("copilot", "")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("sessionStart", {"additional_context": "c"}),
        ("beforeSubmitPrompt", None),
        ("preToolUse", {"permission": "deny", "user_message": "d", "agent_message": "d"}),
        ("postToolUse", {"additional_context": "c"}),
        ("stop", {"followup_message": "r"}),
    ],
)
def test_cursor_gets_only_the_keys_that_it_documents(name, expected):
    assert answer(payload("cursor", name, prompt="Hi"), deny="d", context="c", notice="n", resume="r") == expected


@pytest.mark.parametrize(
    ("name", "fields", "ending"),
    [
        ("postToolUse", {"tool_output": '{"exitCode":0,"stdout":"fine"}'}, (events.OK, None, "fine")),
        ("postToolUse", {"tool_output": '{"exitCode":2,"stderr":"no rule"}'}, (events.FAILED, 2, "no rule")),
        ("postToolUseFailure", {"error_message": "slow", "failure_type": "timeout"}, (events.FAILED, None, "slow")),
        ("postToolUseFailure", {"failure_type": "permission_denied"}, (events.DENIED, None, "")),
        ("postToolUseFailure", {"is_interrupt": True}, (events.REJECTED, None, "")),
    ],
)
def test_how_a_call_ends_in_cursor(name, fields, ending):
    event = read(payload("cursor", name, tool_name="Shell", tool_input={"command": "make"}, **fields))
    assert (event.outcome, event.exit_code, event.text) == ending


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("stop", {"status": "aborted"}),
        ("afterFileEdit", {}),
        ("PreToolUse ", {}),
        ("preToolUse", {"workspace_roots": 7}),
    ],
)
def test_what_cursor_sends_besides_is_passed_over(name, fields):
    assert read(payload("cursor", name, **fields)) is None


def test_a_whole_cursor_session_is_silent_and_leaves_nothing_to_review(project):
    project.configure(offers=False, min_session_length=1)
    for name in ("sessionStart", "beforeSubmitPrompt", "preToolUse", "postToolUse", "stop"):
        fields = {
            "prompt": "No, use uv",
            "tool_name": "Shell",
            "tool_input": {"command": "ls"},
            "user_email": "a@b.test",
        }
        result = project.raw_hook(json.dumps(payload("cursor", name, str(project.root), **fields)), cwd=project.home)
        assert result.stdout + result.stderr == ""
    assert [(event["host"], event["kind"]) for event in project.events()] == [
        ("cursor", kind) for kind in (events.START, events.PROMPT, events.CALL, events.RESULT)
    ]
    assert "a@b.test" not in project.log.read_text()
    assert project.hook("SessionStart") is None
