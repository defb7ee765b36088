import pytest
from hypothesis import given
from hypothesis import strategies as st

from sessionwatch.shell import syntax
from sessionwatch.shell.error_lines import ranked_line
from sessionwatch.shell.signature import hides_failure, signature

TRACEBACK = """Traceback (most recent call last):
  File "{}", line {}, in <module>
    raise ImportError(message)
ModuleNotFoundError: No module named '{}'"""


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (TRACEBACK.format("/home/a/x.py", 3, "yaml"), TRACEBACK.format("C:\\b\\y.py", 98, "yaml")),
        ("E   ModuleNotFoundError: No module named 'yaml'\n1 error in 0.3s", TRACEBACK.format("x.py", 1, "yaml")),
        ("bash: line 1: psql: command not found", "(eval):12: command not found: psql"),
        ("/bin/sh: 1: psql: not found", "zsh: command not found: psql"),
        ("src/a.ts(3,7): error TS2304: Cannot find name 'z'.", "lib/b.ts(41,2): error TS2304: Cannot find name 'z'."),
        ("a.py:12: error: Name 'x' is not defined", "pkg/b.py:7: error: Name 'x' is not defined"),
        ("cat: /home/a/shop/.env: No such file or directory", "cat: /srv/ci/.env: No such file or directory"),
        ("Error: listen EADDRINUSE: already in use :::3000", "Error: listen EADDRINUSE: already in use :::8080"),
        ("2026-01-02T10:00:01Z ERROR lock lost after 12ms", "2027-11-30T23:59:59Z ERROR lock lost after 1.5s"),
        ("fatal: bad object 3f9a2c1d", "fatal: bad object 77e01b9aa0"),
        (
            "Error: job 123e4567-e89b-42d3-a456-426614174000 is locked",
            "Error: job 9bceface-beef-4abc-8def-0a1b2c3d4e5f is locked",
        ),
        ("error: cannot lock /tmp/tmpk2x9ab/db", "error: cannot lock /var/folders/zz/T/tmpqwerty/db"),
        (
            "Error: Cannot find package 'pg' imported from /a/x.js",
            "Error: Cannot find package 'pg' imported from /y.js",
        ),
        ("\x1b[1m\x1b[31merror\x1b[0m: linker `cc` not found\r\n", "error: linker `cc` not found"),
        ("Fehler: Datenbank ist gesperrt", "Exit code 3\nFehler: Datenbank ist gesperrt"),
    ],
)
def test_one_error_has_one_signature(first, second):
    assert signature(first) == signature(second) != ""


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("No module named 'yaml'", "No module named 'toml'"),
        ("No module named 'psycopg2'", "No module named 'psycopg'"),
        ("psql: command not found", "mysql: command not found"),
        ("cat: a/.env: No such file or directory", "cat: a/go.mod: No such file or directory"),
        ("error TS2304: bad name", "error TS2307: bad name"),
        ("curl: (22) The requested URL returned error: 401", "curl: (22) The requested URL returned error: 404"),
        ("Cannot find module '@shop/api'", "Cannot find module '@other/api'"),
        ("Cannot find module 'lodash/fp'", "Cannot find module 'date-fns/fp'"),
        ("error: unknown option --stat", "error: unknown option --name"),
        ("KeyError: 'DATABASE_URL'", "KeyError: 'REDIS_URL'"),
        ("npm error code ENOENT\nnpm error no package.json", "npm error code ENOENT\nnpm error spawn git"),
        ("$ lint --error-on-warnings\n× Empty block\nx", "$ lint --error-on-warnings\n× Unsorted imports\nx"),
        ("エラー: 設定がありません", "エラー: 接続できません"),
    ],
)
def test_different_errors_have_different_signatures(first, second):
    assert "" != signature(first) != signature(second) != ""


@pytest.mark.parametrize(
    "output",
    [
        "",
        "Exit code 1",
        "Exit code 1\n1 failed",
        "===== 2 failed, 14 passed in 0.31s =====",
        "Tests: 1 failed, 3 passed, 4 total",
        "FAILED tests/test_cart.py::test_total - assert 1 == 2\n1 failed",
        "make: *** [Makefile:4: test] Error 2",
        'error: script "lint" exited with code 1',
        "Error: Process completed with exit code 1.",
        "AssertionError",
        "Permission denied",
        "alpha\nbeta\ngamma",
    ],
)
def test_generic_output_has_no_signature(output):
    assert signature(output) == ""


def test_signatures_of_this_version_never_change():
    assert signature("ModuleNotFoundError: No module named 'yaml'") == "e1-ab7e1a5e0b5f"


@pytest.mark.parametrize("error_comes_first", [True, False])
def test_a_hooks_shortened_text_agrees_with_the_whole_output(error_comes_first):
    noise, error = "compiling a module\n" * 300_000, "error: linker `cc` not found\n"
    whole = error + noise if error_comes_first else noise + error
    cut = f"Exit code 101\n{whole[:4990]}\n\n... [5000000 characters truncated] ...\n\n{whole[-5000:]}"
    wrapped = f"Chunk ID: 4f\nWall time: 2.1 seconds\nProcess exited with code 101\nOutput:\n{whole}"
    assert signature(cut) == signature(whole) == signature(wrapped) == signature(error)


def test_the_error_line_is_the_cause_not_a_warning_or_a_summary():
    output = "warning: cannot find a cache\nok\nE   KeyError: 'PORT'\nERROR tests/test_a.py\n1 error in 0.2s"
    assert ranked_line(output)[1] == "E   KeyError: 'PORT'"


def test_what_we_added_to_an_output_is_not_part_of_the_error():
    assert signature("it broke badly\n[sessionwatch] This project has met that error: x") == signature("it broke badly")


@given(st.lists(st.text() | st.sampled_from(["error: ", "\n", "command not found", "\x1b[", "\ud800", "İ", ":", "/"])))
def test_any_text_gives_a_signature_or_none(pieces):
    assert signature("".join(pieces))[:3] in ("", "e1-")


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
    ],
)
def test_hides_failure(command, output, expected):
    assert hides_failure(syntax.parse(command), output) is expected
