"""Checks in the real Claude Code. After each story, a replay of its transcripts must agree with what happened."""

import json
from collections import Counter

import pytest

from support.checks import TESTS_FIRST
from support.claude import call, say, texts
from support.reviews import add

pytestmark = pytest.mark.client


@pytest.fixture
def live(claude, plugin, project):
    """Runs a session. `pnpm test` fails while the file `broken` exists."""
    pnpm = project.home / "client-bin" / "pnpm"
    pnpm.write_text('#!/bin/sh\n[ -e broken ] && echo "Tests: 1 failed, 3 passed" && exit 1\necho "Tests: 4 passed"\n')
    pnpm.chmod(0o755)
    project.configure(on_stop="off")

    def session(*turns, prompts=("Mend the cart",), args=()):
        run = claude.session(prompts, turns, args=["--plugin-dir", plugin, *args], approve=True)
        assert not run.unused_turns
        return run

    yield session
    assert not (project.log.parent / "sessionwatch/failure.json").exists()


@pytest.fixture
def work(live, project):
    """Runs sessions that a replay needs no git to follow."""
    yield live
    happened = Counter()
    for event in project.events():
        if event["kind"] in ("held", "blocked", "reminded"):
            happened.update((event["session"], lesson) for lesson in event["lessons"])
    rows = project.cli("replay", "--json").json["checks"]
    assert happened
    assert Counter((firing["session"], row["lesson"]) for row in rows for firing in row["fired"]) == happened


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
    run = work(
        *first,
        write(project, "src/b.ts"),
        say("Done again."),
        say("Nor here."),
        prompts=["Mend the cart", "And the basket"],
    )
    assert (len(run.requests), outcomes(project, run)) == (6, ["held", "overridden"] * 2)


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


def test_a_whole_batch_is_held_and_its_retry_lands(live, project):
    approve(project, {"at": "edit", "match": ["*.js"], "if": {"text": ["console.log("]}, "then": "hold"})
    writes = [write(project, name, "console.log(1)\n") for name in ("a.js", "b.js", "a.js")]
    batch = {"content": [block for each in writes for block in each["content"]]}
    run = live(batch, lambda _: None if list(project.root.glob("*.js")) else writes[1], say("Done."))
    assert [path.name for path in project.root.glob("*.js")] == ["b.js"]
    assert outcomes(project, run) == ["held", "held", "overridden", "heeded"]


def test_what_a_script_made_is_the_sessions_work_and_its_forks(live, project):
    project.write("db/migrations/001.sql", "old\n")
    project.commit()
    approve(project, {"at": "edit", "match": ["db/migrations/"], "unless": {"new": True}, "then": "deny"}, "Migrate")
    approve(project, {**TESTS_FIRST, "at": "command", "match": ["make deploy"], "if": {"changed": ["db/**"]}})
    generate = call("Bash", command="python3 -c \"open('db/migrations/002.sql', 'w').write('new')\"")
    parent = live(generate, call("Bash", command="echo a >> db/migrations/002.sql"), say("Done."))
    steps = [call("Bash", command=f"echo b >> db/migrations/{name}.sql") for name in ("002", "001")]
    resume = ["--resume", parent.transcript.stem, "--fork-session"]
    fork = live(call("Bash", command="make deploy"), *steps, say("Done."), args=resume)
    assert [path.read_text() for path in sorted(project.root.glob("db/migrations/*"))] == ["old\n", "newa\nb\n"]
    assert (fork.transcript != parent.transcript, outcomes(project, fork)) == (True, ["held"])


@pytest.mark.parametrize(("is_broken", "logged"), [(False, []), (True, ["held", "overridden"])])
def test_a_turn_is_judged_once_its_tests_in_the_background_have_ended(live, project, is_broken, logged):
    project.commit()
    approve(project, TESTS_FIRST)
    if is_broken:
        project.write("broken", "")
    tests = call("Bash", command="while [ ! -e ../go ]; do sleep 0.1; done; pnpm test", run_in_background=True)

    def let_them_end(_):
        (project.home / "go").touch()
        return call("Bash", command="sleep 2")

    steps = [write(project, "src/a.ts"), tests, say("They are running."), let_them_end, say("They have ended.")]
    run = live(*steps, prompts=["Mend the cart", "Wait for them"])
    assert "LESSON-TEXT" not in texts(run.requests[4])
    assert outcomes(project, run) == logged
