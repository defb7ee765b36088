"""One approval of several lessons, of one that is not stored yet, and of an exception."""

import pytest

from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.project import Project
from sessionwatch.deliver import decisions
from sessionwatch.deliver.approval import approve, preview, question
from sessionwatch.deliver.plan import Request
from support.reviews import add, lessons

AS_RULE = Request(forms=("rule",))


def test_several_get_one_question_and_names_of_their_own(project):
    ids = [add(project), add(project, action="Pin the version")]
    previews = preview(Project(project.root), ids, AS_RULE)
    assert [text for text in ("these 2 lessons", *ids, "pnpm", "Pin") if text not in question(previews)] == []
    approve(previews)
    assert len(list(project.root.glob(".claude/rules/*.md"))) == 2


def test_none_is_approved_if_one_changed_after_it_was_shown(project):
    ids = [add(project), add(project, "naming", "Be brief")]
    previews = preview(Project(project.root), ids, AS_RULE)
    project.cli("edit", ids[1], "--action=Be long")
    before = project.files()
    with pytest.raises(SessionwatchError, match="changed just now"):
        approve(previews)
    assert project.files() == before


def test_a_stated_lesson_is_stored_only_when_it_is_approved(project):
    ours = Project(project.root)
    lesson = decisions.new_statement(ours, "corrections", {"trigger": "naming", "action": "Be brief"})
    previews = preview(ours, [lesson], AS_RULE)
    assert project.files() == {}
    approve(previews)
    assert lessons(project)[lesson.id]["status"] == "approved"


def test_an_exception_narrows_checks_and_guards_and_outlasts_a_firmer_approval(project):
    lesson = add(project)
    reminder = "--check={at: edit, match: [src/**], then: remind}"
    project.cli("approve", lesson, "--as=rule", "--as=guard", "--command=npm i", "--ask", reminder)
    approve(preview(Project(project.root), [lesson], Request(except_paths=("tools/**",))))
    project.cli("approve", lesson, "--as=rule", "--as=guard", "--command=npm i", "--as=check")
    stored = lessons(project)[lesson]
    exceptions = [each.get("except") for each in stored["deliveries"] + stored["checks"]]
    assert exceptions == [None, {"paths": ["tools/**"]}, {"paths": ["tools/**"]}]
