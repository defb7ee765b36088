"""Everything that a person said reaches a brief, and what repeats is shown and judged once."""

import json
import re

import pytest

from sessionwatch.core.startup import digest
from sessionwatch.review.brief import Occurrence, ShortNames, Shown
from support.reviews import apply, brief_text, learn, lessons, new, prepare, reinforce
from support.sessions import Session

REQUEST = "please regenerate the openapi client"
NOTES = ".ai-engineering/state/sessionwatch"


def said(project, *texts, days_ago=0):
    """The anchors of what a person said in a new session, each time after the agent had run something."""
    session = Session(project, days_ago=days_ago)
    anchors = []
    for text in texts:
        session.run("make build")
        anchors.append(session.prompt(text))
    return anchors


def rows(brief):
    return brief["candidates"] + brief["prompts"]


def anchors(brief):
    return [row["anchor"] for row in rows(brief)]


def test_every_prompt_gets_a_line_in_order_in_any_language(project):
    texts = ["Add a cart page", "パンくずリストも付けて", "¿corriste las pruebas de integración?", "thanks"]
    wanted = said(project, *texts)
    assert sorted(anchors(prepare(project))) == sorted(wanted)
    text = brief_text(project)
    assert sorted(texts, key=text.index) == texts
    assert re.search(r"^m\w{6} \[ran make build\] thanks$", text, re.MULTILINE)


@pytest.mark.parametrize("settings", [{"extraction_threshold": "high"}, {"patterns_to_detect": ["error_resolution"]}])
def test_a_setting_can_keep_prompts_out_and_they_come_up_once_it_is_gone(project, settings):
    wanted = said(project, "Add a cart page")
    project.configure(**settings)
    assert prepare(project)["prompts"] == []
    apply(project)
    project.configure()
    assert anchors(prepare(project)) == wanted


def test_a_long_prompt_keeps_its_last_instruction_and_not_its_log(project):
    log = "\n".join(f"2031-01-01T10:00:{n % 60:02} [worker-{n}] GET /items/{n} 200" for n in range(300))
    said(project, f"The import is slow.\n{log}\nAlways profile before you optimise.")
    (row,) = rows(prepare(project))
    assert row["excerpt"].endswith("Always profile before you optimise.")
    assert row["excerpt"].count("worker-") <= 1


@pytest.mark.slow
@pytest.mark.parametrize(("key", "count"), [("group", 12), ("anchor", 1)])
def test_citing_a_group_counts_all_its_sessions_and_citing_its_item_only_one(project, key, count):
    members = [said(project, REQUEST)[0] for _ in range(12)]
    (row,) = rows(prepare(project))
    assert (row["sessions"], len(row["members"])) == (12, 10)
    assert set(row["members"]) < set(members)
    (lesson,) = apply(project, new(row[key]))["new"]
    assert lessons(project)[lesson]["evidenceCount"] == count
    assert not rows(prepare(project))


def test_the_short_anchors_of_the_text_can_be_cited(project):
    for _ in range(3):
        said(project, REQUEST)
    said(project, "Prices are whole cents")
    text = brief_text(project)
    group = re.search(r"^anchor (g\w+) \(corrections, seen in 3 sessions", text, re.MULTILINE)[1]
    moment = re.search(r"\b(m[0-9a-f]{6})\b", text)[1]
    (lesson,) = apply(project, new(group, moment))["new"]
    assert lessons(project)[lesson]["evidenceCount"] == 4


def test_short_anchors_grow_until_they_differ():
    seen = Occurrence("s", "", "2031-01-01")
    key = digest("anchor")
    twin = key[:7] + ("1" if key[7] == "0" else "0") + key[8:]
    shown = Shown({key: seen, twin: seen})
    name = ShortNames(shown).single("anchor")
    assert (name, shown.find(name)) == (f"m{key[:8]}", key)
    assert shown.find(name[:-1]) == ""


@pytest.mark.slow
def test_a_remark_that_was_passed_over_counts_once_it_is_made_again(project):
    for _ in range(2):
        said(project, REQUEST)
        prepare(project)
        apply(project)
    (again,) = said(project, REQUEST)
    (row,) = rows(prepare(project))
    assert (row["anchor"], row["sessions"]) == (again, 3)
    (proposal,) = apply(project, new(row["group"]))["proposals"]

    said(project, REQUEST)
    assert rows(prepare(project))[0]["counted_for"] == [proposal["lesson"]]


def test_a_group_whose_lesson_was_left_on_a_discarded_branch_comes_up_again(project):
    for _ in range(3):
        said(project, REQUEST)
    apply(project, new(rows(prepare(project))[0]["group"]))
    project.store.unlink()
    assert rows(prepare(project))[0]["sessions"] == 3
    apply(project)
    assert not rows(prepare(project))


def test_a_member_that_says_more_than_its_group_keeps_its_own_line(project):
    for _ in range(3):
        said(project, REQUEST)
    said(project, f"{REQUEST}. Money amounts belong in whole cents, never floats.")
    text = brief_text(project)
    assert "seen in 4 sessions" in text
    assert text.count("whole cents") == 1


def test_this_conversation_comes_first_then_what_recurs_most_then_the_newest(project):
    said(project, "Sketch a logo", days_ago=9)
    said(project, "Translate the footer", days_ago=2)
    for text, times in (("bump the package version", 2), (REQUEST, 3)):
        for _ in range(times):
            said(project, text, days_ago=20)
    current = Session(project, days_ago=5)
    current.prompt("Speed up checkout")
    text = brief_text(project, env={"CLAUDE_CODE_SESSION_ID": current.id})
    order = ["Speed up checkout", REQUEST, "bump the package version", "Translate the footer", "Sketch a logo"]
    assert sorted(order, key=text.index) == order


@pytest.mark.slow
def test_a_long_session_is_split_in_its_own_order_and_counts_as_reviewed_only_so_far(project):
    session = Session(project)
    wanted = [session.prompt(f"Task {number}: " + "describe the cart page " * 12) for number in range(90)]
    wanted.append(session.correction())
    seen, ends = [], []
    while rows(brief := prepare(project)):
        shown = [anchor for anchor in anchors(brief) if anchor in wanted]
        assert set(shown) == set(wanted[len(seen) : len(seen) + len(shown)])
        seen += shown
        assert brief["remaining"] == (len(seen) < len(wanted))
        apply(project)
        ends.append(json.loads(project.read(f"{NOTES}/reviewed/{digest(session.id)}.json"))["ended"])
    assert len(seen) == len(wanted)
    assert len(ends) > 1
    assert ends == sorted(set(ends))


@pytest.mark.slow
def test_a_session_reached_only_through_a_group_does_not_count_as_reviewed(project):
    old = Session(project, days_ago=3)
    old.prompt(REQUEST)
    own_line = old.prompt("Money amounts belong in whole cents")
    current = Session(project)
    current.prompt(REQUEST)
    for number in range(90):
        current.prompt(f"Task {number}: " + "describe the cart page " * 12)
    brief = prepare(project, env={"CLAUDE_CODE_SESSION_ID": current.id})
    (lesson,) = apply(project, new(next(row["group"] for row in rows(brief) if "group" in row)))["new"]
    assert lessons(project)[lesson]["evidenceCount"] == 2
    assert "count" not in json.loads(project.read(f"{NOTES}/reviewed/{digest(old.id)}.json"))
    later = []
    while rows(brief := prepare(project)):
        later += [row["anchor"] for row in rows(brief) if row["session"] == old.id]
        apply(project)
    assert later == [own_line]


def test_prompts_that_the_first_release_never_showed_still_come_up(project):
    session = Session(project)
    corrected = session.correction()
    unseen = session.prompt("Money amounts belong in whole cents")
    old_note = {"count": 1, "ended": "2999-01-01", "anchors": {digest(session.id): [], digest(corrected): []}}
    project.write(f"{NOTES}/reviewed/{digest(session.id)}.json", json.dumps(old_note))
    shown = anchors(prepare(project))
    assert unseen in shown
    assert corrected not in shown


@pytest.mark.slow
def test_a_brief_that_the_first_release_left_open_can_be_answered(project):
    note = {
        "made": "2020-01-01T00:00:00.000Z",
        "for": [],
        "sessions": {"s1": {"started": "2020-01-01", "ended": "2020-01-02", "programs": []}},
        "anchors": {digest("old-anchor"): ["s1", "", "2020-01-01", "deploy", "", []]},
    }
    project.write(f"{NOTES}/briefs/b1.json", json.dumps(note))
    project.write(f"{NOTES}/briefs/damaged.json", '{"anchors": [7]}')
    (lesson,) = apply(project, new("old-anchor"))["new"]
    assert lessons(project)[lesson]["relatedSkill"] == "deploy"
    assert json.loads(project.read(f"{NOTES}/reviewed/s1.json"))["anchors"] == {digest("old-anchor"): [lesson]}


@pytest.mark.slow
def test_briefs_are_ordered_and_dropped_by_number_whatever_the_clock_said(project, monkeypatch):
    monkeypatch.setattr("sessionwatch.review.brief.MAX_BRIEFS", 1)
    ids = []
    for text in ("Sketch a logo", "Translate the footer", "Speed up checkout"):
        said(project, text)
        ids.append(prepare(project)["brief"])
        if len(ids) == 2:
            path = project.root / NOTES / "briefs" / f"{ids[-1]}.json"
            path.write_text(json.dumps({**json.loads(path.read_text()), "made": "2999-01-01T00:00:00.000Z"}))
    assert {path.stem for path in (project.root / NOTES / "briefs").iterdir()} == set(ids[1:])
    apply(project)
    assert not rows(prepare(project))


@pytest.mark.slow
def test_lessons_keep_their_trigger_and_show_their_date(project):
    lesson = learn(project)
    said(project, "Sketch a logo")
    (row,) = prepare(project)["lessons"]
    assert row["lastSeen"] == lessons(project)[lesson]["lastSeen"][:10]
    assert f"{lesson} (1 session, {row['lastSeen']}) Adding a Python dependency -> Run uv add" in brief_text(project)


def test_nested_instruction_files_count_and_passages_that_bear_on_nothing_do_not(project):
    project.write("CLAUDE.md", "- The logo is blue.\n- Our office is closed on Fridays.\n")
    project.write("LESSONS.md", "## Fonts\nLoad fonts lazily.\n")
    project.write("services/api/AGENTS.md", "- Regenerate the OpenAPI client after each change.\n- Ports are odd.\n")
    said(project, REQUEST)
    assert prepare(project)["context"] == {
        "services/api/AGENTS.md": ["Regenerate the OpenAPI client after each change."]
    }


def test_a_brief_shows_no_home_folder_or_address(project):
    said(project, f"Read {project.root}/docs/a.md and /Users/someone/notes.txt, then mail someone@corp.io")
    (row,) = rows(prepare(project))
    assert row["excerpt"] == "Read docs/a.md and ~/notes.txt, then mail [redacted]"


@pytest.mark.slow
def test_no_prompt_is_in_any_file_that_a_review_writes(project):
    for _ in range(3):
        said(project, "please regenerate the zanzibar client", "the quokka flag is wrong")
    project.cli("learn", "--dry-run")
    brief = prepare(project)
    assert apply(project, new(*(row["group"] for row in rows(brief))))["proposals"]
    assert [name for name, data in project.files().items() if b"zanzibar" in data or b"quokka" in data] == []


def test_a_verdict_rewords_an_undecided_lesson_and_its_proposal(project):
    lesson = learn(project, times=3)
    for action in ("Manage every dependency with uv", "Use uv for all Python tooling"):
        result = apply(project, {"verdict": "reinforce", "lesson": lesson, "reword": {"action": action}})
        assert (result["updated"], lessons(project)[lesson]["action"]) == ([lesson], action)
    assert lessons(project)[lesson]["trigger"] == "Adding a Python dependency"
    assert "## PROP-001: Use uv for all Python tooling" in project.read(".ai-engineering/observations/proposals.md")


@pytest.mark.parametrize("decision", [["approve", "--as", "rule"], ["edit", "--title", "Mine"], ["reject"]])
def test_a_verdict_never_rewords_what_a_person_has_touched(project, decision):
    lesson = learn(project)
    project.cli(decision[0], lesson, *decision[1:])
    (anchor,) = said(project, "Sketch a logo")
    prepare(project)
    result = apply(project, reinforce(lesson, anchor, title="UNASKED", reword={"action": "UNASKED"}))
    assert "keeps its wording" in result["warnings"][0]
    assert "UNASKED" not in project.store.read_text()
    assert lessons(project)[lesson]["evidenceCount"] == 2


@pytest.mark.slow
def test_learn_plans_one_large_brief_where_a_shell_takes_several(project):
    session = Session(project)
    for number in range(150):
        session.prompt(f"Task {number}: " + "describe the cart page " * 12)
    plan = project.cli("learn", "--dry-run", "--json").json
    (text,) = plan["texts"]
    assert len(text) > 24_000
    assert len(rows(plan["briefs"][0])) == 150
    assert f"{len(text):,} characters in 1 brief" in project.cli("learn", code=1, env=fake_client(project)).stderr
    assert plan["instructions"].count("\n## ") == 5


def test_a_dry_runs_brief_can_be_answered_but_is_never_taken_for_read(project):
    wanted = said(project, "Sketch a logo")
    (brief,) = project.cli("learn", "--dry-run", "--json").json["briefs"]
    apply(project)
    assert anchors(project.cli("learn", "--dry-run", "--json").json["briefs"][0]) == wanted
    project.cli("review", "apply", "--data", json.dumps({"brief": brief["brief"], "verdicts": [new(*wanted)]}))
    assert project.cli("learn", "--dry-run", "--json").json["briefs"] == []


def fake_client(project):
    """A PATH on which `claude` is found. It is never run, since nobody agrees to send."""
    project.write(project.home / "bin" / "claude", "").chmod(0o755)
    return {"PATH": f"{project.home / 'bin'}:{project.env['PATH']}"}
