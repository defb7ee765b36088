"""Checks as a delivery."""

import json
import shlex

import pytest
import yaml

from sessionwatch.core.project import Project
from sessionwatch.deliver.steps import step_up
from sessionwatch.lessons.store import load_store
from support.reviews import add, apply, corrected, learn, lessons, new
from support.sessions import Session

CHECKS = ".ai-engineering/observations/checks.json"
NO_PIP = {"at": "command", "match": ["pip install"], "then": "deny"}
REMINDER = {"at": "command", "match": ["pip install"], "then": "remind"}
NO_PIP_IN_WORDS = "Stop the agent whenever it runs `pip install`."


def check(value):
    return f"--check={json.dumps(value)}"


def compiled(project):
    return [entry["check"] for entry in json.loads(project.read(CHECKS))["checks"]]


def suggesting(*checks):
    return {"as": "check", "checks": list(checks)}


@pytest.mark.parametrize(
    "written",
    [
        json.dumps(NO_PIP),
        json.dumps([NO_PIP, NO_PIP]),
        yaml.dump(NO_PIP),
        "{at: command, match: [pip install], then: deny}",
    ],
)
def test_an_approved_check_acts_until_it_is_retired(project, written):
    lesson = add(project)
    project.cli("approve", lesson, "--check", written)
    assert compiled(project) == [NO_PIP]
    assert "deliveries" not in lessons(project)[lesson]
    assert "deny" in str(project.hook("PreToolUse", tool_name="Bash", tool_input={"command": "pip install x"}))
    project.cli("validate")
    project.cli("retire", lesson)
    assert CHECKS not in project.files()
    assert "checks" not in lessons(project)[lesson]


def test_an_approval_names_the_whole_set(project):
    lesson = add(project)
    assert "as rule and check" in project.cli("approve", lesson, "--as=rule", check(NO_PIP)).stdout
    project.cli("approve", lesson)
    assert compiled(project) == [NO_PIP]
    assert "checksApprovedAt" not in lessons(project)[lesson]

    shown = project.cli("approve", lesson, check(REMINDER)).stdout
    assert f"It ends its present check: {NO_PIP_IN_WORDS}" in shown
    assert (compiled(project), "checksApprovedAt" in lessons(project)[lesson]) == ([REMINDER], True)
    assert not [name for name in project.files() if "learned-" in name]
    project.cli("approve", lesson, "--as=rule")
    assert CHECKS not in project.files()


@pytest.mark.parametrize(
    ("written", "told"),
    [
        ("{at: finsh, then: hold}", "Did you mean finish?"),
        ("{at: prompt, match: [x], then: deny}", "`then`: a check at `prompt` cannot deny"),
        ("{at: edit, match: [a], unles: {new: true}, then: deny}", "Did you mean unless?"),
        ("{at: edit, match: [*.ts]", "is not valid YAML"),
        ("", "is not an object"),
        ("[]", "is not an object"),
        ("{at: prompt, match: [ana@shop.io], then: remind}", "e-mail address"),
        ("{at: command, match: [rm /Users/ana/x], then: deny}", "home folder"),
    ],
)
def test_a_bad_check_is_refused_with_its_place_and_remedy(project, written, told):
    lesson = add(project)
    assert told in project.cli("approve", lesson, "--check", written, code=1).stderr
    assert lessons(project)[lesson]["status"] == "observed"


def test_as_check_needs_one(project):
    assert "--check CHECK" in project.cli("approve", add(project), "--as=check", code=2).stderr


@pytest.mark.slow
def test_every_view_says_a_check_in_words(project):
    lesson = learn(project, times=3, delivery=suggesting(NO_PIP))
    views = [["list"], ["list", "--waiting"], ["approve"], ["show", lesson], ["approve", lesson, "--dry-run"]]
    for command in [*views, ["approve", lesson], ["list"], ["show", lesson]]:
        shown = project.cli(*command).stdout
        assert NO_PIP_IN_WORDS in shown, command
        assert ("then" in shown) == (command[0] == "show"), command  # which also gives the JSON, to narrow it from


def test_the_question_has_the_words_the_delivery_and_the_count(project):
    lesson = learn(project, times=3, delivery=suggesting(NO_PIP))
    Session(project).run("ls")
    before = project.files()
    assert project.cli("approve", lesson, "--dry-run", "--json").json["question"].split("\n") == [
        f"Approve this lesson ({lesson})?",
        '"When adding a Python dependency: Run uv add, not pip install."',
        "As a rule: The agent reads it in every session.",
        f"As a check: {NO_PIP_IN_WORDS}",
        "It would have spoken in 3 of 4 past sessions, and in time in 3 of the 3 that it was learned from.",
    ]
    assert project.files() == before


@pytest.mark.slow
def test_the_question_shows_all_that_a_skill_would_say(project):
    details = ["--title=TITLE-TEXT", "--step=STEP-TEXT", "--verify=VERIFY-TEXT", "--pattern=PATTERN-TEXT"]
    lesson = add(project, "releasing", "Tag first", *details)
    assert project.cli("approve", lesson, "--dry-run", "--json").json["question"].count("-TEXT") == 4


@pytest.mark.parametrize(
    ("flags", "warning"),
    [
        ([check({**NO_PIP, "match": ["conda install"]})], "misses its own evidence"),
        (["--command", "git commit -m *Co-Authored-By*"], "*"),
        ([check({**NO_PIP, "match": ["make"]})], "would stop most sessions"),
    ],
)
def test_a_doubtful_check_or_guard_gets_a_warning_and_no_refusal(project, flags, warning):
    lesson = learn(project)
    for _ in range(3):
        Session(project).run("make")
    assert warning in project.cli("approve", lesson, *flags, "--dry-run", "--json").json["question"]
    assert warning in project.cli("approve", lesson, *flags).stderr
    assert warning in str(project.cli("approve", lesson, *flags, "--json").json["warnings"])


def test_combine_keeps_the_checks_of_both(project):
    one, other = add(project), add(project, "installing", "Never use pip")
    project.cli("approve", one, check(REMINDER))
    project.cli("approve", other, check(NO_PIP))
    project.cli("combine", one, other)
    assert compiled(project) == [REMINDER, NO_PIP]


@pytest.mark.parametrize(("suggested", "delivered"), [(NO_PIP, set()), (REMINDER, {"checks"})])
def test_auto_approve_delivers_nothing_that_stops_the_agent(project, suggested, delivered):
    project.configure(auto_approve=True)
    lesson = learn(project, delivery=suggesting(suggested))
    assert {"deliveries", "checks"} & set(lessons(project)[lesson]) == {"deliveries", *delivered}


@pytest.mark.parametrize(
    ("existing", "named"), [(".claude/skills/ship/SKILL.md", "ship"), (".claude/commands/ship.md", "/ship")]
)
def test_a_lesson_about_an_existing_skill_becomes_a_reminder_there(project, existing, named):
    project.write(existing, "---\nname: ship\ndescription: Ship it\n---\n")
    lesson = apply(project, new(*corrected(project), relatedSkill=named))["new"][0]
    project.cli("approve", lesson)
    assert compiled(project) == [{"at": "skill", "match": ["ship"], "then": "remind"}]
    assert not [name for name in project.files() if "learned-" in name]
    assert "may contradict" in project.cli("approve", lesson, "--as=skill").stderr


def test_a_skill_that_does_not_exist_gets_no_reminder(project):
    assert "as skill:" in project.cli("approve", learn(project, relatedSkill="ship")).stdout


def test_an_audited_rule_is_enforced_without_being_copied(project):
    rule = {
        "id": "c1",
        "trigger": "installing",
        "action": "Use uv",
        "writtenRule": {"file": "CLAUDE.md", "digest": "0"},
    }
    project.write("AGENTS.md", "# Agents\n")
    project.write(project.store, yaml.dump({"corrections": [rule]}))
    assert "written in CLAUDE.md already" in project.cli("approve", "c1", code=2).stderr
    project.write(project.store, yaml.dump({"corrections": [{**rule, "suggestedChecks": [NO_PIP]}]}))
    assert project.cli("approve", "c1", "--json").json["written"] == [
        CHECKS,
        ".ai-engineering/observations/observations.yml",
    ]
    for command in (["list"], ["show", "c1"], ["approve", "c1", "--dry-run"]):
        assert "changed or removed" in project.cli(*command).stderr, command
    assert "second copy" in project.cli("approve", "c1", "--as=rule", "--dry-run").stderr


def climb(project, lesson):
    """Run the next step's command, and return it."""
    step = step_up(load_store(Project(project.root)).require(lesson))
    if step is None:
        return None
    words = shlex.split(step.command)[1:]
    project.cli(*(json.dumps(REMINDER) if word == "CHECK" else word for word in words))
    return " ".join(words[2:])


@pytest.mark.slow
def test_stepping_up_keeps_what_it_has_and_ends_in_a_check(project):
    lesson = add(project)
    project.cli("approve", lesson)
    assert climb(project, lesson) == "--as skill --as rule"
    assert climb(project, lesson) == "--as skill --as rule --as check --check CHECK"
    assert climb(project, lesson).startswith("--as skill --as rule --as check --check {")
    assert climb(project, lesson) is None
    assert compiled(project) == [{**REMINDER, "then": "hold"}]
    assert [delivery["as"] for delivery in lessons(project)[lesson]["deliveries"]] == ["skill", "rule"]


@pytest.mark.parametrize(
    ("suggested", "approved", "step"),
    [
        (suggesting(NO_PIP), ["--as=rule"], "--as rule --as check"),
        ({"as": "guard", "commands": ["pip"]}, ["--as=rule"], "--as rule --as guard --command pip"),
        ({"as": "guard", "paths": ["gen/**"]}, ["--as=rule"], "--as rule --as guard"),
        ({"as": "rule"}, ["--command=pip", "--ask"], "--as guard --command pip"),
        ({"as": "rule"}, ["--command=git push", "--once"], "--as guard --as check --check CHECK"),
    ],
)
def test_the_next_step(project, suggested, approved, step):
    lesson = learn(project, delivery=suggested)
    project.cli("approve", lesson, *approved)
    assert climb(project, lesson) == step
    assert all("paths" not in item for item in lessons(project)[lesson]["deliveries"] if item["as"] == "rule")
