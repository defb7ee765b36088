"""A skill that --dest put outside the project stays there while other things about its lesson change."""

import json
import shlex

import pytest

from support.reviews import add

TRIGGER, ACTION = "adding a dependency", "Run pnpm add, not npm install"
SKILL = ".claude/skills/learned-adding-dependency/SKILL.md"
CHECK = json.dumps({"at": "command", "match": ["npm install"], "then": "deny"})


@pytest.fixture
def lesson(project):
    lesson = add(project, TRIGGER, ACTION)
    project.cli("approve", lesson, "--dest", "~/.claude/skills")
    return lesson


def places(project):
    return [folder for folder in (project.home, project.root) if (folder / SKILL).exists()]


def remember(project, *flags):
    words = ["--trigger", TRIGGER, "--action", ACTION]
    return project.cli("remember", *words, *flags, "--json", env={"CLAUDE_CODE_SESSION_ID": "s1"}).json


def test_the_next_step_up_leaves_it_there(project, lesson):
    project.cli(*shlex.split(remember(project)["next_step"])[1:])
    assert places(project) == [project.home]


def test_a_remembered_check_leaves_it_there(project, lesson):
    assert remember(project, "--check", CHECK)["lesson"]["checks"]
    assert places(project) == [project.home]


def test_it_follows_its_lesson_into_another(project, lesson):
    other = add(project, "installing packages", "Go through pnpm")
    project.cli("approve", other, "--as=rule")
    project.cli("combine", other, lesson)
    assert "Go through pnpm" in (project.home / SKILL).read_text()
    project.cli("retire", other)
    assert places(project) == []


def test_asking_for_the_skill_alone_brings_it_into_the_project(project, lesson):
    project.cli("approve", lesson, "--as=skill")
    assert places(project) == [project.root]
