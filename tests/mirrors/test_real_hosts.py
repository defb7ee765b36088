"""The real clients, the Agent Skills validator and pre-commit, on what sync writes."""

import shutil
import sys

import pytest

from support.machine import copy_repository, shared_data
from support.skills import CLIENTS, add_skill, listed_folders, skill_text

AWKWARD = {
    "bom": "\ufeff" + skill_text("bom").replace("\n", "\r\n"),
    "colon": skill_text("colon", "Use when: it breaks --- or not"),
    "hint": skill_text("hint", extra="argument-hint: [a] [b]\ntags: [x]\n"),
    "twice": skill_text("twice", extra="origin: a\norigin: b\nmetadata: text\n"),
    "long": skill_text("n" * 80, "😀 words " * 300),
    "nameless": "---\ndescription: 12\n---\nText.\n",
    "bare": "# Bare\n\nNo frontmatter.\n",
    "wide": skill_text("wide").encode("utf-16"),
}


@pytest.fixture
def awkward(project):
    for name, text in AWKWARD.items():
        project.write(f".claude/skills/{name}/SKILL.md", text)
    add_skill(project, "manual", extra="disable-model-invocation: true\n")
    project.cli("sync")


def refused_by_the_standard(project):
    validate = pytest.importorskip("skills_ref").validate
    return {path.name: errors for path in (project.root / ".agents/skills").iterdir() if (errors := validate(path))}


def test_mirrors_pass_the_standard_but_for_the_key_that_hosts_obey(project, awkward):
    ((name, (error,)),) = refused_by_the_standard(project).items()
    assert (name, error.split(".")[0]) == ("manual", "Unexpected fields in frontmatter: disable-model-invocation")
    assert project.cli("validate", ".agents", "--json").json["warnings"] == []


@pytest.mark.slow
def test_mirrors_of_real_skills_pass_the_standard(project):
    shutil.copytree(shared_data("skills"), project.root / ".claude/skills")
    assert len(project.cli("sync", "--json").json["changed"]) >= 60
    assert all("disable-model-invocation." in errors[0] for errors in refused_by_the_standard(project).values())


@pytest.mark.client
@pytest.mark.parametrize("client", CLIENTS)
def test_each_client_lists_every_mirror(project, awkward, offline, client):
    listed = listed_folders(project, client)
    assert listed >= {*AWKWARD, "ai-session-watch"}
    assert ("manual" in listed) == (client != "codex")  # Codex's listing is what its model sees


@pytest.mark.client
def test_the_pre_commit_hooks(project, tmp_path, index_environment):
    hooks = copy_repository(tmp_path / "hooks")
    for arguments in (("init", "-q"), ("add", "-A"), ("commit", "-q", "-m", "hooks")):
        project.git(*arguments, cwd=hooks)
    revision = project.git("rev-parse", "HEAD", cwd=hooks).strip()
    ids = "[{id: sessionwatch-sync}, {id: sessionwatch-validate}]"
    project.write(".pre-commit-config.yaml", f"repos: [{{repo: '{hooks}', rev: '{revision}', hooks: {ids}}}]\n")

    def run(code):
        project.git("add", "-A")
        return project.run(sys.executable, "-m", "pre_commit", "run", env=index_environment, code=code, timeout=600)

    add_skill(project, description="Use when: shipping")
    output = run(code=1).stdout
    assert "out of date" in output
    assert "Copilot would refuse it" in output
    add_skill(project)
    project.cli("sync")
    assert run(code=0).stdout.count("Passed") == 2
