"""How much the skill puts into the user's conversation, in the real Claude Code."""

import json
import re

import pytest

from support.claude import call, say, texts
from support.reviews import add, lessons, new
from support.sessions import Session

pytestmark = pytest.mark.client

TOOLS = (
    "alder birch cedar damson elm fir ginkgo hazel ilex juniper kapok larch maple nutmeg oak pine quince rowan".split()
)


def run(words):
    return call("Bash", command=f"sessionwatch {words}")


def added(claude, plugin, prompts, turns):
    """The characters in the conversation's last request, beyond those of a session that only greets."""
    flags = ["--plugin-dir", plugin]
    bare = claude.session(["Hello"], [say("Hello.")], flags)
    session = claude.session(prompts, turns, flags, approve=True)
    assert not session.unused_turns
    return len(texts(session.requests[-1]["messages"])) - len(texts(bare.requests[-1]["messages"])), session


def verdict(anchors, tool, verb):
    check = {"at": "command", "match": [f"{tool} {verb}"], "then": "hold"}
    action = f"Run `just {tool}-{verb}` and not `{tool} {verb}`, since only the task sets up the environment for it"
    words = {"trigger": f"about to {verb} with {tool}", "action": action, "title": f"Use the task for {tool} {verb}"}
    return new(*anchors, **words, delivery={"as": "check", "checks": [check]})


@pytest.mark.parametrize(
    ("argument", "command"), [("", ""), ("--lessons", "list --brief"), ("--report", "report --brief")]
)
def test_listening_and_looking_add_little(claude, plugin, project, argument, command):
    ids = [
        add(project, f"about to {verb} with {tool}", f"Run {tool}-{verb}") for tool in TOOLS for verb in ("up", "go")
    ]
    project.cli("approve", *ids, "--as", "rule")
    turns = [run(command), say("Here.")] if command else [say("observing the session...")]
    size, session = added(claude, plugin, [f"/ai-session-watch {argument}"], turns)
    assert not session.permission_prompts
    assert not session.model_saw("No such option")
    print(f"{size:,} characters")
    assert 1_000 < size <= 5_000


@pytest.mark.parametrize("has_work", [False, True], ids=["a new conversation", "one that is reviewed too"])
def test_an_audit_a_review_of_sixty_sessions_and_five_approvals(claude, plugin, project, has_work):
    project.write("CLAUDE.md", "".join(f"- Never run {tool} clean by hand.\n" for tool in TOOLS[:12]))
    for number in range(60):
        session, tool = Session(project, days_ago=number // 3), TOOLS[number % len(TOOLS)]
        session.run(f"{TOOLS[number % 8]} clean --all")
        session.correction(f"No, don't run {tool} build here, use the {tool} task.", f"{tool} build --release")

    def send_rules(request):
        found = re.findall(r"^(r\w{8}) Never run (\w+)", texts(request["messages"]), re.MULTILINE)
        data = json.dumps({"verdicts": [verdict([anchor], tool, "clean") for anchor, tool in found]})
        return run(f"review apply --data '{data}'")

    def send_own(request):
        brief = texts(request["messages"][-2:])
        assert "don't run" not in brief
        anchor = re.search(r"\b(m[0-9a-f]{6})\b.*whole cents", brief)[1]
        return run(f"review apply --data '{json.dumps({'verdicts': [new(anchor)]})}'")

    def judge_sessions(request):
        brief = project.cli("learn", "--dry-run", "--json").json["briefs"][0]
        rows = [*brief["candidates"], *brief["prompts"]]
        cited = {tool: [row.get("group", row["anchor"]) for row in rows if tool in row["excerpt"]] for tool in TOOLS}
        return call("StructuredOutput", verdicts=[verdict(cited[tool], tool, "build") for tool in TOOLS if cited[tool]])

    def approve(request):
        waiting = re.findall(r"^  (c\w{8})  ", texts(request["messages"][-2:]), re.MULTILINE)
        return run(f"approve {' '.join(waiting[:5])}")

    task = "Run `sessionwatch review guide --rules` and follow it. Reply in one line."
    turns = [call("Agent", description="Audit", prompt=task, run_in_background=False)]
    turns += [run("review guide --rules"), run("review prepare --rules"), send_rules, say("Audited.")]
    turns += [run("audit"), say("Eight rules seem to be broken.")]
    prompts = ["/ai-session-watch --audit", "/ai-session-watch --review", "Yes"]
    if has_work:
        prompts.insert(1, "Money amounts belong in whole cents")
        turns += [say("Noted."), run("review guide"), run("review prepare --current"), send_own]
    turns += [run("learn --estimate"), say("Review the others?")]
    turns += [run("learn --yes"), judge_sessions, call("StructuredOutput", verdicts=[]), approve, say("Approved.")]
    size, session = added(claude, plugin, prompts, turns)

    asked = [prompt["input"]["command"].split()[1] for prompt in session.permission_prompts]
    assert asked == ["learn", "approve"]
    assert [lesson["status"] for lesson in lessons(project).values()].count("approved") == 5
    assert project.cli("learn", "--estimate", "--json").json["sessions"] <= 1  # this conversation went on
    assert "8 rules seem to have been broken" in texts(session.requests[-1])
    assert ("A needless stop" in texts(session.requests[-1])) == has_work
    print(f"{size:,} characters")
    assert size <= 40_000
