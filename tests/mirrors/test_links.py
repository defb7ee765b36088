"""Paths in a skill still lead somewhere from its mirror."""

import pytest

from support.skills import MIRROR, SOURCE, add_skill


@pytest.mark.parametrize(
    ("written", "mirrored"),
    [
        ("[style](../_shared/style.md#top)", "[style](../../../.claude/skills/_shared/style.md#top)"),
        ("[s]: ./../_shared/style.md", "[s]: ../../../.claude/skills/_shared/style.md"),
        ("Read `../_shared/`.", "Read `../../../.claude/skills/_shared/`."),
        ("See ../../notes%20file.md.", "See ../../../.claude/notes%20file.md."),
        ("[t](../My_Tool/SKILL.md)", "[t](../../../.claude/skills/My_Tool/SKILL.md)"),
        ("${CLAUDE_SKILL_DIR}/../_shared/style.md", f"{SOURCE}/../_shared/style.md"),
        (f"{SOURCE}/../_shared/style.md", None),
        ("[other](../other/SKILL.md)", None),
        ("[readme](../../../README.md)", None),
        ("import x from '../nowhere/x'", None),
    ],
)
def test_a_path_out_of_the_skill(project, sync, written, mirrored):
    for name in (".claude/skills/_shared/style.md", ".claude/notes file.md", "README.md"):
        project.write(name, "text")
    add_skill(project, "other")
    add_skill(project, "My_Tool")
    add_skill(project, body=f"{written}\n")
    sync()
    assert project.read(f"{MIRROR}/SKILL.md").endswith(f"\n{mirrored or written}\n")


def test_from_a_supporting_file(project, sync):
    project.write(".claude/skills/_shared/style.md", "text")
    add_skill(project)
    project.write(f"{SOURCE}/docs/a.md", "[up](../SKILL.md) [style](../../_shared/style.md)")
    sync()
    assert (
        project.read(f"{MIRROR}/docs/a.md") == "[up](../SKILL.md) [style](../../../../.claude/skills/_shared/style.md)"
    )


def test_a_script_is_never_rewritten_but_warned_of(project, sync):
    project.write(".claude/skills/_shared/lib.sh", "text")
    add_skill(project)
    script = '. "$(dirname "$0")/../_shared/lib.sh"\n'
    project.write(f"{SOURCE}/run.sh", script)
    [warning] = sync().warnings
    assert f"{SOURCE}/run.sh refers to ../_shared/lib.sh, which is not there from its mirror" in warning
    assert project.read(f"{MIRROR}/run.sh") == script
