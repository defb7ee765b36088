"""The skills of a monorepo's packages."""

import shutil

import pytest

from support.machine import client
from support.skills import MIRROR, add_skill


def test_each_package_gets_its_mirrors_beside_its_skills(project, sync):
    add_skill(project)
    add_skill(project, folder="apps/web/.claude/skills", body="Run ${CLAUDE_SKILL_DIR}/go.sh\n")
    add_skill(project, folder="api/.claude/skills")
    assert sync().changed == [f"{MIRROR}/SKILL.md", f"api/{MIRROR}/SKILL.md", f"apps/web/{MIRROR}/SKILL.md"]
    assert project.read(f"apps/web/{MIRROR}/SKILL.md").endswith(f"Run apps/web/{MIRROR}/go.sh\n")
    assert sync().changes == []
    assert f"api/{MIRROR}/SKILL.md" in project.cli("validate", "--json").json["checked"]
    shutil.rmtree(project.root / "api/.claude")
    assert sync().removed == [f"api/{MIRROR}/SKILL.md"]


@pytest.mark.parametrize("folder", ["node_modules/x", "tests/fixtures/x", "build", ".claude/worktrees/x", "own/x"])
def test_what_is_no_package(project, sync, folder):
    project.write(".gitignore", "/build/\n")
    project.write("own/.ai-engineering/observations/config.json", "{}")
    add_skill(project, folder=f"{folder}/.claude/skills")
    assert sync().changes == []


@pytest.mark.client
def test_codex_finds_a_packages_skill_when_it_starts_there(project, sync, offline):
    add_skill(project, "ship-the-web-app", folder="apps/web/.claude/skills")
    sync()
    prompt = project.run(client("codex"), "debug", "prompt-input", "hi", cwd=project.root / "apps/web").stdout
    assert "ship-the-web-app/SKILL.md" in prompt
