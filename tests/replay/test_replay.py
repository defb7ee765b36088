"""`replay`: what it counts, what it shows, and what it warns of."""

import json

import pytest

from support.checks import FAILING, TESTS_FIRST
from support.reviews import add, apply, learn, new, prepare
from support.sessions import Session

NO_PIP = {"at": "command", "match": ["pip install"], "then": "deny"}


def replay(project, *checks, ids=(), **options):
    flags = [word for check in checks for word in ("--check", json.dumps(check))]
    return project.cli("replay", "--json", *ids, *flags, **options)


def turn(project, *commands, output="ok", **options):
    """A session of one turn that changes src/, and the anchor of its last reply."""
    session = Session(project, **options)
    session.prompt("Mend the cart")
    session.edit("src/cart.ts")
    for command in commands:
        session.run(command, output)
    return session, session.reply("Done.")


def test_the_document_and_that_nothing_is_written(project):
    untested, reply = turn(project, days_ago=2)
    hidden, _ = turn(project, "pnpm test | tail", output=FAILING, days_ago=1)
    turn(project, "pnpm test")
    Session(project).prompt("Only a question")
    document = replay(project, TESTS_FIRST, NO_PIP).json
    held, silent = document["checks"]
    assert (document["sessions"], held["lesson"], held["check"], held["chances"]) == (4, None, TESTS_FIRST, 3)
    assert [firing["session"] for firing in held["fired"]] == [untested.id, hidden.id]
    last_row = json.loads(untested.path.read_text().splitlines()[-1])
    expected = {"session": untested.id, "anchor": reply, "timestamp": last_row["timestamp"], "excerpt": "Done."}
    assert held["fired"][0] == expected
    assert (silent["check"], silent["chances"], silent["fired"]) == (NO_PIP, 0, [])
    assert project.files() == {}


def test_each_written_check_has_its_own_hold_and_a_denial_fires_every_time(project):
    turn(project, "pip install a", "pip install a")
    hold = {**NO_PIP, "then": "hold"}
    assert [len(row["fired"]) for row in replay(project, hold, hold, NO_PIP).json["checks"]] == [1, 1, 2]


def test_an_interrupted_turn_is_not_held(project):
    session, _ = turn(project)
    session.interrupt()
    session.prompt("What is the time?")
    session.reply("Noon.")
    assert replay(project, TESTS_FIRST).json["checks"][0]["fired"] == []


@pytest.mark.parametrize(("subagent_runs", "holds"), [("pnpm test", 0), ("ls", 1)])
def test_a_subagents_work_counts_for_its_session(project, subagent_runs, holds):
    session = Session(project)
    session.prompt("Mend the cart")
    own_path = session.path
    session.path = own_path.with_suffix("") / "subagents" / "agent-a1.jsonl"
    session.path.parent.mkdir(parents=True)
    session.edit("src/cart.ts")
    session.run(subagent_runs)
    rows = [{**json.loads(row), "isSidechain": True, "agentId": "a1"} for row in session.path.read_text().splitlines()]
    session.path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    session.path = own_path
    session.reply("Done.")
    document = replay(project, TESTS_FIRST).json
    assert (document["sessions"], document["checks"][0]["chances"]) == (1, 1)
    assert len(document["checks"][0]["fired"]) == holds


def test_a_fork_counts_once(project):
    parent, _ = turn(project, "pip install a")
    fork = Session(project)
    fork.path.write_text(parent.path.read_text().replace(parent.id, fork.id))
    fork.run("pip install b")
    document = replay(project, NO_PIP).json
    (row,) = document["checks"]
    assert (document["sessions"], row["chances"]) == (1, 1)
    assert sorted(firing["excerpt"] for firing in row["fired"]) == ["pip install a", "pip install b"]


def test_a_removed_worktrees_paths_are_still_the_projects(project):
    turn(project, cwd=project.root / ".claude/worktrees/gone")
    assert len(replay(project, TESTS_FIRST).json["checks"][0]["fired"]) == 1


def test_an_excerpt_is_redacted_and_shows_what_matched(project):
    session, _ = turn(project, "pip install --password hunter2hunter2 a", "echo " + "x" * 200 + " && pip install b")
    session.edit("src/a.ts", new="const a = 1\nconsole.log(a)")
    logging = {"at": "edit", "match": ["*.ts"], "if": {"text": ["console.log("]}, "then": "deny"}
    excerpts = [firing["excerpt"] for row in replay(project, NO_PIP, logging).json["checks"] for firing in row["fired"]]
    assert excerpts == ["pip install --password [redacted] a", "… pip install b", "Edit src/a.ts: console.log(a)"]


def test_by_default_it_takes_what_is_approved_or_suggested_and_a_guard_as_checks(project):
    suggested = learn(project, delivery={"as": "check", "checks": [NO_PIP]})
    guarded, rejected = add(project), add(project, "pushing", "Never force")
    project.cli("approve", guarded, "--command", "pip", "--path", "src/**", "--once")
    project.cli("approve", rejected, "--command", "git push")
    project.cli("retire", rejected)
    turn(project, "pip list")
    rows = {(row["lesson"], row["check"]["at"]): row for row in replay(project).json["checks"]}
    assert set(rows) == {(suggested, "command"), (guarded, "command"), (guarded, "edit")}
    assert rows[guarded, "edit"]["check"] == {"at": "edit", "match": ["src/**"], "then": "hold"}
    assert [len(rows[guarded, moment]["fired"]) for moment in ("command", "edit")] == [1, 1]  # once in each session
    assert [row["lesson"] for row in replay(project, NO_PIP, ids=[suggested]).json["checks"]] == [suggested, None]


def test_a_person_reads_sentences_counts_and_examples(project):
    lesson = learn(project, 2, delivery={"as": "check", "checks": [NO_PIP]})
    for _ in range(3):
        turn(project)
    result = project.cli("replay")
    assert f"{lesson}  " in result.stdout
    assert (
        "Stop the agent whenever it runs `pip install`.\n  It would have stopped the agent in 2 of 5" in result.stdout
    )
    assert "pip install httpx" in result.stdout
    assert "before the lesson came up in 2 of the 2 sessions" in result.stdout
    assert ("{" in result.stdout, result.stderr) == (False, "")


def test_a_check_that_speaks_only_after_the_correction_misses_its_evidence(project):
    session = Session(project)
    anchor = session.correction()
    session.run("uv add httpx")
    prepare(project, session)
    lesson = apply(project, new(anchor))["new"][0]
    warning = replay(project, {**NO_PIP, "match": ["uv add"]}, ids=[lesson]).stderr
    assert all(part in warning for part in ("misses its own evidence", "0 of the 1 session", "only afterwards in 1"))
    assert replay(project, NO_PIP, ids=[lesson]).stderr == ""
    session.path.unlink()
    assert replay(project, {**NO_PIP, "match": ["uv add"]}, ids=[lesson]).stderr == ""


def test_a_long_history_warns_of_a_check_that_stops_only_its_own_evidence_or_catches_little(project):
    sessions = [Session(project) for _ in range(10)]
    anchors = [session.correction(command=f"pip install p{number}") for number, session in enumerate(sessions)]
    prepare(project, *sessions)
    lesson = apply(project, new(*anchors))["new"][0]
    assert "most sessions: 10 of 10" in replay(project, NO_PIP, ids=[lesson]).stderr
    assert "misses most of its own" in replay(project, {**NO_PIP, "match": ["pip install p1"]}, ids=[lesson]).stderr


def test_an_example_has_its_branch_its_prompt_and_short_paths(project):
    session = Session(project)
    session.prompt("Install it, with password=hunter2hunter2")
    session.run(f"cd {project.root} && pip install {project.root}/lib", gitBranch="main")
    check = {**NO_PIP, "unless": {"branch": ["dev"]}}
    example = 'on main  cd . && pip install lib  (asked: "Install it, with password=[redacted]")'
    assert example in project.cli("replay", "--check", json.dumps(check)).stdout


@pytest.mark.parametrize("leaving", ["git switch -c side", "git checkout -", "git checkout - && git commit -m x"])
def test_a_new_branch_counts_before_the_rows_name_it(project, leaving):
    session = Session(project)
    for line in ("git commit -m a", leaving, "git commit -m b", "git switch main", "git commit -m c"):
        session.run(line, gitBranch="main")
    on_main = {"at": "command", "match": ["git commit"], "if": {"branch": ["main"]}, "then": "deny"}
    assert [firing["excerpt"][-1] for firing in replay(project, on_main).json["checks"][0]["fired"]] == ["a", "c"]


def test_stopping_most_sessions_is_a_warning_and_reminding_them_is_not(project):
    for commands in (["pip install a"], ["pip install b"], ["pip install c"], []):
        turn(project, *commands)
    assert "would stop most sessions: 3 of 4" in replay(project, NO_PIP).stderr
    assert replay(project, {**NO_PIP, "then": "remind"}).stderr == ""


@pytest.mark.parametrize(
    ("changes", "is_dead"),
    [
        ({"match": ["git commit -m *Co-Authored-By*"]}, True),
        ({"match": ["git * --force"]}, True),
        ({"match": ["npm run test:*e2e"]}, True),
        ({"match": ["git push origin release/*"]}, True),
        ({"unless": {"passed": ["pnpm test.*"]}}, True),
        ({"if": {"text": ["console\\.log"]}}, True),
        ({"if": {"changed": ["^src/.*$"]}}, True),
        ({"if": {"branch": ["main"]}, "unless": {"branch": ["dev", "main"]}}, True),
        ({"if": {"text": ["--force-with-lease"]}, "unless": {"text": ["--force"]}}, True),
        ({"unless": {"ran": ["pip install"]}}, True),
        ({"unless": {"passed": ["pip install"]}}, True),
        ({"at": "tool", "match": ["Read"]}, True),
        ({"at": "tool", "match": ["Bash"]}, True),
        ({"match": ["rm -rf *"]}, False),
        ({"match": ["rm *.lock"]}, False),
        ({"match": ["rm -rf dist/*"]}, False),
        ({"if": {"text": ["--force"]}, "unless": {"text": ["--force-with-lease"]}}, False),
    ],
)
def test_what_can_never_match(project, changes, is_dead):
    assert ("can never match" in replay(project, {**NO_PIP, **changes}).stderr) is is_dead


def test_a_guard_that_can_never_match_is_approved_with_a_warning(project):
    result = project.cli("approve", add(project), "--command", "git commit -m *Co-Authored-By*")
    assert "can never match" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["--check", json.dumps({**NO_PIP, "at": "prompt"})], "`then`: a check at `prompt` cannot deny. Use `remind`"),
        (["--check", "{at: command"], "--check"),
        (["c0ffee"], "c0ffee"),
    ],
)
def test_a_wrong_call_is_refused_with_its_place(project, arguments, told):
    result = project.cli("replay", *arguments, code=None)
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert told in result.stderr


def test_with_nothing_to_replay_it_says_what_to_do(project):
    assert "--check" in project.cli("replay").stdout
    assert replay(project).json == {"sessions": 0, "checks": []}
    assert "has no check or guard" in project.cli("replay", add(project)).stderr


def test_a_step_whose_moment_never_came_is_not_taken_for_kept(project):
    for _ in range(10):
        turn(project, "pnpm test")
    elsewhere = {**TESTS_FIRST, "if": {"changed": ["app/**"]}}
    kept, ban, unreached = replay(project, TESTS_FIRST, NO_PIP, elsewhere).json["checks"]
    assert (kept["warnings"], ban["warnings"]) == ([], [])
    assert "never applied in 10 past sessions" in unreached["warnings"][0]
