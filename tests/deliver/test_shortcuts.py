"""A shortcut is a slash command that only a person starts."""

import pytest
import yaml

from support.claude import call, say, texts
from support.reviews import add, learn, lessons
from support.skills import add_skill, listed_folders

SHORTCUT = ".claude/skills/pr/SKILL.md"
MIRROR = ".agents/skills/pr"
ACTION = "Commit, push and open a pull request"


@pytest.fixture
def lesson(project):
    return add(project, "a change is finished", ACTION, "--step=Run STEP-TEXT")


def header(project, path):
    return yaml.safe_load(project.read(path).split("---\n")[1])


@pytest.mark.slow
def test_it_is_for_a_person_in_its_mirrors_too_and_names_no_occasion(project, lesson):
    project.cli("approve", lesson, "--as=shortcut", "--name=/PR")
    assert "Gemini and OpenCode cannot be told" in project.cli("sync").stderr
    assert project.cli("sync", "--check").stderr == ""
    for path in (SHORTCUT, f"{MIRROR}/SKILL.md"):
        assert header(project, path)["disable-model-invocation"] is True
        assert header(project, path)["description"].startswith("Only for the user to start, by typing /pr.")
        assert "finished" not in project.read(path)
    assert "allow_implicit_invocation: false" in project.read(f"{MIRROR}/agents/openai.yaml")
    project.cli("validate")
    project.cli("retire", lesson)
    assert not (project.root / SHORTCUT).parent.exists()
    assert not (project.root / MIRROR).exists()


@pytest.mark.slow
@pytest.mark.parametrize("is_automatic", [False, True])
def test_a_suggested_shortcut_comes_without_a_rule(project, is_automatic):
    project.configure(auto_approve=is_automatic)
    lesson = learn(project, trigger="a change is finished", action=ACTION, delivery={"as": "shortcut", "name": "pr"})
    if not is_automatic:
        project.cli("approve", lesson)
    assert lessons(project)[lesson]["deliveries"] == [{"as": "shortcut", "name": "pr"}]


@pytest.mark.parametrize("name", ["review", "open a PR"])
def test_one_suggested_under_an_unusable_name_does_not_become_a_skill(project, name):
    project.configure(auto_approve=True)
    lesson = learn(project, trigger="a change is finished", action=ACTION, delivery={"as": "shortcut", "name": name})
    assert "--name" in project.cli("approve", lesson, code=None).stderr
    assert not (project.root / ".claude").exists()


@pytest.mark.parametrize(
    "existing",
    [
        SHORTCUT,
        ".claude/skills/PR/skill.md",
        ".claude/commands/pr.md",
        ".claude/commands/git/pr.md",
        ".agents/skills/pr/SKILL.md",
        ".gemini/commands/pr.toml",
        "../.claude/skills/pr/SKILL.md",
        "../.claude/commands/pr.md",
    ],
)
def test_it_never_replaces_a_skill_or_command(project, lesson, existing):
    project.write(existing, "Mine.")
    assert "/pr exists already" in project.cli("approve", lesson, "--name=pr", "--force", code=1).stderr
    assert project.read(existing) == "Mine."
    assert lessons(project)[lesson]["status"] == "observed"


@pytest.mark.parametrize(
    ("name", "code"),
    [("", 2), ("../x", 2), ("a b", 2), ("x" * 65, 2), ("learned-x", 2), ("clear", 1), ("ai-session-watch", 1)],
)
def test_a_name_that_it_cannot_have(project, lesson, name, code):
    assert "--name" in project.cli("approve", lesson, "--as=shortcut", f"--name={name}", code=code).stderr


@pytest.mark.slow
def test_it_can_be_renamed_and_no_other_lesson_takes_its_name(project, lesson):
    project.cli("approve", lesson, "--name=ship")
    project.cli("approve", lesson, "--name=pr")
    assert [path.name for path in project.root.glob(".claude/skills/*")] == ["pr"]
    project.cli("approve", add(project), "--name=pr", code=1)
    project.cli("edit", lesson, "--action=Open a draft")
    assert "Open a draft" in project.read(SHORTCUT)


@pytest.mark.slow
def test_a_skill_that_took_its_place_and_a_copy_of_it_are_a_persons(project, lesson):
    project.cli("approve", lesson, "--name=pr")
    copy = project.write(".claude/skills/mine/SKILL.md", project.read(SHORTCUT))
    add_skill(project, "pr", body="Mine.")
    assert "--name NAME" in project.cli("sync").stderr
    for command in (["approve", lesson, "--force"], ["sync", "--force"], ["retire", lesson, "--force"]):
        project.cli(*command)
        assert ("Mine." in project.read(SHORTCUT), copy.exists()) == (True, True), command


def test_a_persons_unreadable_skill_stops_no_decision(project, lesson):
    (project.root / ".claude/skills/odd/SKILL.md").mkdir(parents=True)
    project.write(".claude/skills/binary/SKILL.md", b"\xff\xfe\0\x80\xd8")
    project.cli("approve", lesson, "--as=rule")
    assert lessons(project)[lesson]["status"] == "approved"


@pytest.mark.client
def test_in_claude_code_a_person_can_start_it_and_the_model_cannot(claude, project, lesson):
    project.cli("approve", lesson, "--as=shortcut", "--name=pr")
    unasked = claude.session(["Finish up"], [call("Skill", skill="pr"), say("ok")], approve=True)
    assert (unasked.model_saw(ACTION), unasked.model_saw("STEP-TEXT")) == (False, False)
    assert "disable-model-invocation" in texts(unasked.requests[-1]["messages"][-1])
    assert claude.session(["/pr"], [say("ok")]).model_saw("STEP-TEXT")


@pytest.mark.client
def test_codex_does_not_show_it_to_its_model(project, lesson, offline):
    project.cli("approve", lesson, "--as=shortcut", "--name=pr")
    project.cli("sync")
    assert {"pr", "ai-session-watch"} & listed_folders(project, "codex") == {"ai-session-watch"}
