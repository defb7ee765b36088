"""What a hook can know beyond the call itself: batches, work in the background, forks, and who is there."""

import json

import pytest

from sessionwatch.core import events
from support import agents, model_apis
from support.claude import call, say
from support.machine import FIXTURES
from support.payloads import payload, read
from support.recorder import recorded, recorder

NAMES = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")
REFUSED = [f"touch refused-{number}" for number in range(3)]
FEEDBACK = "---\nname: logger\nmetadata:\n  type: feedback\n---\nUse the logger.\n"


def assert_three_together_and_one_apart(project):
    first, second, third, retry = [
        event.batch for event in recorded(project, events.CALL) if "refused" in event.command
    ]
    assert first == second == third != retry
    assert first
    assert retry


@pytest.mark.client
def test_in_claude_code(project, claude):
    project.write(".claude/settings.json", recorder(project, NAMES))
    (project.home / ".claude").mkdir()
    (project.home / ".claude/settings.json").write_text('{"bashEditDiffEnabled": true}')
    project.commit()
    together = {"content": [call("Bash", command=line)["content"][0] for line in REFUSED]}
    slow = "until [ -e go ]; do sleep 0.1; done; echo broken; exit 3"
    first = [together, call("Bash", command=REFUSED[0]), call("Bash", command="echo x > made.txt")]
    first += [call("Bash", command=slow, run_in_background=True), say("Waiting.")]
    run = claude.session(["Go", "Go on"], [*first, call("Bash", command="touch go; sleep 2")], approve=True)
    claude.cli("-p", "Once more", "--resume", run.transcript.stem, "--fork-session")

    assert_three_together_and_one_apart(project)
    made, begun, *_ = recorded(project, events.RESULT)
    assert made.changed_files == [str(project.root / "made.txt")]
    assert recorded(project, events.STOP)[0].running == [slow]
    (ended,) = recorded(project, events.TASK_END)
    assert (ended.id, ended.task, ended.outcome, ended.exit_code) == (begun.id, begun.task, events.FAILED, 3)
    assert "broken" in ended.text
    assert [(start.continued, start.unattended) for start in recorded(project, events.START)] == [
        (False, False),
        (True, True),
    ]
    assert run.model_saw("heard-session_start")


@pytest.mark.client
@pytest.mark.parametrize("host", agents.AGENTS)
def test_in_the_other_clients(project, offline, host):
    args, background = [], []
    with agents.started(host, project) as agent:
        if host == "codex":
            (agent.folder / "hooks.json").write_text(recorder(project, NAMES))
            agent.trust_hooks()
        elif host == "copilot":
            project.write(".claude/settings.json", recorder(project, NAMES))
            args = ["--trust-folder"]
            background = [model_apis.call("bash", command="sleep 4", description="wait", mode="async")]
        else:
            project.write(".gemini/settings.json", recorder(project, ("SessionStart", "BeforeTool")))
        turns = [[agent.shell(line) for line in REFUSED], agent.shell(REFUSED[0]), *background, "Done."]
        run = agent.session("Go", turns, args)
    assert_three_together_and_one_apart(project)
    assert [start.unattended for start in recorded(project, events.START)] == [True]
    assert run.model_saw("heard-session_start")
    if background:
        assert "told-session_start" in run.output
        ended = [(event.task, event.outcome) for event in recorded(project, events.TASK_END)]
        assert ended == [(recorded(project, events.RESULT)[0].task, events.OK)]


@pytest.mark.parametrize(
    ("status", "summary", "ending"),
    [
        ("completed", 'Background command "echo "exit code 9"" completed (exit code 0)', (events.OK, None)),
        ("failed", 'Background command "make" failed with exit code 2', (events.FAILED, 2)),
        ("killed", 'Background command "make" was stopped', (events.REJECTED, None)),
    ],
)
def test_how_a_background_run_ended(status, summary, ending):
    sent = json.loads((FIXTURES / "payloads/claude/UserPromptSubmit.task-notification.json").read_text())
    opening = sent["prompt"].partition("<status>")[0]
    event = read({**sent, "prompt": f"{opening}<status>{status}</status>\n<summary>{summary}</summary>"})
    assert (event.kind, event.task, event.outcome, event.exit_code) == (events.TASK_END, "b31h8e6vw", *ending)


@pytest.mark.parametrize(("told", "task"), [("<shellId: 7 completed with exit code 3>", "7"), ("No such shell", "")])
def test_copilot_reports_a_background_runs_end_when_its_output_is_fetched(told, task):
    given = {"tool_name": "read_bash", "tool_input": {"shellId": "7"}, "tool_result": {"text_result_for_llm": told}}
    event = read(payload("copilot", "PostToolUse", **given))
    assert (event.task, event.background) == (task, False)


def test_what_still_runs_at_a_turns_end():
    tasks = [{"type": "shell", "status": status, "command": status} for status in ("running", "completed")]
    stop = read(payload("claude", "Stop", background_tasks=tasks))
    assert (stop.running, stop.awaits_agent) == (("running",), False)
    assert read(payload("claude", "Stop", background_tasks=[{"type": "subagent", "status": "running"}])).awaits_agent


@pytest.mark.parametrize(
    ("attended", "entry", "expected"), [("1", "cli", False), ("0", "sdk-cli", True), ("0", "claude-vscode", False)]
)
def test_without_the_clients_arguments_its_entry_point_tells_a_script(monkeypatch, attended, entry, expected):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", attended)
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entry)
    assert read(payload("claude", "SessionStart")).unattended is expected


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("/h/.claude/projects/-shop/memory/logger.md", FEEDBACK, True),
        ("C:\\h\\.claude\\projects\\-shop\\memory\\logger.md", '---\r\ntype: "feedback"\r\n---\r\n', True),
        ("/h/.claude/projects/-shop/memory/role.md", "---\ntype: user\n---\ntype: feedback\n", False),
        ("/shop/memory/logger.md", FEEDBACK, False),
    ],
)
def test_a_correction_saved_in_auto_memory(path, text, expected):
    written = payload("claude", "PostToolUse", tool_name="Write", tool_input={"file_path": path, "content": text})
    assert read(written).remembers is expected
