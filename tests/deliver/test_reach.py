"""A person is told where a lesson will not go, and a failed approval leaves nothing behind."""

import pytest

from support.reviews import add, learn, lessons

RULES = ".ai-engineering/observations/rules.json"


def shared_files(project):
    return {name: data for name, data in project.files().items() if "/state/" not in name}


@pytest.mark.parametrize(
    ("pattern", "flags"), [(".claude/", ["--as=rule"]), (".claude/", ["--as=skill"]), ("*.json", ["--command=npm i"])]
)
def test_a_file_that_git_ignores(project, pattern, flags):
    lesson = add(project)
    assert project.cli("approve", lesson, *flags, "--dry-run").stderr == ""
    project.write(".gitignore", pattern)
    assert "git ignores" in project.cli("approve", lesson, *flags).stderr
    assert "git ignores" in project.cli("doctor", code=None).stdout


def test_dest_leaves_the_text_in_the_shared_store(project):
    warning = project.cli("approve", add(project), "--dest", "~/.claude/skills").stderr
    assert "text stays in .ai-engineering/observations/observations.yml" in warning


@pytest.mark.slow
def test_a_rule_past_what_codex_reads(project):
    prose = "A line of guidance.\n" * 2000
    project.write("AGENTS.md", prose)
    lesson = add(project)
    for command in (["approve", lesson, "--as=rule"], ["sync"], ["doctor"]):
        result = project.cli(*command, code=None)
        assert "first 32 KiB" in result.stdout + result.stderr, command

    project.write("AGENTS.md", project.read("AGENTS.md").removeprefix(prose) + prose)
    assert project.cli("approve", add(project, "naming", "Be brief"), "--as=rule").stderr == ""
    assert project.read("AGENTS.md").index("Be brief") < 1000


def test_a_rule_in_a_file_that_codex_passes_over(project):
    project.write("AGENTS.md", "# Agents\n")
    project.write("AGENTS.override.md", "# Mine\n")
    assert "AGENTS.override.md" in project.cli("approve", add(project), "--as=rule").stderr


@pytest.mark.parametrize("dest", [[], ["--dest", ".claude/skills/mine"]])
def test_an_approval_that_fails_half_way_changes_nothing(project, dest):
    project.write("AGENTS.md", "# Agents\n")
    project.cli("approve", add(project, "naming", "Be brief"), "--as=rule", "--as=guard", "--command=rename")
    lesson = learn(project, times=3)
    project.write(".claude/skills", "in the way")
    before = shared_files(project)
    flags = ["--as=rule", "--as=guard", "--command=pip install", "--as=skill", *dest]
    assert "Nothing was approved" in project.cli("approve", lesson, *flags, code=1).stderr
    assert shared_files(project) == before
    assert lessons(project)[lesson]["status"] == "proposed"


@pytest.mark.parametrize("has_store", [True, False])
def test_a_huge_blank_rules_json_is_reported(project, has_store):
    if has_store:
        project.cli("approve", add(project), "--command=npm i")
    with project.write(RULES, "").open("wb") as file:
        file.truncate(70 << 20)
    result = project.cli("sync", code=1)
    assert "rules.json: is larger than the limit of 64 MB" in result.stdout + result.stderr
    project.cli("list")
