"""From the shipped wiring to a skill, with the real Claude Code and a scripted model."""

import json
import re

import pytest

from support.claude import call, say, texts
from support.reviews import USE_UV, lessons

pytestmark = pytest.mark.client

CORRECTIONS = (
    "No, we use uv here, never pip.",
    "Why pip? Dependencies go through uv add in this repo.",
    "That's wrong, the lock file is uv's, so don't install with pip.",
)


def judge(request):
    """What a model would send, knowing only the brief."""
    brief = texts(request["messages"][-1:]) + texts(request["messages"][-2:-1])
    anchor = re.search(r"^anchor (\S+) \(corrections", brief, re.MULTILINE)[1]
    known = re.search(r"^(c\w{8}) \(", brief, re.MULTILINE)
    verdict = {"verdict": "reinforce", "lesson": known[1]} if known else {"verdict": "new", **USE_UV}
    verdict["title"] = "Use `uv add`; it's $(quick)"  # none of this may raise a prompt
    data = {"brief": re.search(r"# Brief (\w+)", brief)[1], "verdicts": [{**verdict, "anchors": [anchor]}]}
    quoted = json.dumps(data, indent=1).replace("'", "\\u0027")
    return call("Bash", command=f"sessionwatch review apply --data '{quoted}'")


def test_three_corrections_become_a_skill(claude, plugin, project):
    claude.install(plugin)
    for number, correction in enumerate(CORRECTIONS, 1):
        turns = [say("I will run pip install httpx."), say("Switching to uv.")]
        turns += [call("Bash", command="sessionwatch review prepare"), judge, say("Done.")]
        run = claude.session(["Add httpx", correction, "/ai-session-watch --review"], turns)
        assert not run.unused_turns
        assert not run.permission_prompts
        assert run.model_saw(f"({number} session")

    (lesson,) = lessons(project).values()
    assert (lesson["evidenceCount"], lesson["confidence"], lesson["proposal"]) == (3, 0.7, "PROP-001")
    assert "## PROP-001: " in project.read(".ai-engineering/observations/proposals.md")
    assert not claude.session(["hello"]).model_saw("learned-adding-python-dependency")

    project.run(plugin / "bin" / "sessionwatch", "approve", "PROP-001")
    listing = "learned-adding-python-dependency: Use when adding a Python dependency."
    assert listing in texts(claude.session(["hello"]).requests[0])


def test_observing_records_everything_and_leaves_git_clean(claude, plugin, project):
    project.write(".claude/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: Deploy.\n---\nDeploy it.\n")
    project.commit()
    turns = [call("Bash", command="git status"), call("Bash", command="ls missing.txt"), say("Missing.")]
    turns += [call("Skill", skill="deploy"), say("Deployed.")]
    claude.session(["Look around", "Ship", "/deploy"], turns, ["--plugin-dir", plugin], approve=True)

    events = project.events()
    results = [(e["programs"], e["outcome"], e.get("exit_code")) for e in events if e["kind"] == "result"]
    assert results == [(["git status"], "ok", None), (["ls"], "failed", 2)]
    assert [e["skill"] for e in events if e["kind"] == "skill"] == ["deploy", "deploy"]
    assert [e["kind"] for e in events].count("prompt") == 3
    assert project.git("status", "--porcelain") == ""


def test_the_bare_skill_runs_nothing(claude, plugin, project):
    run = claude.session(["/ai-session-watch"], [say("observing the session...")], ["--plugin-dir", plugin])
    assert run.model_saw("reply with exactly this line:\n\nobserving the session...")
    assert not (project.root / ".ai-engineering/state/sessionwatch/briefs").exists()


def test_the_plugin_is_valid(claude, plugin):
    for target in (plugin, plugin / ".claude-plugin" / "plugin.json"):
        assert "Validation passed" in claude.cli("plugin", "validate", "--strict", target).stdout


def test_the_fallback_command_works_where_the_plugins_path_is_odd(claude, plugin, project):
    odd = plugin.rename(plugin.with_name("it's é"))

    def use_fallback(request):
        command = re.search(r'`("[^`]*/bin/sessionwatch")`', texts(request["messages"]))[1]
        return call("Bash", command=f"{command} review prepare")

    run = claude.session(["/ai-session-watch --review"], [use_fallback], ["--plugin-dir", odd], approve=True)
    assert run.model_saw("# Brief b")
    assert any(event["kind"] == "result" for event in project.events())


def test_the_draft_is_shown_freely_but_approval_asks(claude, plugin, project):
    lesson = project.cli("add", "--json", "--trigger=releasing", "--action=Tag first").json["lesson"]["id"]
    turns = [call("Bash", command=f"sessionwatch approve --dry-run {lesson} --as skill")]
    turns += [call("Bash", command=f"sessionwatch approve {lesson} --as skill")]
    run = claude.session(["/continuous-learning"], turns, ["--plugin-dir", plugin])
    assert run.model_saw("name: learned-releasing")
    assert [prompt["input"]["command"] for prompt in run.permission_prompts] == [
        f"sessionwatch approve {lesson} --as skill"
    ]
    assert not (project.root / ".claude/skills").exists()


@pytest.mark.parametrize("mode", ["default", "acceptEdits", "bypassPermissions", "dontAsk"])
def test_the_model_cannot_approve_unseen_even_when_allowed(claude, plugin, project, mode):
    lesson = project.cli("add", "--json", "--trigger=releasing", "--action=Tag first").json["lesson"]["id"]
    project.env["IS_SANDBOX"] = "1"  # lets root use bypassPermissions
    flags = ["--plugin-dir", plugin, "--allowedTools", "Bash(sessionwatch:*)"]
    run = claude.session(["Approve it"], [call("Bash", command=f"sessionwatch approve {lesson}")], flags, mode=mode)
    assert len(run.permission_prompts) == 1
    assert lessons(project)[lesson]["status"] == "observed"
