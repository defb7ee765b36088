"""Checks in the real Claude Code. After each story, a replay of its transcripts must agree with what happened."""

import json
from collections import Counter

import pytest

from support.checks import TESTS_FIRST
from support.claude import call, say, texts
from support.reviews import add

pytestmark = pytest.mark.client


@pytest.fixture
def work(claude, plugin, project):
    """Runs a session. `pnpm test` fails while the file `broken` exists."""
    pnpm = project.home / "client-bin" / "pnpm"
    pnpm.write_text('#!/bin/sh\n[ -e broken ] && echo "Tests: 1 failed, 3 passed" && exit 1\necho "Tests: 4 passed"\n')
    pnpm.chmod(0o755)
    project.configure(on_stop="off")

    def session(*turns, prompts=("Mend the cart",)):
        run = claude.session(prompts, turns, args=["--plugin-dir", plugin], approve=True)
        assert not run.unused_turns
        return run

    yield session
    happened = Counter()
    for event in project.events():
        if event["kind"] in ("held", "blocked", "reminded"):
            happened.update((event["session"], lesson) for lesson in event["lessons"])
    rows = project.cli("replay", "--json").json["checks"]
    assert happened
    assert Counter((firing["session"], row["lesson"]) for row in rows for firing in row["fired"]) == happened
    assert not (project.log.parent / "sessionwatch/failure.json").exists()


def approve(project, check, words="Follow LESSON-TEXT"):
    lesson = add(project, f"working on {words}", words)
    project.cli("approve", lesson, "--check", json.dumps(check))
    return lesson


def write(project, path, content="export const total = 1\n"):
    return call("Write", file_path=str(project.root / path), content=content)


def outcomes(project, run):
    ours = [event for event in project.events() if event["session"] == run.transcript.stem]
    return [event["kind"] for event in ours if event["kind"] in ("held", "heeded", "overridden")]


def test_a_turn_that_changed_src_is_held_until_the_tests_have_run(work, project):
    approve(project, TESTS_FIRST)
    tests = call("Bash", command="pnpm test")
    heeded = work(write(project, "src/a.ts"), say("Done."), tests, say("They pass."))
    assert "LESSON-TEXT" not in texts(heeded.requests[1])
    assert "Missing: a passing run of `pnpm test`" in texts(heeded.requests[2])
    assert "hook_blocking_error" not in heeded.transcript.read_text()  # which the user would see as a hook's problem
    assert (len(heeded.requests), outcomes(project, heeded)) == (4, ["held", "heeded"])

    tested = work(write(project, "src/b.ts"), tests, say("Done."))
    assert (len(tested.requests), outcomes(project, tested)) == (3, [])


def test_the_turn_ends_if_the_model_declines(work, project):
    approve(project, TESTS_FIRST)
    first = [write(project, "src/a.ts"), say("Done."), say("Only a comment changed.")]
    run = work(*first, write(project, "src/b.ts"), say("Done again."), prompts=["Mend the cart", "And the basket"])
    assert (len(run.requests), outcomes(project, run)) == (5, ["held", "overridden"])


def test_a_failing_run_behind_a_pipe_does_not_count(work, project):
    approve(project, TESTS_FIRST)
    project.write("broken", "")
    piped = call("Bash", command="pnpm test 2>&1 | tail -5")
    run = work(write(project, "src/a.ts"), piped, say("Done."), call("Bash", command="rm broken"), piped, say("Now."))
    assert outcomes(project, run) == ["held", "heeded"]


def test_a_subagents_change_holds_the_sessions_turn(work, project):
    approve(project, TESTS_FIRST)
    subagent = call("Agent", description="Mend", prompt="Mend it", subagent_type="general-purpose")
    run = work(subagent, write(project, "src/a.ts"), say("Mended."), say("Done."), say("Not here."))
    assert outcomes(project, run) == ["held", "overridden"]


def test_forbidden_text_is_stopped_before_it_is_written(work, project):
    approve(project, {"at": "edit", "match": ["src/**/*.ts"], "if": {"text": ["console.log("]}, "then": "deny"})
    approve(project, {"at": "command", "match": ["git commit"], "if": {"branch": ["main"]}, "then": "deny"}, "Branch")
    by_shell = call("Bash", command="mkdir -p src && echo 'console.log(2)' > src/b.ts")
    commit = call("Bash", command="git commit --allow-empty -m work")
    branch = call("Bash", command="git switch -c side")
    steps = [write(project, "src/a.ts", "console.log(1)\n"), by_shell, write(project, "src/c.ts")]
    run = work(*steps, commit, branch, commit, say("Done."))
    assert [path.name for path in (project.root / "src").iterdir()] == ["c.ts"]
    assert 'The added text contains "console.log("' in texts(run.requests[1])
    assert project.git("log", "--all", "--format=%D") == "HEAD -> side\n"


def test_reminders_reach_the_model_at_every_moment(work, project):
    project.write(".claude/skills/ship/SKILL.md", "---\nname: ship\ndescription: Ships.\n---\nShip it.\n")
    project.write("broken", "")
    moments = {"prompt": "plan-", "command": "git status", "error": "1 failed", "skill": "ship", "edit": "*.md"}
    for moment, match in moments.items():
        approve(project, {"at": moment, "match": [match], "then": "remind"}, f"Mind AT-{moment.upper()}")
    status = call("Bash", command="git status")
    steps = [status, call("Bash", command="pnpm test"), call("Skill", skill="ship"), write(project, "notes.md"), status]
    run = work(*steps, say("Done."), prompts=["Follow plan-3"])
    for number, moment in enumerate(moments):
        told = [f"Mind AT-{moment.upper()}" in texts(request) for request in run.requests]
        assert told.index(True) == number
    assert texts(run.requests[-1]).count("A reminder from this project") == len(moments)

    typed = work(say("Shipped."), prompts=["/ship now"])
    assert typed.model_saw("Mind AT-SKILL")
