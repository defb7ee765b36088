import pytest

from sessionwatch.core import events
from sessionwatch.shell.results import ResultFacts


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("pytest 2>&1 | tail -5", "== 1 failed, 3 passed ==", True),
        ("go test ./... | tail", "--- FAIL: TestTotal (0.00s)\nFAIL", True),
        ("tsc | head", "a.ts(1,1): error TS2304: Cannot find name 'z'.", True),
        ("cargo build 2>&1 | tail", "\x1b[31merror\x1b[0m: linker not found", True),
        ("python x.py 2>&1 | tail -1", "KeyError: 'a'", True),
        ("go vet | head", "bash: line 1: go: command not found", True),
        ("pytest | tail -5", "4 passed", False),
        ("cargo test | tail", "test result: ok. 9 passed; 0 failed", False),
        ("pytest -v | tail", "test_a.py::test_error_is_shown PASSED", False),
        ("pytest", "1 failed", False),
        ("cat build.log | tail", "error: linker not found", False),
        ("git log | head", "fatal: is now handled", False),
        ("docker logs api | tail", "Error: connection lost", False),
        ("pytest; echo done", "1 failed\ndone", True),
        ("pytest\ngit status", "1 failed, 2 passed\nOn branch main", True),
        ("lint || true", "a/b.go:3:1: func f is unused (unused)", True),
        ("mise run lint | tail -2", "[lint] * unused: 1\n[lint] ERROR task failed", True),
        ("pnpm -r test | tail", "apps/web test:  Tests  2 failed | 9 passed (11)", True),
        ("eslint . | tail", "✖ 3 problems (2 errors, 1 warning)", True),
        ("ruff check | tail -1", "Found 1 error.", True),
        ("mocha | tail", "9 passing\n1 failing", True),
        ("rspec | tail", "12 examples, 1 failure", True),
        ("node --test | tail", "ℹ pass 4\nℹ fail 1", True),
        ('./check > /dev/null; echo "exit: $?"', "exit: 2", True),
        ("./check | tail -1; echo ${PIPESTATUS[0]}", "checked\n1", True),
        ('./check; echo "exit: $?"', "Error: logged on purpose\nexit: 0", False),
        ("go test -v | tail", "Error: printed by a test\n--- PASS: TestA\nPASS\nok  \tshop\t1s", False),
        ("bun test | tail", " 9 pass\n 2 fail", True),
        ("pytest | tail; ruff check | tail", "4 passed\nbash: line 1: ruff: command not found", True),
        ("bun test | tail", "Error: logged by a test\n 9 pass\n 0 fail", False),
        ("jest | tail", "Tests: 9 passed, 9 total\nError: logged to stderr by a test", False),
        ("eslint . | tail", "✖ 1 problem (0 errors, 1 warning)", False),
        ("golangci-lint run | tail", "0 issues.", False),
        ("vitest | tail", "✓ retries after 2 errors\nserves a 404 error\nTests 9 passed", False),
        ("make; cat notes.txt", "Error: quoted in the notes", False),
        ("make; git diff", '+    raise KeyError: "a"\n+FAIL', False),
        ("cat a | tail && pytest", "Error: quoted", False),
        ("set -eo pipefail; pytest | tail; echo done", "Error: printed by a test", False),
        ("git show a:b || echo absent", "absent", False),
    ],
)
def test_a_failure_behind_a_success_is_seen_and_no_other(command, output, expected):
    facts = ResultFacts(events.Event(events.RESULT, command=command, text=output))
    assert (facts.hidden, facts.failed) == (expected, expected)


def test_an_event_from_the_log_gives_what_was_logged():
    facts = ResultFacts(events.Event(events.RESULT, programs=("pytest",), signature="e1-ab7e1a5e0b5f"))
    assert (facts.labels, facts.hidden, facts.signatures) == (("pytest",), True, ("e1-ab7e1a5e0b5f",))
