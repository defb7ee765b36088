"""Checks in the real Codex, Copilot CLI and Gemini CLI, as far as each supports them."""

import json

import pytest

from support import agents
from support.claude import texts

pytestmark = pytest.mark.client

TEST_FIRST = {"at": "finish", "if": {"changed": ["src/**"]}, "unless": {"passed": ["check.sh"]}, "then": "hold"}


@pytest.fixture(params=agents.AGENTS)
def agent(request, project, offline):
    project.write("check.sh", '#!/bin/sh\n[ -n "$APP_ENV" ] || { echo "error: APP_ENV is not set"; exit 3; }\n').chmod(
        0o755
    )
    project.write("src/cart.js", "one\n")
    project.write("db/001.sql", "")
    project.write(".agents/skills/ship/SKILL.md", "---\nname: ship\ndescription: Ships it\n---\nShip it.\n")
    project.configure(on_stop="off")
    with agents.started(request.param, project) as started:
        started.install()
        yield started


def approve(project, action, check):
    project.cli("add", "--trigger", "Working in this project", "--action", action)
    lesson = next(each for each in project.cli("list", "--json").json["lessons"] if each["action"] == action)
    project.cli("approve", lesson["id"], "--check", json.dumps(check))


def replayed(project):
    """How often each check would have spoken, by its moment."""
    return sorted((each["check"]["at"], len(each["fired"])) for each in project.cli("replay", "--json").json["checks"])


def test_a_turn_is_held_once_and_only_while_the_step_is_missing(project, agent):
    approve(project, "Run the checks before you finish", TEST_FIRST)
    edit = agent.replace("src/cart.js", "one", "two")
    declined = agent.session("Edit", [edit, agent.shell("./check.sh"), "Done.", "They cannot run here.", "Unused."])
    assert declined.unused_turns == ["Unused."]
    assert "Run the checks before you finish" in texts(declined.requests[-1])

    edit = agent.replace("src/cart.js", "two", "three")
    tested = agent.session("Edit", [edit, agent.shell("APP_ENV=test ./check.sh"), "Done.", "Unused."])
    assert tested.unused_turns == ["Unused."]
    assert not tested.model_saw("Run the checks before you finish")
    assert replayed(project) == [("finish", 1)]


def test_each_moment_reaches_the_model(project, agent):
    checks = {
        "Plans go in the tracker": {"at": "prompt", "match": ["roadmap"], "then": "remind"},
        "Use the logger": {"at": "edit", "match": ["src/**"], "if": {"text": ["console.log("]}, "then": "deny"},
        "Add a new migration": {"at": "edit", "match": ["db/**"], "unless": {"new": True}, "then": "deny"},
        "Set APP_ENV first": {"at": "error", "match": ["APP_ENV is not set"], "then": "remind"},
        "Keep markers out of git": {"at": "command", "match": ["touch"], "then": "remind"},
        "Give numbers, not guesses": {"at": "finish", "if": {"text": ["probably"]}, "then": "hold"},
    }
    turns = [agent.replace("src/cart.js", "one", "console.log(1)"), agent.write("db/002.sql")]
    turns += [agent.shell("./check.sh"), agent.shell("touch marker")]
    if agent.name != "codex":  # it tells no hook of a skill
        checks["Tag before shipping"] = {"at": "skill", "match": ["ship"], "then": "remind"}
        turns.append(agent.skill("ship"))
    for action, check in checks.items():
        approve(project, action, check)
    run = agent.session("Follow the roadmap", [*turns, "It probably works.", "3 of 3 pass.", "Unused."])
    assert [action for action in checks if not run.model_saw(action)] == ["Add a new migration"]
    assert run.unused_turns == ["Unused."]
    assert (project.read("src/cart.js"), project.read("db/002.sql").strip()) == ("one\n", "x")
    assert (project.root / "marker").exists()
    assert sum(count for _, count in replayed(project)) == len(checks) - 1
