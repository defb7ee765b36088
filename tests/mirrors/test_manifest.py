import json
import shutil

import pytest

from sessionwatch.core.project import Project
from sessionwatch.mirrors.manifest import CLAUDE_MANIFEST, sync_manifest

ROOT = {"name": "tools", "version": "1.0.0", "description": "Tools.", "license": "MIT"}


@pytest.fixture
def generate(project):
    (project.root / "skills").mkdir()

    def run(root, **options):
        project.write("plugin.json", json.dumps(root))
        return sync_manifest(Project(project.root), **options)

    return run


def generated(project):
    return json.loads(project.read(CLAUDE_MANIFEST))


def test_the_standards_own_keys_are_left_out(project, generate):
    assert generate({"$schema": "x", "extensions": {}, **ROOT}).changed == [CLAUDE_MANIFEST]
    assert generated(project) == ROOT
    assert generate(ROOT).changes == []


@pytest.mark.parametrize("fresh_clone", [False, True])
def test_changes_and_removals_follow_the_root(project, generate, fresh_clone):
    generate(ROOT)
    if fresh_clone:
        project.commit()
        shutil.rmtree(project.root / ".ai-engineering")
    newer = {"name": "tools", "version": "0.9.0", "description": "Better tools."}
    assert generate(newer).problems == []
    assert generated(project) == newer


def test_a_hand_written_manifest_loses_nothing(project, generate):
    own = {"name": "tools", "version": "0.1.0", "description": "Mine.", "userConfig": {"a": {}}}
    project.write(CLAUDE_MANIFEST, json.dumps(own))
    assert [problem.cause for problem in generate(ROOT).problems] == ["has its own description, and is kept"]
    assert generated(project) == own
    generate(ROOT, force=True)
    assert generated(project) == {**ROOT, "userConfig": {"a": {}}}


@pytest.mark.parametrize("theirs", ['"version": "1.1.0"', '"version": "1.1.0", "userConfig": {}'])
def test_a_conflict_is_regenerated_with_both_sides_own_keys(project, generate, theirs):
    project.write(
        CLAUDE_MANIFEST, f'{{"name": "tools",\n<<<<<<< HEAD\n"version": "1.0.1"\n=======\n{theirs}\n>>>>>>> b\n}}\n'
    )
    root = {"name": "tools", "version": "1.1.0"}
    assert generate(root).problems == []
    assert generated(project) == {**root, **json.loads(f"{{{theirs}}}")}


def test_an_unreadable_manifest_is_kept_until_forced(project, generate):
    project.write(CLAUDE_MANIFEST, "{oops")
    assert "not valid JSON" in generate(ROOT).problems[0].cause
    assert generate(ROOT, force=True).changed == [CLAUDE_MANIFEST]


def test_a_link_out_of_the_project_is_a_problem(project, generate):
    (project.home / "outside").mkdir()
    (project.root / ".claude-plugin").symlink_to(project.home / "outside")
    assert "outside the project" in generate(ROOT).problems[0].cause
    assert list((project.home / "outside").iterdir()) == []


def test_another_products_plugin_json_is_not_a_manifest(project):
    project.write("plugin.json", '{"type": "panel", "name": "Clock"}')
    assert sync_manifest(Project(project.root)).changes == []
