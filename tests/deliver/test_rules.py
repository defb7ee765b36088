"""Conventions as rules: each reaches every agent, once, and only where it applies."""

import pytest
import yaml

from sessionwatch.core.project import Project
from sessionwatch.deliver.reach import context_cost
from sessionwatch.lessons.store import load_store
from support.agents import Codex, Copilot
from support.claude import call, say, texts
from support.reviews import add, learn, lessons

NO_PIP = {"as": "check", "checks": [{"at": "command", "match": ["pip install"], "then": "deny"}]}
GUARD = {"as": "guard", "paths": ["gen/**"]}


def forms(project, lesson):
    return load_store(Project(project.root)).require(lesson).forms


def store_rules(project, count, action):
    rules = [
        {"id": f"c{n}", "trigger": f"case {n}", "action": action, "status": "approved", "deliveries": [{"as": "rule"}]}
        for n in range(count)
    ]
    project.write(project.store, yaml.dump({"schemaVersion": "2.0", "corrections": rules}))


@pytest.fixture
def two_rules(project):
    project.write("AGENTS.md", "# Agents\n\nOWN-TEXT\n")
    project.cli("approve", add(project, "writing HTML", "Write <!-- and follow EVERY-TEXT"), "--as=rule")
    project.cli("approve", add(project, "writing handlers", "Follow PATH-TEXT"), "--as=rule", "--path=api/**")


@pytest.mark.parametrize(
    ("suggested", "flags", "delivered"),
    [
        (NO_PIP, [], ["rule", "check"]),
        (GUARD, [], ["rule", "guard"]),
        (NO_PIP, ["--as=check"], ["check"]),
        (GUARD, ["--ask"], ["guard"]),
        (GUARD, ["--path=out/**"], ["guard"]),
    ],
)
def test_a_suggested_check_comes_with_its_rule_unless_flags_name_the_set(project, suggested, flags, delivered):
    lesson = learn(project, delivery=suggested)
    project.cli("approve", lesson, *flags)
    project.cli("approve", lesson)
    assert forms(project, lesson) == delivered


def test_a_full_budget_does_not_cost_the_check(project):
    store_rules(project, 24, "word " * 98)
    lesson = learn(project, delivery=NO_PIP)
    assert "comes without one" in project.cli("approve", lesson).stderr
    assert forms(project, lesson) == ["check"]


def test_past_the_budget_only_what_would_take_more_room_is_refused(project):
    store_rules(project, 26, "word " * 98)  # as after a merge of two branches that each kept to it
    project.cli("edit", "c0", "--action", "Be brief")
    project.cli("approve", "c1", "--as=rule", "--as=guard", "--command=npm i")
    assert forms(project, "c1") == ["rule", "guard"]
    assert "budget" in project.cli("edit", "c0", "--action", "Be very brief", code=1).stderr
    project.write(project.store, project.store.read_text().replace("Be brief", "Be very brief"))
    assert "budget" in project.cli("approve", "c0", code=1).stderr


def test_auto_approve_delivers_no_chore(project):
    project.configure(auto_approve=True)
    chore = {"at": "edit", "match": ["*.py"], "then": "run", "run": "ruff format {files}"}
    lesson = learn(project, delivery={"as": "check", "checks": [chore]})
    assert (forms(project, lesson), lessons(project)[lesson]["suggestedChecks"]) == (["rule"], [chore])


@pytest.mark.slow
def test_fifty_conventions_fit_in_the_rules_and_in_what_codex_reads(project):
    project.write("AGENTS.md", "A line of guidance.\n" * 800)
    action = "Keep to the convention of this project. " * 5
    store_rules(project, 49, action)
    assert project.cli("approve", add(project, "naming", action), "--as=rule").stderr == ""
    assert len(list(project.root.glob(".claude/rules/*.md"))) == 50
    assert project.read("AGENTS.md")[: 32 * 1024].count(action.strip()) == 50


@pytest.mark.client
@pytest.mark.parametrize("claude_md", ["none", "import", "link", "apart"])
def test_claude_code_reads_a_rule_once_and_only_where_it_applies(claude, project, two_rules, claude_md):
    if claude_md == "link":
        (project.root / "CLAUDE.md").symlink_to("AGENTS.md")
    elif claude_md != "none":
        project.write("CLAUDE.md", "@AGENTS.md\n" if claude_md == "import" else "OWN-TEXT\n")
    run = claude.session(["Look"], [call("Read", file_path=str(project.write("api/orders.py", "pass\n"))), say("ok")])
    counts = [[texts(request).count(f"{each}-TEXT") for each in ("OWN", "EVERY", "PATH")] for request in run.requests]
    assert counts == [[1, 1, 0], [1, 1, 1]]


@pytest.mark.client
@pytest.mark.parametrize("agent", [Codex, Copilot])
def test_other_agents_read_the_rules_in_agents_md(project, two_rules, offline, agent):
    for rule in project.root.glob(".claude/rules/*.md"):
        rule.unlink()
    run = agent(project).session("Look")
    assert run.model_saw("follow EVERY-TEXT")
    assert run.model_saw("Follow PATH-TEXT. (For `api/**`.)")


def test_a_line_that_a_person_adds_to_the_block_is_not_hidden_from_claude_code(project, two_rules):
    project.write("AGENTS.md", project.read("AGENTS.md").replace("\n-->\n", "\n- Mine.\n-->\n"))
    project.cli("sync")
    assert "\n-->\n- Mine.\n<!-- sessionwatch:end" in project.read("AGENTS.md")


def test_the_cost_in_context(project):
    always, scoped, guarded = add(project, "naming", "Be brief"), add(project, "routing", "Be flat"), add(project)
    project.cli("approve", always, "--as=rule")
    project.cli("approve", scoped, "--as=rule", "--path=api/**")
    project.cli("approve", guarded, "--command=npm i")
    cost = context_cost(load_store(Project(project.root)))
    assert cost.by_lesson == {always: len("When naming: Be brief."), scoped: 0, guarded: 0}
    assert cost.on_demand == len("When routing: Be flat.When adding a dependency: Run pnpm add, not npm install.")
