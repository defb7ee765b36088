"""What counts as a chance, as a recurrence and as help."""

import random
import shutil
from collections import Counter
from functools import partial

import pytest

from sessionwatch.core.files import WriteError
from sessionwatch.core.startup import digest
from sessionwatch.lessons.store import load_store
from sessionwatch.records import sessions
from sessionwatch.replay import baseline
from sessionwatch.report.chances import Judge
from sessionwatch.report.report import build_report
from sessionwatch.shell.signature import signature
from support.records import DAY, Records, ago, stored_records
from support.sessions import Session

ERROR = "ModuleNotFoundError: No module named 'cart'"
GUARD = {"as": "guard", "commands": ["npm install"]}


@pytest.fixture
def records(project):
    return Records(project)


def entry(records):
    [only] = build_report(records.save()).rows
    return only


def scores(records):
    measure = entry(records).measure
    return str(measure.before.rate), str(measure.after.rate)


@pytest.mark.parametrize(
    ("before", "after", "result"),
    [
        ("x..", ".....", "too-early"),  # the fall that follows any bad run
        ("xx.xxx.x", "..........", "helping"),
        ("x.x..x", ".x..x.x", "not-helping"),
        ("", ".....", "too-early"),
    ],
)
def test_result(records, before, after, result):
    lesson = records.lesson()
    for days_ago, marks in ((25, before), (10, after)):
        for mark in marks:
            records.session(days_ago).review(saw=lesson if mark == "x" else None)
    found = entry(records).as_json()
    assert found["result"] == result
    assert found["before"] == {"recurred": before.count("x"), "chances": len(before)}
    assert found["after"] == {"recurred": after.count("x"), "chances": len(after)}


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ("xxx", "..", "The fall could still be luck. About 3 more chances like these would settle it."),
        ("xxx", "", "No chance so far. About 5 more clean chances would settle it. Each reviewed session is a chance."),
        ("x..", "xx", "About 3 more chances like these would settle it."),
        (
            "x..",
            ".....",
            "too few earlier cases to show a fall. About 3 more chances with the mistake would settle it.",
        ),
    ],
)
def test_too_early_says_what_would_settle_it(records, before, after, words):
    lesson = records.lesson()
    for days_ago, marks in ((25, before), (10, after)):
        for mark in marks:
            records.session(days_ago).review(saw=lesson if mark == "x" else None)
    assert entry(records).inference.endswith(words)


def test_silence_in_unreviewed_sessions_is_no_success(records):
    records.lesson(programs=["git push"])
    for _ in range(6):
        records.session(10).run("git push")
    records.session(10).run("git status").review()
    found = entry(records)
    assert (found.measure.result, str(found.measure.after.rate)) == ("too-early", "0 of 0")
    assert "to review 6 sessions that would count" in found.inference


def test_work_after_a_review_is_not_reviewed(records):
    records.lesson(programs=["git push"])
    records.session(10).run("git status").review().run("git push")
    assert scores(records) == ("0 of 0", "0 of 0")


def test_a_session_is_not_clean_while_something_that_was_said_in_it_is_unreviewed(records, project):
    records.lesson()
    logged = records.session(10).review()
    session = Session(project, logged.id, days_ago=10.01)
    session.prompt("Add httpx")
    assert scores(records) == ("0 of 0", "0 of 1")
    Session(project, logged.id, days_ago=9).prompt("And use uv this time")
    assert scores(records) == ("0 of 0", "0 of 0")


@pytest.mark.parametrize(
    "fields",
    [{}, {"programs": ["pytest", "git"]}, {"programs": ["pytest"], "signatures": ["ours"]}, {"delivery": GUARD}],
)
def test_counting_sessions_in_bulk_agrees_with_judging_each(records, fields):
    lesson = records.lesson(days_ago=10, **fields)
    shuffler = random.Random(0)
    for _ in range(80):
        session = records.session(shuffler.uniform(8, 12))
        for _ in range(shuffler.randrange(5)):
            session.clock += shuffler.choice([0, 0, DAY / 2])
            shuffler.choice(
                [
                    partial(session.run, shuffler.choice(["pytest", "git push", "npm install", "make"])),
                    partial(session.run, "pytest", shuffler.choice(["ours", "another", ""])),
                    partial(session.block, "npm install", lesson),
                    partial(session.review, saw=shuffler.choice([lesson, None, None])),
                    session.review,
                ]
            )()
    measure = entry(records).measure
    each = [Judge(session, measure.subject, measure.dates).chance() for session in measure.sessions.all]
    for period, is_after in ((measure.before, False), (measure.after, True)):
        chances = [chance for chance in each if chance and (chance.when >= measure.dates.since) == is_after]
        assert period.outcomes == Counter(chance.outcome for chance in chances)
        assert len(period.latest(100)) == len(chances)
        assert period.rate.chances == sum(chance.outcome != "unreviewed" for chance in chances) > 5


def test_sessions_in_which_nothing_happened_are_not_judged_one_by_one(records, monkeypatch):
    for number in range(5):
        records.lesson(f"Step {number}", programs=["pytest", f"tool{number}"])
    for _ in range(30):
        records.session(10).run("pytest").review()
    judged = []
    monkeypatch.setattr(Judge, "chance", lambda judge, **_: judged.append(judge))
    rows = build_report(records.save()).as_json()["lessons"]
    assert [row["after"]["chances"] for row in rows] == [30] * 5
    assert len(judged) <= 5


def test_an_error_is_counted_from_the_log_alone_and_once_a_session(records):
    records.lesson(programs=["pytest", "cd"], signatures=["ours"])
    records.session(10).run("pytest", "ours").run("pytest", "ours")
    records.session(10).run("make test", "ours")
    records.session(10).run("pytest", "another")
    records.session(10).run("cd").run("git push")
    assert scores(records) == ("0 of 0", "2 of 3")


@pytest.mark.parametrize(
    ("runs", "attempts"),
    [
        ([("pytest", "ours"), ("uv run", "")], 1),
        ([("pytest", ""), ("pytest", "ours"), ("git status", ""), ("pytest", "another"), ("pytest", "")], 2),
        ([("tox", "ours"), ("tox", "ours"), ("tox", "ours"), ("tox", ""), ("tox", "")], 3),
        ([("pytest", "ours"), ("git status", "")], None),
    ],
)
def test_attempts_until_recovery(records, runs, attempts):
    records.lesson(programs=["pytest", "uv run"], signatures=["ours"])
    session = records.session(10)
    for run in runs:
        session.run(*run)
    assert entry(records).as_json()["attempts"] == {"before": None, "after": attempts}


def test_a_stopped_call_is_a_chance_and_no_recurrence(records):
    lesson = records.lesson(delivery=GUARD)
    records.session(10).block("npm install", lesson).block("npm install", lesson)
    records.session(10).block("npm install", lesson).review(saw=lesson, anchor="the call")
    records.session(10).block("npm install", lesson).review(saw=lesson)  # and the person had to correct it too
    records.session(10).block("npm install", lesson, allowed=True)
    records.session(25).block("npm install", lesson)  # under an approval that was since retired
    found = entry(records).measure
    assert (str(found.before.rate), str(found.after.rate), found.acts["blocked"]) == ("0 of 0", "1 of 3", 4)


def test_a_guard_on_a_program_covers_its_subcommands(records):
    records.lesson(delivery={"as": "guard", "commands": ["sudo pip"]})
    records.session(25).run("pip install").review()
    records.session(25).run("pipx install").review()
    assert scores(records) == ("0 of 1", "0 of 0")


def test_a_joined_lesson_keeps_its_twins_record(records):
    records.lesson(delivery={"as": "guard", "paths": ["dist/**"]}, aliases=["c-twin"])
    records.session(10).touch({"id": "c-twin"}).review()
    records.session(10).block("rm", {"id": "c-twin"})
    records.session(10).touch({"id": "c-other"}).review()
    assert scores(records) == ("0 of 0", "0 of 2")


def test_evidence_at_approval_is_before_even_if_the_session_went_on(records):
    lesson = records.lesson(days_ago=10)
    lesson["evidenceAtApproval"] = [digest(records.session(9.99).review(saw=lesson).id)]
    records.session(10.0001).review(saw=lesson)  # reviewed only later
    records.session(9.9999).review(saw=lesson)
    assert scores(records) == ("2 of 2", "1 of 1")


def test_teammates_sessions_are_shown_but_in_neither_rate(records):
    evidence = [{"session": f"theirs{days}", "date": ago(days)[:10]} for days in (30, 25, 5)]
    records.lesson(evidence=evidence, evidenceAtApproval=["theirs30"])
    assert scores(records) == ("0 of 0", "0 of 0")
    assert entry(records).observations == "It also came back in 1 session on other machines."


@pytest.mark.parametrize(
    "spelling", ["{day}", "{day} 00:00:00", "{day}T02:00:00+02:00", "{day}T00:00:00.5Z", "{day}t00:00z"]
)
def test_approval_times_as_people_spell_them(records, spelling):
    records.lesson(approvedAt=spelling.format(day=ago(20)[:10]))
    records.session(21).review()
    records.session(19).review()
    assert scores(records) == ("0 of 1", "0 of 1")


def test_transcripts_and_the_log_count_a_session_once_and_a_fork_adds_nothing(records, project):
    records.lesson(programs=["pytest"], signatures=[signature(ERROR)])
    parent = Session(project, days_ago=25)
    parent.recovery(ERROR)
    fork = Session(project)
    fork.path.write_text(parent.path.read_text().replace(parent.id, fork.id))
    Session(project, days_ago=25).run("pytest | tail -3", f"Traceback (most recent call last):\n{ERROR}")
    logged = records.session(10).run("pytest")
    Session(project, logged.id, days_ago=10).run("pytest")
    assert scores(records) == ("2 of 2", "0 of 1")


def test_a_transcript_is_read_again_only_when_it_grows(records, project, monkeypatch):
    records.lesson(programs=["pytest"], signatures=[signature(ERROR)])
    session = Session(project, days_ago=10)
    session.run("pytest")
    assert scores(records) == ("0 of 0", "0 of 1")
    with monkeypatch.context() as patch:
        patch.setattr(baseline._Reader, "read", lambda *_: pytest.fail("read twice"))
        assert scores(records) == ("0 of 0", "0 of 1")
    session.recovery(ERROR)
    assert scores(records) == ("0 of 0", "1 of 1")


def test_the_baseline_outlives_the_transcripts(records, project):
    records.lesson(delivery={"as": "rule", "paths": ["api/**"]})
    for path in ("api/cart.py", "web/cart.ts"):
        Session(project, records.session(25).run("git status").review().id, days_ago=25.1).edit(path)
    ours = records.save()
    project.cli("sync")
    baseline.record_approval(ours, load_store(ours))
    shutil.rmtree(project.home / ".claude")
    assert scores(records) == ("0 of 1", "0 of 0")


def test_what_an_approval_has_read_is_not_read_again(records, project, monkeypatch):
    records.lesson(checks=[{"at": "command", "match": ["pip"], "then": "deny"}])
    Session(project, days_ago=25).correction()
    ours = records.save()
    project.cli("sync")
    baseline.record_approval(ours, load_store(ours))
    monkeypatch.setattr(baseline._Reader, "read", lambda *_: pytest.fail("read twice"))
    assert entry(records).measure.before.rate.recurred == 1


def test_nothing_needs_to_be_writable(records, project, monkeypatch):
    def refuse(*_, **__):
        raise WriteError("records", PermissionError(13, "Permission denied"))

    monkeypatch.setattr(sessions, "Lock", refuse)
    records.lesson(programs=["pytest"], signatures=[signature(ERROR)])
    Session(project, days_ago=25).recovery(ERROR)
    records.session(10).run("pytest")
    ours = records.save()
    baseline.record_approval(ours, load_store(ours))
    assert scores(records) == ("1 of 1", "0 of 1")
    assert stored_records(ours) == {}


def test_what_the_baseline_had_no_time_for_is_read_later(records, project, monkeypatch):
    monkeypatch.setattr(baseline, "PATIENCE_SECONDS", -1)
    records.lesson(programs=["pytest"], signatures=[signature(ERROR)])
    Session(project, days_ago=25).recovery(ERROR)
    ours = records.save()
    baseline.record_approval(ours, load_store(ours))
    assert stored_records(ours) == {}
    assert scores(records) == ("1 of 1", "0 of 0")
