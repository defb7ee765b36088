"""How each command of a line ended. The recorded output is the real tools'; record_runners.py makes it anew."""

import json
import random
import subprocess
from pathlib import Path

import pytest

from sessionwatch.core import events
from sessionwatch.shell import syntax
from sessionwatch.shell.flow import Flow
from sessionwatch.shell.outcomes import FAILED, NOT_RUN, PASSED, UNKNOWN, Outcomes, once_ended
from sessionwatch.shell.places import Place
from sessionwatch.shell.summaries import outcome_shown

RECORDS = sorted((Path(__file__).parent.parent / "fixtures" / "runners").glob("*.json"))
RUNS = [run for path in RECORDS for run in json.loads(path.read_text(encoding="utf-8"))]
GREEN, RED = "===== 3 passed in 0.02s =====", "===== 1 failed, 2 passed in 0.02s ====="
NO_FOLDER = "bash: line 1: cd: missing: No such file or directory"
MAKE_FAILED = "make: *** [Makefile:4: test] Error 1"

each_run = pytest.mark.parametrize("run", RUNS, ids=[f"{run['command']} {run['exit']}" for run in RUNS])


def flow_of(line, language=events.POSIX):
    return Flow(syntax.read_steps(line, language), Place("/shop", "/shop", backslashes=False))


def judged(line, code, output, language=events.POSIX, **fields):
    flow = flow_of(line, language)
    fields = {"outcome": events.FAILED if code else events.OK, "exit_code": code, "text": output, **fields}
    return flow, Outcomes(flow, events.Event(events.RESULT, **fields))


def outcome(line, code, output, prefix="", language=events.POSIX, **fields):
    """Of the last command that holds the prefix's words, or else of the first."""
    flow, outcomes = judged(line, code, output, language, **fields)
    named = [command for command in flow.commands if prefix and set(prefix.split()) <= set(command.words)]
    return outcomes.of((named or flow.commands[:1])[-1], prefix)


def truth(run):
    if run.get("ran_nothing"):
        return {NOT_RUN, FAILED} if run["exit"] else {NOT_RUN}
    return {FAILED} if run["exit"] else {PASSED}


@each_run
def test_a_run_with_its_exit_code_and_with_that_hidden(run):
    assert outcome(run["command"], run["exit"], run["output"]) in truth(run)
    for rest in ("2>&1 | tail -60", "; echo done", "|| true", "> log 2>&1; cat log"):
        assert outcome(f"{run['command']} {rest}", 0, run["output"]) in truth(run), rest


@each_run
def test_a_part_of_the_output_never_gives_the_opposite(run):
    lines = run["output"].split("\n")
    views = {f"tail -{count}": lines[-count:] for count in (1, 2, 3, 5, 10)}
    views |= {f"head -{count}": lines[:count] for count in (1, 3, 5, 10)}
    views |= {f"grep {word}": [line for line in lines if word in line] for word in ("pass", "ok", "FAIL", "rror")}
    for view, shown in views.items():
        found = outcome(f"{run['command']} 2>&1 | {view}", 0, "\n".join(shown))
        assert found != PASSED or PASSED in truth(run) or "".join(shown) == "OK", view  # as unittest always ends
        assert found in (PASSED, UNKNOWN) or PASSED not in truth(run), view


# No registry here has the test packages of .NET or Xcode, so these lines are written from their usual form.
@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        (
            "dotnet test",
            "Passed!  - Failed:     0, Passed:     2, Skipped:     0, Total:     2, Duration: 9 ms",
            PASSED,
        ),
        (
            "dotnet test",
            "Failed!  - Failed:     1, Passed:     1, Skipped:     0, Total:     2, Duration: 9 ms",
            FAILED,
        ),
        ("dotnet test", "Test Run Failed.\nTotal tests: 2\n     Passed: 1", FAILED),
        ("dotnet test", "Total tests: 2\n     Passed: 1\n     Failed: 1\n Total time: 1.2 Seconds", FAILED),
        ("dotnet test", "Test Run Successful.\nTotal tests: 2\n     Passed: 2", PASSED),
        ("dotnet test", "Test summary: total: 2, failed: 1, succeeded: 1, skipped: 0, duration: 0.9s", FAILED),
        ("dotnet test --filter X", "No test matches the given testcase filter `X` in /srv/shop/t.dll", NOT_RUN),
        ("swift test", "Executed 21 tests, with 0 failures (0 unexpected) in 0.4 (0.4) seconds", PASSED),
        ("swift test", "Executed 21 tests, with 2 failures (0 unexpected) in 0.4 (0.4) seconds", FAILED),
        ("mvn test", "[INFO] BUILD FAILURE\n[INFO] Total time:  2 s", FAILED),
    ],
)
def test_other_summaries(command, output, expected):
    assert outcome(f"{command} | tail", 0, output) == expected


@pytest.mark.parametrize(
    ("line", "code", "output", "expected"),
    [
        ("pytest", 0, "Error: printed by a test", PASSED),
        ("pytest && git commit -m x", 1, f"{GREEN}\nnothing to commit, working tree clean", PASSED),
        ("pytest && git commit -m x", 1, f"{GREEN}\nruff....Failed\nFound 1 error.", PASSED),
        ("pytest && git commit -m x", 1, RED, FAILED),
        ("pytest >/dev/null && git commit -m x", 1, "nothing to commit, working tree clean", PASSED),
        ("pytest >/dev/null && ./deploy", 1, "", UNKNOWN),
        ("pytest && ls missing", 2, f"{GREEN}\nls: cannot access 'missing': No such file or directory", PASSED),
        ("pytest --cov && echo fine", 1, GREEN, FAILED),
        ("cd web && pytest", 1, "", FAILED),
        ("cd missing && pytest | tail", 1, NO_FOLDER, NOT_RUN),
        ("cd missing && pytest | tail", 1, "", NOT_RUN),
        ("cd missing && pytest; echo done", 0, f"{NO_FOLDER}\ndone", NOT_RUN),
        ("ruff format --check . && pytest | tail", 1, "Would reformat: a.py\n1 file would be reformatted", NOT_RUN),
        ("ruff format --check . && pytest | tail", 1, "", NOT_RUN),
        ("ruff check && mypy . && pytest", 1, "Found 1 error.", NOT_RUN),
        ("./prepare && pytest", 1, "", FAILED),
        ("ruff check; pytest | tail", 0, f"Found 2 errors.\n{GREEN}", PASSED),
        ("pytest | tail; ruff check", 1, f"{GREEN}\nFound 2 errors.", PASSED),
        ("pytest a | tail -1; pytest b | tail -1", 0, f"{RED}\n{GREEN}", PASSED),
        ("pytest a | tail -1; pytest b | tail -1", 0, f"{GREEN}\n{RED}", FAILED),
        ("git stash && pytest; git stash pop", 0, GREEN, NOT_RUN),
        ("git stash -q && pytest | tail && git stash pop", 0, RED, NOT_RUN),
        ("git checkout main && pytest; git checkout -", 0, GREEN, NOT_RUN),
        ("git stash && git pull && git stash pop && pytest", 0, GREEN, PASSED),
        ("pytest && git stash && git pull && git stash pop", 0, GREEN, PASSED),
        ("timeout 5 pytest | tail", 0, "collected 3 items\n\ntest_a.py .", FAILED),
        ("timeout 5 pytest | tail", 0, "Terminated", FAILED),
        ("timeout 5 pytest | tail", 0, GREEN, PASSED),
        ("timeout 5 pytest", 124, "", FAILED),
        ("pytest | tail", 143, "Command timed out after 2m 0s", FAILED),
        ("pytest | tail; echo done", 137, "", FAILED),
        ("pytest | tail", 0, "bash: line 1: pytest: command not found", NOT_RUN),
        ("python -m pytest | tail", 0, "/opt/bin/python: No module named pytest", NOT_RUN),
        ("pytest | tail", 0, f"!!!!!!!! KeyboardInterrupt !!!!!!!!\n{GREEN}", FAILED),
        ("pytest | tail; git log --oneline", 0, f"{GREEN}\n3f9a2c1 Mend 2 failing tests", PASSED),
        ("pytest --collect-only", 0, "3 tests collected", NOT_RUN),
        ("pytest -q", 0, "3 skipped in 0.01s", NOT_RUN),
        ("pytest -q -k cart", 0, "1 passed, 2 deselected in 0.01s", PASSED),
        ("pytest > log 2>&1; echo done", 0, "done", UNKNOWN),
        ("pytest | grep FAIL", 1, "", UNKNOWN),
        ("pytest | grep passed", 0, GREEN, PASSED),
        ("pytest >/dev/null && echo fine || echo broken", 0, "broken", FAILED),
        ("pytest >/dev/null && echo fine || echo broken", 0, "fine", PASSED),
        ("pytest >/dev/null || echo 'tests failed'", 0, "", PASSED),
        ("pytest >/dev/null; echo $?", 0, "1", FAILED),
        ('pytest >/dev/null; echo "exit: $?"', 0, "exit: 0", PASSED),
        ("pytest | tail -1; echo ${PIPESTATUS[0]}", 0, "x\n1", FAILED),
        ("pytest | tail -1; echo $?", 0, f"{RED}\n0", FAILED),
        ("set -o pipefail; pytest | tail -1", 1, "", FAILED),
        ("if pytest; then echo fine; fi", 0, RED, FAILED),
        ("! pytest", 1, "", PASSED),
        ("pytest &", 0, "", UNKNOWN),
        ("pytest & wait", 0, GREEN, PASSED),
    ],
)
def test_the_flow_of_a_line(line, code, output, expected):
    assert outcome(line, code, output, "pytest") == expected


@pytest.mark.parametrize(
    ("line", "code", "output", "prefix", "expected"),
    [
        ("make lint test docs", 0, "", "make test", PASSED),
        ("make lint test", 0, "no tests ran in 0.01s", "make lint", PASSED),
        ("make lint test", 0, "no tests ran in 0.01s", "make test", NOT_RUN),
        ("make lint test docs", 2, MAKE_FAILED, "make lint", PASSED),
        ("make lint test docs", 2, MAKE_FAILED, "make test", FAILED),
        ("make lint test docs", 2, MAKE_FAILED, "make docs", NOT_RUN),
        ("make -j4 lint test", 2, MAKE_FAILED, "make lint", UNKNOWN),
        ("make lint && make test", 2, MAKE_FAILED, "make lint", PASSED),
        ("make test && git commit -m x", 1, "Author identity unknown", "make test", PASSED),
        ("./prepare && make test | tail; true", 0, "", "make test", UNKNOWN),
        ("make test 2>/dev/null | tail", 0, "test 3 -eq 2", "make test", UNKNOWN),
        ("make test", 0, "make: 'test' is up to date.", "make test", NOT_RUN),
        ("timeout 60 go test ./... | tail", 0, "ok  \tshop\t0.1s", "go test", PASSED),
        ("timeout 60 go test -v ./... | tail", 0, "ok  \tshop\t0.1s\n=== RUN   TestSlow", "go test", UNKNOWN),
        ("go test ./... 2>&1 | grep -v ^ok", 1, "", "go test", PASSED),
        ("npm test | tail", 0, 'Tests: 3 passed\nJest: "global" coverage threshold not met', "npm test", FAILED),
        ("go test ./... 2>&1 | tail", 0, "go: updates to go.mod needed; to update it:", "go test", FAILED),
        ("go build 2>&1 | tail", 0, "\timports shop/a from b.go: import cycle not allowed", "go build", FAILED),
        ("(cd web && make test) 2>&1 | tail", 0, "one\ntwo", "make test", PASSED),
        ("(cd web && make test) 2>&1 | head -1", 0, "one", "make test", UNKNOWN),
        ("(cd web && ./check) | tail", 0, "Error: bad total", "check", FAILED),
        ("(make test) > log 2>&1; true", 0, "", "make test", UNKNOWN),
        ("bash -c 'make test' > log 2>&1; tail log", 0, "", "make test", PASSED),
        ("out=$(make test 2>&1); true", 0, "", "make test", UNKNOWN),
        ("make test > log 2>&1; rm log", 0, "", "make test", UNKNOWN),
        ("true || make test", 0, "", "make test", UNKNOWN),
        ("npm run lint && npm test", 1, "✖ 1 problem (1 error, 0 warnings)", "npm test", NOT_RUN),
        ("npm run lint && npm test", 1, "Tests: 1 failed, 2 total", "npm lint", PASSED),
        ("mise run fmt && mise run lint && mise run test", 1, "2 issues:", "mise lint", FAILED),
        ("mise run fmt && mise run lint | tail", 0, "[lint] ERROR task failed", "mise lint", FAILED),
        ("make lint test && git commit", 1, "Author identity unknown", "make test", PASSED),
        ("pnpm exec checker | tail", 0, "bad total", "pnpm exec", UNKNOWN),
        ("docker inspect shop:latest", 0, "0 passed", "docker", PASSED),
        ("npm test | tail", 0, "sh: 1: jest: not found", "npm test", FAILED),
        ("npm test | tail", 0, "all fine, I think", "npm test", UNKNOWN),
        ("./check | tail", 0, "checked", "check", UNKNOWN),
        ("cargo test 2>&1 | tail -3", 0, "running 0 tests\n\ntest result: ok. 0 passed; 0 failed", "cargo", PASSED),
    ],
)
def test_tasks_and_scripts(line, code, output, prefix, expected):
    assert outcome(line, code, output, prefix) == expected


def test_powershell():
    assert outcome("pytest | Select-Object -Last 1", 0, RED, language=events.POWERSHELL) == FAILED
    assert outcome("pytest > $null; echo $LASTEXITCODE", 0, "0", language=events.POWERSHELL) == PASSED


def test_the_output_decides_where_the_host_gives_no_exit_code():
    assert [outcome("pytest", None, text, hides_exit=True) for text in (RED, GREEN, "")] == [FAILED, PASSED, UNKNOWN]


def test_a_call_that_was_refused_or_goes_on():
    assert outcome("pytest", None, "", outcome=events.DENIED) == NOT_RUN
    assert outcome("pytest", None, "", background=True) == UNKNOWN


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cd web && make test", (PASSED, FAILED)),
        ("make test > log 2>&1", (PASSED, FAILED)),
        ("make test 2>&1 | tail", (UNKNOWN, FAILED)),
        ("make test && ./deploy", (PASSED, UNKNOWN)),
        ("make test; echo done", (UNKNOWN, UNKNOWN)),
    ],
)
def test_a_run_in_the_background_is_judged_by_its_exit_code(line, expected):
    flow = flow_of(line)
    assert once_ended(flow, next(command for command in flow.commands if command.program == "make")) == expected


def test_an_output_by_itself():
    outputs = (GREEN, RED, "3 deselected in 0.1s", "hello")
    assert list(map(outcome_shown, outputs)) == [PASSED, FAILED, NOT_RUN, UNKNOWN]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_no_outcome_contradicts_what_bash_did(seed, tmp_path):
    """`./jobN CODE` notes that it ran, prints nothing and exits with the code."""
    chance = random.Random(seed)
    for number in range(4):
        (tmp_path / f"job{number}").write_text(f"#!/bin/sh\necho job{number} >> ran\nexit $1\n")
        (tmp_path / f"job{number}").chmod(0o755)
    forms = ("{}", "{}", "{} | tail", "({})", "{{ {}; }}", "cd . && {}", "{} && echo fine{n}", "{} || echo broken{n}")
    known = 0
    for _ in range(60):
        codes = [chance.choice((0, 0, 1)) for _ in range(chance.randint(1, 4))]
        parts = [chance.choice(forms).format(f"./job{n} {code}", n=n) for n, code in enumerate(codes)]
        line = parts[0] + "".join(chance.choice((" && ", " && ", "; ", " || ")) + part for part in parts[1:])
        (tmp_path / "ran").write_text("")
        done = subprocess.run(["bash", "-c", line], cwd=tmp_path, capture_output=True, text=True)
        flow, outcomes = judged(line, done.returncode, done.stdout)
        for command in flow.commands:
            if command.program.startswith("job") and (found := outcomes.of(command)) != UNKNOWN:
                has_run = command.program in (tmp_path / "ran").read_text()
                assert (found == PASSED) == (has_run and command.words[1] == "0"), (line, command.words)
                assert found != NOT_RUN or not has_run, (line, command.words)
                known += 1
    assert known > 30


def test_a_negated_script_has_an_outcome():
    flow, outcomes = judged("! bash -c 'grep -q TODO a.py'", 1, "")
    assert outcomes.of(flow.commands[-1], "bash -c") == PASSED
