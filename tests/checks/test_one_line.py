"""A check sees what comes earlier in the line that it judges."""

import pytest

from support.checks import TESTS_FIRST, Live, write_checks

NOT_ON_MAIN = {"at": "command", "match": ["git commit"], "if": {"branch": ["main"]}, "then": "deny"}
TEST_THEN_PUSH = {**TESTS_FIRST, "at": "command", "match": ["git push"]}
CHANGESET = {**TEST_THEN_PUSH, "unless": {"changed": [".changeset/*.md"]}}


@pytest.mark.parametrize(
    ("branch", "line", "does"),
    [
        ("main", "git checkout -b cart && git commit -m x", ""),
        ("main", "git switch -q -c cart; git add . && git commit -m x", ""),
        ("main", 'git switch "$name" && git commit -m x', ""),
        ("main", "git commit -m x && git checkout -b cart", "deny"),
        ("main", "git checkout -- a && git commit -m x", "deny"),
        ("main", "git checkout README.md && git commit -m x", "deny"),
        ("main", "git checkout cart src && git commit -m x", "deny"),
        ("main", "git -C ../other switch cart && git commit -m x", "deny"),
        ("cart", "git checkout main && git commit -m x", "deny"),
    ],
)
def test_a_switch_of_branch(project, branch, line, does):
    write_checks(project, NOT_ON_MAIN)
    live = Live(project)
    live.switch(branch)
    assert live.run(line) == does


@pytest.mark.parametrize(
    ("line", "does"),
    [
        ("sed -i s/a/b/ src/a.ts && git push", "deny"),
        ("sed -i s/a/b/ src/a.ts && pnpm test && git push", ""),
        ("pnpm test && sed -i s/a/b/ src/a.ts && git push", "deny"),
        ("sed -i s/a/b/ README.md && git push", ""),
        ("git push && sed -i s/a/b/ src/a.ts", ""),
    ],
)
@pytest.mark.parametrize("has_passed", [False, True])
def test_a_change_calls_for_the_step_anew(project, has_passed, line, does):
    write_checks(project, TEST_THEN_PUSH)
    live = Live(project)
    if has_passed:
        live.edit("src/a.ts")
        live.run("pnpm test")
    assert live.run(line) == does


@pytest.mark.parametrize(("line", "does"), [("echo x > .changeset/a.md && git push", ""), ("git push", "deny")])
def test_a_change_can_be_the_step(project, line, does):
    write_checks(project, CHANGESET)
    live = Live(project)
    live.edit("src/a.ts")
    assert live.run(line) == does


@pytest.mark.parametrize(
    ("line", "output", "has_passed"),
    [
        ("pnpm test &", "", False),
        ("nohup pnpm test > /tmp/log 2>&1 & echo started", "started", False),
        ("pnpm test & wait", "3 passed", True),
        ("pnpm dev & pnpm test", "3 passed", True),
        ("! pnpm test", "", False),
        ("pnpm test --help", "Usage", False),
        ("timeout 5 pnpm test | tail", "Terminated", False),
    ],
)
def test_a_run_that_proves_nothing(project, line, output, has_passed):
    write_checks(project, TESTS_FIRST)
    live = Live(project)
    live.prompt()
    live.edit("src/a.ts")
    live.run(line, output)
    assert live.finish() == ("" if has_passed else "resume")
