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
from sessionwatch.records import log, sessions
from sessionwatch.records.sessions import MAX_RUNS, Record
from support.machine import REPOSITORY, tool
from support.records import Records, stored_records

STEPS = st.tuples(
    st.sampled_from(["pass", "fail", "error", "blocked", "allowed", "recalled", "held", "heeded"]),
    st.sampled_from([("pytest",), ("uv run",), ("pytest", "git push")]),
)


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
    record = Record()
    for part in parts:
        record = Record(json.loads(json.dumps(record.stored())))
        for event in part:
            record.add(event)
        record.compact()
    return record.stored()


@given(st.lists(STEPS, max_size=15), st.integers(0, 45), st.integers(0, 45))
def test_parts_and_repeats_give_the_record_of_the_whole(steps, cut, overlap):
    stream = events_of(steps)
    whole = folded(stream)
    assert folded(stream[:cut], stream[min(cut, overlap) :]) == whole
    assert folded(stream, stream[:cut], stream[overlap:]) == whole


def test_what_is_kept_reads_back_as_it_was_folded(project):
    stream = events_of([("error", ("pytest",)), ("allowed", ("uv run",)), ("recalled", ("pytest",))])
    ours = Project(project.root)
    with local_state.lock(ours):
        sessions.keep_lines(ours, lines(stream[:4]))
    sessions.keep_lines(ours, lines(stream[4:]))
    [(session, kept)] = stored_records(ours).items()
    assert (session, kept.stored()) == (digest("s"), {**folded(stream), "logged": kept.started})
    assert list(kept.of("allowed")) == [digest("call-1")]
    assert project.git("status", "--porcelain") == ""


def test_a_long_session_without_failures_stays_small(project):
    records = Records(project)
    session = records.session(days_ago=1)
    for _ in range(300):
        session.run("pytest")
    sessions.Records(records.project).update()
    [file] = Path(records.project.lasting, "records").iterdir()
    assert file.stat().st_size < 250
    assert session.id not in file.name + file.read_text()


def test_a_session_of_endless_failures_is_bounded_and_still_files_a_new_error():
    record = folded(events_of([("fail", ("pytest",))] * 3 * MAX_RUNS + [("error", ("pytest",))] * 2))
    assert [run[1] for run in record["runs"].values()] == ["?"] * MAX_RUNS + ["e"]


@pytest.mark.parametrize(
    "damage", ["{", "[]", json.dumps({"started": 1, "programs": [], "runs": {"a": ["x"], "b": 2}, "times": {"a": 1}})]
)
def test_a_damaged_file_is_made_anew(project, damage):
    ours, stream = Project(project.root), events_of([("error", ("pytest",))])
    for folder in (f"{ours.lasting}/records", f"{ours.private}/tallies", f"{ours.private}/delivery-tallies"):
        project.write(os.path.join(folder, f"{digest('s')}.json"), damage)
    sessions.keep_lines(ours, lines(stream))
    assert stored_records(ours)[digest("s")].stored() == {**folded(stream), "logged": stream[0].timestamp}


def test_it_runs_on_a_bare_python_39(project):
    Records(project).session(days_ago=1).run("pytest", "an-error")
    code = (
        "from sessionwatch.core import project; from sessionwatch.records import sessions;"
        "sessions.Records(project.find_project('.')).update()"
    )
    project.run(tool("python3.9"), "-S", "-c", code, env={"PYTHONPATH": str(REPOSITORY / "generator")})
    [record] = stored_records(Project(project.root)).values()
    assert [run[1:] for run in record.runs.values()] == [["an-error", "pytest"]]


def test_worktrees_share_their_records_and_projects_in_one_repository_do_not(project):
    project.write("web/.ai-engineering/keep", "")
    project.commit()
    project.git("worktree", "add", "-q", str(project.home / "side"))
    main, side, inner = (Project(root) for root in (project.root, project.home / "side", project.root / "web"))
    assert main.lasting == side.lasting != inner.lasting
    assert Path(inner.lasting).parent == project.root / ".git"


@pytest.mark.parametrize("git_file", [None, "gitdir: ../gone/.git/worktrees/plain"])
def test_without_a_repository_the_records_stay_in_the_project(project, git_file):
    root = project.home / "plain"
    (root / ".ai-engineering").mkdir(parents=True)
    if git_file:
        (root / ".git").write_text(git_file)
    plain = Project(root)
    log.append(plain, Event("blocked", session="s", id="call", lessons=("c1",)))
    sessions.Records(plain).update()
    assert [path.name for path in root.glob("**/records/*")] == [f"{digest('s')}.json"]
    assert not (project.home / "gone").exists()
