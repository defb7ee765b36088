"""Guards, checks and the log follow a session wherever it goes."""

import json

import pytest

from support.checks import RULES, TESTS_FIRST, Live, write_checks
from support.reviews import add

NOT_ON_MAIN = {"at": "command", "match": ["git commit"], "if": {"branch": ["main"]}, "then": "deny"}


def write_guard(project, text="Do not."):
    guard = {"lesson": "g0", "as": "guard", "commands": ["npm install"], "paths": ["gen/**", "vendor/**"], "text": text}
    project.write(RULES, json.dumps({"version": 1, "rules": [guard]}))


@pytest.fixture
def live(project, monkeypatch):
    """A session that began in the project's root, before anything was approved."""
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project.root))
    project.commit()
    return Live(project)


def submodule(project):
    project.git("clone", "-q", ".", "../lib")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", project.home / "lib", "vendor/lib")


def nested_repository(project):
    project.git("init", "-q", "vendor/lib")


@pytest.mark.parametrize("make", [submodule, nested_repository])
def test_inside_another_repository(project, live, make):
    make(project)
    write_guard(project)
    live.session.cwd = str(project.root / "vendor/lib")
    lines = ["npm install", "touch here.txt", f"cd {project.root} && touch gen/marker"]
    assert [*map(live.run, lines), live.write("gen/second.ts"), live.write("notes.md")] == ["deny"] * 4 + [""]
    assert len(live.logged("blocked")) == 4
    assert not (project.root / "vendor/lib/.ai-engineering").exists()


@pytest.mark.parametrize("place", [".claude/worktrees/side", "../side"])
@pytest.mark.parametrize("began_there", [False, True])
def test_in_a_worktree_that_is_older_than_the_lesson(project, live, monkeypatch, place, began_there):
    project.git("worktree", "add", "-q", "-b", "side", place)
    worktree = (project.root / place).resolve()
    write_guard(project)
    write_checks(project, TESTS_FIRST, NOT_ON_MAIN)
    if began_there:
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(worktree))
    live.session.cwd = str(worktree)
    assert [live.run("npm install"), live.write(worktree / "gen/a.ts")] == ["deny", "deny"]
    assert [live.run("git commit"), live.run(f"git -C {project.root} commit")] == ["", "deny"]
    live.write(worktree / "src/a.ts")
    assert live.finish() == "resume"
    assert live.logged("held") == ["held"]
    assert project.git("status", "--porcelain", cwd=worktree) == "?? src/\n"


def test_a_worktrees_own_version_of_a_lesson_holds_and_speaks_once(project, live, monkeypatch):
    write_guard(project, "As it was.")
    project.commit()
    project.git("worktree", "add", "-q", "../side")
    write_guard(project, "As it is now.")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project.home / "side"))
    live.session.cwd = str(project.home / "side")
    live.run("npm install")
    assert "round it: As it was. (lesson g0)\n" in live.words


def test_the_branch_is_that_of_the_place_where_the_work_is_done(project, live):
    project.git("worktree", "add", "-q", "-b", "side", "../side")
    write_checks(project, NOT_ON_MAIN, {**NOT_ON_MAIN, "at": "edit", "match": ["*.ts"]})
    assert [live.run("cd ../side && git commit"), live.write(project.home / "side/a.ts")] == ["", ""]
    assert [live.run("git commit"), live.write("a.ts")] == ["deny", "deny"]
    project.git("checkout", "-q", "--detach")
    assert live.run("git commit") == ""


@pytest.mark.slow
@pytest.mark.parametrize("began_there", [False, True])
def test_a_lesson_retired_in_a_worktree_acts_only_elsewhere(project, live, monkeypatch, began_there):
    def approve(command):
        lesson = add(project, f"about to run {command}", f"Do without {command}")
        project.cli("approve", lesson, "--as", "guard", "--command", command)
        return lesson

    retired = approve("npm install")
    project.commit()
    project.git("worktree", "add", "-q", "../side")
    side = project.home / "side"
    project.cli("retire", retired, cwd=side)
    approve("make deploy")
    assert live.run("npm install") == "deny"
    if began_there:
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(side))
    live.session.cwd = str(side)
    assert [live.run("npm install"), live.run("make deploy")] == ["", "deny"]
    project.cli("retire", retired)
    project.cli("approve", retired, "--as", "guard", "--command", "npm install")
    assert live.run("npm install") == "deny"
