import json

import pytest

from sessionwatch.core.project import Project
from sessionwatch.setup.validation.files import validate_files, validate_paths
from support.machine import REPOSITORY, shared_data
from support.reviews import add
from support.skills import add_skill

OURS = ".ai-engineering/observations"
STORE = f"{OURS}/observations.yml"
LOG = ".ai-engineering/state/observation-events.ndjson"
LESSON = "schemaVersion: '2.0'\ncorrections:\n- trigger: Adding a package\n  action: Run uv add\n"


def hooks(event="Stop", **hook):
    return json.dumps({"hooks": {event: [{"hooks": [{"type": "command", "command": "true", **hook}]}]}}, indent=1)


@pytest.fixture(autouse=True)
def is_a_plugin(project):
    project.write(".claude-plugin/plugin.json", '{"name": "tools"}')


@pytest.mark.parametrize(
    ("name", "text", "line", "words"),
    [
        (STORE, LESSON + "  confidence: 7\n", 5, "maximum is 1"),
        (STORE, LESSON + "  confidence: [high]\n", 5, "not a number"),
        (STORE, LESSON + "  lastSeen: 01/02/2026\n", 5, "YYYY-MM-DD"),
        (STORE, LESSON.replace("action", "Action"), 4, "Did you mean action?"),
        (STORE, LESSON + "- trigger: Only this\n", 5, "action is missing"),
        (STORE, LESSON + "  id: c1\n- {id: c1, trigger: a, action: b}\n", 6, "used twice"),
        (STORE, LESSON + "<<<<<<< HEAD\n", 5, "resolve"),
        (STORE, "- a list\n", 1, "not a store"),
        (STORE, "schemaVersion: '1.0'\n", 1, "import"),
        (STORE, '{"workflows": [\n{"key": "a", "confidence": 0.3},\n{"key": "b", "confidence": 3}]}', 3, "maximum"),
        (f"{OURS}/archive.yml", "corrections: none\n", 1, "not a list"),
        (f"{OURS}/proposals.md", "# P\n\n## PROP-001: a\n\n## PROP-001: b\n", 5, "used twice"),
        (f"{OURS}/config.json", '{\n"on_stp": "off"}', 2, "Did you mean on_stop?"),
        (f"{OURS}/config.local.json", '{"enabled": "no"}', 1, "true or false"),
        (f"{OURS}/meta.json", '{\n"deltaThreshold": "many"}', 2, "whole number"),
        (
            f"{OURS}/rules.json",
            '{"version": 1, "rules": [\n{"lesson": "c1", "as": "guard", "commands": 1}]}',
            2,
            "sync",
        ),
        (f"{OURS}/checks.json", '{"version": 1, "checks": [\n{"lesson": "c1", "as": "check", "check": 1}]}', 2, "sync"),
        (STORE, LESSON + "  approvedAt: '2999-01-01T00:00:00Z'\n", 5, "clock"),
        (".ai-engineering/manifest.yml", "work_items:\n  provider: gitub\n", 2, "Did you mean github?"),
        (LOG, '\n{"timestamp": "t", "kind": "result", "host": "claude", "exit_code": "1"}\n', 2, "exit_code"),
        ("plugin.json", '{"name": "my tools"}', 1, "without spaces"),
        ("plugin.json", '{"name": "tools",\n// ours\n"version": "1.0.0"}', 2, "plain JSON"),
        ("plugin.json", '{"name": "tools",\n"skills": "./absent"}', 2, "not in the plugin"),
        ("plugin.json", "", 1, "wrong type"),
        (".claude-plugin/marketplace.json", '{"name": "m", "plugins": []}', 1, "owner is missing"),
        ("hooks/hooks.json", hooks("PostTooluse"), 3, "Did you mean PostToolUse?"),
        ("hooks/hooks.json", hooks(timeout="10"), 9, "a number"),
        ("hooks/hooks.json", hooks(timeout="10").replace("{", '{"version": "1.0.0",', 1), 9, "a number"),
        ("hooks/hooks.json", hooks(command='sh "${CLAUDE_PLUGIN_ROOT}/gone.sh"'), 8, "gone.sh is not in the plugin"),
    ],
)
def test_one_fault_is_one_problem(project, name, text, line, words):
    project.write(name, text)
    (problem,) = validate_files(Project(project.root)).problems
    assert (problem.file, problem.line) == (name, line)
    assert words in str(problem)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (STORE, ""),
        (STORE, "schemaVersion: 2.0\ncorrections:\nrecoveries:\n- {key: a -> b, lastSeenAt: 2026-03-02, mine: [1]}\n"),
        (STORE, LESSON + "  evidence: seen twice\n  status: active\n- {id: c2, status: rejected}\n"),
        (STORE, LESSON.replace("\n", "\r\n").encode("utf-16")),
        (f"{OURS}/meta.json", '{"lastExtractedAt": "", "lastReviewedAt": null, "theirs": 1}'),
        (".ai-engineering/manifest.yml", "name: shop\nwork_items:\n"),
        (LOG, b'{"kind": "tool_start", "outcome": "success"}\n{"torn\xff\n'),
        ("hooks/hooks.json", hooks("SomethingNew", statusMessage="Working")),
    ],
)
def test_ordinary_files_pass(project, name, text):
    project.write(name, text)
    report = validate_files(Project(project.root))
    assert (name in report.checked, report.problems) == (True, [])


def test_real_files_of_other_tools_pass():
    report = validate_paths(path for path in shared_data("stores").rglob("*") if path.is_file())
    assert report.problems == []
    assert len(report.checked) > 20


def test_this_repository_passes():
    report = validate_files(Project(REPOSITORY))
    assert list(map(str, report.problems)) == []
    assert {"plugin.json", "hooks/hooks.json", "skills/ai-session-watch/SKILL.md"} <= set(report.checked)


def test_the_command_lists_every_problem_and_writes_nothing(project):
    project.write(STORE, LESSON + "  confidence: high\n  evidenceCount: -1\n")
    add_skill(project, description="Use when: shipping")
    before = project.files()
    problems = project.cli("validate", "--json", code=1).json["problems"]
    assert [(problem["file"], problem["line"]) for problem in problems] == [
        (STORE, 5),
        (STORE, 6),
        (".claude/skills/deploy/SKILL.md", 3),
    ]
    assert project.files() == before


def test_named_files_need_no_project_and_are_known_by_their_shape(project):
    store = project.write(project.home / "backup.txt", LESSON + "  confidence: 7\n")
    other = project.write(project.home / "notes.txt", "Hello")
    result = project.cli("validate", store, other, cwd=project.home, code=1)
    assert result.stdout.startswith("backup.txt:5: ")
    assert "notes.txt: is not a file of sessionwatch's" in result.stderr
    assert "does not exist" in project.cli("validate", "absent", code=2).stderr


def test_what_a_newer_release_compiled_is_only_a_warning(project):
    project.write(f"{OURS}/rules.json", '{"version": 1, "rules": [{"lesson": "c1", "as": "allow"}]}')
    findings = validate_files(Project(project.root))
    assert findings.problems == []
    assert "update sessionwatch" in str(findings.warnings[0])


def test_an_edited_rules_file_is_noticed(project):
    project.cli("approve", add(project), "--command", "npm install")
    project.write(f"{OURS}/rules.json", project.read(f"{OURS}/rules.json").replace('["npm install"]', '["git push"]'))
    assert "rules.json: does not agree with the approved lessons" in project.cli("validate").stderr
