"""Correct, confirm, and it is kept, in the real Claude Code."""

import sys

import pytest

from sessionwatch.core.startup import digest
from support.claude import call, say, texts
from support.machine import REPOSITORY, copy_repository
from support.reviews import add, lessons
from support.terminal import Terminal

pytestmark = pytest.mark.client

CORRECTION = "No, we never use console.log here."
ACTION = "Use `log.info`, never console.log"
NOTE = "to keep it for the team"
OFFER = call("Bash", command=f"sessionwatch remember --trigger 'logging in src' --action '{ACTION}'")


@pytest.mark.parametrize("mode", ["default", "acceptEdits", "dontAsk"])
def test_a_yes_is_in_the_next_sessions_context(claude, plugin, project, mode):
    flags = ["--plugin-dir", plugin, "--allowedTools", "Bash"]
    run = claude.session([CORRECTION], [OFFER, say("Kept.")], flags, approve=True, mode=mode)
    assert NOTE in texts(run.requests[0])
    [question] = run.permission_prompts
    assert ACTION in question["decision_reason"]
    [lesson] = lessons(project).values()
    assert [sighting["session"] for sighting in lesson["evidence"]] == [digest(run.transcript.stem)]
    assert texts(claude.session(["Add a cart"], [say("ok")], flags).requests[0]).count(ACTION) == 1


def test_a_no_stores_nothing(claude, plugin, project):
    run = claude.session([CORRECTION], [OFFER, say("Fine.")], ["--plugin-dir", plugin])
    assert len(run.permission_prompts) == 1
    assert [name for name, content in project.files().items() if b"log.info" in content] == []
    assert not claude.session(["Add a cart"], [say("ok")], ["--plugin-dir", plugin]).model_saw("log.info")


def test_where_nobody_can_answer_nothing_is_kept(claude, plugin, project):
    claude.api.turns = [OFFER]
    claude.cli("-p", CORRECTION, "--plugin-dir", plugin, "--allowedTools", "Bash")
    assert (claude.api.turns, lessons(project)) == ([], {})


def test_the_note_survives_a_resume_and_compaction_and_is_not_said_twice(claude, plugin):
    flags = ["--plugin-dir", plugin]
    session = claude.session(["Hello"], [say("Hi.")], flags).transcript.stem
    run = claude.session(["Again", "/compact", "Go on"], [say("Hi.")], [*flags, "--resume", session])
    assert [texts(request).count(NOTE) for request in (run.requests[0], run.requests[-1])] == [1, 1]


def test_a_script_and_a_subagent_get_no_note(claude, plugin):
    claude.cli("-p", "Write a commit message", "--plugin-dir", plugin)
    assert claude.api.requests
    assert NOTE not in texts(claude.api.requests)
    task = call("Agent", description="Look", prompt="SUBTASK", subagent_type="general-purpose")
    run = claude.session(["Delegate"], [task], ["--plugin-dir", plugin], approve=True)
    own = [texts(request) for request in run.requests if "Delegate" not in texts(request["messages"])]
    assert own
    assert not any(NOTE in text for text in own)


def test_the_bare_command_takes_the_note_back(claude, plugin):
    run = claude.session(["/ai-session-watch", "/compact", "Go on"], [say("ok")], ["--plugin-dir", plugin])
    assert texts(run.requests[0]).count("offer no lesson, and do not run") == 1
    assert NOTE not in texts(run.requests[-1])


def test_a_command_from_pip_beside_a_plugin_that_was_never_set_up_is_not_blind(claude, project):
    script = f'#!/bin/sh\nPYTHONPATH={REPOSITORY}/generator exec {sys.executable} -m sessionwatch "$@"\n'
    project.write(project.home / "client-bin" / "sessionwatch", script).chmod(0o755)
    both = [add(project), add(project, "writing prices", "Use whole cents")]
    turns = [call("Bash", command=f"sessionwatch approve {' '.join(both)} --as rule"), OFFER]
    run = claude.session(["Go"], turns, ["--plugin-dir", copy_repository(project.home / "plugin")], approve=True)
    approval, offer = (prompt["decision_reason"] for prompt in run.permission_prompts)
    assert all(part in approval for part in ("pnpm add", "whole cents", "in every session"))
    assert "downloads" not in offer
    assert [lesson["status"] for lesson in lessons(project).values()] == ["approved"] * 3
    assert not list(project.home.glob(".cache/sessionwatch/env-*"))


def test_a_terminal_shows_every_word_of_a_question_on_five_lessons(claude, plugin, project):
    many = [add(project, f"doing job {n}", f"Take step {n}, {'and take care ' * 15}up to END{n}") for n in range(5)]
    with Terminal(claude, "--plugin-dir", plugin) as terminal:
        terminal.wait_for("for shortcuts")
        terminal.type("Approve them", [call("Bash", command=f"sessionwatch approve {' '.join(many)} --as rule")])
        screen = terminal.wait_for("Do you want to proceed?")
        assert [n for n in range(5) if f"END{n}" not in screen] == []
        terminal.press("Enter")
        terminal.wait_until(lambda: len(list(project.root.glob(".claude/rules/*.md"))) == 5)
