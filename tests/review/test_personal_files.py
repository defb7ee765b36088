"""A personal file is named and never read, so that its words cannot reach the store."""

import json

import pytest

from sessionwatch.core.project import Project
from sessionwatch.review.context import ProjectContext
from support.reviews import apply, corrected, new, prepare_rules

PRIVATE = "Never deploy the zanzibar service on Fridays.\n"
SHARED = "Return JSON.\n"


def assert_held_back(project, name):
    rules = prepare_rules(project)
    assert "zanzibar" not in json.dumps(rules)
    assert name in rules["warnings"][0]


@pytest.mark.parametrize("ignore_file", [".gitignore", ".git/info/exclude", "../.config/git/ignore"])
@pytest.mark.parametrize("name", ["CLAUDE.md", ".claude/rules/mine.md", "api/AGENTS.md"])
def test_an_ignored_file(project, ignore_file, name):
    project.write("api/main.py", "")
    project.commit()
    project.write(ignore_file, f"{name}\n")
    project.write(name, PRIVATE)
    assert_held_back(project, name)


@pytest.mark.parametrize("name", ["CLAUDE.local.md", "api/CLAUDE.local.md", "~/.claude/CLAUDE.md", "~/CLAUDE.md"])
def test_a_file_that_is_personal_by_its_place(project, name):
    project.write(name.replace("~", ".."), PRIVATE)
    assert_held_back(project, name)


@pytest.mark.parametrize("name", ["CLAUDE.local.md", "mine/notes.md", "~/notes.md", ".git/notes.md"])
@pytest.mark.parametrize("way", ["import", "link"])
def test_a_personal_file_behind_a_shared_one(project, name, way):
    project.write(".gitignore", "mine/\n")
    target = project.write(name.replace("~", ".."), PRIVATE)
    if way == "link":
        (project.root / "AGENTS.md").symlink_to(target)
    else:
        project.write("AGENTS.md", f"@{name}\n")
    assert_held_back(project, "AGENTS.md" if way == "link" else name)


def test_a_linked_folder_of_rules(project):
    target = project.write("../dotfiles/mine.md", PRIVATE)
    (project.root / ".claude/rules").mkdir(parents=True)
    (project.root / ".claude/rules/me").symlink_to(target.parent)
    assert_held_back(project, ".claude/rules/me/mine.md")


def test_an_ignored_folder_that_is_a_repository(project):
    project.git("init", "-q", "mine")
    project.write(".gitignore", "mine/\n")
    project.write("mine/notes.md", PRIVATE)
    project.write("CLAUDE.md", "@mine/notes.md\n")
    assert_held_back(project, "mine/notes.md")


def test_what_only_a_personal_file_imports(project):
    project.write("CLAUDE.local.md", "@notes.md\n")
    project.write("notes.md", PRIVATE)
    assert_held_back(project, "CLAUDE.local.md")


def test_nothing_is_read_while_git_cannot_answer(project):
    project.write("CLAUDE.md", PRIVATE)
    project.write(".git/config", "[broken")
    assert_held_back(project, "git status")


def test_a_tracked_file_is_shared_whatever_the_patterns_say(project):
    project.write(".claude/rules/api.md", SHARED)
    project.commit()
    project.write(".gitignore", ".claude/\n")
    rules = prepare_rules(project)
    assert ([rule["file"] for rule in rules["rules"]], rules["warnings"]) == ([".claude/rules/api.md"], [])


def test_a_lesson_made_of_a_file_that_is_now_personal_is_pointed_out(project):
    project.write("CLAUDE.md", PRIVATE)
    apply(project, new(prepare_rules(project)["rules"][0]["anchor"]))
    project.write(".gitignore", "CLAUDE.md\n")
    assert "is in a personal file" in project.cli("audit", "--json").json["warnings"][-1]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("CLAUDE.md", PRIVATE),
        ("LESSONS.md", f"## Deploys\n{PRIVATE}"),
        ("CONSTITUTION.md", f"## Deploys\n{PRIVATE}"),
        (".ai-engineering/manifest.yml", "name: zanzibar\n"),
        (".ai-engineering/state/decision-store.json", json.dumps({"decisions": [{"title": PRIVATE}]})),
    ],
)
def test_what_the_project_already_says(project, name, text):
    project.write(name, text)
    assert "zanzibar" in str(ProjectContext(Project(project.root)).bearing_on([PRIVATE], [], 5_000))
    project.write(".gitignore", f"{name}\n")
    context = ProjectContext(Project(project.root))
    assert context.bearing_on([PRIVATE], [], 5_000) == {}
    assert name in context.warnings[0]


def test_an_ignored_lessons_md_neither_reaches_a_proposal_nor_holds_one_back(project):
    project.write(".gitignore", "LESSONS.md\n")
    project.write("LESSONS.md", "## The zanzibar client\n\nRun uv add, not pip install.\n")
    result = apply(project, new(*corrected(project, 3), crossRef="client"))
    assert len(result["proposals"]) == 1
    assert [name for name, data in project.files().items() if b"zanzibar" in data] == ["LESSONS.md"]
