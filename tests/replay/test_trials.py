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


LINT = {"at": "finish", "if": {"changed": ["*.ts"]}, "then": "run", "run": "pnpm lint"}
LINT_AT_COMMIT = {"at": "command", "match": ["git commit"], "unless": {"passed": ["pnpm lint"]}, "then": "hold"}
LINT_ERROR = "src/cart.ts\n  3:7  error  'total' is never reassigned  prefer-const\n\n✖ 1 problem (1 error, 0 warnings)"


def lint_error(session, command="pnpm lint", exit_code=1, rerun="pnpm lint"):
    """The anchor of an error that the agent met by running the linter unasked."""
    session.prompt("Mend the cart")
    session.edit("src/cart.ts")
    anchor = session.run(command, LINT_ERROR, exit_code)
    session.edit("src/cart.ts")
    session.run(rerun)
    session.reply("Done.")
    return anchor


def shown_for_all(project, sessions, anchors, check):
    prepare(project, *sessions)
    lesson = apply(project, new(*anchors))["new"][0]
    return project.cli("replay", lesson, "--check", json.dumps(check))


@pytest.mark.parametrize(
    ("check", "how"),
    [
        (LINT, {}),
        (LINT, {"rerun": "ls"}),
        (LINT, {"command": "pnpm lint | tail", "exit_code": 0}),
        (LINT, {"command": "npx eslint src/cart.ts"}),
        ({**LINT, "run": "make tidy"}, {"command": "make tidy", "rerun": "make tidy"}),
        (LINT_AT_COMMIT, {}),
    ],
)
def test_an_error_that_the_agent_met_by_running_the_step_is_no_missed_evidence(project, check, how):
    sessions = [Session(project), Session(project)]
    sessions[1].prompt("Rename the cart")  # here the check's moment has come once already
    sessions[1].edit("src/cart.ts")
    sessions[1].run(check.get("run", "pnpm lint"))
    sessions[1].run("git commit -am cart")
    sessions[1].reply("Done.")
    anchors = [lint_error(session, **how) for session in sessions]
    result = shown_for_all(project, sessions, anchors, check)
    assert result.stderr == ""
    assert "In 2 the agent ran the step itself" in result.stdout


@pytest.mark.parametrize("cites_its_error", [False, True])
def test_a_chore_that_would_not_have_run_where_a_person_asked_still_misses_its_evidence(project, cites_its_error):
    *others, asked = sessions = [Session(project) for _ in range(4)]
    anchors = [lint_error(session) for session in others]
    asked.prompt("Mend the cart")
    asked.edit("src/cart.ts")
    asked.run("pnpm test")
    asked.reply("Done.")
    anchors.append(asked.prompt("No, you must always run the linter before you say that it is done"))
    error = asked.run("pnpm lint", LINT_ERROR, 1)
    if cites_its_error:
        anchors.append(error)
    chore = {**LINT, "unless": {"passed": ["pnpm test"]}}
    assert "misses its own evidence" in shown_for_all(project, sessions, anchors, chore).stderr


def test_a_chore_that_comes_after_the_error_that_it_should_prevent_misses_its_evidence(project):
    session = Session(project)
    session.prompt("Mend the cart")
    session.edit("src/cart.ts")
    anchor = session.run("pnpm test", "Error: Cannot find module './dist/cart'", 1)
    session.run("pnpm build")
    session.run("pnpm test")
    session.edit("src/cart.ts")
    session.reply("Done.")
    assert "only afterwards in 1" in shown(project, session, anchor, {**LINT, "run": "pnpm build"}).stderr
