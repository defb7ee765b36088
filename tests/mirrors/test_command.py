"""`sessionwatch sync`, as a user runs it."""

import pytest

from sessionwatch import hosts
from sessionwatch.core.config import MIRROR_HOSTS, Config
from sessionwatch.core.project import Project
from sessionwatch.formats.schemas import load_schema
from sessionwatch.mirrors.hosts import HOSTS, mirrored_hosts, overlaps
from support.machine import REPOSITORY
from support.skills import MIRROR, SOURCE, add_skill


def stamps(project):
    return {path: path.stat().st_mtime_ns for path in project.root.rglob("*") if ".git" not in path.parts}


def test_check_and_dry_run_write_nothing_and_nor_does_a_second_sync(project):
    add_skill(project)
    before = stamps(project)
    assert "+Run the release script." in project.cli("sync", "--check", code=1).stdout
    assert f"would write {MIRROR}/SKILL.md" in project.cli("sync", "--dry-run").stdout
    assert stamps(project) == before
    assert f"{MIRROR}/SKILL.md" in project.cli("sync", "--json").json["changed"]
    before = stamps(project)
    assert project.cli("sync").stdout == project.cli("sync", "--check").stdout == "Everything is up to date.\n"
    assert stamps(project) == before


def test_bundled_skills_are_mirrored_without_a_path_of_this_machine(project):
    project.cli("sync")
    for name in ("ai-session-watch", "continuous-learning"):
        assert f"sessionwatch:skills/{name}/SKILL.md" in project.read(f".agents/skills/{name}/SKILL.md")
    assert not any(str(REPOSITORY).encode() in data for data in project.files().values())


def test_a_hand_edit_exits_1_and_shows_in_the_diff(project):
    add_skill(project)
    project.cli("sync")
    project.write(f"{MIRROR}/SKILL.md", project.read(f"{MIRROR}/SKILL.md") + "Mine.\n")
    assert f"Make the change in {SOURCE}/SKILL.md" in project.cli("sync", code=1).stderr
    assert "-Mine." in project.cli("sync", "--check", code=1).stdout
    project.cli("sync", "--force")
    assert "Mine." not in project.read(f"{MIRROR}/SKILL.md")


def test_a_plain_sync_serves_the_settings_and_the_hosts_that_have_mirrors(project):
    add_skill(project)
    assert mirrored_hosts(Project(project.root), Config()) == ()
    project.cli("sync", "--host", "Copilot")
    assert mirrored_hosts(Project(project.root), Config()) == ("copilot",)
    project.configure(mirrors=["gemini"])
    add_skill(project, body="newer")
    changed = [path for path in project.cli("sync", "--json").json["changed"] if "deploy" in path]
    assert changed == [".github/skills/deploy/SKILL.md", ".gemini/skills/deploy/SKILL.md"]


def test_an_unknown_host_is_a_wrong_call(project):
    assert "Did you mean copilot?" in project.cli("sync", "--host", "copliot", code=2).stderr


@pytest.mark.parametrize(
    ("hosts", "agents"),
    [(["agents", "codex"], ["Codex"]), (["agents", "gemini"], ["Gemini"]), (["agents", "copilot"], [])],
)
def test_overlapping_hosts_are_pointed_out(hosts, agents):
    assert [warning.split()[0] for warning in overlaps(hosts)] == agents


def test_every_host_of_the_settings_has_a_folder():
    assert tuple(HOSTS) == MIRROR_HOSTS


STORE = """schemaVersion: '2.0'
corrections:
- id: c1
  trigger: Adding a package
  action: Run uv add
  status: approved
  deliveries: [{as: skill, name: learned-uv}, {as: guard, commands: [pip install]}]
"""


@pytest.mark.slow
def test_what_the_store_generates_is_made_first_and_a_dry_run_foresees_it(project):
    for status, key in (("approved", "changed"), ("retired", "removed")):
        project.write(project.store, STORE.replace("approved", status))
        foreseen = project.cli("sync", "--check", "--json", code=1).json
        assert project.cli("sync", "--json").json == foreseen
        assert {".agents/skills/learned-uv/SKILL.md", ".ai-engineering/observations/rules.json"} <= set(foreseen[key])
        project.cli("validate")


def test_an_edited_learned_skill_is_mirrored_even_when_forced(project):
    project.write(project.store, STORE)
    project.cli("sync")
    source = ".claude/skills/learned-uv/SKILL.md"
    project.write(source, project.read(source) + "Mine.\n")
    assert project.cli("sync", "--force", "--json").json["changed"] == [".agents/skills/learned-uv/SKILL.md"]


def test_an_unreadable_store_does_not_stop_the_mirrors(project):
    project.write(project.store, STORE + "<<<<<<< HEAD\n")
    add_skill(project)
    result = project.cli("sync", code=1)
    assert f"wrote {MIRROR}/SKILL.md" in result.stdout
    assert "sessionwatch resolve" in result.stderr


def test_every_list_of_mirror_hosts_follows_the_hosts_records():
    assert set(HOSTS) == {"agents", *(host.name for host in hosts.records() if host.name != "claude")}
    assert set(MIRROR_HOSTS) == set(HOSTS) == set(load_schema("config")["properties"]["mirrors"]["items"]["enum"])
