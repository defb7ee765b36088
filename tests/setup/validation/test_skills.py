import csv

import pytest

from sessionwatch.setup.validation.files import validate_paths
from support.machine import shared_data
from support.skills import CLIENTS, MIRROR, add_skill, listed_folders, skill_text

ALL = " ".join(CLIENTS)

# Each skill, the line of its fault, and the clients that refuse it.
CASES = {
    "fine": (skill_text("fine", extra="tags: [a]\neffort: mid\n").replace("\n", "\r\n"), 0, ""),
    "bom": ("\ufeff" + skill_text("bom"), 1, "codex"),
    "ansi": (skill_text("ansi", body="—").encode("cp1252"), 5, "codex"),
    "wide": (skill_text("wide").encode("utf-16"), 1, "copilot codex opencode"),
    "mac": (skill_text("mac").replace("\n", "\r"), 1, ALL),
    "bare": ("# Bare\n", 1, ALL),
    "banner": ("<!-- generated -->\n" + skill_text("banner"), 1, ALL),
    "colon": (skill_text("colon", "Use when: shipping"), 3, "copilot"),
    "quote": (skill_text("quote", '"Ship" it'), 3, "copilot codex opencode"),
    "number": (skill_text("number", "12"), 3, "copilot opencode"),
    "list": (skill_text("list", "[a, b]"), 3, "copilot codex opencode"),
    "blank": (skill_text("blank", '""'), 3, "codex"),
    "long": (skill_text("long", "😀" * 600), 3, "copilot"),
    "hint": (skill_text("hint", extra="argument-hint: [a]\n"), 4, "copilot"),
    "hints": (skill_text("hints", extra="argument-hint: [a] [b]\n"), 4, "copilot opencode"),
    "twice": (skill_text("twice", extra="a: b\na: c\n"), 5, "copilot opencode"),
    "tab": (skill_text("tab", extra="metadata:\n\ta: b\n"), 4, "copilot codex"),
    "meta": (skill_text("meta", extra="metadata: text\n"), 4, "codex"),
    "flag": (skill_text("flag", extra='disable-model-invocation: "yes"\n'), 4, "copilot"),
    "longname": (skill_text("n" * 65), 2, "copilot codex"),
    "script": (skill_text("日本"), 2, "copilot"),
    "nameless": ("---\ndescription: d\n---\nText.\n", 1, "gemini opencode"),
    "mute": ("---\nname: mute\n---\nText.\n", 1, "codex gemini"),
}


def refusing(problems):
    return {client for client in CLIENTS for problem in problems if client in problem.cause.lower()}


@pytest.mark.parametrize("name", CASES)
def test_each_fault_is_one_problem_with_its_line_and_hosts(project, name):
    text, line, clients = CASES[name]
    problems = validate_paths([project.write(f"{name}/SKILL.md", text)]).problems
    assert [problem.line for problem in problems] == ([line] if line else [])
    assert refusing(problems) == set(clients.split())


@pytest.mark.client
@pytest.mark.parametrize("client", CLIENTS)
def test_the_real_client_refuses_just_those(project, offline, client):
    for name, (text, _, _) in CASES.items():
        project.write(f".agents/skills/{name}/SKILL.md", text)
    assert CASES.keys() - listed_folders(project, client) == {name for name in CASES if client in CASES[name][2]}


def test_verdicts_on_real_skills_match_what_the_clients_did():
    with (shared_data("skills") / "SOURCES.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert len(rows) >= 60
    for row in rows:
        problems = validate_paths([shared_data("skills") / row["name"]]).problems
        assert refusing(problems) == set(CLIENTS) - set(row["loaded_by"].split(",")), row["name"]


def test_a_name_that_differs_from_its_folder_only_warns(project):
    report = validate_paths([project.write("deploy/SKILL.md", skill_text("ship"))])
    assert (report.problems, [warning.remedy for warning in report.warnings]) == ([], ["Call both deploy."])


def test_a_conflicted_mirror_says_to_resolve(project):
    add_skill(project)
    project.cli("sync")
    project.write(f"{MIRROR}/SKILL.md", project.read(f"{MIRROR}/SKILL.md") + "<<<<<<< HEAD\n=======\n>>>>>>> b\n")
    assert "holds git conflict markers. Run `sessionwatch resolve`." in project.cli("validate", code=1).stdout
