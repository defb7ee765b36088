"""What a review may suggest, and what it tells the model about it."""

import json

import pytest

from sessionwatch.checks.validator import check_problems
from sessionwatch.deliver import KINDS
from sessionwatch.formats.schemas import load_schema
from support.reviews import apply, corrected, learn, lessons, new, prepare, prepare_rules
from support.sessions import Session

HOLD_PIP = {"at": "command", "match": ["pip install"], "then": "hold"}


def as_checks(*checks):
    return {"as": "check", "checks": list(checks)}


def summary(project, *verdicts, code=0):
    return project.cli("review", "apply", "--data", json.dumps({"verdicts": verdicts}), code=code)


def test_a_verdict_can_name_every_kind_of_delivery():
    delivery = load_schema("verdicts")["properties"]["verdicts"]["items"]["properties"]["delivery"]
    assert delivery["properties"]["as"]["enum"] == list(KINDS)


@pytest.mark.slow
def test_a_suggested_check_is_replayed_and_can_be_mended_and_approved(project):
    miss = {**HOLD_PIP, "match": ["pip3 download"]}
    result = apply(project, new(*corrected(project, 3), delivery=as_checks(miss)))
    (lesson,), (replay,) = result["new"], result["replays"]
    assert (replay["lesson"], replay["caught"], replay["sightings"]) == (lesson, 0, 3)
    assert "misses its own evidence" in replay["warnings"][0]

    text = summary(project, {"verdict": "reinforce", "lesson": lesson, "delivery": as_checks(HOLD_PIP)}).stdout
    assert "would have held the agent in 3 of 3 past sessions" in text
    assert '  pip install httpx  (asked: "Add httpx to the project")' in text
    assert "before the lesson came up in 3 of the 3 sessions" in text
    assert "Warning" not in text
    assert lessons(project)[lesson]["evidenceCount"] == 3

    project.cli("approve", lesson)
    assert lessons(project)[lesson]["checks"] == [HOLD_PIP]


def test_the_model_can_take_a_suggestion_back(project):
    lesson = learn(project, delivery=as_checks(HOLD_PIP))
    assert apply(project, {"verdict": "ignore", "lesson": lesson})["withdrawn"] == [lesson]
    assert "suggestedChecks" not in lessons(project)[lesson]


def test_a_malformed_check_is_refused_with_its_place_and_nothing_is_written(project):
    broken = {"at": "finish", "if": {"chnged": ["src/**"]}, "then": "deny"}
    error = summary(project, new(*corrected(project), delivery=as_checks(HOLD_PIP, broken)), code=1).stderr
    assert "verdicts[0].delivery.checks[1] is wrong at then: a check at `finish` cannot deny. Use `hold`" in error
    assert "is wrong at if.chnged: is not a condition. Did you mean changed?" in error
    assert not project.store.exists()


@pytest.mark.parametrize(
    "delivery",
    [
        {"as": "recall"},
        {"as": "guard"},
        {"as": "check"},
        {"as": "guard", "commands": ["cd"]},
        {"as": "guard", "paths": ["**"]},
        {"as": "rule", "paths": ["../elsewhere/**"]},
    ],
)
def test_what_approve_would_refuse_is_never_suggested(project, delivery):
    result = apply(project, new(*corrected(project), delivery=delivery))
    assert "was left out" in result["warnings"][0]
    assert not {"suggested", "suggestedChecks"} & set(lessons(project)[result["new"][0]])
    project.cli("approve", *result["new"])


def test_a_guard_that_only_the_replay_shows_to_stop_everything_is_dropped(project):
    session = Session(project)
    for number in range(60):
        session.run(f"make step{number}")
    result = apply(project, new(*corrected(project), delivery={"as": "guard", "commands": ["make"]}))
    assert "60 of 61 past calls" in result["warnings"][0]
    assert "suggested" not in lessons(project)[result["new"][0]]


@pytest.mark.parametrize(
    ("then", "delivered"), [("hold", "rule"), ("ask", "rule"), ("deny", "rule"), ("remind", "rule and check")]
)
def test_auto_approve_delivers_no_check_that_stops_the_agent(project, then, delivered):
    project.configure(auto_approve=True)
    text = summary(project, new(*corrected(project), delivery=as_checks({**HOLD_PIP, "then": then}))).stdout
    (lesson,) = lessons(project).values()
    assert f"Approved automatically: {lesson['id']} as {delivered}" in text
    assert ("checks" in lesson) == ("check" in delivered)


def test_a_lesson_about_an_existing_skill_becomes_a_reminder_at_that_skill(project):
    project.write(".claude/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: Deploy.\n---\nDeploy it.\n")
    lesson = learn(project, relatedSkill="deploy", skillIssue="It installs with pip", delivery={"as": "skill"})
    assert lessons(project)[lesson]["suggestedChecks"] == [{"at": "skill", "match": ["deploy"], "then": "remind"}]


def test_a_skill_that_was_active_at_one_sighting_of_three_is_not_the_lessons(project):
    session = Session(project)
    session.reply("I used pip.", attributionSkill="deploy")
    in_skill = session.prompt("No, that is wrong, leave the lock file alone.")
    prepare(project)
    (lesson,) = apply(project, new(in_skill, *corrected(project, 2)))["new"]
    assert lessons(project)[lesson]["relatedSkill"] == ""


def test_a_procedure_reaches_its_skill_with_its_steps_and_its_proof(project):
    lesson = learn(project, name="lock", steps=["Run `uv lock`", "Run `uv sync`"], verify="`uv lock --check` exits 0")
    project.cli("approve", lesson, "--as", "skill")
    skill = project.read(".claude/skills/learned-lock/SKILL.md")
    assert [skill.count(part) for part in ("Run `uv lock`", "Run `uv sync`", "`uv lock --check` exits 0")] == [1, 1, 1]


def test_a_review_ends_with_all_that_is_waiting(project):
    earlier = learn(project, times=3)
    stated = learn(project, trigger="releasing", action="Tag first", explicit=True)
    learn(project, trigger="naming a branch", action="Put the ticket number in it")
    assert apply(project)["waiting"] == [earlier, stated]
    assert summary(project).stdout.endswith(
        "Waiting for your decision: 2. Decide with `sessionwatch approve ID`.\n"
        f"  {earlier}  Run uv add, not pip install (3 sessions)\n"
        f"  {stated}  Tag first (you stated it as a rule)\n"
    )


def test_the_model_is_told_when_its_words_were_masked(project):
    result = apply(project, new(*corrected(project), diagnostic=f"cannot open {project.root}/uv.lock"))
    assert result["warnings"][0].endswith("It is stored as: cannot open uv.lock")


@pytest.mark.slow
def test_a_shortcut_is_suggested_by_name_and_only_a_person_can_start_it(project):
    lesson = learn(project, steps=["Commit", "Push"], delivery={"as": "Shortcut", "name": "pr"})
    project.cli("approve", lesson)
    assert "disable-model-invocation: true" in project.read(".claude/skills/pr/SKILL.md")


@pytest.mark.slow
def test_a_chore_is_suggested_and_replayed_but_neither_run_nor_approved_automatically(project):
    project.configure(auto_approve=True)
    Session(project).edit("src/cart.py")
    chore = {"at": "edit", "match": ["*.py"], "then": "run", "run": "touch ran"}
    result = apply(project, new(*corrected(project), delivery=as_checks(chore)))
    (lesson,) = lessons(project).values()
    assert result["replays"][0]["checks"][0]["fired_sessions"] == 1
    assert ("checks" in lesson, (project.root / "ran").exists()) == (False, False)


def test_every_check_in_the_guide_is_valid(project):
    guide = project.cli("review", "guide").stdout + project.cli("review", "guide", "--rules").stdout
    checks = [json.loads(line) for line in guide.splitlines() if line.startswith('{"at"')]
    assert {check["then"] for check in checks} >= {"run", "hold", "remind", "deny"}
    assert [problem for check in checks for problem in check_problems(check)] == []


def test_validate_judges_verdicts_as_apply_does(project):
    verdict = new("an-anchor", family="Corrections", delivery=as_checks({"at": "finish", "then": "deny"}))
    result = project.cli("validate", project.write("verdicts.json", json.dumps({"verdicts": [verdict]})), code=1)
    assert "cannot deny" in result.stdout + result.stderr
    assert "family" not in result.stdout + result.stderr


def test_a_written_rule_whose_guard_is_dropped_does_not_wait(project):
    session = Session(project)
    for number in range(60):
        session.run(f"make step{number}")
    project.write("CLAUDE.md", "- Never run make deploy.\n")
    (rule,) = prepare_rules(project)["rules"]
    result = apply(project, new(rule["anchor"], delivery={"as": "guard", "commands": ["make"]}))
    assert "was left out" in result["warnings"][0]
    assert result["waiting"] == []
