"""Our skills and the audit in the real Claude Code: no needless prompt, and no other model."""

import json
import re

import pytest

from support.claude import call, say, texts
from support.machine import tool
from support.reviews import USE_UV, learn, lessons
from support.sessions import Session

pytestmark = pytest.mark.client

HOLD_PIP = {"as": "check", "checks": [{"at": "command", "match": ["pip install"], "then": "hold"}]}


def last_result(request):
    return texts(request["messages"][-2:])


def rule_verdicts(brief, delivery=HOLD_PIP):
    anchor = re.search(r"^(r\w{8}) Never use pip", brief, re.MULTILINE)[1]
    return [{"verdict": "new", "anchors": [anchor], **USE_UV, "delivery": delivery}]


@pytest.fixture
def broken_rule(project):
    project.write("CLAUDE.md", "- Never use pip.\n")
    Session(project).run("pip install httpx")


def test_every_request_with_the_conversation_goes_to_the_users_model_and_effort(claude, plugin):
    prompts = ["Remember the ZEBRA", "/ai-session-watch", "/ai-session-watch --review", "/continuous-learning", "Learn"]
    turns = [say("Yes."), say("observing the session...")]
    turns += [call("Bash", command="sessionwatch review prepare"), say("Done."), say("Nothing.")]
    turns += [call("Skill", skill="sessionwatch:ai-session-watch", args="--review"), say("Done.")]
    flags = ["--plugin-dir", plugin, "--model", "opus", "--effort", "max"]
    run = claude.session(prompts, turns, flags, approve=True)
    assert len(run.requests) == len(turns)
    assert all("ZEBRA" in texts(request) for request in run.requests)
    (setting,) = {(request["model"], request["output_config"]["effort"]) for request in run.requests}
    assert "opus" in setting[0]
    assert setting[1] == "max"


@pytest.mark.parametrize("shell", ["Bash", "PowerShell"])
def test_looking_at_lessons_raises_no_prompt_and_only_approving_does(claude, plugin, project, shell):
    if shell == "PowerShell":
        use_powershell(project)
    lesson = learn(project, times=3, delivery=HOLD_PIP)
    commands = ["list --waiting", "list", f"show {lesson}", f"replay {lesson}", "report", f"approve --dry-run {lesson}"]
    turns = [call(shell, command=f"sessionwatch {words}") for words in [*commands, f"approve {lesson}"]]
    run = claude.session(["/ai-session-watch --waiting"], turns, ["--plugin-dir", plugin], approve=True)
    (prompt,) = run.permission_prompts
    assert prompt["input"]["command"] == f"sessionwatch approve {lesson}"
    assert USE_UV["action"] in texts(prompt)
    assert lessons(project)[lesson]["checks"] == HOLD_PIP["checks"]


def use_powershell(project):
    tool("pwsh")
    project.env["CLAUDE_CODE_USE_POWERSHELL_TOOL"] = "1"


@pytest.mark.parametrize("folder", [".", "services/api"])
def test_a_review_through_powershell_needs_no_prompt_and_no_quoting(claude, plugin, project, folder):
    use_powershell(project)
    Session(project).correction()
    action = 'Run `uv add "$name"`; it\'s 100% @quick & safe'
    drafts = []

    def write_draft(request):
        brief = last_result(request)
        drafts.append(re.search(r"^Draft file: (.*)$", brief, re.MULTILINE)[1])
        anchor = re.search(r"^anchor (\S+) \(corrections", brief, re.MULTILINE)[1]
        verdict = {"verdict": "new", "anchors": [anchor], **USE_UV, "action": action}
        return call("Write", file_path=drafts[0], content=json.dumps({"verdicts": [verdict]}))

    def send(_):
        return call("PowerShell", command=f'sessionwatch review apply "{drafts[0]}"')

    turns = [call("PowerShell", command="sessionwatch review prepare"), write_draft, send, say("Done.")]
    root = project.root
    project.root = root / folder
    project.root.mkdir(parents=True, exist_ok=True)
    run = claude.session(["/ai-session-watch --review"], turns, ["--plugin-dir", plugin])
    assert not run.permission_prompts
    assert [lesson["action"] for lesson in lessons(project).values()] == [action]
    assert not list(root.glob(".ai-engineering/state/sessionwatch/drafts/*"))


def test_the_grant_for_drafts_covers_no_other_file(claude, plugin, project):
    turns = [call("Write", file_path=str(project.observations / "checks.json"), content="{}")]
    turns += [call("Bash", command="sessionwatch audit --yes")]
    run = claude.session(["/ai-session-watch --review"], turns, ["--plugin-dir", plugin])
    assert len(run.permission_prompts) == 2


def test_the_audit_runs_inside_a_conversation_without_a_prompt(claude, plugin, broken_rule):
    def send(request):
        data = json.dumps({"verdicts": rule_verdicts(last_result(request))})
        return call("Bash", command=f"sessionwatch review apply --data '{data}'")

    turns = [call("Bash", command="sessionwatch review prepare --rules"), send]
    turns += [call("Bash", command="sessionwatch audit"), say("Done.")]
    run = claude.session(["/ai-session-watch --audit"], turns, ["--plugin-dir", plugin])
    assert not run.permission_prompts
    assert run.model_saw("1 rule seems to have been broken")


def test_the_audit_command_lets_the_model_mend_a_check_after_its_replay(claude, project, broken_rule):
    narrow = {"as": "check", "checks": [{"at": "command", "match": ["pip install"], "then": "deny"}]}

    def mend(request):
        replays = texts(request["messages"])
        assert "pip install httpx" in replays
        lesson = re.search(r"^(c\w{8})  ", replays, re.MULTILINE)[1]
        return call("StructuredOutput", verdicts=[{"verdict": "reinforce", "lesson": lesson, "delivery": narrow}])

    assert "--yes" in project.cli("audit", code=1).stderr
    assert not claude.api.requests
    plan = project.cli("audit", "--dry-run", "--json").json
    claude.api.turns = [lambda request: call("StructuredOutput", verdicts=rule_verdicts(texts(request))), mend]
    (rule,) = project.cli("audit", "--yes", "--json").json["rules"]

    assert (rule["stopped_sessions"], rule["checks"][0]["delivery"]) == (1, narrow)
    first, _ = claude.api.requests
    assert plan["instructions"] in texts(first["system"])
    assert plan["texts"][0] in texts(first["messages"])
    project.cli("audit", "--yes")
    assert len(claude.api.requests) == 2


def test_an_audit_whose_mending_fails_still_gives_its_result(claude, project, broken_rule):
    claude.api.turns = [lambda request: call("StructuredOutput", verdicts=rule_verdicts(texts(request)))]
    result = project.cli("audit", "--yes")
    assert "stay as they were first written" in result.stderr
    assert "pip install httpx" in result.stdout


def test_an_audit_that_gets_no_answer_loses_nothing(claude, project, broken_rule):
    claude.api.turns = [say("credit balance is too low", status=400)] * 3
    assert "again for the 1 passage left" in project.cli("audit", "--yes", code=1).stderr
