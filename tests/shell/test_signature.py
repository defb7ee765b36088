import pytest
from hypothesis import given
from hypothesis import strategies as st

from sessionwatch.core import events
from sessionwatch.shell.error_lines import ranked_lines
from sessionwatch.shell.results import ResultFacts
from sessionwatch.shell.signature import signature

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


@pytest.mark.parametrize(
    ("output", "stored"),
    [
        ("ModuleNotFoundError: No module named 'yaml'", "e1-ab7e1a5e0b5f"),
        ("zsh: command not found: psql", "e1-faf6aedca0aa"),
        ("error: could not apply 3f9a2c1... Add a cart\nCONFLICT (content): x", "e1-0aa7505c7a92"),
        ("[lint] a/b.go:1:2: undefined: total\n[lint] ERROR task failed", "e1-d0b482baf6aa"),
        ("Already up to date.\nx\ny", "e1-4184011795fa"),
        ("cat: /srv/a/.env: No such file or directory", "e1-3095f54f2f84"),
        ("go: updates needed:\n\tgo mod tidy", "e1-bdff99409cd6"),
    ],
)
def test_a_recall_of_the_first_release_still_matches(output, stored):
    assert stored in failure(output).signatures


@pytest.mark.parametrize("error_comes_first", [True, False])
def test_a_hooks_shortened_text_agrees_with_the_whole_output(error_comes_first):
    noise, error = "compiling a module\n" * 300_000, "error: linker `cc` not found\n"
    whole = error + noise if error_comes_first else noise + error
    cut = f"Exit code 101\n{whole[:4990]}\n\n... [5000000 characters truncated] ...\n\n{whole[-5000:]}"
    wrapped = f"Chunk ID: 4f\nWall time: 2.1 seconds\nProcess exited with code 101\nOutput:\n{whole}"
    assert signature(cut) == signature(whole) == signature(wrapped) == signature(error)


def test_the_error_line_is_the_cause_not_a_warning_or_a_summary():
    output = "warning: cannot find a cache\nok\nE   KeyError: 'PORT'\nERROR tests/test_a.py\n1 error in 0.2s"
    assert ranked_lines(output)[0][1] == "E   KeyError: 'PORT'"


def test_what_we_added_to_an_output_is_not_part_of_the_error():
    assert signature("it broke badly\n[sessionwatch] This project has met that error: x") == signature("it broke badly")


@given(st.lists(st.text() | st.sampled_from(["error: ", "\n", "command not found", "\x1b[", "\ud800", "İ", ":", "/"])))
def test_any_text_gives_a_signature_or_none(pieces):
    assert signature("".join(pieces))[:3] in ("", "e1-", "e2-")


def failure(output):
    return ResultFacts(events.Event(events.RESULT, command="make", text=output, outcome=events.FAILED))


CONFLICT = "CONFLICT (content): Merge conflict in src/cart.go"
IGNORED = "The following paths are ignored by one of your .gitignore files:"
LINT = "src/cart.go:12:6: func total is unused (unused)"
NOISY = [
    (f"{IGNORED}\nplans\nhint: Use -f to add them.\nhint: Turn this off", IGNORED),
    (f"Rebasing (1/2)\nerror: could not apply 3f9a2c1... Add a cart\n{CONFLICT}", CONFLICT),
    (f"[lint] $ lint\n[lint] {LINT}\n[lint] \treturn fmt.Errorf(x)\n[lint] ERROR task failed", LINT),
    ("Already up to date.\nmake: *** [test] Error 2\nx\ny", "make: *** [test] Error 2"),
    ("=== CONT  TestCart/unknown_error\n--- FAIL: TestTotal (0.00s)\nFAIL", "--- FAIL: TestTotal (0.00s)"),
    ("- Rename the error: field\n### Missing parts\nunknown flag: --stat\n  -w, --web   Open", "unknown flag: --stat"),
    ("build\tfail\t36s\nscan\tpass\t0", "build\tfail\t36s"),
    ("go: updates to go.mod needed; to update it:\n\tgo mod tidy", "go: updates to go.mod needed; to update it:"),
    ("no flag -e here\nusage: tool [flags]\n  -a  all\n  -b  brief", "no flag -e here"),
    ("3f9a2c1d Fix a missing import\n77e01b9a Handle an error\n9bceface Start", ""),
    ("=== RUN   TestError\n--- PASS: TestError (0.00s)\nPASS\nok  \tshop/cart\t0.4s", ""),
    ("Casks\nLICENSE\nREADME.md\nShell cwd was reset to /shop", ""),
]


@pytest.mark.parametrize(("output", "line"), NOISY)
def test_the_error_line_is_no_hint_passing_test_or_prose(output, line):
    assert failure(output).error.line == line


def test_an_error_keeps_its_first_signature_for_recalls_even_where_the_line_was_wrong():
    facts = failure(NOISY[1][0])
    assert signature("error: could not apply 77e01b9... Add a cart") in facts.signatures
    assert facts.signature.startswith("e2-")
    assert facts.signature in failure(CONFLICT).signatures


def test_a_newer_signature_also_matches_the_error_without_its_noise():
    clean, noisy = failure("unknown flag: --stat"), failure(NOISY[5][0])
    assert clean.signature.startswith("e1-")
    assert noisy.signature in clean.signatures
    assert clean.signature not in noisy.signatures


SWIFT = "Executed 21 tests, with 0 failures (0 unexpected) in 0.4 (0.4) seconds"


@pytest.mark.parametrize(
    "success",
    [
        SWIFT,
        "test unknown_error ... ok",
        "Test Case 'testInvalidCart' passed (0.1 seconds).",
        "Compiled, no errors seen",
    ],
)
def test_a_line_that_reports_success_is_no_error(success):
    assert (failure(success).error.line, failure(success).signature) == ("", "")
    assert failure(f"{success}\nxcrun: unable to find a simulator").error.line == "xcrun: unable to find a simulator"


def test_a_signature_that_was_made_from_such_a_line_still_matches():
    assert "e1-af325c008e8a" in failure(f"=== CONT  TestCart/unknown_error\n{SWIFT}").signatures
    assert "e2-af325c008e8a" in failure(f"Already up to date.\n{SWIFT}").signatures


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("error: failed to load the manifest\n\nCaused by:\n  no key named `version`", "no key named `version`"),
        ("a.Exception: cannot start\n\tat a.B\nCaused by: a.Other: port 80 is taken\n\tat c.D", "port 80 is taken"),
        ("Argument Validation Error\nteam must be a UUID\n", "team must be a UUID"),
        ("KeyError: 'PORT'\nmore output", "KeyError: 'PORT'"),
    ],
)
def test_an_error_is_shown_with_its_cause(output, cause):
    assert failure(output).error.explanation.endswith(cause)


FAMILIES = [
    ["a/x.go:1:2: Error return value of `f` is not checked (errcheck)", "[lint] b/y.go:9:1: Other words (errcheck)"],
    ["a/x.go:1:2: missing cases in switch (exhaustive)"],
    ["a.ts(1,1): error TS2304: Cannot find name 'a'.", "b.ts(2,2): error TS2304: Cannot find name 'b'."],
    ["a.py:1:1: F401 `os` imported but unused", "b/c.py:4:1: F401 `re` imported but unused"],
    ["3:7  error  'a' is never used  no-unused-vars", "9:1  error  'b' is defined in vain  no-unused-vars"],
    ["Error: in prepare, no such column: title", "Parse error: no such column: total"],
    ["error: the branch 'fix/a' is not fully merged", "error: the branch 'b' is not fully merged"],
    ["bash: line 1: cd: web: No such file or directory", "(eval):cd:1: no such file or directory: api"],
    ["cat: tasks/lint: Is a directory", "head: /shop/tasks/lint: Is a directory"],
    ["cat: docs: Is a directory"],
    ["ls: scripts/: No such file or directory", "ls: cannot access '/shop/scripts': No such file or directory"],
    ["ls: docs/plans: No such file or directory"],
    ["Error: ENOENT: no such file or directory, open '.env'", "rg: a/.env: No such file or directory (os error 2)"],
    ["Error: ENOENT: no such file or directory, open 'cart.json'"],
    ["zsh: no matches found: --include=*.go", "(eval):1: no matches found: repos/a/b?page=2"],
    [f"{IGNORED}\nplans", f"{IGNORED}\ndist"],
    ["a/x.go:1:2: G104: Errors unhandled (gosec)", "b/x.go:7:2: G104: Errors unhandled (gosec)"],
    ["a/x.go:1:2: G304: Potential file inclusion via variable (gosec)"],
    ["TypeError: Cannot read properties of undefined (reading 'title')"],
    ["TypeError: Cannot read properties of undefined (reading 'total')"],
    ["Error: the call had this fault:\nThe parameter `prompt` is required"],
    ["Error: the call had this fault:\nThe list is too long"],
    ["fatal: tag 'v1' already exists", "fatal: tag 'beta' already exists"],
    ["unknown flag: --stat", "Error: unknown flag: --stat"],
    ["unknown flag: --format"],
    ["No module named 'yaml'"],
    ["No module named 'toml'"],
    ["zsh: command not found: tsc", "sh: tsc: command not found"],
    ["zsh: command not found: timeout"],
]


def test_errors_of_one_family_share_a_key_and_no_others_do():
    keys = [{failure(line).error.family for line in lines} for lines in FAMILIES]
    assert [len(family) for family in keys] == [1] * len(FAMILIES)
    assert len(set.union(*keys) - {""}) == len(FAMILIES)


@pytest.mark.parametrize("line", ["Error:  \tNot equal:", "Error: Should be true", "AssertionError", "FAIL\tshop 1s"])
def test_a_bare_assertion_has_no_family(line):
    assert failure(line).error.family == ""
