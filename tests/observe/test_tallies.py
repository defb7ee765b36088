import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sessionwatch.core import local_state
from sessionwatch.core.events import Event
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.observe import tallies
from sessionwatch.observe.log_reader import read_history
from support.machine import REPOSITORY, tool
from support.records import Records

STEPS = st.tuples(
    st.sampled_from(["pass", "fail", "error", "blocked", "allowed", "recalled"]),
    st.sampled_from([("pytest",), ("uv run",), ("pytest", "git push")]),
)


def events_of(steps):
    found = []
    for number, (step, programs) in enumerate(steps):
        call = {"session": "s", "id": f"call-{number}", "timestamp": f"2026-01-01T00:00:{number:02d}.000Z"}
        found.append(Event("call", programs=programs, lessons=("c1",), **call))
        if step in ("blocked", "allowed", "recalled"):
            found.append(Event("recalled" if step == "recalled" else "blocked", lessons=("c1",), **call))
        if step != "blocked":
            outcome = "ok" if step in ("pass", "allowed") else "failed"
            found.append(Event("result", programs=programs, outcome=outcome, signature="e" * (step == "error"), **call))
    return found


def folded(*parts):
    known = {}
    for part in parts:
        tallies.fold(known, part, {})
    return {session: vars(tally) for session, tally in known.items()}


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
        tallies.keep(ours, stream[:4])
    tallies.keep(ours, stream[4:])
    kept = tallies.load_tallies(ours)
    assert {session: vars(tally) for session, tally in kept.items()} == folded(stream)
    assert list(kept[digest("s")].allowed) == [digest("call-1")]
    assert project.git("status", "--porcelain") == ""


def test_a_long_session_without_failures_stays_small(project):
    records = Records(project)
    session = records.session(days_ago=1)
    for _ in range(300):
        session.run("pytest")
    tallies.keep(records.project, read_history(records.project).events)
    [note] = Path(records.project.private, "tallies").iterdir()
    assert note.stat().st_size < 200
    assert session.id not in note.name + note.read_text()


@pytest.mark.parametrize(
    "damage", ["{", "[]", json.dumps({"started": 1, "programs": [], "runs": {"a": ["x"], "b": 2}})]
)
def test_a_damaged_note_is_made_anew(project, damage):
    ours, stream = Project(project.root), events_of([("error", ("pytest",))])
    project.write(f"{ours.private}/tallies/{digest('s')}.json", damage)
    tallies.keep(ours, stream)
    assert vars(tallies.load_tallies(ours)[digest("s")]) == folded(stream)[digest("s")]


def test_it_runs_on_a_bare_python_39(project):
    Records(project).session(days_ago=1).run("pytest", "an-error")
    code = (
        "from sessionwatch.core import project; from sessionwatch.observe import log_reader, tallies;"
        "ours = project.find_project('.');"
        "tallies.keep(ours, log_reader.read_history(ours).events)"
    )
    project.run(tool("python3.9"), "-S", "-c", code, env={"PYTHONPATH": str(REPOSITORY / "generator")})
    [tally] = tallies.load_tallies(Project(project.root)).values()
    assert [run[1:] for run in tally.runs.values()] == [["an-error", "pytest"]]
