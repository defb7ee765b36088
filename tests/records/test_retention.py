import json
import os
import time
import tracemalloc
from pathlib import Path

import pytest

from sessionwatch.core import events, local_state
from sessionwatch.core.files import Lock
from sessionwatch.core.project import Project
from sessionwatch.records import log, retention, sessions
from sessionwatch.records.retention import DAY, clock_warning
from support.records import stored_records

NOW = time.time()


@pytest.fixture
def ours(project):
    ours = Project(project.root)
    local_state.prepare(ours)
    return ours


def line(days_ago, number=0):
    moment = events.timestamp(NOW - days_ago * DAY)
    fields = {"kind": "blocked", "session": f"s{number // 100}", "id": f"call-{number}", "lessons": ["c1"]}
    return json.dumps({"timestamp": moment, **fields}) + "\n"


def count_lines(ours):
    return len(Path(ours.log).read_text().splitlines())


def count_blocked(ours):
    return sum(len(record.of("blocked")) for record in stored_records(ours).values())


def prune_at(ours, monkeypatch, days_ahead):
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: NOW + days_ahead * DAY)
        retention.prune(ours)


def test_each_step_makes_progress_however_slow_and_no_event_is_lost(ours, monkeypatch):
    monkeypatch.setattr(retention, "STEP_SECONDS", -1)
    live = line(1, 9999)
    Path(ours.log).write_text(live + "".join(line(40, number) for number in range(2500)) + live)
    left = []
    for _ in range(3):
        retention.prune(ours)
        left.append(count_lines(ours))
    assert left == [1502, 502, 2]
    assert Path(ours.log).read_text() == live * 2
    assert count_blocked(ours) == 2500


@pytest.mark.slow
@pytest.mark.parametrize("work", [retention.prune, lambda ours: sessions.Records(ours).update()])
def test_memory_does_not_grow_with_the_log(ours, monkeypatch, work):
    monkeypatch.setattr(retention, "STEP_SECONDS", 600)
    monkeypatch.setattr(retention, "BATCH_LINES", 200)
    monkeypatch.setattr(sessions, "BATCH_LINES", 200)
    peaks = []
    for count in (1000, 8000):
        Path(ours.log).write_text("".join(line(40, number % 1000) for number in range(count)))
        tracemalloc.start()
        work(ours)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert len(stored_records(ours)) == 10
    assert peaks[1] < 1.5 * peaks[0]


def test_a_log_that_git_cleaned_away_is_recorded_in_steps_and_then_goes(ours, project, monkeypatch):
    monkeypatch.setattr(retention, "STEP_SECONDS", -1)
    Path(ours.log).write_text("".join(line(1, number) for number in range(1500)))
    retention.prune(ours)
    project.git("clean", "-fdx")
    log.append(ours, events.Event("session_start", session="next"))
    assert len(log.links(ours, deleted=True)) == len(log.links(ours, deleted=False)) == 1
    for blocked in (1000, 1500):
        retention.prune(ours)
        assert count_blocked(ours) == blocked
    assert not log.links(ours, deleted=True)
    assert [Path(link).read_text() for link in log.links(ours, deleted=False)] == [Path(ours.log).read_text()]
    assert count_lines(ours) == 2  # a blank line and the new event: what was deleted does not come back


def test_expired_events_do_not_stay_behind_in_gits_folder(ours):
    Path(ours.log).write_text(line(40) + line(1, 1))
    retention.prune(ours)
    [link] = log.links(ours, deleted=False)
    assert (os.path.samefile(link, ours.log), count_lines(ours)) == (True, 1)


def test_a_line_that_is_being_written_stays_and_an_endless_one_goes(ours):
    half = line(0)[:50]
    Path(ours.log).write_text(line(40) + "x" * 3_000_000 + "\n" + line(1) + half)
    retention.prune(ours)
    assert Path(ours.log).read_text() == line(1) + half


def test_a_second_session_start_does_not_wait_for_the_first(ours, monkeypatch):
    Path(ours.log).write_text(line(40))
    monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("waited"))
    with Lock(os.path.join(ours.private, "retention.lock")):
        retention.prune(ours)
    assert count_lines(ours) == 1
    retention.prune(ours)
    assert count_lines(ours) == 0


@pytest.mark.slow
def test_a_writer_that_stalls_keeps_the_log_until_the_next_step(ours):
    fcntl = pytest.importorskip("fcntl")
    Path(ours.log).write_text(line(40) + line(1, 1))
    with open(ours.log, "a") as writer:
        fcntl.flock(writer, fcntl.LOCK_SH)
        retention.prune(ours)
        writer.write(line(0, 2))
    assert count_lines(ours) == 3
    retention.prune(ours)
    assert (count_lines(ours), count_blocked(ours)) == (2, 1)


def test_a_step_that_dies_before_the_swap_loses_nothing_and_counts_nothing_twice(ours, monkeypatch):
    def die_on_the_log(source, target, replace=os.replace):
        if target == ours.log:
            raise KeyboardInterrupt
        replace(source, target)

    Path(ours.log).write_text(line(40) + line(1, 1))
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", die_on_the_log)
        with pytest.raises(KeyboardInterrupt):
            retention.prune(ours)
    assert count_lines(ours) == 2
    retention.prune(ours)
    assert (count_lines(ours), count_blocked(ours)) == (1, 1)


@pytest.mark.parametrize("folder", ["claims", "memory", "sessions"])
def test_notes_about_a_session_go_after_thirty_days(ours, project, folder):
    Path(ours.log).write_text(line(1))
    for days_ago in (29, 31):
        note = project.write(f"{ours.private}/{folder}/{days_ago}", "")
        os.utime(note, (NOW - days_ago * DAY,) * 2)
    retention.prune(ours)
    assert os.listdir(f"{ours.private}/{folder}") == ["29"]


@pytest.mark.parametrize("has_started_before", [True, False])
def test_a_clock_that_is_a_year_ahead_expires_nothing_and_is_reported(ours, project, monkeypatch, has_started_before):
    Path(ours.log).write_text(line(1))
    notes = [project.write(f"{ours.private}/{folder}/one.json", "{}") for folder in ("briefs", "memory", "sessions")]
    if has_started_before:
        retention.prune(ours)
    assert clock_warning(ours) == ""
    prune_at(ours, monkeypatch, 365)
    os.utime(ours.log, (NOW + 365 * DAY,) * 2)  # the session goes on, and is compacted
    prune_at(ours, monkeypatch, 365.2)
    assert events.timestamp(NOW + 365 * DAY)[:10] in clock_warning(ours)
    retention.prune(ours)
    assert count_lines(ours) == 1
    assert all(note.exists() for note in notes)
    assert "Check the clock" in clock_warning(ours)
    monkeypatch.setattr(time, "time", lambda: NOW + 31 * DAY)
    assert clock_warning(ours) == ""


@pytest.mark.parametrize(("days", "left"), [([40], 0), ([200], 1), ([200, 201.5], 0), ([200, 400], 0)])
def test_a_real_break_delays_expiry_by_a_day_at_most(ours, monkeypatch, days, left):
    Path(ours.log).write_text(line(1))
    for days_ahead in days:
        prune_at(ours, monkeypatch, days_ahead)
    assert count_lines(ours) == left
