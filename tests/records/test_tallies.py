import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sessionwatch.core import local_state
from sessionwatch.core.events import Event
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.records import log, tallies
from sessionwatch.records.tally import MAX_RUNS, Tally
from support.machine import REPOSITORY, tool
from support.records import Records

STEPS = st.tuples(
    st.sampled_from(["pass", "fail", "error", "blocked", "allowed", "recalled", "held", "heeded"]),
    st.sampled_from([("pytest",), ("uv run",), ("pytest", "git push")]),
)
# Every field, as release 1.0 wrote it.
RELEASED = {
    "started": "2026-01-01T00:00:00.000Z",
    "ended": "2026-01-01T00:00:09.000Z",
    "origin": "0a1b2c3d4e5f",
    "sources": {"5f4e3d2c1b0a": "2048"},
    "programs": {"pytest": "2026-01-01T00:00:01.000Z"},
    "touched": {"c1": "2026-01-01T00:00:02.000Z"},
    "blocked": {"aaaaaaaaaaaa": ["2026-01-01T00:00:03.000Z", "c1", "c2"]},
    "allowed": {"aaaaaaaaaaaa": "2026-01-01T00:00:04.000Z"},
    "recalled": {"bbbbbbbbbbbb": ["2026-01-01T00:00:05.000Z", "r1"]},
    "runs": {"bbbbbbbbbbbb": ["2026-01-01T00:00:05.000Z", "e1:ab", "pytest", "uv run"]},
}


def events_of(steps):
    found = []
    for number, (step, programs) in enumerate(steps):
        call = {"session": "s", "id": f"call-{number}", "timestamp": f"2026-01-01T00:00:00.{number:04d}Z"}
        found.append(Event("call", programs=programs, lessons=("c1",), **call))
        if step in ("blocked", "allowed", "recalled", "held", "heeded"):
            found.append(Event("blocked" if step == "allowed" else step, lessons=("c1",), **call))
        if step not in ("blocked", "held"):
            outcome = "ok" if step in ("pass", "allowed") else "failed"
            signature = "e" if step == "error" else ""
            found.append(Event("result", programs=programs, outcome=outcome, signature=signature, **call))
    return found


def lines(stream):
    return [json.dumps(log.record(event)).encode() for event in stream]


def folded(*parts):
    tally = Tally()
    for part in parts:
        tally = Tally.from_notes(*tally.notes())
        tally.add_logged(part)
    return tally.notes()


@given(st.lists(STEPS, max_size=15), st.integers(0, 45), st.integers(0, 45))
def test_parts_and_repeats_give_the_tally_of_the_whole(steps, cut, overlap):
    stream = events_of(steps)
    whole = folded(stream)
    assert folded(stream[:cut], stream[min(cut, overlap) :]) == whole
    assert folded(stream, stream[:cut], stream[overlap:]) == whole


def test_what_is_kept_reads_back_as_it_was_folded(project):
    stream = events_of([("error", ("pytest",)), ("allowed", ("uv run",)), ("recalled", ("pytest",))])
    ours = Project(project.root)
    with local_state.lock(ours):
        tallies.keep_lines(ours, lines(stream[:4]))
    tallies.keep_lines(ours, lines(stream[4:]))
    [(session, kept)] = tallies.load_tallies(ours).items()
    assert (session, kept.notes()) == (digest("s"), folded(stream))
    assert list(kept.allowed) == [digest("call-1")]
    assert project.git("status", "--porcelain") == ""


def test_the_released_form_opens_whole_and_new_fields_stay_out_of_it():
    tally = Tally.from_notes(RELEASED, {})
    [run] = tally.runs.values()
    assert (run.ending, run.programs) == ("e1:ab", ("pytest", "uv run"))
    assert tally.blocked["aaaaaaaaaaaa"].lessons == ("c1", "c2")
    tally.add(Event("held", lessons=("c3",), timestamp=RELEASED["ended"]))
    assert tally.notes() == (RELEASED, {"held": {"c3": RELEASED["ended"]}})


def test_a_long_session_without_failures_stays_small(project):
    records = Records(project)
    session = records.session(days_ago=1)
    for _ in range(300):
        session.run("pytest")
    tallies.keep_log(records.project)
    [note] = Path(records.project.private, "tallies").iterdir()
    assert note.stat().st_size < 200
    assert session.id not in note.name + note.read_text()


def test_a_session_of_endless_failures_is_bounded_and_still_notes_a_new_error():
    tally = Tally()
    tally.add_logged(events_of([("fail", ("pytest",))] * 3 * MAX_RUNS + [("error", ("pytest",))] * 2))
    assert [run.ending for run in tally.runs.values()] == ["?"] * MAX_RUNS + ["e"]


@pytest.mark.parametrize(
    "damage", ["{", "[]", json.dumps({"started": 1, "programs": [], "runs": {"a": ["x"], "b": 2}, "held": {"a": 1}})]
)
def test_a_damaged_note_is_made_anew(project, damage):
    ours, stream = Project(project.root), events_of([("error", ("pytest",))])
    for folder in ("tallies", "delivery-tallies"):
        project.write(os.path.join(ours.private, folder, f"{digest('s')}.json"), damage)
    tallies.keep_lines(ours, lines(stream))
    assert tallies.load_tallies(ours)[digest("s")].notes() == folded(stream)


def test_it_runs_on_a_bare_python_39(project):
    Records(project).session(days_ago=1).run("pytest", "an-error")
    code = (
        "from sessionwatch.core import project; from sessionwatch.records import tallies;"
        "tallies.keep_log(project.find_project('.'))"
    )
    project.run(tool("python3.9"), "-S", "-c", code, env={"PYTHONPATH": str(REPOSITORY / "generator")})
    [tally] = tallies.load_tallies(Project(project.root)).values()
    assert [(run.ending, run.programs) for run in tally.runs.values()] == [("an-error", ("pytest",))]
