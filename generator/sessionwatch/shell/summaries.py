"""Read the lines in which test runners, linters, build tools and shells say how a run went."""

from __future__ import annotations

from sessionwatch.core.text import holds_any, without_colours, without_middle
from sessionwatch.shell.programs import without_task_name

HEAD_CHARS, TAIL_CHARS = 1_000, 3_000
MAX_SIGNS = 60  # the last

# How a command ended. NOT_RUN: it never started, was only asked for help, ran no test, or ran on other files.
PASSED, FAILED, UNKNOWN, NOT_RUN = "passed", "failed", "unknown", "not run"
# A sign is PASSED for tests that passed, FAILED, NOT_RUN for a run without a test, or one of these.
DONE = "done"  # a tool ended well, whether or not it ran a test
MESSAGE = "message"  # an error such as a test that passes may print too
NOT_FOUND = "not found"  # there is no such program, script or folder
SKIPPED_PART, EMPTY_PART = "skipped part", "empty part"  # of one package: no test was selected; it has none
FAILURES = (FAILED, NOT_FOUND, MESSAGE)
TESTS, LINT = "test", "lint"  # the topics of what test runners and linters say; other topics are programs

# A line is read only if it holds one of these, which spares nearly all.
_FAILURE_HINTS = (
    *("rror", "ERR", "fail", "Fail", "FAIL", "fatal", "panic", "not found", "No module", "denied", " issues", ".go:"),
    *("CONFLICT", "ELIFECYCLE", ": ***", "(eval):", "zsh: ", "not ok", "Traceback", "No such", "not recognized"),
    *("Killed", "Terminated", "timed out", "reformat", "aborted", "Abort", "Tasks: TOP", "offense", ".py:", "Diff in"),
    *("cd: ", "Cannot find path", "rejected]", "how to build", "exit status", "Interrupt", "not met", "cancelled"),
    *("invalid-syntax", "Missing script", "does not contain", "go.mod", "go: cannot", "required module", "cycle not"),
    *("pattern ./", "No rule to"),
)
_HINTS = (
    *(*_FAILURE_HINTS, "pass", "Pass", "ok", "OK", "uccess", "UCCESS", "succeeded", "skip", "deselected", " test"),
    *(":test", "test'", "formatted", "unchanged", "Prettier", "built in", "congratulations", "No examples", "Done in"),
)
# Without one of these, no output says that no test ran.
NO_TEST_HINTS = (
    *("no test", "No test", "NO TESTS", "No examples", "NO-SOURCE", "skip", "deselected", "pass 0", "run: 0"),
    *(" 0 test", " 0 pass", "\n0 ", " 0 total", "test'"),
)
# What a line means that opens so, and the topic of the command that prints it. The first that fits decides.
_OPENINGS = (
    (FAILED, TESTS, ("FAIL\t", "FAIL ", "FAILED ", "--- FAIL", "not ok ", "test result: FAILED", "✖ failing tests")),
    (FAILED, TESTS, ("Failed!", "Test Run Failed", "Test Run Abort", "Failed examples", "error: test failed")),
    (FAILED, TESTS, ("!!!!", 'Jest: "', "ERROR: Coverage")),
    (FAILED, "git", ("CONFLICT (", "! [rejected]", "! [remote rejected]", "error: failed to push")),
    (FAILED, "go", ("go: updates to", "go: cannot", "go: go.mod file", "no required module", "pattern ./", "imports ")),
    (FAILED, LINT, ('level=error msg="Running error',)),
    (FAILED, "cargo", ("error[", "error: could not compile", "Diff in ")),
    (FAILED, "rake", ("rake aborted!", "Tasks: TOP")),
    (FAILED, "prettier", ("[warn] Code style issues", "Error occurred when checking code style")),
    (FAILED, "", ("FAIL", "BUILD FAIL", "Build FAILED", "Build failed", "ELIFECYCLE", "ERR_PNPM", "npm ERR!")),
    (FAILED, "", ("npm error", "error Command failed", "error: Recipe", "ERROR task failed", "mise ERROR", "panic:")),
    (FAILED, "", ("task: Failed", "evaluation failed", "Failed to compile", "exit status ", "invalid-syntax:")),
    (FAILED, "", ("Would reformat", "would reformat")),
    (FAILED, "", ("sh: ", "/bin/sh: ", "zsh: ", "(eval):", "Command timed out", "[ERROR] Failed to execute goal")),
    (NOT_RUN, TESTS, ("No tests found", "No test files found", "Ran 0 tests", "NO TESTS RAN")),
    (NOT_RUN, TESTS, ("Tests are skipped", "No examples found")),
    (SKIPPED_PART, TESTS, ("No tests to run", "No test matches", "No test is available")),
    (PASSED, TESTS, ("ok  \t", "Test Run Successful")),
    (DONE, TESTS, ("PASS ", "OK (")),
    (DONE, "ruff", ("All checks passed",)),
    (DONE, "mypy", ("Success: no issues",)),
    (DONE, "prettier", ("All matched files use Prettier",)),
    (DONE, "", ("BUILD SUCCESS", "Build succeeded", "congratulations :)", "✓ built in", "✓ Compiled succ")),
    (DONE, LINT, ("0 issues",)),
    (DONE, "yarn", ("Done in ",)),
    (MESSAGE, "git", ("fatal:",)),
    (MESSAGE, "", ("Traceback (most", "error:", "Error:", "ERROR:", "E   ", "[ERROR]", "[error]")),
)
_ABSENCES = (
    *("command not found", "Missing script", "No rule to make target", "does not contain recipe", "Failed to spawn"),
    *("how to build task", "is not recognized as", "Cannot find path", "can't cd to", 'error Command "'),
)
_SHELLS = ("bash: ", "/bin/bash: ", "/usr/bin/bash: ", "sh: ", "/bin/sh: ", "zsh:", "(eval):", "timeout: ", "env: ")
_MESSAGES = (": No module named", ": error:", ": Permission denied", ": syntax error")
_CUT_SHORT = ("Terminated", "Killed", "Terminated: 15", "Killed: 9")
_QUOTED_SOURCE = ("+", "- ", "-\t", "//", "# ", '"', "'", "*", "✓ ", "✔")
_NAMES_FIRST = ("Tests run:", "Passed!", "Passed:", "Failed:", "Test summary:")
_NODE_COUNTS = ("# pass ", "# fail ", "# cancelled ", "ℹ pass ", "ℹ fail ", "ℹ cancelled ", "# skipped ")
_NOUNS = {
    **dict.fromkeys(("fail", "failed", "failing", "failure", "failures", "cancelled"), "failed"),
    **dict.fromkeys(("error", "errors", "error(s", "offense", "offenses", "issues"), "errors"),
    **dict.fromkeys(("pass", "passed", "passing", "succeeded", "xfailed", "xpassed"), "passed"),
    **dict.fromkeys(("skipped", "deselected", "skips", "filtered"), "skipped"),
    **dict.fromkeys(("example", "examples", "run", "runs", "test", "tests", "total"), "total"),
    "pending": "pending",
    "selected": "selected",
}


class Sign:
    """A line that tells how a run went."""

    def __init__(self, kind: str, topic: str, line: str, is_final: bool = False) -> None:
        self.kind = kind
        self.topic = topic
        self.line = line
        self.is_final = is_final  # it sums up a whole run, failures too, whatever else has been filtered out


def signs_in(output: str, hints: tuple[str, ...] = _HINTS) -> list[Sign]:
    """Return the signs in the lines that hold a hint. Mere messages are left out if anything reports success."""
    output = without_colours(output)
    present = [hint for hint in hints if hint in output]
    if not present:
        return []
    lines = [raw.strip() for raw in output.splitlines() if holds_any(raw, present)]
    found = list(filter(None, map(_sign, lines)))
    if any(sign.kind in (PASSED, DONE) for sign in found):  # hosts may put stderr last, so the order says nothing
        found = [sign for sign in found if sign.kind != MESSAGE]
    kept = {(sign.kind, sign.topic): sign for sign in found[:-MAX_SIGNS]}  # of the earlier ones, one of each sort
    return [*kept.values(), *found[-MAX_SIGNS:]]


def shows_failure(output: str) -> bool:
    """Return whether the output's ends hold a sign of failure. Most are passed over at a glance."""
    signs = signs_in(without_middle(output, HEAD_CHARS, TAIL_CHARS), _FAILURE_HINTS)
    return any(sign.kind in FAILURES for sign in signs)


def outcome_shown(output: str) -> str:
    """Return what the end of one run's output says by itself."""
    kinds = {sign.kind for sign in signs_in(output)}
    if not kinds.isdisjoint(FAILURES):
        return FAILED
    if PASSED not in kinds and not kinds.isdisjoint((NOT_RUN, SKIPPED_PART)):
        return NOT_RUN
    return UNKNOWN if kinds.isdisjoint((PASSED, DONE)) else PASSED


def _sign(printed: str) -> Sign | None:
    line = without_task_name(printed).lstrip().removeprefix("[INFO] ").removeprefix("[WARNING] ")
    is_quoted = line.startswith(_QUOTED_SOURCE) or line.partition(":")[0].partition("-")[0].isdigit()  # by grep -n
    if is_quoted and not line.startswith((*_NODE_COUNTS, "✓ built", "✓ Compiled")):
        return None
    kind, topic = _by_shape(line)
    if kind:
        return Sign(kind, topic, printed)
    for kind, topic, openings in _OPENINGS:
        if line.startswith(openings):
            return Sign(kind, topic, printed)
    if line.partition(": ")[0].endswith("Error") or holds_any(line, _MESSAGES):
        return Sign(MESSAGE, "", line)
    return _by_counts(line)


def _by_shape(line: str) -> tuple[str, str]:
    """Return the kind and topic of a line that is known by more than its opening, or two empty strings."""
    is_absent = line.startswith(_SHELLS) and holds_any(line.lower(), ("not found", "no such file", "not a directory"))
    if is_absent or holds_any(line, _ABSENCES) or line.partition(": No module named ")[2].isidentifier():
        return NOT_FOUND, ""
    if line.endswith(("[no tests to run]", "[no test files]", ":test NO-SOURCE")):
        return SKIPPED_PART if line.startswith("ok") else EMPTY_PART, TESTS
    if line.startswith("> Task ") and line.endswith((":test", ":test UP-TO-DATE", ":test FROM-CACHE")):
        return PASSED, TESTS
    is_idle_make = line.startswith("make: ") and "test'" in line and holds_any(line, ("Nothing to be", "up to date"))
    if "no tests ran" in line or is_idle_make:
        return NOT_RUN, TESTS
    if line.startswith(("# skipped ", "ℹ skipped ")) and not line.endswith(" 0"):
        return SKIPPED_PART, TESTS
    if line == "OK":
        return DONE, TESTS
    if line.endswith(("already formatted", "left unchanged", "left unchanged.")) and "would be ref" not in line:
        return DONE, ""
    if holds_any(line, (": error TS", " - error TS", ": error CS")):
        return FAILED, "dotnet" if "error CS" in line else "tsc"
    place, _, message = line.partition(": ")
    name, *numbers = place.split(":")
    is_diagnostic = len(numbers) == 2 and "".join(numbers).isdigit() and name.endswith((".go", ".py"))
    is_passed_on = message.startswith("*** ") or (place == "error" and " exited with code " in message)
    is_killed = line in _CUT_SHORT or (line.startswith(_SHELLS) and holds_any(line, (" Killed ", " Terminated ")))
    if is_diagnostic or is_passed_on or is_killed or " fail to reformat" in line or " be reformatted" in line:
        return FAILED, ""
    return "", ""


def _by_counts(line: str) -> Sign | None:
    """Read a summary such as `Tests: 2 failed, 9 passed` or `12 examples, 0 failures`."""
    counts = _counts(line)
    is_of_tests = (
        "failed" in counts
        or "passed" in counts
        or ("errors" in counts and " in " in line and line.rstrip("s =")[-1].isdigit())
    )
    is_final = line.startswith(("=", "Tests:", "Tests  ")) or (
        line[:1].isdigit() and (" in " in line or "failure" in line)
    )
    topic = TESTS if is_of_tests else ""
    if counts.get("failed") or counts.get("errors"):
        return Sign(FAILED, LINT if holds_any(line, (" issue", " problem", " offense")) else topic, line, is_final)
    ran = counts.get("passed", counts.get("total", 0) - counts.get("skipped", 0) - counts.get("pending", 0))
    if is_of_tests and ran > 0:
        return Sign(PASSED, TESTS, line, is_final)
    if line.startswith(("test result:", "Tests run:")):
        return Sign(SKIPPED_PART if counts.get("skipped") else EMPTY_PART, TESTS, line)
    has_totals = is_of_tests and ("passed" in counts or "total" in counts)
    if has_totals or (counts.get("skipped") and not counts.get("selected")):
        return Sign(NOT_RUN, TESTS, line, is_final)
    return Sign(DONE, topic, line) if "failed" in counts or "errors" in counts else None


def _counts(line: str) -> dict[str, int]:
    if len(line) > 160 or line.endswith(("{", ";", '"', '")', '",')):
        return {}
    names_first = line.startswith(_NAMES_FIRST + _NODE_COUNTS)
    bare = line.replace("tests passed", "passed").replace("test passed", "passed").replace("tests failed", "failed")
    words = [word.strip(",.;:()|") for word in bare.replace("test failed", "failed").lower().split()]
    counts: dict[str, int] = {}
    for at, (first, second) in enumerate(zip(words, words[1:])):
        number, noun = (second, first) if names_first else (first, second)
        is_status = noun in ("error", "failure") and number not in ("0", "1")  # `404 error` counts nothing
        if noun in _NOUNS and number.isdecimal() and len(number) <= 6 and not is_status:
            if not counts and sum(word.isalpha() for word in words[:at]) > 3:  # a sentence, and no summary
                return {}
            counts[_NOUNS[noun]] = counts.get(_NOUNS[noun], 0) + int(number)
    return counts
