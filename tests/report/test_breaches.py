"""The report counts every breach, and gives credit only for an outcome that is known."""

import json
import time

import pytest

from sessionwatch.core import events
from sessionwatch.core.project import Project
from sessionwatch.replay.baseline import record_snooze
from sessionwatch.report.report import build_report
from support.checks import TESTS_FIRST, Live
from support.records import Records
from support.sessions import Session

UNVERIFIABLE = {"at": "finish", "if": {"changed": ["src/**"]}, "then": "hold"}
CHORE = {**UNVERIFIABLE, "then": "run", "run": "make test"}


def approved(project, check):
    lesson = project.cli("add", "--trigger", "Finishing", "--action", "Run the tests", "--json").json["lesson"]["id"]
    project.cli("approve", lesson, "--check", json.dumps(check))
    return lesson


def untested(project, count, days_ago=3):
    for _ in range(count):
        session = Session(project, days_ago=days_ago)
        session.prompt("Mend the cart")
        session.edit("src/cart.ts")
        session.reply("Done.")


def held_turn(live, *then):
    live.prompt()
    live.write("src/cart.ts", f"total = {time.time_ns()}")
    assert live.finish() == "resume"
    for command in then:
        live.run(command)
    live.finish(forced=True)


def only_row(project):
    [row] = build_report(Project(project.root)).rows
    return row


def figures(row, *keys):
    return tuple(row.as_json()[key] for key in keys)


@pytest.mark.slow
def test_one_heeded_hold_does_not_hide_the_breaches_after_it(project):
    approved(project, TESTS_FIRST)
    for _ in range(4):
        live = Live(project)
        held_turn(live, "pnpm test")
        for _ in range(3):
            held_turn(live)
    row = only_row(project)
    assert figures(row, "held", "heeded", "overridden", "breaches") == (16, 4, 12, 12)
    assert figures(row, "after", "result") == ({"recurred": 4, "chances": 4}, "too-early")


@pytest.mark.slow
def test_ignored_holds_that_name_no_step_earn_nothing(project):
    untested(project, 6)
    approved(project, UNVERIFIABLE)
    for _ in range(4):
        held_turn(Live(project))
    row = only_row(project)
    assert figures(row, "result", "after", "unknown") == ("too-early", {"recurred": 0, "chances": 0}, 4)
    assert "earn no credit" in row.inference


@pytest.mark.parametrize(("unknown", "result"), [(0, "helping"), (2, "helping"), (3, "too-early")])
def test_an_unknown_outcome_weighs_as_a_recurrence_would_but_is_not_called_one(project, unknown, result):
    records = Records(project)
    lesson = records.lesson(checks=[TESTS_FIRST], deliveries=[])
    for outcome in [events.HEEDED] * 3 + [None] * unknown:
        records.session(5).hold(lesson).hold(lesson, outcome)
    records.save()
    assert figures(only_row(project), "result", "after") == (result, {"recurred": 0, "chances": 3})


def test_a_breach_that_no_hold_could_speak_about_is_a_recurrence(project):
    records = Records(project)
    lesson = records.lesson(checks=[TESTS_FIRST], deliveries=[])
    records.session(5).hold(lesson)._log(events.BREACHED, lessons=(lesson["id"],))
    records.save()
    assert figures(only_row(project), "breaches", "after") == (1, {"recurred": 1, "chances": 1})


def test_a_chores_runs_and_failures(project):
    records = Records(project)
    lesson = records.lesson(checks=[CHORE], deliveries=[])
    for _ in range(3):
        records.session(5).chore(lesson).chore(lesson)
    records.session(5).chore(lesson, events.FAILED).hold(lesson).chore(lesson)
    records.session(5).chore(lesson, events.FAILED).hold(lesson, events.OVERRIDDEN)
    records.session(5).chore(lesson).chore(lesson, events.FAILED)
    records.save()
    row = only_row(project)
    assert figures(row, "chore_runs", "chore_failures", "result") == (11, 3, "helping")
    assert row.observations.startswith("Ran its chore 11 times; 3 failed.")
    assert row.inference == "The step was done in 4 sessions, and the mistake got through in 1."


@pytest.mark.parametrize(("used", "typed", "result"), [(3, 1, "helping"), (0, 5, "not-helping"), (0, 0, "too-early")])
def test_a_shortcuts_chances_are_the_sessions_that_wanted_it(project, used, typed, result):
    records = Records(project)
    lesson = records.lesson("Commit, push and open a pull request", delivery={"as": "shortcut", "name": "pr"})
    for days_ago in [25] * 4 + [5] * typed:
        records.session(days_ago).review(saw=lesson)
    for _ in range(used):
        records.session(5).use("pr").run("git push")
    for _ in range(20):
        records.session(5).run("git status").review()
    records.save()
    assert figures(only_row(project), "result", "after") == (result, {"recurred": typed, "chances": used + typed})


@pytest.mark.parametrize("check", [TESTS_FIRST, {"at": "edit", "match": ["src/**"], "then": "deny"}])
def test_a_snoozed_check_is_neither_broken_nor_blamed(project, check):
    lesson = approved(project, check)
    record_snooze(Project(project.root), lesson, time.time() + 3600)
    untested(project, 2, days_ago=0)
    assert figures(only_row(project), "stale", "after") == ([], {"recurred": 0, "chances": 0})
    untested(project, 1, days_ago=-0.5)
    assert figures(only_row(project), "stale", "after") == (["broken"], {"recurred": 1, "chances": 1})


@pytest.mark.slow
@pytest.mark.parametrize("was_reported", [True, False])
def test_git_clean_loses_no_count(project, was_reported):
    approved(project, TESTS_FIRST)
    project.commit()
    for number in range(1, 5):
        live = Live(project)
        live.send("SessionStart", source="startup")
        held_turn(live, "pnpm test")
        live.session.path.unlink()
        if was_reported:
            assert figures(only_row(project), "heeded") == (number,)
        project.git("clean", "-fdx")
        assert not project.log.parent.exists()
    assert figures(only_row(project), "result", "after") == ("helping", {"recurred": 0, "chances": 4})


@pytest.mark.slow
def test_git_clean_does_not_make_reviewed_sessions_unreviewed(project):
    lesson = project.cli("add", "--trigger", "Adding a package", "--action", "Use uv", "--json").json["lesson"]["id"]
    project.cli("approve", lesson, "--as", "rule")
    Session(project).correction("Thanks, now the footer")
    project.cli("review", "prepare")
    project.cli("review", "apply", stdin='{"verdicts": []}')
    project.commit()
    project.git("clean", "-fdx")
    assert figures(only_row(project), "after") == ({"recurred": 0, "chances": 1},)


def test_a_reminder_at_finish_counts_the_breach_of_a_sessions_last_turn(project):
    untested(project, 1)
    approved(project, {**TESTS_FIRST, "then": "remind"})
    live = Live(project)
    live.prompt()
    live.write("src/cart.ts")
    assert live.finish() == ""
    assert figures(only_row(project), "before", "after") == ({"recurred": 1, "chances": 1},) * 2
