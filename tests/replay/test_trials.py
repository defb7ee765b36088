"""What a trial says of a lesson's evidence, and of what it could not know."""

import json

import pytest

from sessionwatch.core.project import Project
from sessionwatch.replay.trials import Trial, replay
from support.checks import TESTS_FIRST, entries
from support.reviews import apply, new, prepare
from support.sessions import Session

NO_PIP = {"at": "command", "match": ["pip install"], "then": "deny"}
BEFORE_PUSH = {"at": "command", "match": ["git push"], "unless": {"passed": ["pnpm test"]}, "then": "hold"}


def shown(project, session, anchor, check):
    prepare(project, session)
    lesson = apply(project, new(anchor))["new"][0]
    return project.cli("replay", lesson, "--check", json.dumps(check))


@pytest.mark.parametrize(
    ("earlier", "later", "check"),
    [
        ([], ["uv add httpx"], NO_PIP),
        (["ls"], ["pnpm test", "git push"], BEFORE_PUSH),
        (["ls"], ["git push"], BEFORE_PUSH),
    ],
)
def test_a_request_that_came_before_the_moment_is_no_missed_evidence(project, earlier, later, check):
    session = Session(project)
    for command in earlier:
        session.prompt("Look round")
        session.run(command)
    anchor = session.prompt("Always use uv, and never push before you have run the tests")
    for command in later:
        session.run(command)
    result = shown(project, session, anchor, check)
    assert result.stderr == ""
    assert "In 1 the user asked before its moment came" in result.stdout


@pytest.mark.parametrize("check", [BEFORE_PUSH, {**BEFORE_PUSH, "match": ["git publish"]}])
def test_a_check_that_let_the_corrected_step_through_does_miss_its_evidence(project, check):
    session = Session(project)
    anchor = session.correction("No, you must never push before linting", "pnpm test && git push")
    assert "misses its own evidence" in shown(project, session, anchor, check).stderr


def test_a_trial_that_was_not_replayed_still_warns_of_what_can_never_match():
    trial = Trial(None, entries({**NO_PIP, "match": ["pip * --user"]}))
    assert (trial.summary(), ["can never match" in warning for warning in trial.warnings]) == ("", [True])


def test_it_says_what_it_had_to_guess(project):
    session = Session(project)
    session.prompt("Mend the cart")
    session.edit("src/cart.ts")
    session.reply("Done.")
    assert "had to guess which files had changed" in project.cli("replay", "--check", json.dumps(TESTS_FIRST)).stdout
    assert "guess" not in project.cli("replay", "--check", json.dumps(NO_PIP)).stdout


def test_a_chore_is_counted_and_never_run(project):
    Session(project).edit("src/cart.ts")
    chore = {"at": "edit", "match": ["*.ts"], "then": "run", "run": "touch ran"}
    lesson = project.cli("add", "--trigger", "Editing", "--action", "Format it", "--json").json["lesson"]["id"]
    project.cli("approve", lesson, "--check", json.dumps(chore))
    assert "It would have run the step in 1 of 1" in project.cli("replay").stdout
    project.cli("report")
    assert not (project.root / "ran").exists()


def test_an_excerpt_holds_no_personal_detail(project):
    Session(project).run("pip install /home/maria/lib --author maria@example.com")
    [trial] = replay(Project(project.root), [Trial(None, entries(NO_PIP))])
    [firing] = trial.checks[0].fired
    assert (firing.excerpt.startswith("pip install"), "maria" in firing.excerpt) == (True, False)


def test_each_turn_that_ends_with_new_untested_changes_would_have_been_held(project):
    session = Session(project)
    for path in ("docs/a.md", "src/a.ts", None, "src/b.ts"):
        session.prompt("Go on")
        if path:
            session.edit(path)
        session.reply(f"Changed {path}.")
    [row] = project.cli("replay", "--json", "--check", json.dumps(TESTS_FIRST)).json["checks"]
    assert [firing["excerpt"] for firing in row["fired"]] == ["Changed src/a.ts.", "Changed src/b.ts."]


def test_a_check_that_no_transcript_can_answer_is_not_called_silent(project):
    for _ in range(10):
        Session(project).run("ls")
    install = {"at": "start", "if": {"missing": ["node_modules"]}, "then": "run", "run": "npm ci"}
    result = project.cli("replay", "--check", json.dumps(install))
    assert ("do not show when it would have applied" in result.stdout, result.stderr) == (True, "")


@pytest.mark.parametrize("branch", ["main", "side"])
def test_a_plain_request_in_mid_session_comes_before_a_ban_could_speak(project, branch):
    session = Session(project)
    session.prompt("Mend the cart")
    session.edit("src/cart.ts")
    anchor = session.prompt("Commit it on a new branch")
    session.run("git commit -m a", gitBranch=branch)
    on_main = {"at": "command", "match": ["git commit"], "if": {"branch": ["main"]}, "then": "hold"}
    assert shown(project, session, anchor, on_main).stderr == ""


@pytest.mark.parametrize(
    ("family", "worked", "check", "warning"),
    [
        ("recoveries", 2, NO_PIP, "It would stop calls that worked: 2 of 4."),
        ("recoveries", 1, NO_PIP, None),
        ("recoveries", 2, {**BEFORE_PUSH, "match": ["pip install"]}, None),
        ("corrections", 2, NO_PIP, None),
    ],
)
def test_a_ban_on_a_failing_call_is_doubted_if_it_stops_calls_that_worked(project, family, worked, check, warning):
    Session(project).run("pip install a", "error: externally-managed-environment", exit_code=1)
    Session(project).run("pip install b | tail -3", "error: externally-managed-environment")
    for _ in range(worked):
        Session(project).run("pip install c", "Successfully installed c")
    words = ["--trigger", "Adding a package", "--action", "Run uv add", "--family", family]
    lesson = project.cli("add", *words, "--json").json["lesson"]["id"]
    warnings = project.cli("replay", lesson, "--check", json.dumps(check)).stderr
    assert warning in warnings if warning else "calls that worked" not in warnings
