import json
from datetime import date

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from sessionwatch.core.errors import BadFileError
from sessionwatch.formats.spelling import parse_day
from sessionwatch.lessons.evidence import Sighting
from sessionwatch.lessons.lesson import new_lesson
from sessionwatch.lessons.store import Store
from support.machine import shared_data
from support.reviews import add, apply, corrected, learn, lessons, reinforce

THEIRS = """\
# Kept by the web team.
schemaVersion: 2.0
updatedAt: 2026-03-02T10:00:00Z
corrections:
  # The first thing that we learned.
  - pattern: Gestor de pacotes errado
    trigger: "Adding a dependency"
    action: >-
      Run pnpm add
    confidence: 0.85   # a guess
    evidenceCount: 1
    lastSeen: 2026-03-02T00:00:00Z
    owner: {team: web}
recoveries:
  - key: Bash -> Read
    guidance: ファイルを先に読む
    evidenceCount: 2
    confidence: 0.3
    lastSeenAt: '2026-03-02T00:00:00Z'
workflows:
"""
SIGHTING = Sighting("aaaa", "2026-12-01", frozenset({"bbbb"}))


def test_reading_gives_stable_ids_and_never_writes(project):
    project.write(project.store, THEIRS)
    first, second = lessons(project).values()
    assert (first["confidence"], first["owner"], first["status"]) == (0.85, {"team": "web"}, "observed")
    assert (second["family"], second["guidance"]) == ("recoveries", "ファイルを先に読む")
    assert [first["id"], second["id"]] == [
        lesson.id for lesson in Store("elsewhere", json.dumps(yaml.safe_load(THEIRS), default=str))
    ]
    assert project.files() == {".ai-engineering/observations/observations.yml": THEIRS.encode()}


def test_a_save_changes_only_what_it_must(project):
    project.write(project.store, THEIRS)
    apply(project, reinforce(next(iter(lessons(project))), *corrected(project)))
    learn(project, family="workflows")
    text = project.store.read_text()
    changed = [line for line in THEIRS.splitlines() if line not in text.splitlines()]
    assert [line.split(":")[0].strip() for line in changed] == [
        "schemaVersion",
        "confidence",
        "evidenceCount",
        "lastSeen",
    ]
    assert "confidence: 0.5   # a guess" in text
    saved = yaml.safe_load(text)
    assert (saved["schemaVersion"], saved["corrections"][0]["evidenceCount"], len(saved["workflows"])) == ("2.0", 2, 1)


def test_the_json_form_stays_json(project):
    """ai-engineering, without PyYAML, erases a store that is not."""
    project.write(
        project.store, json.dumps({"schemaVersion": "2.0", "corrections": [{"action": "Smile 😀"}]}, indent="\t")
    )
    add(project)
    assert "Smile 😀" in [entry["action"] for entry in json.loads(project.store.read_text())["corrections"]]


@pytest.mark.parametrize(
    "saved",
    [
        THEIRS.encode("utf-8-sig"),
        THEIRS.encode("utf-16"),
        THEIRS.encode("utf-16-be"),
        THEIRS.replace("\n", "\r\n"),
        f"---\n{THEIRS}...\n",
        THEIRS.rstrip(),
    ],
    ids=range(6),
)
def test_a_store_as_people_save_it(project, saved):
    project.write(project.store, THEIRS)
    expected = lessons(project)
    project.write(project.store, saved)
    added = add(project, "releasing", "Tag first")
    assert {id: lesson for id, lesson in lessons(project).items() if id != added} == expected
    assert "# The first thing that we learned." in project.store.read_text()


@pytest.mark.parametrize("text", ["", "\n", "# nothing yet\n", "---\n", "corrections:\n", "{}"])
def test_an_empty_store_is_empty(project, text):
    project.write(project.store, text)
    assert lessons(project) == {}
    assert [add(project)] == list(lessons(project))


BOMB = "a: &a [x, x, x, x, x, x, x, x]\n" + "".join(
    f"{b}: &{b} [{', '.join([f'*{a}'] * 9)}]\n" for a, b in zip("abcdefgh", "bcdefghi")
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            THEIRS.replace("    evidenceCount: 1\n", "<<<<<<< HEAD\n"),
            ":11: holds git conflict markers. Run `sessionwatch resolve`",
        ),
        (THEIRS.replace("    trigger", "\ttrigger"), "indented with a tab"),
        (THEIRS.replace("errado", "errado: sim"), ":6: is not valid YAML"),
        (THEIRS.replace("corrections", "Corrections"), "Did you mean corrections?"),
        (THEIRS.replace("evidenceCount: 1", "evidence_count: 1"), "Did you mean evidenceCount?"),
        (THEIRS.replace("0.85", "0,85"), ":10: confidence is not a number"),
        (THEIRS.replace("owner: {team: web}", "reviewedOn: 01/02/2026"), "could be two"),
        (THEIRS + "corrections: []\n", "twice"),
        (THEIRS + "---\ncorrections: []\n", "second YAML document"),
        (THEIRS.replace("2.0", "'1.0'"), "sessionwatch import"),
        (THEIRS.replace("2.0", "'3.0'"), "Update sessionwatch"),
        (THEIRS.replace("errado", "não").encode("latin-1", "replace"), ":6: is not valid UTF-8"),
        (THEIRS.replace(": 2.0", ":\xa02.0"), "no-break space"),
        (f"```yaml\n{THEIRS}```\n", "Markdown fence"),
        ("corrections: [just text]", "not a mapping"),
        ("just text", "not a store"),
        ("a: \0", "not valid YAML"),
        (BOMB, "aliases expand past the limit"),
        ("a: " + "[" * 100_000, "nested deeper"),
        ("a: " + "x" * 9_000_000, "longer than the limit"),
    ],
    ids=range(20),
)
def test_a_store_that_cannot_be_read_is_never_written(project, text, message):
    project.write(project.store, text)
    before = project.store.read_bytes()
    for command in (["list"], ["review", "apply", "--data", "[]"]):
        error = project.cli(*command, code=1).stderr
        assert "observations.yml:" in error
        assert message in error
    assert project.store.read_bytes() == before


def test_an_oversized_file_is_refused_unread(project):
    with project.write(project.store, "").open("wb") as file:
        file.truncate(1 << 33)
    assert "larger than the limit of 64 MB" in project.cli("list", code=1).stderr


def test_aliases_and_flow_style_survive_a_save():
    text = "# note\nbase: &base {domain: team}\ncorrections: [{<<: *base, action: One}, {<<: *base, action: Two}]\n"
    store = Store("x", text)
    store.put(next(iter(store)).with_evidence([SIGHTING]))
    assert "# note" in store.render()
    assert [(item.text("domain"), item.count) for item in Store("x", store.render())] == [("team", 1), ("team", 0)]


def test_another_tools_evidence_notes_are_kept():
    store = Store("x", "corrections:\n- action: One\n  evidenceCount: 2\n  evidence: [seen in review]\n")
    lesson = next(iter(store)).with_evidence([SIGHTING])
    assert (lesson.count, lesson.fields["priorEvidence"]) == (3, ["seen in review"])


def test_another_tools_empty_values_do_not_hide_its_count():
    (lesson,) = Store("x", "corrections:\n- {action: One, evidenceCount: 4, evidence: [], confidence: ''}\n")
    assert (lesson.count, lesson.confidence, lesson.with_evidence([SIGHTING]).count) == (4, 0.7, 5)


def test_one_id_twice_loses_neither():
    assert [item.id for item in Store("x", "corrections:\n- {id: c1, action: A}\n- {id: c1, action: B}\n")] == [
        "c1",
        "c1-2",
    ]


def test_a_faded_lesson_that_is_combined_leaves_the_archive(project):
    kept = add(project)
    archived = "corrections:\n- {id: c1, trigger: naming, action: Be BRIEF}\n"
    project.write(project.store.with_name("archive.yml"), archived)
    project.cli("combine", kept, "c1")
    assert project.cli("list", "--archived", "--json").json["lessons"] == []
    project.cli("reject", "c1", "--forget")
    assert [name for name, data in project.files().items() if b"BRIEF" in data] == []


def test_malformed_evidence_is_refused():
    with pytest.raises(BadFileError, match="not a list of sessions"):
        Store("x", "corrections:\n- evidence: [{session: a}, oops]\n")


_TEXT = st.one_of(
    st.text(st.characters(codec="utf-8"), min_size=1),
    st.sampled_from(["no", "1e3", "010", "2026-01-01", "~", "- a: #b", "<<<<<<< x"]),
)


@pytest.mark.slow
@given(
    st.lists(st.tuples(st.sampled_from(["add", "reword", "count", "remove"]), _TEXT, st.integers(0, 9)), max_size=8),
    st.booleans(),
)
def test_any_changes_round_trip_and_keep_the_comments(steps, save_each):
    store = Store("x", THEIRS)
    for step, text, number in steps:
        lesson = list(store)[number % len(store)] if len(store) else None
        if step == "add" or lesson is None:
            store.put(
                new_lesson(
                    ("corrections", "workflows")[number % 2], date(2026, 1, 1), trigger=text, action=text, steps=[text]
                )
            )
        elif step == "remove":
            store.remove(lesson.id)
        else:
            store.put(
                lesson.changed(action=text)
                if step == "reword"
                else lesson.with_evidence([SIGHTING._replace(session=f"s{number}", anchors=frozenset())])
            )
        store = Store("x", store.render()) if save_each else store
    saved = store.render()
    assert {item.id: item.fields for item in Store("x", saved)} == {item.id: item.fields for item in store}
    assert all(comment in saved for comment in ("# Kept by", "# The first thing", "# a guess"))
    ours = yaml.safe_load(saved)["workflows"] or []
    assert sorted(entry["action"] for entry in ours) == sorted(
        item.fields["action"] for item in store if item.family == "workflows"
    )


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-25",
        "2026-03-25 10:00:00+02:00",
        "2026-03-24T20:00:00-04:00",
        "2026/3/25",
        "20260325",
        "25.03.2026",
        "25/03/2026",
        "3/25/2026",
        "March 25, 2026",
        "Wed, 25 Mar 2026 10:00",
        "25th March 2026",
    ],
)
def test_date_spellings(text):
    assert parse_day(text) == date(2026, 3, 25)


@pytest.mark.parametrize("text", ["01/02/2026", "March 2026", "25 March", "10:00", "3", "Wednesday", "soon", "9" * 99])
def test_what_is_no_whole_day_or_could_be_two_is_no_date(text):
    assert parse_day(text) is None


@pytest.mark.slow
def test_every_real_store_opens_whole(project):
    opened = 0
    for path in shared_data("stores/observations").iterdir():
        document = yaml.safe_load(path.read_text())
        project.write(project.store, path.read_bytes())
        if document["schemaVersion"] == "1.0":
            assert "sessionwatch import" in project.cli("list", code=1).stderr
            continue
        entries = [entry for family in ("corrections", "recoveries", "workflows") for entry in document[family]]
        assert len(lessons(project)) == len(entries)
        add(project)
        saved = yaml.safe_load(project.store.read_text())
        assert all(entry in saved["corrections"] + saved["recoveries"] + saved["workflows"] for entry in entries)
        opened += len(entries)
    assert opened > 0
