"""What a mirror says."""

import os

import pytest
import yaml

from sessionwatch.mirrors.sources import portable_name
from support.skills import MIRROR, SOURCE, add_skill, header_of, skill_text

CLEAN = skill_text(description="Ship the café — safely.", extra="argument-hint: '[a] [b]'\n")
RESAVED = {
    "bom": b"\xef\xbb\xbf" + CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "one pasted dash": CLEAN.encode().replace("—".encode(), b"\x97"),
    "blank line above": "\n" + CLEAN,
    "trailing spaces": CLEAN.replace("---\n", "---  \n"),
    "tabs": CLEAN.replace(": ", ":\t"),
    "comments": CLEAN.replace("name: deploy", "# ours\nname: deploy # short"),
    "letter case": CLEAN.replace("name:", "Name:").replace("description:", "DESCRIPTION:"),
    "bare brackets": CLEAN.replace("'", ""),
    "repeated key": CLEAN.replace("name: deploy", "name: deploy\nname: deploy"),
    "no name": CLEAN.replace("name: deploy\n", ""),
}


@pytest.mark.parametrize("saved", RESAVED.values(), ids=RESAVED)
def test_a_resaved_source_gives_the_clean_files_mirror(project, sync, saved):
    project.write(f"{SOURCE}/SKILL.md", CLEAN)
    sync()
    source = project.write(f"{SOURCE}/SKILL.md", saved)
    before = source.read_bytes()
    outcome = sync()
    assert (outcome.changes, outcome.problems, source.read_bytes()) == ([], [], before)


def test_provenance_and_claudes_keys_go_under_metadata(project, sync):
    extra = "model: sonnet\ntags: [a, b]\nallowed-tools: [Read]\nhooks: {Stop: []}\nmetadata: {version: 1.10}\n"
    add_skill(project, extra=extra + "generated_by: another tool\nwhen_to_use: After a merge.\n")
    assert "has hooks, which only Claude Code runs" in sync().warnings[0]
    header = header_of(project.read(f"{MIRROR}/SKILL.md"))
    del header["metadata"]["mirror_digest"]
    assert header == {
        "name": "deploy",
        "description": "Use when shipping. After a merge.",
        "allowed-tools": ["Read"],
        "metadata": {
            "model": "sonnet",
            "tags": "a, b",
            "version": "1.10",
            "mirror_family": "agents-skills",
            "generated_by": "sessionwatch sync",
            "canonical_source": ".claude/skills/deploy/SKILL.md",
            "edit_policy": "generated-do-not-edit",
        },
    }


@pytest.mark.parametrize(
    ("text", "description"),
    [
        ("# Deploy\n\n```\ncode\n```\n\nShips the\napp.\n\nMore.\n", "Deploy: Ships the app."),
        ("---\nname: deploy\ndescription:\n---\n", "deploy"),
        (skill_text(description="😀" * 600), "😀" * 511 + "…"),
    ],
)
def test_a_missing_or_long_description_is_repaired_with_a_warning(project, sync, text, description):
    project.write(f"{SOURCE}/SKILL.md", text)
    assert "description" in sync().warnings[0]
    assert header_of(project.read(f"{MIRROR}/SKILL.md"))["description"] == description
    assert sync().warnings == []


def test_names_are_made_portable_and_kept_apart():
    assert [portable_name(name) for name in ("My Skill", "über_tool", "a--b")] == ["my-skill", "uber-tool", "a-b"]
    names = {portable_name(name) for name in ("日本", "中国", "x" * 70 + "a", "x" * 70 + "b")}
    assert len(names) == 4
    assert all(name.isascii() and len(name) <= 64 for name in names)


def test_two_folders_of_one_name_are_reported(project, sync):
    add_skill(project, "My_Tool", body="other")
    add_skill(project, "my-tool", body="exact")
    assert [problem.file for problem in sync().problems] == [".claude/skills/My_Tool"]
    assert project.read(".agents/skills/my-tool/SKILL.md").endswith("exact")


@pytest.mark.parametrize(
    ("written", "mirrored"),
    [
        ("`.claude/skills/deploy/run.sh`", "`.agents/skills/deploy/run.sh`"),
        ("see ./.claude/skills/deploy.", "see ./.agents/skills/deploy."),
        ("${CLAUDE_SKILL_DIR}/run.sh", ".agents/skills/deploy/run.sh"),
        ("$CLAUDE_PROJECT_DIR/.claude/skills/deploy/x", ".agents/skills/deploy/x"),
        ("${CLAUDE_SKILL_DIR}/../../agents/a.md", ".claude/skills/deploy/../../agents/a.md"),
        (".claude/skills/deploy-old/x", None),
        (".claude/skills/other/x", None),
        ("~/.claude/skills/deploy/x", None),
        ("https://example.com/.claude/skills/deploy", None),
        ("$ARGUMENTS", None),
    ],
)
def test_only_references_to_the_skills_own_folder_move(project, sync, written, mirrored):
    add_skill(project, body=written)
    project.write(f"{SOURCE}/references/more.md", written)
    sync()
    assert project.read(f"{MIRROR}/SKILL.md").endswith(f"---\n{mirrored or written}")
    assert project.read(f"{MIRROR}/references/more.md") == (mirrored or written)


def test_supporting_files_and_execute_bits_are_carried(project, sync):
    add_skill(project)
    script = project.write(f"{SOURCE}/scripts/run.sh", "#!/bin/sh\n")
    files = {"logo.png": b"\x89PNG\r\n\0\xff", "run.bat": b"echo\r\n", "empty": b""}
    for name, data in files.items():
        project.write(f"{SOURCE}/{name}", data)
    for mode in (0o755, 0o644):
        script.chmod(mode)
        assert f"{MIRROR}/scripts/run.sh" in sync().changed
        assert os.stat(project.root / MIRROR / "scripts/run.sh").st_mode & 0o777 == mode
    assert {name: (project.root / MIRROR / name).read_bytes() for name in files} == files


def test_a_person_only_skill_stays_so_where_it_can(project, sync):
    add_skill(project, extra='disable-model-invocation: "True"\n')
    project.write(f"{SOURCE}/agents/openai.yaml", "interface:\n  display_name: Deploy\n")
    assert "Gemini and OpenCode cannot be told" in sync().warnings[0]
    assert header_of(project.read(f"{MIRROR}/SKILL.md"))["disable-model-invocation"] is True
    assert yaml.safe_load(project.read(f"{MIRROR}/agents/openai.yaml")) == {
        "interface": {"display_name": "Deploy"},
        "policy": {"allow_implicit_invocation": False},
    }
    assert sync("copilot").warnings == []


@pytest.mark.parametrize("broken", ["", b"\0\0\1\2\0", "---\nname: deploy\n", "<<<<<<< HEAD\na\n=======\n>>>>>>> b\n"])
def test_a_bad_skill_keeps_its_mirror_and_stops_no_other(project, sync, broken):
    add_skill(project)
    sync()
    mirror = project.read(f"{MIRROR}/SKILL.md")
    project.write(f"{SOURCE}/SKILL.md", broken)
    add_skill(project, "lint")
    outcome = sync("agents", "copilot")
    assert [problem.file for problem in outcome.problems] == [f"{SOURCE}/SKILL.md"]
    assert outcome.changed == [".agents/skills/lint/SKILL.md", ".github/skills/lint/SKILL.md"]
    assert project.read(f"{MIRROR}/SKILL.md") == mirror


def test_a_plugins_skills_and_its_learned_ones_are_both_mirrored(project, sync):
    project.write(".claude-plugin/plugin.json", '{"name": "tools"}')
    add_skill(project, folder="skills", body="${CLAUDE_PLUGIN_ROOT}/skills/deploy/run.sh")
    add_skill(project, "learned-uv")
    assert sync().changed == [f"{MIRROR}/SKILL.md", ".agents/skills/learned-uv/SKILL.md"]
    assert project.read(f"{MIRROR}/SKILL.md").endswith(f"\n{MIRROR}/run.sh")


def test_outside_a_plugin_a_folder_called_skills_is_not_a_source(project, sync):
    add_skill(project, folder="skills")
    assert sync().changes == []


def test_a_bundled_skill_is_never_downgraded_and_a_projects_own_wins(project, sync, bundle, monkeypatch):
    def run_version(version):
        add_skill(project, folder=bundle / "skills", body=version)
        for module in ("render", "seal"):
            monkeypatch.setattr(f"sessionwatch.mirrors.{module}.__version__", version)
        assert sync(force=True).problems == []
        return project.read(f"{MIRROR}/SKILL.md")

    assert "sessionwatch:skills/deploy/SKILL.md" in run_version("1.9.0")
    assert run_version("1.10.0").endswith("1.10.0")
    assert run_version("1.9.0").endswith("1.10.0")
    (bundle / "skills/deploy/SKILL.md").unlink()
    assert sync().changes == []
    add_skill(project, body="our own")
    assert run_version("1.9.0").endswith("our own")


def test_an_escape_that_only_claude_code_takes_off_is_taken_off(project, sync):
    add_skill(project, body="Run `awk '{print \\$1}'` on \\$ARGUMENTS, in \\$HOME.\n")
    sync()
    assert project.read(f"{MIRROR}/SKILL.md").endswith("Run `awk '{print $1}'` on $ARGUMENTS, in \\$HOME.\n")


def test_a_code_page_is_named(project, sync):
    words = "テストを実行してからコミットしてください。"
    project.write(f"{SOURCE}/SKILL.md", skill_text(body=words).encode("shift_jis"))
    assert "was read as cp932" in sync().warnings[0]
    assert project.read(f"{MIRROR}/SKILL.md").endswith(words)
