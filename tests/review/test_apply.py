import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

from sessionwatch.core.project import Project
from sessionwatch.formats.spelling import today
from sessionwatch.records.reviews import load_reviews
from support.machine import shared_data
from support.reviews import USE_UV, add, apply, corrected, learn, lessons, new, prepare, reinforce
from support.sessions import Session
from support.workspace import Workspace

PROPOSALS = ".ai-engineering/observations/proposals.md"
NOTHING = "No consolidation needed -- session had no corrections, recoveries, or notable workflow patterns.\n"


def summary(project, *verdicts):
    return project.cli("review", "apply", "--data", json.dumps({"verdicts": verdicts})).stdout


def backdate(project):
    project.store.write_text(project.store.read_text().replace(str(today()), "2020-01-01"))


@pytest.mark.slow
def test_evidence_grows_to_one_proposal(project):
    lesson = learn(project)
    seen = []
    for anchor in corrected(project, 4):
        proposed = apply(project, reinforce(lesson, anchor))["proposals"]
        seen.append((lessons(project)[lesson]["confidence"], [proposal["id"] for proposal in proposed]))
    assert seen == [(0.5, []), (0.7, ["PROP-001"]), (0.7, []), (0.85, [])]
    assert project.read(PROPOSALS).endswith(f"""
## PROP-001: Run uv add, not pip install

- **Status**: proposed
- **Source**: corrections instinct, confidence 0.7, evidence 3
- **Pattern**: Installed with pip in a uv project
- **Diagnostic**: Installed with pip in a uv project
- **Proposed fix**: Run uv add, not pip install
- **Target**: .claude/rules
- **LESSONS.md cross-ref**: none
- **Lesson**: {lesson}
""")


def test_the_summary_names_what_was_written_or_says_that_nothing_was(project):
    assert summary(project) == NOTHING
    assert project.git("status", "--porcelain") == ""
    text = summary(project, new(*corrected(project, 3)))
    for part in (
        "corrections 1, recoveries 0, workflows 0",
        "1 new, 0 updated",
        "Proposals generated: 1",
        PROPOSALS,
    ):
        assert part in text
    assert "Work items" not in text


def test_a_review_in_a_worktree_shows_only_the_store_to_git(project):
    project.commit()
    project.git("worktree", "add", "-q", "../feature")
    feature = Workspace(project.home, "feature")
    learn(feature)
    assert feature.git("status", "--porcelain", "-uall") == "?? .ai-engineering/observations/observations.yml\n"


def test_a_second_review_or_a_fork_changes_no_file_in_git(project):
    session = Session(project)
    anchor = session.correction()
    prepare(project)
    lesson = apply(project, new(anchor))["new"][0]
    project.commit()

    fork = Session(project)
    fork.path.write_text(session.path.read_text().replace(session.id, fork.id))
    later = session.correction()
    prepare(project, session, fork)
    again = [
        new(anchor),
        reinforce(lesson, later, title="Other"),
        reinforce(lesson, session.id),
        reinforce(lesson, fork.id),
    ]
    result = apply(project, *again)
    assert (result["new"], result["updated"], project.git("status", "--porcelain")) == ([], [], "")


def test_a_near_repeat_reinforces_without_rewording_but_an_opposite_is_new(project):
    lesson = learn(project)
    first, second = corrected(project, 2)
    result = apply(
        project,
        new(first, action="Always use uv add instead of pip install"),
        new(second, action="Run pip install, not uv add"),
    )
    assert (result["updated"], len(result["new"])) == ([lesson], 1)
    assert lessons(project)[lesson]["action"] == USE_UV["action"]


def test_the_related_skill_is_the_one_that_was_active(project):
    session = Session(project)
    session.prompt("Add httpx")
    session.reply("I used pip.", attributionSkill="ai-code")
    anchor = session.prompt("No, don't use pip here.")
    prepare(project)
    (lesson,) = apply(project, new(anchor, relatedSkill="a-guess"))["new"]
    assert lessons(project)[lesson]["relatedSkill"] == "ai-code"


@pytest.mark.parametrize("flags", [[], ["--forget"]])
def test_a_rejected_lesson_is_not_learned_again(project, flags):
    lesson = learn(project, times=3)
    project.cli("reject", lesson, *flags)
    result = apply(project, new(*corrected(project, 3)))
    assert (result["new"], result["proposals"], lessons(project)[lesson]["status"]) == ([], [], "rejected")
    assert "**Status**: rejected" in project.read(PROPOSALS)
    assert any(b"uv add" in data for data in project.files().values()) is (not flags)


def test_a_contradiction_counts_against_and_is_shown(project):
    lesson = learn(project, times=2)
    against, support = corrected(project, 2)
    text = summary(
        project, {"verdict": "contradict", "anchors": [against], "lesson": lesson}, reinforce(lesson, support)
    )
    assert "3 sessions, confidence 0.5, contradicted in 1" in text
    assert "Proposals generated: 0" in text
    assert "contradicted in 1" in project.cli("list").stdout


def test_twins_combine_and_pass_the_threshold_together(project):
    one, other = learn(project, times=2), learn(project, action="Dependencies go through uv")
    combine = {"verdict": "combine", "lessons": [one, other]}
    assert apply(project, combine)["proposals"][0]["lesson"] == one
    assert apply(project, combine)["updated"] == []
    assert project.cli("show", other, "--json").json["evidenceCount"] == 3


@pytest.mark.parametrize(
    ("written", "fields"),
    [
        ("**Rule**: Always run `uv add`, never `pip install`.", {}),
        ("Astral's tool only.", {"capturedIn": "dependencies"}),
    ],
)
def test_what_lessons_md_holds_gets_no_proposal(project, written, fields):
    project.write(".ai-engineering/LESSONS.md", f"## Patterns\n\n### Dependencies\n\n{written}\n")
    text = summary(project, new(*corrected(project, 3), **fields))
    assert "Proposals generated: 0" in text
    assert 'written down in LESSONS.md ("Dependencies") and still recurs' in text


def test_the_opposite_in_lessons_md_does_not_count(project):
    project.write(".ai-engineering/LESSONS.md", "### Dependencies\nRun pip install, not uv add.\n")
    assert apply(project, new(*corrected(project, 3), capturedIn="No such heading"))["proposals"]


def test_a_stated_rule_is_offered_at_first_sight(project):
    assert "sessionwatch approve" in summary(project, new(*corrected(project), explicit=True))
    assert len(project.cli("approve", "--json").json["lessons"]) == 1


@pytest.mark.parametrize(
    ("flags", "step"),
    [
        (["--as", "skill"], "--as skill --as rule`"),
        (["--as", "rule"], "--as rule --as check --check CHECK`"),
        (["--command", "pip install", "--once"], "--as guard --as check --check CHECK`"),
    ],
)
def test_an_approved_lesson_that_recurs_is_stepped_up_but_never_reworded(project, flags, step):
    lesson = learn(project)
    project.cli("approve", lesson, *flags)
    assert step in summary(project, reinforce(lesson, *corrected(project), title="UNAPPROVED"))
    assert "UNAPPROVED" not in project.store.read_text()


@pytest.mark.slow
def test_a_faded_lesson_is_archived_and_new_evidence_brings_it_back(project):
    faded, approved, rejected = learn(project), add(project), add(project, "releasing", "Tag first")
    project.cli("approve", approved, "--as", "rule")
    project.cli("reject", rejected)
    backdate(project)
    assert lessons(project)[faded]["confidence"] == 0.3
    assert f"Archived after fading, until new evidence brings them back: {faded}" in summary(project)
    assert set(lessons(project)) == {approved, rejected}

    anchor = Session(project).correction()
    assert {"id": faded, "status": "archived"}.items() <= next(
        row for row in prepare(project)["lessons"] if row["id"] == faded
    ).items()
    apply(project, new(anchor))
    assert lessons(project)[faded]["evidenceCount"] == 2
    assert project.cli("list", "--archived", "--json").json["lessons"] == []


def test_another_tools_old_entry_fades_only_from_the_day_we_met_it(project):
    project.write(
        project.store, "corrections:\n- {action: Old, confidence: 0.3, evidenceCount: 1, lastSeen: 2020-01-01}\n"
    )
    before = project.store.read_text()
    assert (apply(project)["archived"], project.store.read_text()) == ([], before)
    note = project.root / ".ai-engineering/state/sessionwatch/first-met.json"
    note.write_text(note.read_text().replace(str(today()), "2020-06-01"))
    assert len(apply(project)["archived"]) == 1


@pytest.mark.parametrize("encode", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_numbering_continues_and_peoples_text_is_kept(project, encode):
    theirs = "Ours\n\n<!--\n## PROP-099: sample\n-->\n\n## prop-007 - Theirs\n\n* **status:** Proposed\n\nA note."
    project.write(PROPOSALS, encode(theirs))
    assert apply(project, new(*corrected(project, 3)))["proposals"][0]["id"] == "PROP-008"
    assert project.read(PROPOSALS).startswith(theirs + "\n\n## PROP-008: ")


def test_the_whole_store_is_evaluated_and_their_proposal_is_not_repeated(project):
    entries = [
        {"pattern": name, "action": name, "confidence": 0.7, "evidenceCount": count}
        for name, count in (("Known thing", 3), ("Other thing", 4), ("Thin", 1))
    ]
    project.write(project.store, yaml.dump({"corrections": entries}))
    project.write(PROPOSALS, "## PROP-001: Theirs\n- **Status**: proposed\n- **Pattern**: Known thing\n")
    assert [(item["id"], item["title"]) for item in apply(project)["proposals"]] == [("PROP-002", "Other thing")]
    assert project.cli("show", "prop-1", "--json").json["action"] == "Known thing"


@pytest.mark.slow
def test_real_proposals_and_meta_files_are_kept(project):
    proposals, metas = (list(shared_data(f"stores/{name}").iterdir()) for name in ("proposals", "meta"))
    assert proposals
    assert metas
    for number, path in enumerate(proposals):
        project.write(PROPOSALS, path.read_bytes())
        project.store.unlink(missing_ok=True)
        highest = max(map(int, re.findall(r"^## PROP-(\d+)", path.read_text(), re.MULTILINE)), default=0)
        assert (
            apply(project, new(*corrected(project, 3), action=f"Do {number}"))["proposals"][0]["id"]
            == f"PROP-{highest + 1:03d}"
        )
        assert project.read(PROPOSALS).startswith(path.read_text())
    for path in metas:
        meta = project.write(project.observations / "meta.json", path.read_bytes())
        apply(project)
        saved = json.loads(meta.read_text())
        assert saved["lastReviewedAt"].startswith(str(today()))
        assert all(
            saved[key] == value for key, value in json.loads(path.read_text()).items() if key != "lastReviewedAt"
        )


def test_every_problem_is_listed_and_nothing_is_written(project):
    (anchor,) = corrected(project)
    before = project.files()
    verdicts = [
        new(anchor),
        new("made-up", family="correction"),
        reinforce("c404", anchor, confidence=0.9),
        {"verdict": "new", "anchors": []},
        7,
    ]
    path = project.write(project.home / "verdicts.yml", yaml.dump({"verdicts": verdicts}))
    error = project.cli("review", "apply", path, code=1).stderr
    for part in (
        "verdicts[1].anchors[0] is in no brief (made-up)",
        "verdicts[1].family is not an allowed value. Did you mean corrections?",
        "verdicts[2].lesson is not the id of one lesson",
        "verdicts[2].confidence is not a known key",
        "verdicts[3].action is missing",
        "verdicts[4] has the wrong type",
    ):
        assert part in error
    assert re.search(r"verdicts.yml:\d\d: verdicts\[2\]", error)
    assert {name: data for name, data in project.files().items() if not name.endswith("lock")} == before


@pytest.mark.parametrize(
    "text", ["", "{", "7", '{"verdicts": 7}', '{"verdict": []}', '{"brief": "b0", "verdicts": []}', '[{"verdict": []}]']
)
def test_malformed_verdicts_get_a_message(project, text):
    assert re.match(r"error: stdin:\d: ", project.cli("review", "apply", "-", stdin=text, code=1).stderr)


@pytest.mark.parametrize(
    "save",
    [
        lambda data: yaml.dump(data).encode("utf-16"),
        lambda data: json.dumps(data, indent="\t").replace("\n", "\r\n").replace('"new"', '"New"').encode("utf-8-sig"),
        lambda data: "# saved by hand\n" + json.dumps(data, indent=1).replace("\n", "\n  // a remark\n", 1),
        lambda data: f"```json\n{json.dumps(data)}\n```\n",
        lambda data: json.dumps(data).replace('"new"', '\x1b[0;32m"new"\x1b[0m'),
        lambda data: json.dumps(data).replace("uv add", "\\u001b[32muv add\\u001b[0m"),
    ],
)
def test_verdicts_as_people_save_them(project, save):
    verdicts = {"verdicts": [new(*corrected(project), delivery="rule")]}
    (lesson,) = project.cli("review", "apply", "--json", stdin=save(verdicts)).json["new"]
    stored = lessons(project)[lesson]
    assert (stored["suggested"], stored["action"]) == ({"as": "rule"}, USE_UV["action"])


def test_a_draft_is_removed_once_it_is_applied_and_no_other_file_is(project):
    draft = re.search(r"^Draft file: (.*)$", project.cli("review", "prepare").stdout, re.MULTILINE)[1]
    assert Path(draft).parent.is_dir()
    draft, own = project.write(draft, '{"verdicts": 7}'), project.write("verdicts.json", '{"verdicts": []}')
    project.cli("review", "apply", draft, code=1)
    assert draft.exists()
    draft.write_text(own.read_text())
    project.cli("review", "apply", draft)
    project.cli("review", "apply", own)
    assert (draft.exists(), own.exists()) == (False, True)


@pytest.mark.slow
def test_reviews_at_once_all_count(project):
    lesson = learn(project)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda anchor: apply(project, reinforce(lesson, anchor)), corrected(project, 4)))
    assert lessons(project)[lesson]["evidenceCount"] == 5
    assert sum(len(result["proposals"]) for result in results) == 1


def test_auto_approve_delivers_at_once_but_never_as_a_guard(project):
    project.configure(auto_approve=True)
    lesson = learn(project, delivery={"as": "guard", "commands": ["pip install"]})
    assert [delivery["as"] for delivery in lessons(project)[lesson]["deliveries"]] == ["rule"]


def test_a_kind_that_is_not_wanted_is_left_out(project):
    (anchor,) = corrected(project)
    project.configure(patterns_to_detect=["user_corrections"])
    result = apply(project, new(anchor, kind="project_specific"))
    assert (result["new"], len(result["warnings"])) == ([], 1)


def test_an_estimate_reviews_nothing_but_lets_no_empty_session_go_on_waiting(project):
    project.configure(extraction_threshold="high")
    Session(project).prompt("Add a cart page")
    assert project.cli("learn", "--estimate").stdout == "Nothing is waiting to be reviewed.\n"
    assert len(load_reviews(Project(project.root))) == 1
    Session(project).correction()
    assert project.cli("learn", "--estimate", "--json").json == {"sessions": 1, "excerpts": 1, "briefs": 1}
    assert len(load_reviews(Project(project.root))) == 1
