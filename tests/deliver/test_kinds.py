"""One list of kinds, and what becomes of a delivery that is not on it."""

import json

import pytest
import yaml

from sessionwatch.deliver import KINDS
from sessionwatch.formats.schemas import load_schema
from support.machine import REPOSITORY
from support.reviews import add, lessons

RULES = ".ai-engineering/observations/rules.json"
CHECKS = ".ai-engineering/observations/checks.json"
UNKNOWN = {
    "kind": {"deliveries": [{"as": "banner", "colour": "red"}]},
    "key": {"deliveries": [{"as": "guard", "paths": ["src/**"], "contains": ["console.log"]}]},
    "condition": {"checks": [{"at": "edit", "match": ["src/**"], "if": {"size": [9]}, "then": "deny"}]},
}


def enums_of_as(schema):
    if isinstance(schema, dict):
        if "enum" in schema.get("as", {}):
            yield schema["as"]["enum"]
        schema = list(schema.values())
    if isinstance(schema, list):
        for part in schema:
            yield from enums_of_as(part)


def store_with(project, **fields):
    lesson = {"id": "c1", "trigger": "logging", "action": "Use the logger", "status": "approved", **fields}
    project.write(project.store, yaml.safe_dump({"schemaVersion": "2.0", "corrections": [lesson]}))


def write_to_src(project):
    call = {"file_path": f"{project.root}/src/a.ts", "content": "export {}"}
    return project.hook("PreToolUse", tool_name="Write", tool_input=call)


def test_the_schemas_the_flags_and_the_manual_follow_the_list(project):
    assert list(enums_of_as(load_schema("verdicts"))) == [list(KINDS)]
    assert list(enums_of_as(load_schema("store"))) == []  # it must open a newer release's kinds
    help_text = project.cli("approve", "--help").stdout
    assert "|".join(KINDS) in help_text
    manual = (REPOSITORY / "docs/deliveries.md").read_text(encoding="utf-8")
    assert [form for form in KINDS if f"`{form}`" not in manual] == []


@pytest.mark.slow
@pytest.mark.parametrize("fields", UNKNOWN.values(), ids=UNKNOWN)
def test_what_a_newer_release_approved_is_kept_reported_and_never_acted_on(project, fields):
    store_with(project, **fields)
    for command in (["list"], ["show", "c1"], ["sync"], ["doctor"]):
        result = project.cli(*command, code=None if command == ["doctor"] else 0)
        assert "needs a newer sessionwatch" in result.stdout + result.stderr, command
    for command in (
        ["report"],
        ["review", "prepare"],
        ["edit", "c1", "--title", "Log"],
        ["approve", "c1", "--as=rule"],
    ):
        project.cli(*command)
    assert write_to_src(project) is None
    ((key, (stored,)),) = fields.items()
    assert stored in lessons(project)["c1"][key]


@pytest.mark.parametrize("fields", [UNKNOWN["kind"], UNKNOWN["key"]])
def test_a_check_is_remembered_beside_a_newer_delivery(project, fields):
    store_with(project, **fields)
    check = {"at": "edit", "match": ["lib/**"], "then": "deny"}
    project.cli("remember", "--trigger=logging", "--action=Use the logger", "--check", json.dumps(check))
    stored = lessons(project)["c1"]
    assert (stored["deliveries"], stored["checks"]) == (fields["deliveries"], [check])


def test_approve_does_not_guess_in_place_of_a_newer_suggestion(project):
    store_with(project, status="observed", suggested={"as": "banner"})
    assert "needs a newer sessionwatch" in project.cli("approve", "c1", code=1).stderr


@pytest.mark.parametrize(
    ("path", "entry"),
    [
        (RULES, {"lesson": "c1", "as": "banner", "text": "x"}),
        (RULES, {"lesson": "c1", "as": "guard", "paths": ["src/**"], "contains": ["console.log"], "text": "x"}),
        (CHECKS, {"lesson": "c1", "as": "check", "check": UNKNOWN["condition"]["checks"][0], "text": "x"}),
    ],
)
def test_a_newer_releases_entry_stays_until_its_lesson_is_withdrawn(project, path, entry):
    store_with(project, **UNKNOWN["kind"])
    key = "rules" if path == RULES else "checks"
    project.write(path, json.dumps({"version": 1, "signed": "abc", key: [entry]}))
    assert path not in project.cli("sync", "--json").json["changed"]
    project.cli("approve", add(project), "--command=npm i", "--check={at: prompt, match: [npm], then: remind}")
    document = json.loads(project.read(path))
    assert (document["signed"], entry in document[key], len(document[key])) == ("abc", True, 2)
    assert write_to_src(project) is None
    project.cli("retire", "c1")
    assert entry not in json.loads(project.read(path))[key]


def test_a_file_of_a_later_version_is_left_alone(project):
    later = project.write(RULES, '{"version": 2, "rules": {}}').read_text()
    assert "newer sessionwatch" in project.cli("approve", add(project), "--command=npm i").stderr
    assert project.read(RULES) == later


@pytest.mark.parametrize("form", ["skill", "rule"])
def test_a_file_stays_when_its_delivery_gains_a_key(project, form):
    project.write("AGENTS.md", "# Agents\n")
    project.cli("approve", add(project), "--as", form)
    project.cli("sync")
    project.store.write_text(project.store.read_text().replace(f"as: {form},", f"as: {form}, audience: seniors,"))
    assert "audience" in project.cli("sync", "--check").stderr
