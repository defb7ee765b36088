"""A hook's payload and its transcript row give the same event. Checks rest on that: replay must decide as hooks do."""

import json

import pytest

from sessionwatch import hosts
from sessionwatch.core import events
from sessionwatch.hosts.transcripts import Transcript
from support import agents, claude, model_apis
from support.machine import FIXTURES
from support.recorder import recorded, recorder

FIELDS = "kind tool action command syntax cwd launch paths change creates overwrites arguments skill by_person planning"
ENDING = "outcome exit_code background continued"
FAILING = "echo broken; exit 3"


def facts(event):
    found = {name: getattr(event, name) for name in f"{FIELDS} {ENDING}".split()}
    if event.kind != events.RESULT or event.action == events.RUN:
        found["text"] = event.text.strip()
    return json.loads(json.dumps(found))


def replayed(path, host):
    heard = (events.PROMPT, events.SKILL, events.CALL, events.RESULT, events.STOP)
    found = Transcript(str(path), host).live_events()
    return [event for event in found if event.kind in heard and event.outcome in (events.OK, events.FAILED)]


@pytest.fixture
def settings(project):
    project.write("web app/a.txt", "one\ntwo\n")
    for folder in (".agents", ".claude"):
        project.write(f"{folder}/skills/demo/SKILL.md", "---\nname: demo\ndescription: Shows off\n---\nSay hello.\n")
    return lambda *names: recorder(project, names, resume="[sessionwatch] Look again.")


def assert_alike(project, run, host):
    heard = recorded(project)
    assert [facts(event) for event in replayed(run.transcript, host)] == [facts(event) for event in heard]
    assert [(event.text, event.continued) for event in heard if event.kind == events.STOP][:2] == [
        ("Done.", False),
        ("Still done.", True),
    ]
    calls = [event for event in heard if event.kind == events.CALL]
    assert [(event.change[1], event.creates) for event in calls if event.change] == [("uno", False), ("x", True)]
    assert str(project.root / "web app") in [event.cwd for event in calls] or host == "copilot"  # its shell stays put
    assert {event.launch for event in heard} == {str(project.root)}
    assert run.model_saw("heard-prompt")
    assert run.model_saw("heard-result")
    assert run.model_saw("heard-call") is hosts.record(host).context_before_call


@pytest.mark.client
def test_in_claude_code(project, settings, claude):
    names = ("UserPromptSubmit", "UserPromptExpansion", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop")
    project.write(".claude/settings.json", settings(*names))
    run = claude.session(["Go on", "/demo in French"], claudes_turns(project), approve=True)
    assert_alike(project, run, "claude")
    assert not run.model_saw("blocking error")  # a held turn is a request, not a hook's fault


def claudes_turns(project):
    old = str(project.root / "web app/a.txt")
    return [
        claude.call("Bash", command=FAILING),
        claude.call("Bash", command="cd 'web app' && echo moved"),
        claude.call("Bash", command="echo refused"),
        claude.call("Read", file_path=old),
        claude.call("Edit", file_path=old, old_string="absent", new_string="never checked"),
        claude.call("Edit", file_path=old, old_string="one", new_string="uno"),
        claude.call("Write", file_path=str(project.root / "new.txt"), content="x"),
        claude.call("Skill", skill="demo", args="twice"),
        claude.call("CronList"),
        claude.say("Done."),
        claude.say("Still done."),
    ]


@pytest.mark.client
@pytest.mark.parametrize("host", agents.AGENTS)
def test_in_the_other_clients(project, settings, offline, host):
    names = ("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")
    args = []
    with agents.started(host, project) as agent:
        if host == "codex":
            (agent.folder / "hooks.json").write_text(settings(*names))
            agent.trust_hooks()
            own = [model_apis.call("exec_command", cmd="pwd", workdir="web app", login=False)]
        elif host == "copilot":
            project.write(".claude/settings.json", settings(*names))
            own, args = [agent.skill("demo")], ["--trust-folder"]
        else:
            project.write(".gemini/settings.json", settings("BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"))
            own = [model_apis.call("run_shell_command", command="pwd", dir_path="web app"), agent.skill("demo")]
        edits = [agent.replace("web app/a.txt", "one", "uno"), agent.write("new.txt")]
        turns = [agent.shell(FAILING), agent.shell("echo refused"), *own, *edits, "Done.", "Still done.", "Unused."]
        run = agent.session("Go on", turns, args)
    assert_alike(project, run, host)
    assert run.unused_turns == ["Unused."]


def test_claude_codes_captured_calls(monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", "/home/dev/shop")
    written = {}
    for path in (FIXTURES / "transcripts").rglob("*.jsonl"):
        written |= {(event.kind, event.id): event for event in replayed(path, "claude")}
    payloads = [json.loads(path.read_text()) for path in (FIXTURES / "payloads/claude").glob("P*ToolUse*.json")]
    heard = [hosts.hooks_of("claude").read_payload(payload) for payload in payloads]
    heard = [event for event in heard if (event.kind, event.id) in written]
    assert {event.kind for event in heard} == {events.CALL, events.RESULT, events.SKILL}
    assert [facts(event) for event in heard] == [facts(written[event.kind, event.id]) for event in heard]
