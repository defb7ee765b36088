"""Finding a lesson among many: names, the list, `show`, and approving several."""

import json
import random

import pytest
import yaml

from support.reviews import add, learn, lessons


@pytest.mark.parametrize("name", ["adding-dependency", "Learned-Adding-Dependency", "learned-adding-dependency.md"])
def test_the_name_of_a_lessons_file_works_as_its_id(project, name):
    lesson = add(project, "adding a dependency", "Run pnpm add")
    project.cli("approve", lesson, "--as", "rule")
    assert ".claude/rules/learned-adding-dependency.md" in project.files()
    assert project.cli("show", name, "--json").json["id"] == lesson
    assert project.cli("retire", name, "--json").json["lesson"]["id"] == lesson


def test_the_list_opens_with_what_waits_and_gives_triggers_and_the_cost(project):
    rule, rejected = add(project, "adding a dependency", "Run pnpm add"), add(project, "naming", "Use snake case")
    waiting = add(project, "writing prices", "Use whole cents")
    project.cli("approve", rule, "--as", "rule")
    project.cli("reject", rejected)
    shown = project.cli("list").stdout
    assert shown.index(waiting) < shown.index("when writing prices") < shown.index(rule) < shown.index(rejected)
    cost = len("When adding a dependency: Run pnpm add.")
    assert f"add {cost} characters to every session" in shown
    assert project.cli("list", "--json").json["context"]["always"] == cost


@pytest.mark.parametrize(("search", "found"), [("PNPM dependency", 1), ("npm-lock", 1), ("pnpm cents", 0), ("a", 2)])
def test_a_search_needs_every_word_in_a_lessons_text_or_checks(project, search, found):
    project.cli("approve", add(project, "adding a dependency", "Run pnpm add"), "--as", "guard", "--path", "npm-lock")
    add(project, "handling prices", "Use whole cents")
    assert len(project.cli("list", "--search", search, "--json").json["lessons"]) == found
    assert ("No lesson holds" in project.cli("list", "--search", search).stdout) is (found == 0)


@pytest.mark.parametrize(("count", "named"), [(30, 30), (200, 30)])
def test_the_brief_list_stays_short(project, count, named):
    words = random.Random(0)
    stored = [{"id": f"c{n:08}", "trigger": "t", "action": words.randbytes(200).hex()} for n in range(count)]
    project.write(project.store, yaml.safe_dump({"schemaVersion": "2.0", "corrections": stored}))
    shown = project.cli("list", "--brief").stdout
    assert len(shown) <= 2200
    assert shown.count("c00000") == named


@pytest.mark.parametrize(
    ("delivery", "word"),
    [
        ({"as": "guard", "commands": ["pip install"]}, "guard"),
        ({"as": "check", "checks": [{"at": "edit", "match": ["*.toml"], "then": "run", "run": "uv lock"}]}, "chore"),
    ],
)
def test_the_brief_list_says_enough_to_choose_among_waiting_lessons(project, delivery, word):
    lesson = learn(project, 3, delivery=delivery)
    assert f"{lesson} {word}? seen 3x: Run uv add" in project.cli("list", "--waiting", "--brief").stdout


def test_show_gives_a_check_that_can_be_pasted_back(project):
    check = {"at": "edit", "match": ["src/**"], "if": {"text": ["a  b"]}, "then": "deny"}
    lesson = add(project)
    project.cli("approve", lesson, "--check", json.dumps(check))
    assert json.loads(project.cli("show", lesson).stdout.partition("JSON")[2].split("\n")[0]) == check


def test_several_lessons_are_approved_all_or_none(project):
    both = [add(project), add(project, "writing prices", "Use whole cents")]
    before = project.files()
    project.cli("approve", *both, "nothing-like-it", "--as", "rule", code=1)
    project.cli("approve", *both, "--as", "recall", code=1)
    project.cli("approve", *both, "--command", "npm install", code=2)
    question = project.cli("approve", *both, "--as", "rule", "--dry-run", "--json").json["question"]
    assert all(part in question for part in ("these 2 lessons", "pnpm add", "whole cents"))
    assert project.files() == before
    done = project.cli("approve", *both, "--as", "rule", "--json").json["approvals"]
    assert [each["lesson"]["id"] for each in done] == both
    assert {lesson["status"] for lesson in lessons(project).values()} == {"approved"}
