"""A brief shows the project's scripts, git hooks and folders, so that checks name real ones."""

import json

import pytest

from support.sessions import Session

PRE_COMMIT = "repos:\n- repo: https://example.com/ruff\n  rev: v1\n  hooks:\n  - {id: ruff, stages: [pre-push]}\n"
AGENT_HOOK = '{"hooks": {"PostToolUse": [{"matcher": "Edit", "hooks": [{"type": "command", "command": "make fmt"}]}]}}'


def layout(project):
    project.write("CLAUDE.md", "Keep it tidy.\n")
    return project.cli("review", "prepare", "--rules", "--json").json["layout"]


@pytest.mark.parametrize(
    ("name", "text", "part", "shown"),
    [
        ("package.json", '{"scripts": {"fmt": "prettier -w ."}}', "scripts", "package.json fmt: prettier -w ."),
        ("Makefile", "A := 1\n.PHONY: ci\nci: lint ## All\n\tpytest -q\n", "scripts", "make ci: lint pytest -q"),
        ("justfile", "gen target:\n    buf generate\n", "scripts", "just gen: buf generate"),
        (
            "mise.toml",
            '[tasks.fmt]\ndescription = "Tidy"\nrun = "gofmt -w ."\n',
            "scripts",
            "mise.toml fmt: gofmt -w .",
        ),
        ("Taskfile.yml", "tasks:\n  lint: {cmds: [go vet]}\n", "scripts", "Taskfile.yml lint: go vet"),
        (".husky/pre-push", "#!/bin/sh\nnpm test\n", "hooks", "pre-push: npm test"),
        ("lefthook.yml", "pre-push:\n  commands:\n    a: {run: go test}\n", "hooks", "lefthook.yml pre-push: go test"),
        (".pre-commit-config.yaml", PRE_COMMIT, "hooks", ".pre-commit-config.yaml repos: ruff, pre-push"),
        ("package.json", '{"lint-staged": {"*.ts": "eslint"}}', "hooks", "lint-staged *.ts: eslint"),
        (".claude/settings.json", AGENT_HOOK, "hooks", "hooks PostToolUse: Edit, make fmt"),
    ],
)
def test_where_projects_keep_their_commands(project, name, text, part, shown):
    project.write(name, text)
    assert layout(project)[part] == shown


def test_a_review_sees_which_slash_commands_the_team_has_already(project):
    for name in ("commands/ship.md", "skills/deploy/SKILL.md", "skills/deploy/notes.md", "skills/learned-a/SKILL.md"):
        project.write(f".claude/{name}", "Do it.\n")
    project.commit()
    project.write(".claude/commands/mine.md", "Do it.\n")
    assert layout(project)["scripts"] == "/deploy exists; /ship exists"


def test_a_review_sees_the_hooks_that_git_is_set_to_run(project):
    project.write("tools/hooks/pre-push", "make check\n")
    project.git("config", "core.hooksPath", "tools/hooks")
    Session(project).correction()
    assert "without being asked: pre-push: make check" in project.cli("review", "prepare").stdout


def test_a_personal_hook_shows_only_its_commands_first_words_and_a_personal_script_nothing(project):
    project.write(".git/hooks/pre-push", "# zanzibar\nmake test --host=zanzibar\n").chmod(0o755)
    project.write(".gitignore", "justfile\n")
    project.write("justfile", "zanzibar:\n    true\n")
    assert layout(project) == {"hooks": "pre-push (on this machine): make test"}


@pytest.mark.parametrize("name", ["package.json", "mise.toml", "lefthook.yml"])
def test_a_broken_file_costs_only_its_own_commands(project, name):
    project.write(name, "{[")
    project.write("Makefile", "ci:\n")
    assert layout(project) == {"scripts": "make ci:"}


def test_a_large_folder_crowds_out_no_other_and_many_scripts_all_keep_their_names(project):
    for number in range(150):
        for name in ("a", "b"):
            project.write(f"packages/p{number}/src/{name}.ts", "")
    project.write("migrations/001.sql", "")
    scripts = {f"task{number}": "node tools/run.js " * 20 for number in range(40)}
    project.write("package.json", json.dumps({"scripts": scripts}))
    project.commit()
    shown = layout(project)
    assert "migrations/ (1 .sql)" in shown["folders"]
    assert [name for name in scripts if f"{name}:" not in shown["scripts"]] == []
    assert len(json.dumps(shown)) < 7_500


@pytest.mark.parametrize("name", ["Makefile", ".husky/pre-push", ".claude/rules/big.md", ".claude/commands/ship.md"])
def test_a_file_that_cannot_be_read_stops_no_brief(project, monkeypatch, name):
    monkeypatch.setattr("sessionwatch.core.text.MAX_FILE_BYTES", 100_000)
    project.write(name, "x" * 100_001)
    project.write("CLAUDE.md", "Keep it tidy.\n")
    session = Session(project)
    session.call("Skill", {"skill": "ship"})
    session.correction()
    assert "Keep it tidy." in project.cli("review", "prepare", "--rules").stdout
    assert "skill ship" in project.cli("review", "prepare").stdout
