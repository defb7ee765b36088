"""Skills, rules, rules.json, the block in AGENTS.md and mirrors after a merge."""

import json

import pytest

from sessionwatch.deliver.agents_md import BEGIN
from sessionwatch.deliver.sync import sync_project
from support.team import CLIENT, MIGRATE, RULES, UV

pytestmark = pytest.mark.slow

AGENTS = "# Shop\n\nBe brief.\n\nOne.\n\nTwo.\n\nThree.\n"
SKILL = ".claude/skills/learned-habit/SKILL.md"
STYLES = pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])


def with_mirrors(clone):
    sync_project(clone.project, ["agents"], write=True, force=False)


def is_in_sync(clone):
    outcome = sync_project(clone.project, ["agents"], write=False, force=False)
    return not outcome.changes and not outcome.problems


def test_guards_of_both_sides_work_after_the_merge(ana):
    ben = ana.clone("ben")
    ana.approve(ana.learn(), "guard", commands=("pip install",))
    ben.approve(ben.learn(MIGRATE), "guard", commands=("git push",))
    assert not ana.pull(ben)
    ana.settle()
    assert len(json.loads(ana.read(RULES))["rules"]) == 2
    for command in ("pip install x", "git push"):
        reply = ana.hook("PreToolUse", tool_name="Bash", tool_input={"command": command}, tool_use_id="1")
        assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"


@pytest.mark.parametrize("turned", [False, True])
def test_two_lessons_that_took_one_name_each_get_their_files(ana, turned):
    with_mirrors(ana)
    ben = ana.clone("ben")
    ana.approve(ana.learn(name="habit"), "skill", "rule")
    ben.approve(ben.learn(MIGRATE, name="habit"), "skill", "rule")
    one, other = (ben, ana) if turned else (ana, ben)
    assert not one.pull(other)
    one.settle()
    for name, fields in (("learned-habit", UV), ("learned-habit-2", MIGRATE)):
        for path in (f".claude/skills/{name}/SKILL.md", f".agents/skills/{name}/SKILL.md", f".claude/rules/{name}.md"):
            assert fields["action"] in one.read(path)
    assert is_in_sync(one)


@pytest.mark.parametrize("committed", [False, True])
def test_a_skill_that_both_sides_regenerated_is_made_anew(ana, committed):
    with_mirrors(ana)
    lesson = ana.learn(name="habit")
    ana.approve(lesson, "skill")
    ben = ana.clone("ben")
    ana.edit(lesson, title="Packages")
    ben.edit(lesson, steps=["Check the lock file"])
    assert not ana.pull(ben)
    if committed:
        ana.commit()
    ana.settle()
    assert "Packages" in ana.read(SKILL)
    assert "Check the lock file" in ana.read(SKILL)
    assert is_in_sync(ana)


def test_what_one_side_retired_and_the_other_reworded_is_withdrawn(ana):
    with_mirrors(ana)
    ana.write("AGENTS.md", AGENTS)
    lesson = ana.learn(name="habit")
    ana.approve(lesson, "skill", "rule", "guard", commands=("pip install",))
    ben = ana.clone("ben")
    ana.retire(lesson)
    ben.edit(lesson, action="Run uv add --frozen")
    assert not ana.pull(ben)
    ana.settle()
    assert [name for name in ana.git("ls-files").split() if "learned" in name or name == RULES] == []
    assert ana.read("AGENTS.md") == AGENTS


def test_a_skill_that_a_person_edited_is_left_to_them(ana):
    with_mirrors(ana)
    lesson = ana.learn(name="habit")
    ana.approve(lesson, "skill")
    ben = ana.clone("ben")
    ana.replace(SKILL, "pip install.\n", "pip install. Mine!\n")
    ben.edit(lesson, action="Run uv add --frozen")
    assert not ana.pull(ben)
    text = ana.read(SKILL)
    (problem,) = ana.resolve().problems
    assert (problem.file, ana.read(SKILL)) == (SKILL, text)
    assert ana.git("diff", "--name-only", "--diff-filter=U").split() == [SKILL]
    ana.git("checkout", "--ours", SKILL)
    ana.git("add", SKILL)
    ana.settle()
    assert "Mine!" in ana.read(".agents/skills/learned-habit/SKILL.md")


@STYLES
@pytest.mark.parametrize("had_block", [False, True])
def test_the_block_gets_the_rules_of_both_sides(ana, style, had_block):
    ana.write("AGENTS.md", AGENTS)
    ana.git("config", "merge.conflictStyle", style)
    if had_block:
        ana.approve(ana.learn(CLIENT))
    ben = ana.clone("ben")
    for clone, fields in ((ana, UV), (ben, MIGRATE)):
        clone.approve(clone.learn(fields))
        clone.replace("AGENTS.md", "<!-- sessionwatch:end", f"- A line by {clone.name}\n<!-- sessionwatch:end")
    ana.pull(ben)
    assert "<<<<<<<" in ana.read("AGENTS.md")
    ana.settle()
    text = ana.read("AGENTS.md")
    assert text.startswith(f"{AGENTS}\n{BEGIN}\n")
    assert [text.count(words) for words in (BEGIN, UV["action"], MIGRATE["action"], "by ana", "by ben")] == [1] * 5


@STYLES
def test_text_that_one_side_appended_where_the_other_put_the_block_is_no_conflict(ana, style):
    ana.write("AGENTS.md", AGENTS)
    ana.git("config", "merge.conflictStyle", style)
    ben = ana.clone("ben")
    ana.approve(ana.learn())
    ben.write("AGENTS.md", AGENTS + "\nFour.\n")
    assert not ana.pull(ben)
    ana.settle()
    assert ana.read("AGENTS.md").startswith(f"{AGENTS}\nFour.\n\n{BEGIN}\n")


@STYLES
def test_a_conflict_outside_the_block_is_left_unstaged(ana, style):
    ana.write("AGENTS.md", AGENTS)
    ana.git("config", "merge.conflictStyle", style)
    ben = ana.clone("ben")
    for clone, fields in ((ana, UV), (ben, MIGRATE)):
        clone.replace("AGENTS.md", "Be brief.", f"Ask {clone.name}.")
        clone.approve(clone.learn(fields))
    ana.pull(ben)
    theirs = ana.read("AGENTS.md").partition("One.")[0]
    assert "AGENTS.md:3: is in conflict outside sessionwatch's block" in ana.cli("resolve", code=1).stderr
    head, _, block = ana.read("AGENTS.md").partition("One.")
    assert head == theirs
    assert [block.count(words) for words in ("<<<<", UV["action"], MIGRATE["action"])] == [0, 1, 1]
    assert ana.git("diff", "--name-only", "--diff-filter=U").split() == ["AGENTS.md"]


def test_the_users_own_changes_and_conflicts_are_not_touched(ana):
    ana.write("AGENTS.md", AGENTS)
    ben = ana.clone("ben")
    for clone in (ana, ben):
        clone.write("README.md", clone.name)
    ana.learn()
    ben.approve(ben.learn(MIGRATE))
    ben.write("AGENTS.md", AGENTS)
    ana.pull(ben)
    ana.replace("AGENTS.md", "Be brief.", "Unfinished thought")
    mine = (".claude/skills/mine/SKILL.md", ".claude/rules/learned-by-me.md", ".agents/skills/mine/SKILL.md")
    for name in mine:
        ana.write(name, "Mine.\n")
    readme = ana.read("README.md")
    ana.cli("resolve")
    status = set(ana.git("status", "--porcelain", "-uall").splitlines())
    assert {"UU README.md", "MM AGENTS.md", *(f"?? {name}" for name in mine)} <= status
    assert ana.read("README.md") == readme
    staged = ana.git("show", ":AGENTS.md")
    assert (MIGRATE["action"] in staged, "Unfinished" in staged) == (True, False)


def test_an_edited_skill_outlives_its_lesson_and_the_user_is_told(ana):
    lesson = ana.learn(name="habit")
    ana.approve(lesson, "skill")
    ben = ana.clone("ben")
    ana.replace(SKILL, "pip install.\n", "pip install. Mine!\n")
    ben.retire(lesson)
    assert not ana.pull(ben)
    result = ana.resolve()
    assert result.warnings == [f"{SKILL} was edited by hand, so it stays although {lesson} is retired."]
    assert [problem.file for problem in result.problems] == [SKILL]
    assert "Mine!" in ana.read(SKILL)
