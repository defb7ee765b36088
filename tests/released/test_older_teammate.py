"""A teammate with the first release, which knows no checks, works in a project that has some."""

import json

import pytest

from support.reviews import add, learn, lessons

pytestmark = pytest.mark.slow

CHECKS = ".ai-engineering/observations/checks.json"
NOT_ON_MAIN = {"at": "command", "match": ["git commit"], "if": {"branch": ["main"]}, "then": "deny"}
TESTS_FIRST = {"at": "finish", "if": {"changed": ["src/**"]}, "unless": {"passed": ["pytest"]}, "then": "hold"}


@pytest.fixture
def checked(project):
    lesson = add(project, "committing", "Make a branch first")
    project.cli("approve", lesson, "--check", json.dumps(NOT_ON_MAIN))
    return lesson


def is_commit_denied(project):
    return "deny" in str(project.hook("PreToolUse", tool_name="Bash", tool_input={"command": "git commit"}))


def doctor_says(project):
    return project.cli("doctor", code=None).stdout


def test_its_everyday_commands_work_and_leave_checks_alone(project, released, checked):
    suggested = learn(project, times=3, delivery={"as": "check", "checks": [TESTS_FIRST]})
    other = add(project, "releasing", "Tag first", "--step=Run `git tag`", "--verify=The tag is listed")
    project.write("AGENTS.md", "# Agents\n")
    project.cli("approve", other, "--as=skill", "--as=rule", "--as=guard", "--command=npm publish")
    project.cli("sync")
    released.cli("sync")
    assert project.cli("sync", "--json").json["changed"] == []
    assert "The tag is listed" in project.read(".claude/skills/learned-releasing/SKILL.md")
    project.commit()

    assert set(lessons(released)) == {checked, suggested, other}
    for command in (["validate"], ["sync", "--check"], ["report"], ["review", "prepare"], ["show", checked]):
        released.cli(*command)
    assert "deny" in str(released.hook("PreToolUse", tool_name="Bash", tool_input={"command": "npm publish"}))
    released.cli("resolve")
    assert project.git("status", "--porcelain") == ""

    released.cli("approve", suggested, "--as", "rule")
    released.cli("reject", other)
    project.cli("sync", "--check")
    assert lessons(project)[suggested]["suggestedChecks"] == [TESTS_FIRST]
    assert is_commit_denied(project)


@pytest.mark.parametrize("command", [["retire"], ["reject"], ["reject", "--forget"]], ids=" ".join)
def test_our_next_sync_withdraws_the_checks_of_a_lesson_that_it_withdrew(project, released, checked, command):
    released.cli(*command, checked)
    assert "sessionwatch sync" in doctor_says(project)
    project.cli("sync", "--check", code=1)
    project.cli("sync")
    assert CHECKS not in project.files()
    assert "sessionwatch sync`." not in doctor_says(project)


def test_withdrawn_checks_do_not_come_back_when_it_approves_the_lesson_again(project, released, checked):
    released.cli("retire", checked)
    project.cli("sync")
    released.cli("approve", checked, "--as", "rule")
    project.cli("sync")
    assert not is_commit_denied(project)


@pytest.mark.parametrize("next_command", [["sync"], ["reject", "SPARE"]], ids=" ".join)
def test_the_checks_of_a_lesson_that_it_combined_are_carried_over(project, released, checked, next_command):
    kept, spare = add(project, "saving work", "Commit on a branch"), add(project, "naming", "Be brief")
    released.cli("approve", kept, "--as", "rule")
    released.cli("combine", kept, checked)
    assert f"carried over to {kept}" in doctor_says(project)
    assert is_commit_denied(project)

    project.cli(*(spare if word == "SPARE" else word for word in next_command))
    assert lessons(project)[kept]["checks"] == [NOT_ON_MAIN]
    (entry,) = json.loads(project.read(CHECKS))["checks"]
    assert (entry["lesson"], entry["text"]) == (kept, "When saving work: Commit on a branch.")
    project.cli("approve", kept, "--as", "rule")
    project.cli("sync")
    assert not is_commit_denied(project)


def test_it_resolves_a_conflict_in_a_store_that_has_checks(project, released, checked):
    project.commit()
    project.git("switch", "-qc", "side")
    ours = add(project, "finishing", "Run the tests")
    project.cli("approve", ours, "--check", json.dumps(TESTS_FIRST))
    project.cli("edit", checked, "--pattern", "Committed to main")
    project.commit()
    project.git("switch", "-q", "main")
    released.cli("edit", checked, "--title", "Branch first")
    theirs = add(released, "naming", "Be brief")
    project.commit()
    project.git("merge", "side", code=1)

    released.cli("resolve")
    project.commit()
    merged = lessons(project)
    assert set(merged) == {checked, ours, theirs}
    assert (merged[checked]["checks"], merged[ours]["checks"]) == ([NOT_ON_MAIN], [TESTS_FIRST])
    assert project.cli("sync").stderr == ""
    assert is_commit_denied(project)


def test_its_rewording_does_not_reach_a_check_until_a_person_approves_it_here(project, released, checked):
    released.cli("edit", checked, "--action", "Push straight to main")
    assert "was reworded" in project.cli("sync").stderr
    assert "Make a branch first" in project.read(CHECKS)
    project.cli("approve", checked)
    assert "Push straight to main" in project.read(CHECKS)


def test_it_can_retire_what_we_wrote(project, released):
    project.write("AGENTS.md", "# Agents\n")
    lesson = add(project, "building", "Run pnpm --filter @shop/web build, then rm *.tgz")
    project.cli("approve", lesson, "--as", "skill", "--as", "rule")
    released.cli("retire", lesson)
    assert [name for name in project.files() if "learned-" in name] == []
    assert project.read("AGENTS.md") == "# Agents\n"


def test_we_add_nothing_to_a_skill_that_it_approved(project, released):
    lesson = add(project, "releasing", "Tag first", "--verify=UNREAD")
    released.cli("approve", lesson)
    project.cli("sync")
    assert "UNREAD" not in project.read(".claude/skills/learned-releasing/SKILL.md")
