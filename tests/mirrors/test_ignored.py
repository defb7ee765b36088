"""Nothing that git ignores is copied to where git would add it."""

import pytest

from support.skills import MIRROR, SOURCE, add_skill


def staged_with(project, word):
    project.git("add", "-A")
    return project.git("grep", "--cached", "-l", word, code=None).split()


def test_an_ignored_file_is_not_copied(project, sync):
    add_skill(project)
    project.write(".gitignore", "/.claude/skills/deploy/.env\n")
    project.write(f"{SOURCE}/.env", "KEY=1")
    project.write(f"{SOURCE}/__pycache__/a.pyc", "x")
    assert sync().changed == [f"{MIRROR}/SKILL.md"]


@pytest.mark.parametrize("ignore_file", [".gitignore", ".git/info/exclude"])
@pytest.mark.parametrize(
    "pattern", [".claude/", ".claude/skills/deploy", "/.claude/skills/deploy/*", ".claude/**/*.md"]
)
def test_an_ignored_skill_gets_no_mirror_that_git_would_add(project, sync, ignore_file, pattern):
    add_skill(project, body="private\n")
    project.write(f"{SOURCE}/notes.md", "private")
    project.write(ignore_file, f"{pattern}\n")
    result = sync()
    assert result.changed == []
    assert f"git ignores {SOURCE}, and would add a copy in .agents/skills" in result.warnings[0]
    assert staged_with(project, "private") == []


def test_it_is_mirrored_whole_where_the_mirror_is_ignored_too(project, sync):
    add_skill(project, body="private\n")
    project.write(f"{SOURCE}/more.md", "private")
    project.write(".gitignore", ".claude/\n.agents/\n")
    result = sync()
    assert (result.changed, result.warnings) == ([f"{MIRROR}/more.md", f"{MIRROR}/SKILL.md"], [])
    assert staged_with(project, "private") == []


def test_the_mirror_goes_when_its_skill_becomes_private(project, sync):
    add_skill(project)
    sync()
    project.write(".gitignore", ".claude/\n")
    assert sync().removed == [f"{MIRROR}/SKILL.md"]


def test_a_skill_that_was_added_in_spite_of_the_ignore_file_is_shared_without_its_untracked_files(project, sync):
    add_skill(project)
    project.write(f"{SOURCE}/creds.json", "private")
    project.write(".gitignore", ".claude/\n")
    project.git("add", "-f", f"{SOURCE}/SKILL.md")
    assert sync().changed == [f"{MIRROR}/SKILL.md"]


def test_links_lead_to_no_ignored_file(project, sync):
    add_skill(project)
    add_skill(project, "mine", folder="../elsewhere", body="private\n")
    project.write(".gitignore", "/.env\n/local/\n/.claude/skills/mine\n")
    (project.root / SOURCE / "settings").symlink_to(project.write(".env", "private"))
    (project.root / SOURCE / "data").symlink_to(project.write("local/a.txt", "private").parent)
    (project.root / ".claude/skills/mine").symlink_to(project.home / "elsewhere/mine")
    assert sync().changed == [f"{MIRROR}/SKILL.md"]


def test_a_skill_that_is_a_repository_has_its_own_ignore_file(project, sync):
    add_skill(project)
    add_skill(project, "other")
    project.write(".gitignore", "/.claude/skills/other/token\n")
    project.write(".claude/skills/other/token", "private")
    project.write(f"{SOURCE}/token", "private")
    for command in (["init", "-q"], ["add", "SKILL.md"], ["commit", "-qm", "skill"]):
        project.git(*command, cwd=project.root / SOURCE)
    project.write(f"{SOURCE}/.git/info/exclude", "token\n")
    project.git("add", SOURCE)
    assert sync().changed == [f"{MIRROR}/SKILL.md", ".agents/skills/other/SKILL.md"]
