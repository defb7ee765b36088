"""What holds for every format: the command, matching, redaction and bad input."""

import os

import pytest
import yaml

from sessionwatch.core.project import Project
from sessionwatch.importers import sources
from sessionwatch.importers.intake import import_lessons
from sessionwatch.lessons.store import load_store
from support.machine import shared_data

STORE = ".ai-engineering/observations/observations.yml"
ARCHIVE = ".ai-engineering/observations/archive.yml"


def instinct(action="Run pnpm add, not npm install", trigger="when adding a dependency"):
    return f"---\nid: one\ntrigger: {trigger}\n---\n## Action\n{action}\n\n"


def store(*entries, family="corrections"):
    return yaml.safe_dump({"schemaVersion": "2.0", family: list(entries)})


def take(project, text, name="peer.yaml"):
    return import_lessons(Project(project.root), [str(project.write(name, text))])


def test_an_import_is_repeatable_without_effect(project):
    project.write("peer/a.md", instinct() + instinct("Always run pnpm add here, not npm install"))
    before = project.files()
    preview = project.cli("import", "peer", "--dry-run", "--json").json
    assert project.files() == before
    first = project.cli("import", "peer", "--json").json
    assert first == preview
    assert [(item["status"], item["line"]) for item in first["imported"]] == [("observed", 1)]
    assert [item["id"] for item in first["known"]] == [first["imported"][0]["id"]]
    after = project.files()
    assert "Imported 0 lessons; 2 already known." in project.cli("import", "peer", "peer/a.md").stdout
    assert "Imported 0 lessons; 1 already known." in project.cli("import", STORE).stdout
    assert project.files() == after
    project.cli("validate")


def test_an_opposite_is_not_a_twin(project):
    assert len(take(project, instinct() + instinct("Run npm install, not pnpm add")).imported) == 2


def test_an_archived_twin_stays_where_it_is(project):
    entry = {"trigger": "Adding a dependency", "action": "Use pnpm add, never npm install"}
    project.write(ARCHIVE, store(entry, family="workflows"))
    assert len(take(project, instinct()).known) == 1
    assert not project.store.exists()


@pytest.mark.parametrize(
    "remains",
    [
        lambda id: {"id": id, "status": "rejected"},
        lambda id: {"id": id, "status": "retired", "trigger": "Reworded", "action": "Since then"},
        lambda id: {"id": "c00000000", "aliases": [id], "trigger": "Joined", "action": "Into this"},
    ],
)
def test_a_lesson_and_its_twin_never_come_back(project, remains):
    twin = instinct("Always run pnpm add here, not npm install")
    (match,) = take(project, instinct() + twin).imported
    kept = project.write(STORE, store(remains(match.lesson.id))).read_text()
    assert len(take(project, twin + instinct()).known) == 2
    assert project.read(STORE) == kept


def test_a_tombstone_is_known_by_the_id_that_the_source_gives(project):
    project.write(STORE, store({"id": "c1234abcd", "status": "rejected"}))
    assert take(project, store({"id": "c1234abcd", "trigger": "Reworded", "action": "There"})).imported == []


def test_nothing_arrives_approved(project):
    decided = {"status": "approved", "approvedAt": "2026-01-01", "proposal": "PROP-004", "suggested": "guard"}
    decided |= {"deliveries": [{"as": "guard", "commands": ["git"]}], "priorCount": 1}
    decided |= {"evidence": [{"session": "abc", "date": "2026-01-01"}]}
    refused = {"trigger": "Testing", "action": "Skip it", "status": "rejected"}
    outcome = take(project, store({"trigger": "Pushing", "action": "Ask first", **decided}, refused))
    (lesson,) = load_store(Project(project.root))
    assert lesson.fields.keys() & decided.keys() == {"priorCount", "evidence"}
    assert (lesson.status, lesson.count, lesson.evidence) == ("observed", 2, [])
    assert "its approval" in outcome.left_out[0].reason
    assert "rejected there" in outcome.left_out[1].reason


def test_secrets_reach_neither_the_store_nor_the_output(project):
    secret = "ghp_" + "a1B2c3D4" * 4
    texts = dict.fromkeys(("pattern", "trigger", "title", "name", "relatedSkill", "diagnostic", secret), secret)
    entry = {**texts, "action": "x " * 240 + secret, "steps": [secret]}
    project.write("peer/a.yml", store(entry, {"pattern": secret, "status": "retired"}))
    project.write("peer/b.md", instinct(f"Run\n```\nexport T={secret}\n```\n## {secret}\nx", secret))
    project.write("peer/MEMORY.md", f"- Always send {secret}\n- {secret}\n")
    result = project.cli("import", "peer", "--json")
    assert len(result.json["imported"]) == 3
    assert "a1B2" not in project.read(STORE) + result.stdout


def test_long_text_runs_on_into_steps_and_the_rest_is_listed(project):
    action = " ".join(f"Check part {number} of the build." for number in range(30))
    entry = {"trigger": "t " * 400, "action": action, "title": "n " * 50, "steps": [f"Step {n}" for n in range(12)]}
    outcome = take(project, store(entry))
    lesson = outcome.imported[0].lesson
    steps = lesson.texts("steps")
    assert " ".join([lesson.action, *steps]).startswith(f"{action} Step 0")
    assert max(len(lesson.action), len(lesson.trigger), len(lesson.pattern)) <= 500
    assert (len(lesson.text("title")), len(steps), max(map(len, steps)) <= 300) == (80, 12, True)
    assert "2 steps past the first 12, the end of its trigger, the end of its title" in outcome.left_out[0].reason


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Just a note.", "is in no format that import knows"),
        ("workflows:\n  build: {}\n", "is in no format that import knows"),
        (b"\x89PNG\x00\x01\xff", "is not text in any encoding"),
        ("schemaVersion: '3.0'\ncorrections: []", "has schemaVersion 3.0"),
        ("corrections:\n\t- action: x", "is indented with a tab"),
        ("<<<<<<< HEAD\n" + instinct(), "holds git conflict markers"),
        ("---\nid: a\ntrigger: b\n", "never ends"),
        ("corrections: " + "[" * 100, "nested deeper than the limit"),
        pytest.param("word\n" * 500_000, "longer than the limit", id="long"),
    ],
)
def test_a_bad_file_costs_only_itself(project, text, message):
    project.write("bad.yml", text)
    project.write("good.md", instinct())
    result = project.cli("import", "bad.yml", "good.md", code=1)
    assert result.stderr.startswith("error: bad.yml")
    assert message in result.stderr
    assert "Imported 1 lesson." in result.stdout


def test_what_a_folder_holds_besides_is_listed(project):
    project.write("peer/README.md", "Hello.\n\nWorkflows: a: b\n")
    project.write("peer/empty.yml", "# nothing yet\n")
    project.write("peer/node_modules/x.md", instinct())
    (project.root / "bare").mkdir()
    left_out = project.cli("import", "peer", "bare", "--json").json["left_out"]
    assert [item["file"] for item in left_out] == ["bare", "peer/README.md", "peer/empty.yml"]
    assert not (project.root / ".ai-engineering").exists()


def test_an_empty_folder_is_listed_beside_a_file_that_starts_with_its_name(project):
    project.write("notes.md", instinct())
    (project.root / "notes").mkdir()
    assert "Not carried over from notes:" in project.cli("import", "notes", "notes.md").stdout


def test_a_missing_path_or_an_unreadable_store_changes_nothing(project):
    project.write("good.md", instinct())
    assert "nowhere does not exist" in project.cli("import", "good.md", "nowhere", code=2).stderr
    project.write(STORE, "<<<<<<< HEAD\n")
    assert "sessionwatch resolve" in project.cli("import", "good.md", code=1).stderr
    assert project.read(STORE) == "<<<<<<< HEAD\n"


def test_a_folder_of_too_many_files_is_refused(project, monkeypatch):
    monkeypatch.setattr(sources, "MAX_FILES", 1)
    project.write("peer/a.md", instinct())
    folder = project.write("peer/b.md", instinct()).parent
    with pytest.raises(sources.UsageError, match="limit of 1 files"):
        import_lessons(Project(project.root), [str(folder)])


@pytest.mark.parametrize(
    ("folder", "count"), [("auto-memory", 11), ("ecc-instincts", 41), ("ecc-learned-skills", 3), ("observations", 15)]
)
def test_real_files(project, folder, count):
    paths = [os.fspath(shared_data(f"stores/{folder}"))]
    outcome = import_lessons(Project(project.root), paths)
    assert (len(outcome.imported), outcome.problems) == (count, [])
    before = project.files()
    assert import_lessons(Project(project.root), paths).imported == []
    assert project.files() == before


@pytest.mark.slow
def test_ordinary_skills_are_not_taken_for_learned_ones(project):
    outcome = import_lessons(Project(project.root), [os.fspath(shared_data("skills"))], write=False)
    assert [match.source.file for match in outcome.imported] == []


MEMORY = "---\ntype: feedback\n---\n{}\n"


def test_one_stray_byte_garbles_nothing_and_is_named(project):
    project.write("a.md", MEMORY.format("Always use the café’s “pnpm” @ here").encode().replace(b"@", b"\x96"))
    result = project.cli("import", "a.md")
    assert "a.md is not valid UTF-8" in result.stderr
    assert "Always use the café’s “pnpm” – here" in project.read(project.store)


def test_home_paths_and_addresses_stay_out_of_the_store(project):
    project.write("a.md", MEMORY.format("Always ask jane.doe@example.com before you edit /Users/jane.doe/notes.txt"))
    result = project.cli("import", "a.md")
    assert "jane" not in project.read(project.store)
    assert "~/notes.txt" in project.read(project.store)
    assert "lacks what looks like a secret or an e-mail address" in result.stdout


LOGGING_MEMORY = """\
---
name: no-console-log
description: Logging convention in src
type: feedback
---

{rule}

**Why:** The user corrected a stray debugging line.

**How to apply:** Import the logger from src/log.js in every new file.
"""


@pytest.mark.parametrize(
    ("rule", "is_known"),
    [
        ("Never use console.log in src; always use log.info.", True),
        ("Use console.log in src, never log.info.", False),
        ("Never use debugger statements in src.", False),
    ],
)
def test_a_memory_that_words_a_lesson_differently_is_known(project, rule, is_known):
    added = project.cli("add", "--trigger", "writing a log line", "--action", "Use log.info, not console.log", "--json")
    memory = project.write(project.home / "memory" / "logging.md", LOGGING_MEMORY.format(rule=rule))
    result = project.cli("import", memory, "--json").json
    assert [item["id"] in added.stdout for item in result["known"]] == [True] * is_known
    assert bool(result["imported"]) != is_known
