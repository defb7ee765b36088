"""One table of a lesson's keys, and what follows from it."""

from datetime import date

import pytest

from sessionwatch.formats.schemas import load_schema
from sessionwatch.lessons.fields import KNOWN_KEYS
from sessionwatch.lessons.lesson import new_lesson
from support.reviews import add, apply, corrected, learn, lessons, new


def test_the_table_has_every_key_of_the_schema():
    assert set(load_schema("store")["$defs"]["lesson"]["properties"]) - KNOWN_KEYS == set()


def test_the_table_has_every_key_that_commands_store_and_a_tombstone_has_no_text(project):
    check = {"at": "prompt", "match": ["WORDS"], "then": "remind"}
    words = dict.fromkeys(["title", "verify", "diagnostic", "skillIssue", "proposedFix", "target", "name"], "WORDS")
    lesson = learn(project, times=3, steps=["WORDS"], delivery={"as": "check", "checks": [check]}, **words)
    project.cli("approve", lesson, "--as=rule")
    project.cli("approve", lesson, "--as=rule", "--as=check")
    project.cli("edit", lesson, "--pattern=WORDS")
    assert set(lessons(project)[lesson]) - KNOWN_KEYS == {"family"}
    project.cli("reject", lesson, "--forget")
    assert [name for name, data in project.files().items() if b"words" in data.lower()] == []
    assert lessons(project)[lesson]["evidenceCount"] == 3


def test_only_a_persons_change_counts_as_an_edit():
    lesson = new_lesson("corrections", date(2026, 3, 2), trigger="installing", action="Use uv")
    reworded = lesson.reworded_by_review(action="Run uv add")
    assert (lesson.is_edited, reworded.is_edited) == (False, False)
    assert (lesson.changed(action="Use pip").is_edited, reworded.changed(action="Use pip").is_edited) == (True, True)


@pytest.mark.parametrize("notes", ["two", ["lint", "types"]])
def test_another_tools_notes_under_checks_are_no_checks(project, notes):
    lesson = add(project)
    project.store.write_text(project.store.read_text().replace("  domain:", f"  checks: {notes}\n  domain:"))
    project.cli("approve", lesson, "--as=rule")
    project.cli("validate")
    assert lessons(project)[lesson]["checks"] == notes


def test_a_comment_in_a_block_of_code_is_no_heading_of_lessons_md(project):
    project.write("LESSONS.md", "## Packages\n\n```sh\n# set up\n```\n\nRun uv add, not pip install.\n")
    assert '("Packages")' in " ".join(apply(project, new(*corrected(project, 3)))["advice"])
