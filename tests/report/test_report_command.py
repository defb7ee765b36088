"""From sessions to each result, through the real commands and the real hook."""

import json
import re
import shlex
import shutil
import time

import pytest

from sessionwatch.records import retention
from support.records import DAY, Records, ago, varied_history
from support.sessions import Session

ERROR = "ModuleNotFoundError: No module named 'cart'"
DENY_PIP = json.dumps({"at": "command", "match": ["pip"], "then": "deny"})
WORDS = {"pattern": "Used pip", "trigger": "Adding a dependency", "action": "Run uv add, not pip install"}


def review(project, *verdicts):
    project.cli("review", "prepare")
    return project.cli("review", "apply", "--json", "--no-work-items", stdin=json.dumps({"verdicts": verdicts})).json


def learn(project, family, anchors):
    return review(project, {"verdict": "new", "family": family, "anchors": anchors, **WORDS})["new"][0]


def attempt(project, session, command, error="", is_allowed=False):
    """One call as the host makes it. A call that the hook stops has no result."""
    call = {"session_id": session, "tool_name": "Bash", "tool_input": {"command": command}}
    call["tool_use_id"] = f"toolu_{len(project.events())}"
    if project.hook("PreToolUse", **call) and not is_allowed:
        return
    if error:
        project.hook("PostToolUseFailure", error=f"Exit code 1\n{error}", **call)
    else:
        project.hook("PostToolUse", tool_response={"stdout": "ok"}, **call)


def reported(project):
    [lesson] = project.cli("report", "--json").json["lessons"]
    return lesson


@pytest.mark.slow
def test_a_guard_goes_from_too_early_to_helping(project):
    anchors = [Session(project, days_ago=days).correction() for days in (3, 2, 0)]
    Session(project, days_ago=4).run("pip install -e .")
    Session(project, days_ago=4).run("git status")
    lesson = learn(project, "corrections", anchors)
    project.cli("approve", lesson, "--as", "guard", "--command", "pip install", "--ask")
    for number in range(2):
        attempt(project, f"session-{number}", "cd api && pip install httpx")
    attempt(project, "waved-through", "pip install httpx", is_allowed=True)
    assert reported(project)["result"] == "too-early"
    assert "About 1 more chance like these would settle it." in " ".join(project.cli("report").stdout.split())

    attempt(project, "session-4", "pip install httpx")
    assert reported(project) == {
        "id": lesson,
        "before": {"recurred": 3, "chances": 4},
        "after": {"recurred": 0, "chances": 3},
        "blocked": 3,
        "recalled": 0,
        "heeded": 0,
        "overridden": 0,
        **dict.fromkeys(("held", "unknown", "breaches", "chore_runs", "chore_failures"), 0),
        "result": "helping",
        "context": 0,
        "attempts": {"before": None, "after": None},
        "stale": [],
    }


@pytest.mark.slow
def test_a_rule_that_is_ignored_is_not_helping_once_reviewed(project):
    lesson = learn(project, "corrections", [Session(project, days_ago=days).correction() for days in (3, 2, 1)])
    project.cli("approve", lesson, "--as", "rule")
    anchors = [Session(project).correction() for _ in range(3)]
    for _ in range(2):
        Session(project).run("uv add httpx")
    assert reported(project)["after"] == {"recurred": 0, "chances": 0}

    review(project, {"verdict": "reinforce", "lesson": lesson, "anchors": anchors})
    found = reported(project)
    assert (found["after"], found["result"]) == ({"recurred": 3, "chances": 5}, "not-helping")
    step_up, retire = (
        re.search(rf"sessionwatch ({verb} .*)", project.cli("report").stdout)[1] for verb in ("approve", "retire")
    )
    project.cli(*shlex.split(step_up.replace("CHECK", shlex.quote(DENY_PIP))))
    assert "rule + check" in project.cli("report").stdout
    project.cli(*shlex.split(retire))
    assert project.cli("report", "--json").json["lessons"] == []


@pytest.mark.slow
def test_a_recall_is_judged_after_the_log_and_the_transcripts_have_expired(project):
    for days in (62, 61, 60):
        session = Session(project, days_ago=days)
        session.run("pytest tests/test_cart.py", ERROR, exit_code=1)
        session.run("pytest tests", ERROR, exit_code=1)
        session.run("PYTHONPATH=src pytest tests", "3 passed")
    offered = [item["anchor"] for item in project.cli("review", "prepare", "--json").json["candidates"]]
    lesson = learn(project, "recoveries", offered)
    Session(project, days_ago=59).run("pytest")
    project.cli("approve", lesson, "--as", "recall")
    attempt(project, "session-0", "pytest tests", ERROR)
    for number in range(5):
        attempt(project, f"session-{number}", "PYTHONPATH=src pytest tests")

    # Forty days pass.
    for path in (project.log, project.store):
        path.write_text(re.sub(f"({ago(0)[:10]}|{ago(1)[:10]})T", f"{ago(40)[:10]}T", path.read_text()))
    shutil.rmtree(project.home / ".claude")
    project.hook("SessionStart", session_id="today", source="startup")
    assert [event["session"] for event in project.events()] == ["today"]

    found = reported(project)
    assert (found["before"], found["after"]) == ({"recurred": 3, "chances": 4}, {"recurred": 1, "chances": 5})
    assert (found["result"], found["recalled"], found["attempts"]) == ("too-early", 1, {"before": 2, "after": 1})


def test_a_session_that_goes_straight_to_the_fix_is_a_chance(project):
    lesson = learn(project, "recoveries", [Session(project, days_ago=1).recovery(ERROR)])
    project.cli("approve", lesson, "--as", "recall")
    attempt(project, "session-0", "uv run pytest tests")
    assert reported(project)["after"] == {"recurred": 0, "chances": 1}


def test_a_scoped_rule_has_its_chances_where_its_paths_are_touched(project):
    lesson = project.cli("add", "--trigger", "Changing the API", "--action", "Bump the version", "--json").json
    Session(project, days_ago=2).edit("api/cart.py")
    Session(project, days_ago=2).edit("web/cart.ts")
    project.cli("approve", lesson["lesson"]["id"], "--as", "rule", "--path", "api/**")
    assert "a reviewed session that changes api/**" in " ".join(project.cli("report").stdout.split())
    Session(project).edit("api/price.py")
    review(project)
    found = reported(project)
    assert found["before"] == found["after"] == {"recurred": 0, "chances": 1}
    private = "".join(path.read_text() for path in project.root.glob(".git/sessionwatch/records/*"))
    assert "touched" in private
    assert "price" not in private


def test_the_terminal_view(project):
    varied_history(Records(project))
    text = project.cli("report", env={"COLUMNS": "60"}).stdout
    assert text.startswith("4 approved lessons: 1 helping, 1 not helping, 2 too early\n")
    assert text.index("Needs attention\n  Bump the") < text.index("not helping  Bump the")
    assert "before   6 of 9  ✗●✗✗●✗●✗✗\n" in text
    assert "since   0 of 12  ■■●■●●·●■●●●·●\n" in text
    assert "Attempts to recover: 3.3 before, 1 since" in " ".join(text.split())
    assert max(len(line) for line in text.split("\n") if not re.search("A sign|sessionwatch|characters", line)) <= 60


def test_a_clock_that_was_ahead_at_a_session_start_is_reported(project, monkeypatch):
    ours = varied_history(Records(project))
    whole = project.cli("report", "--json").json
    a_year_on = time.time() + 365 * DAY
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: a_year_on)
        retention.prune(ours)
    shutil.rmtree(project.root / ".git/sessionwatch/records")
    shown = project.cli("report", "--json")
    assert shown.json == whole
    assert f"clock read {ago(-365)[:10]} at a session start" in shown.stderr


def test_lesson_text_does_not_steer_the_terminal(project):
    records = Records(project)
    records.lesson("Clear \x1b]0;title\x07 it", contradictions=[{"session": "abc"}])
    records.save()
    assert project.cli("report").stdout.count("Clear ]0;title it") == 2


def test_with_no_approved_lesson_it_says_so_and_writes_nothing(project):
    assert "No lesson is approved yet" in project.cli("report").stdout
    assert project.files() == {}


def test_html_replaces_only_an_earlier_report(project):
    project.write("index.html", "<p>Ours")
    assert "left alone" in project.cli("report", "--html", "index.html", code=1).stderr
    assert project.read("index.html") == "<p>Ours"
    assert "not a file" in project.cli("report", "--html", ".", code=2).stderr
    project.cli("report", "--html", "out/report.html")
    assert "No lesson is approved yet" in project.read("out/report.html")
    varied_history(Records(project))
    assert len(project.cli("report", "--html", "out/report.html", "--json").json["lessons"]) == 4
    assert project.read("out/report.html").count("<article") == 4


def test_a_broken_store_is_named_and_a_torn_log_is_read(project):
    varied_history(Records(project))
    whole = project.cli("report", "--json").json
    shutil.rmtree(project.root / ".git/sessionwatch/records")
    project.write(
        project.log, b'\xff{"kind":\n{"kind":"call","timestamp":"","session":"x"}\n' + project.log.read_bytes()
    )
    torn = project.cli("report", "--json")
    assert torn.json == whole
    assert "observation-events.ndjson: skipped 1 line" in torn.stderr
    project.write(project.store, "corrections: [")
    assert "observations.yml:" in project.cli("report", code=1).stderr


def test_thirty_lessons_open_with_what_needs_attention_and_fold_the_rest(project):
    records = Records(project)
    for number in range(29):
        records.lesson(f"Take step {number}")
    records.lesson("Never rebase", contradictions=[{"session": "abc"}])
    records.save()
    text = project.cli("report", "--html", "page.html").stdout
    assert text.index("Needs attention") < text.index("Too early to tell: 29 lessons")
    assert (len(text) < 1500, "Take step" in text, "work item" in text.lower()) == (True, False, False)
    assert project.cli("report", "--all").stdout.count("Take step") == 29
    assert project.cli("report", "--json").json["lessons"][0]["stale"] == ["contradicted"]
    cost = project.cli("report", "--json").json["context"]["always"]
    assert cost > 30 * len("Adding a dependency")
    assert f"add {cost:,} characters to every session" in text
    assert f"add {cost:,} characters to every session" in project.read("page.html")
    page = project.read("page.html")
    assert page.index("Never rebase") < page.index("<details") < page.index("Take step")


def test_the_brief_form_has_a_limit_and_says_what_it_leaves_out(project):
    records = Records(project)
    for number in range(60):
        records.lesson(f"Take step {number} " + "with care " * 20, contradictions=[{"session": "abc"}])
    records.save()
    text = project.cli("report", "--brief").stdout
    assert len(text) <= 1500
    assert f"And {60 - text.count('To retire it: sessionwatch retire')} more" in text
