"""Sync changes only what it wrote, and what nobody has edited since."""

import shutil

import pytest

from support.skills import MIRROR, SOURCE, add_skill, skill_text


@pytest.fixture(autouse=True)
def mirrored(project, sync):
    add_skill(project, body="one\n\n\n\n\n\ntwo\n")
    project.write(f"{SOURCE}/references/notes.txt", "notes\n")
    sync()


def edit(project, name, old, new):
    project.write(name, project.read(name).replace(old, new))


@pytest.mark.parametrize(
    ("name", "old"),
    [
        ("SKILL.md", "two"),
        ("SKILL.md", "shipping"),
        ("SKILL.md", "mirror_digest"),
        ("references/notes.txt", "notes"),
    ],
)
def test_a_hand_edit_is_kept_until_forced(project, sync, name, old):
    edit(project, f"{MIRROR}/{name}", old, "mine")
    edit(project, f"{SOURCE}/SKILL.md", "one", "newer")
    before = project.files()
    problem = next(problem for problem in sync().problems if problem.file == f"{MIRROR}/{name}")
    assert f"{SOURCE}/{name}" in problem.remedy
    assert project.files() == before
    assert sync(force=True).problems == []
    assert "mine" not in project.read(f"{MIRROR}/{name}")


def test_an_edit_that_was_moved_to_the_source_needs_no_force(project, sync):
    for folder in (MIRROR, SOURCE):
        edit(project, f"{folder}/SKILL.md", "two", "mine")
    assert (sync().problems, sync().changes) == ([], [])


def test_a_removed_source_takes_only_our_files_with_it(project, sync):
    project.write(f"{MIRROR}/mine.txt", "mine")
    shutil.rmtree(project.root / SOURCE)
    assert sync().removed == [f"{MIRROR}/references/notes.txt", f"{MIRROR}/SKILL.md"]
    assert [path.name for path in (project.root / MIRROR).iterdir()] == ["mine.txt"]


def test_an_edited_mirror_outlives_its_source(project, sync):
    edit(project, f"{MIRROR}/references/notes.txt", "notes", "mine")
    shutil.rmtree(project.root / SOURCE)
    assert "is gone" in sync().problems[0].remedy
    assert project.read(f"{MIRROR}/references/notes.txt") == "mine\n"
    sync(force=True)
    assert not (project.root / MIRROR).exists()


@pytest.mark.parametrize("new_name", ["guide.txt", "references", "references/notes.txt/inner.txt"])
def test_a_renamed_supporting_file_leaves_nothing_behind(project, sync, new_name):
    shutil.rmtree(project.root / SOURCE / "references")
    project.write(f"{SOURCE}/{new_name}", "notes\n")
    assert sync().problems == []
    assert {name for name in project.files() if name.startswith(MIRROR)} == {
        f"{MIRROR}/SKILL.md",
        f"{MIRROR}/{new_name}",
    }


@pytest.mark.parametrize("name", ["SKILL.md", "references/notes.txt"])
def test_a_deleted_file_comes_back(project, sync, name):
    (project.root / MIRROR / name).unlink()
    assert sync().changed == [f"{MIRROR}/{name}"]


@pytest.mark.parametrize("extra", ["", "generated_by: ai-eng sync\nedit_policy: generated-do-not-edit\n"])
def test_other_peoples_skills_are_left_alone_even_when_forced(project, sync, extra):
    add_skill(project, "lint")
    for name in ("lint", "theirs"):
        add_skill(project, name, folder=".agents/skills", extra=extra, body="theirs")
    outcome = sync(force=True)
    assert (outcome.changes, outcome.problems) == ([], [])
    assert "left alone: lint." in outcome.warnings[0]


def test_a_copy_of_a_mirror_under_another_name_is_someones_own(project, sync):
    shutil.copytree(project.root / MIRROR, project.root / ".agents/skills/mine")
    edit(project, ".agents/skills/mine/SKILL.md", "name: deploy", "name: mine")
    outcome = sync(force=True)
    assert (outcome.changes, outcome.problems) == ([], [])


def test_a_source_and_its_mirror_can_be_renamed_together(project, sync):
    for folder in (SOURCE, MIRROR):
        (project.root / folder).rename(project.root / folder.replace("deploy", "ship"))
    assert sync().changed == [".agents/skills/ship/SKILL.md"]


@pytest.mark.parametrize("autocrlf", ["false", "true"])
def test_a_fresh_clone_tells_our_files_from_edits(project, sync, autocrlf):
    project.commit()
    clone = project.home / "clone"
    project.git("clone", "-q", "-c", f"core.autocrlf={autocrlf}", ".", clone)
    assert (b"\r\n" in (clone / MIRROR / "SKILL.md").read_bytes()) == (autocrlf == "true")
    assert sync(root=clone).changes == []
    (clone / SOURCE / "references/notes.txt").write_text("newer")
    assert sync(root=clone).changed == [f"{MIRROR}/references/notes.txt", f"{MIRROR}/SKILL.md"]
    (clone / MIRROR / "references/notes.txt").write_text("mine")
    assert len(sync(root=clone).problems) == 1


@pytest.mark.parametrize("strategy", [[], ["-Xours"]])
def test_a_merge_of_two_changes_is_regenerated(project, sync, strategy):
    project.commit()
    project.git("branch", "other")
    for branch, word in (("other", "one"), ("main", "two")):
        project.git("checkout", "-q", branch)
        edit(project, f"{SOURCE}/SKILL.md", word, word.upper())
        sync()
        project.commit()
    project.git("merge", "--no-edit", *strategy, "other", code=0 if strategy else 1)
    assert sync().problems == []
    mirror = project.read(f"{MIRROR}/SKILL.md")
    assert mirror.endswith("ONE\n\n\n\n\n\nTWO\n")
    assert "<<<<<<<" not in mirror


@pytest.fixture
def outside(project):
    folder = project.home / "outside"
    project.write(folder / "SKILL.md", skill_text(body="private"))
    project.write(folder / "notes.txt", "private")
    before = {path: path.read_bytes() for path in folder.rglob("*")}
    yield folder
    assert {path: path.is_dir() or path.read_bytes() for path in folder.rglob("*")} == before


def link(path, target):
    shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize(
    "name",
    [
        ".agents",
        ".agents/skills",
        MIRROR,
        f"{MIRROR}/SKILL.md",
        f"{MIRROR}/references",
        f"{MIRROR}/references/notes.txt",
    ],
)
def test_nothing_is_written_through_a_link(project, sync, outside, name, force):
    path = project.root / name
    link(path, outside / path.name if path.is_file() else outside)
    edit(project, f"{SOURCE}/references/notes.txt", "notes", "newer")
    outcome = sync(force=force)
    assert outcome.problems or outcome.warnings or project.read(f"{MIRROR}/references/notes.txt") == "newer\n"


def test_a_link_copies_nothing_from_outside_the_project(project, sync, outside):
    link(project.root / SOURCE / "key.txt", outside / "notes.txt")
    link(project.root / SOURCE / "loop", ".")
    link(project.root / SOURCE / "shared.txt", project.write("docs/shared.txt", "shared"))
    link(project.root / ".claude/skills/leak/SKILL.md", outside / "notes.txt")
    outcome = sync()
    assert outcome.changed == [f"{MIRROR}/shared.txt", f"{MIRROR}/SKILL.md"]
    assert (len(outcome.warnings), len(outcome.problems)) == (2, 1)


def test_a_linked_skill_is_mirrored_and_kept_where_the_link_is_broken(project, sync, outside):
    link(project.root / SOURCE, outside)
    sync()
    link(project.root / SOURCE, "absent")
    assert "broken link" in sync().warnings[0]
    assert project.read(f"{MIRROR}/SKILL.md").endswith("private")


@pytest.mark.parametrize(("name", "target"), [(".agents/skills", "../.claude/skills"), (MIRROR, f"../../{SOURCE}")])
def test_a_link_back_to_the_sources_never_changes_them(project, sync, name, target):
    link(project.root / name, target)
    outcome = sync(force=True)
    assert (outcome.changes, outcome.problems) == ([], [])


def test_two_hosts_that_share_a_folder_do_not_fight(project, sync):
    link(project.root / ".github/skills", "../.agents/skills")
    assert sync("copilot", "agents").changes == []
    assert sync("copilot").changes == []
