"""Finding a lesson among many: names, the list and `show`."""

import pytest

from support.reviews import add


@pytest.mark.parametrize("name", ["adding-dependency", "Learned-Adding-Dependency", "learned-adding-dependency.md"])
def test_the_name_of_a_lessons_file_works_as_its_id(project, name):
    lesson = add(project, "adding a dependency", "Run pnpm add")
    project.cli("approve", lesson, "--as", "rule")
    assert ".claude/rules/learned-adding-dependency.md" in project.files()
    assert project.cli("show", name, "--json").json["id"] == lesson
    assert project.cli("retire", name, "--json").json["lesson"]["id"] == lesson
