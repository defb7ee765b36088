import pytest

from sessionwatch.core import events
from sessionwatch.core.config import Config
from sessionwatch.core.events import Event
from sessionwatch.detect import lines
from sessionwatch.detect.commands import ToolCall
from sessionwatch.detect.detector import find_candidates
from sessionwatch.detect.failures import Failure
from sessionwatch.shell.signature import signature

MISSING = "ModuleNotFoundError: No module named 'cart'"


def pairs(candidates):
    return [(each.anchor, each.fixed_by) for each in candidates if each.family == "recoveries"]


@pytest.mark.parametrize(
    ("failed", "error", "passed"),
    [
        ("pytest", MISSING, "uv run pytest"),
        ("pytest tests", MISSING, "PYTHONPATH=src pytest tests"),
        ("pytest", "bash: pytest: command not found", "python -m pytest"),
        ("python build.py", "bash: python: command not found", "python3 build.py"),
        ("npm test", "npm error Missing script: test", "cd web && npm test"),
        ("npm test", "npm error Missing script: test", "npm run test:unit"),
        ("npm install", "npm error Unsupported URL Type workspace:", "pnpm install"),
        ("npm install", "npm error ERESOLVE unable to resolve dependency tree", "npm install --legacy-peer-deps"),
        ("pip install httpx", "error: externally-managed-environment", "uv add httpx"),
        ("git push", "fatal: The current branch has no upstream branch.", "git push -u origin HEAD"),
        ("make test", "make: *** No rule to make target 'test'.  Stop.", "make check"),
        ("docker-compose up -d", "docker-compose: command not found", "docker compose up -d"),
        ("grep -P 'a+' notes.txt", "grep: invalid option -- P", "grep -E 'a+' notes.txt"),
        ("sed -i s/a/b/ notes.txt", "sed: 1: invalid command code n", "sed -i '' s/a/b/ notes.txt"),
        ("./gradlew build", "Unsupported class file major version 65", "JAVA_HOME=/opt/jdk17 ./gradlew build"),
        ("cargo build", "error: the feature `pg` is required", "cargo build --features pg"),
    ],
)
def test_a_command_that_passes_in_another_form_is_the_fix(session, found, failed, error, passed):
    anchor = session.run(failed, error, exit_code=1)
    session.run("git status && ls")
    fix = session.run(passed)
    assert pairs(found()) == [(anchor, (fix,))]


@pytest.mark.parametrize(
    ("failed", "error", "remedy"),
    [
        ("pytest", MISSING, "pip install -e ."),
        ("pytest", "bash: pytest: command not found", "pip install pytest"),
        ("./run.sh", "bash: ./run.sh: Permission denied", "chmod +x run.sh"),
        ("npm test", "Error: connect ECONNREFUSED 127.0.0.1:5432", "docker compose up -d db"),
        ("npm run lint", "3 problems", "npm run lint -- --fix"),
        ("git commit -m x", "ruff-format....Failed\n- hook id: ruff-format", "ruff format ."),
    ],
)
def test_the_passing_rerun_is_not_the_fix(session, found, failed, error, remedy):
    anchor = session.run(failed, error, exit_code=1)
    session.run("cat README.md")
    fix = session.run(remedy)
    session.run(f"{failed} 2>&1 | tail -3")
    assert pairs(found()) == [(anchor, (fix,))]


@pytest.mark.parametrize(
    ("failed", "later"),
    [
        ("pytest", "git status"),
        ("pytest", "pytest"),
        ("pytest", "pytest --version"),
        ("pytest", "npm run build"),
        ("npm test", "npm run build"),
        ("pytest", "pip install cart"),
        ("python report.py", "python -c 'print(1)'"),
        ("uv run python report.py", "uv run python -c 'print(1)'"),
        ("./tool.sh build", "./tool.sh status"),
        ("mise run test:ci", "mise run fmt"),
        ("gh pr checks 12", "gh pr comment 12"),
    ],
)
def test_a_retry_a_look_or_other_work_is_no_recovery(session, found, failed, later):
    session.run(failed, MISSING, exit_code=1)
    session.run(later)
    assert pairs(found(extraction_threshold="low")) == []


def test_a_recovery_carries_what_a_review_and_a_recall_need(session, found):
    session.call("Skill", {"skill": "release"})
    session.recovery()
    [candidate] = found()
    assert (candidate.excerpt, candidate.signature, candidate.skill) == (MISSING, signature(MISSING), "release")
    assert candidate.context == (("command", "pytest tests"), ("fix", "uv run pytest tests"))
    assert candidate.programs == ("pytest", "uv run")


def test_a_failure_that_a_pipe_hid_is_one_too(session, found):
    anchor = session.run("pytest 2>&1 | tail -5", MISSING)
    fix = session.run("uv run pytest 2>&1 | tail -5", "3 passed")
    assert pairs(found()) == [(anchor, (fix,))]


def test_changes_that_did_not_help_are_no_part_of_the_fix(session, found):
    anchor = session.run("pytest", MISSING, exit_code=1)
    session.edit("pyproject.toml")
    session.run("pytest", MISSING, exit_code=1)
    fix = session.run("pip install -e .")
    session.run("pytest")
    assert pairs(found()) == [(anchor, (fix,))]


def test_a_fix_may_go_on_to_fail_for_a_reason_of_its_own(session, found):
    anchor = session.run("pytest", MISSING, exit_code=1)
    fix = session.run("uv run pytest", "E   assert 1 == 2\n1 failed", exit_code=1)
    assert pairs(found()) == [(anchor, (fix,))]


def test_a_subagents_success_mends_nothing_for_its_parent(session, found):
    session.run("pytest", MISSING, exit_code=1)
    session.run("uv run pytest", isSidechain=True, agentId="a1")
    assert found() == []


def test_a_query_is_mended_by_changing_its_input(session, found):
    query = "select id, total, {} from orders where paid order by id"
    anchor = session.call("mcp__db__query", {"sql": query.format("org")}, 'column "org" does not exist', failed=True)
    session.call("mcp__db__query", {"sql": "select column_name from information_schema.columns"})
    fix = session.call("mcp__db__query", {"sql": query.format("org_id")})
    assert pairs(found()) == [(anchor, (fix,))]


def logged(id, **fields):
    return Event(events.RESULT, id=id, session="s", **{"tool": "Bash", "action": events.RUN, **fields})


def test_logged_events_without_text_give_recoveries():
    failure = logged("1", programs=("pytest",), outcome=events.FAILED, signature="e1-abc")
    edit = logged("2", tool="Edit", action=events.EDIT)
    [candidate] = find_candidates([failure, edit, logged("3", programs=("pytest",))], Config())
    assert (candidate.anchor, candidate.fixed_by, candidate.signature) == ("1", ("2",), "e1-abc")
    assert pairs(find_candidates([failure, logged("4", programs=("uv run",))], Config())) == [("1", ("4",))]
    assert find_candidates([failure, logged("5", programs=("pytest",))], Config()) == []


def test_a_call_issued_with_the_failed_one_is_not_its_fix():
    failure = logged("1", command="pytest", text=MISSING, outcome=events.FAILED, batch="m")
    assert find_candidates([failure, logged("2", command="uv run pytest", batch="m")], Config()) == []
    assert find_candidates([failure, logged("2", command="uv run pytest", batch="n")], Config()) != []


@pytest.mark.parametrize(
    ("error", "path", "text", "is_fix"),
    [
        ("sh: turbo: command not found", "src/cart.ts", "const turbo = 1", False),
        ("sh: turbo: command not found", "package.json", '"turbo": "2"', True),
        ("Error: Cannot find module 'pg'", "src/cart.ts", "const total = 1", False),
        ("Error: Cannot find module 'pg'", "src/db.ts", "import pg from 'pg-lite'", True),
        ("Error: 503 Service Unavailable", "src/cart.ts", "const total = 1", False),
    ],
)
def test_an_edit_mends_only_what_it_can_have_to_do_with(session, found, error, path, text, is_fix):
    anchor = session.run("pnpm build", error, exit_code=1)
    edit = session.edit(path, new=text)
    session.run("pnpm build")
    expected = [(anchor, (edit,))] if is_fix else []
    assert pairs(found(extraction_threshold="low", ignore_patterns=())) == expected


def test_the_install_is_the_fix_and_the_edits_around_it_are_not(session, found):
    anchor = session.run("pnpm build", "sh: turbo: command not found", exit_code=1)
    session.edit("src/cart.ts")
    fix = session.run("pnpm install")
    session.run("go test ./agent/...")
    session.run("pnpm build")
    assert pairs(found()) == [(anchor, (fix,))]


@pytest.mark.parametrize(
    ("later", "output"),
    [
        (["go test ./... -run TestOther"], "ok"),
        (["go test ./... -v; true"], "commit: cannot auto-sign commit"),
        (["git add -A && git commit -m wip", "go test ./..."], "ok"),
        (["golangci-lint run", "go test ./..."], "ok"),
    ],
)
def test_other_tests_a_hidden_exit_code_and_bookkeeping_mend_nothing(session, found, later, output):
    session.run("go test ./...", "commit: cannot auto-sign commit", exit_code=1)
    for command in later:
        session.run(command, output)
    assert pairs(found(extraction_threshold="low", ignore_patterns=())) == []


def test_of_many_edits_those_to_the_file_that_failed_are_the_fix(session, found):
    anchor = session.run("make lint", "src/cart.go:12:3: error return value is not checked (errcheck)", exit_code=1)
    fix = session.edit("src/cart.go")
    session.edit("src/tax.go")
    session.run("make lint")
    assert pairs(found(ignore_patterns=())) == [(anchor, (fix,))]


def test_the_next_task_is_no_fix(session, found):
    session.run("git checkout -b cart -q && ls cart.go", "ls: cart.go: No such file or directory", exit_code=1)
    session.run("git checkout main -q")
    session.run("git branch -d tax && git push origin --delete tax", "error: remote ref does not exist", exit_code=1)
    session.prompt("Release it")
    session.run("git tag v3 && git push origin main --tags")
    assert pairs(found(extraction_threshold="low", ignore_patterns=())) == []


@pytest.mark.parametrize("error", ["Command timed out after 2m 0s", "Error: context deadline exceeded", "gh: HTTP 404"])
def test_an_error_that_any_job_can_have_is_one_only_for_the_same_job(error):
    def family(line):
        event = events.Event(events.RESULT, action=events.RUN, command=line, text=error, outcome=events.FAILED)
        return Failure(ToolCall(event)).keys[:1]

    assert family("npm run e2e") == family("cd web && npm run e2e -- --ci | tail") != ()
    assert family("npm run e2e") not in (family("npm run build"), family("docker compose up"))
    assert family("python -c 'import shop'") == family("sleep 200") == ()


@pytest.mark.parametrize(
    ("opening", "folder"), [("cd /d/shop", "."), ('cd "D:\\shop"', "."), ("cd /d/shop/web", "web")]
)
def test_git_bash_spells_the_root_in_its_own_way(opening, folder):
    call = events.Event(events.RESULT, action=events.RUN, command=f"{opening} && make", cwd="D:\\shop")
    assert lines.text_of(lines.FOLDER, call) == folder
    assert (lines.text_of(lines.CALL, call) == "make") is (folder == ".")
