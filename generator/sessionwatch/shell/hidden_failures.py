"""Tell when a line that exited 0 hid a failure, as `pytest | tail`, `make; echo done` and `lint || true` do."""

from __future__ import annotations

from sessionwatch.shell import command as marks
from sessionwatch.shell.command import Command
from sessionwatch.shell.programs import INCIDENTAL

HEAD_CHARS, TAIL_CHARS = 1_000, 3_000

# What an output shows: no failure; a message such as a test that passes may print too; a tool's own verdict.
NO_SIGN, MESSAGE, VERDICT = range(3)

# Their output is somebody else's text, in which an error is no failure of the call.
_VIEWERS = frozenset(("curl", "gh", "journalctl", "log", "logs", "diff", "show", "blame", "grep", "rg", "doc"))
_MAX_ASKED = 20
_CUT_SHORT = ("Terminated", "Killed", "Terminated: 15", "Killed: 9")
_FILE_READERS = frozenset(("cat", "head", "tail", "sed", "awk", "jq", "less"))
_HINTS = (
    *("rror", "ERR", "fail", "Fail", "FAIL", "fatal", "panic", "not found", "No module", "denied", " issues", ".go:"),
    *("CONFLICT", "ELIFECYCLE", "make: ***", "(eval):", "zsh: ", "not ok", "Traceback", "No such"),
)
_VERDICT_OPENINGS = (
    *("FAIL", "--- FAIL", "make: ***", "ELIFECYCLE", "ERR_PNPM", "BUILD FAIL", "Build FAILED", "npm ERR!", "npm error"),
    *("panic:", "ERROR task failed", "test result: FAILED", "CONFLICT (", "not ok ", "[warn] Code style issues"),
    *("sh: ", "/bin/sh: ", "zsh: ", "(eval):", "Failed to compile", "Failed!", "error[", "mise ERROR"),
)
_MESSAGE_OPENINGS = ("Traceback (most", "error:", "Error:", "ERROR:", "fatal:", "E   ")
_MESSAGES = ("command not found", ": No module named", "error TS", ": error:", ": Permission denied")
_COUNTED = ("fail", "failed", "failing", "failure", "failures", "error", "errors")
_SUCCESSES = ("ok  \t", "PASS ", "OK (", "test result: ok", "BUILD SUCCESS", "Passed!", "All checks passed", "ℹ fail 0")
_QUOTED_SOURCE = ("+", "- ", "-\t", "//", "# ", '"', "'", "*", "✓", "✔")


def may_show_failure(line: str, sign: int) -> bool:
    """Return False for most results, before their line need be parsed."""
    return "$?" in line or "PIPESTATUS" in line or sign != NO_SIGN


def hides_failure(steps: list[Command | str], output: str, sign: int) -> bool:
    """Return whether a command that does work, and whose exit code the line drops, has failed.

    `sign` is the output's `failure_sign`.
    """
    from sessionwatch.shell.flow import Flow
    from sessionwatch.shell.places import Place

    flow = Flow(steps, Place("/", "/", backslashes=False))
    proven = set(flow.proven)
    unproven = [command for command in flow.places if does_work(command.words) and command not in proven]
    if not unproven:
        return False
    said = [_echoed_status(command, steps, output) for command in unproven[-_MAX_ASKED:]]
    if any(said) or None not in said:
        return any(said)
    shows_other_text = any(_shows_text(command) for command in flow.places if command not in flow.feeders)
    return sign == VERDICT or (sign == MESSAGE and not shows_other_text)


def has_failed(command: Command, steps: list[Command | str], output: str) -> bool:
    """Return whether the output shows that a command failed, whose exit code the line drops."""
    status = _echoed_status(command, steps, output)
    if status is not None:
        return status
    operator, text = _echo_after(command, steps)
    if operator == marks.OR and not command.piped and marks.EXPANSION not in text:  # COMMAND || echo broken
        return text.strip() in _last_lines(output)
    return failure_sign(output) != NO_SIGN or output.rstrip().endswith(_CUT_SHORT)


def failure_sign(output: str) -> int:
    """Return the strongest sign of failure at the output's ends. A summary of success outweighs a mere message."""
    if len(output) > HEAD_CHARS + TAIL_CHARS:
        output = f"{output[:HEAD_CHARS]}\n{output[-TAIL_CHARS:]}"
    hints = [hint for hint in _HINTS if hint in output]
    if not hints:
        return NO_SIGN
    from sessionwatch.shell.e1_line import holds_any, without_colours
    from sessionwatch.shell.error_lines import without_task_name

    lines = without_colours(output).split("\n")
    has_message = False
    for raw in lines:
        if not holds_any(raw, hints):
            continue
        line = without_task_name(raw.strip()).lstrip()
        if line.startswith(_QUOTED_SOURCE) or line.partition(":")[0].partition("-")[0].isdigit():  # as from grep -n
            continue
        if _is_verdict(line):
            return VERDICT
        is_exception = line.partition(": ")[0].endswith("Error")
        has_message = has_message or is_exception or line.startswith(_MESSAGE_OPENINGS) or holds_any(line, _MESSAGES)
    # Hosts may put all of stderr after stdout, so the summary need not come last.
    if has_message and not any(_is_success(without_task_name(raw.strip()).lstrip()) for raw in lines):
        return MESSAGE
    return NO_SIGN


def _is_success(line: str) -> bool:
    return line in ("PASS", "OK") or line.startswith(_SUCCESSES) or _count_before(line, ("pass", "passed", "passing"))


def _is_verdict(line: str) -> bool:
    if line.startswith(_VERDICT_OPENINGS) or "): error TS" in line or " - error TS" in line:
        return True
    if line.startswith(("bash: ", "/bin/bash: ")) and line.endswith("command not found"):
        return True
    if line.startswith("error: ") and " exited with code " in line:  # a script that a runner started
        return True
    if line.endswith(" issues:") or line.startswith("ℹ fail "):
        return any(word.isdecimal() and word != "0" for word in line.split())
    name, *numbers = line.partition(": ")[0].split(":")
    if name.endswith(".go") and len(numbers) == 2 and "".join(numbers).isdigit():
        return True
    return len(line) < 120 and not line.endswith(("{", ";", '"', '")', '",')) and _count_before(line, _COUNTED)


def _count_before(line: str, nouns: tuple[str, ...]) -> bool:
    """Return whether the line is a summary that counts some of these, as `Tests: 2 failed, 9 passed` does."""
    words = line.replace("(", " ").split()
    for at, word in enumerate(words[1:], 1):
        count = words[at - 1]
        if word.rstrip(",.;:)") in nouns and count.isdecimal() and count.strip("0") and len(count) <= 4:
            return sum(earlier.isalpha() for earlier in words[:at]) <= 2 and not _is_status(words[at - 1 : at + 1])
    return False


def _is_status(pair: list[str]) -> bool:
    """Return True for `404 error`, which counts nothing."""
    return pair[0] != "1" and pair[1].rstrip(",.;:)") in ("error", "failure")


def _echoed_status(command: Command, steps: list[Command | str], output: str) -> bool | None:
    """Return whether `COMMAND; echo $?` shows a failure, or None if the line shows no exit code of the command."""
    start, _, expansion = _echo_after(command, steps)[1].partition(marks.EXPANSION)
    if command.piped and "pipestatus" not in expansion.lower():
        return None
    if not command.piped and not expansion.startswith(f"${marks.EXPANSION}?"):
        return None
    codes = [line[len(start) :].strip(" =-)]") for line in _last_lines(output) if line.startswith(start)]
    codes = [code for code in codes if code.isdecimal()]
    if not codes:
        return None
    return codes[-1] != "0"


def _echo_after(command: Command, steps: list[Command | str]) -> tuple[Command | str, str]:
    """Return the operator and the template of an `echo` that follows the command's pipeline, or two empty strings."""
    start = steps.index(command) + 1
    following = steps[start : start + 12]
    while following[:1] == [marks.PIPE]:
        following = following[2:]
    if following[:1] == [marks.AND] and following[2:3] == [marks.OR]:  # COMMAND && echo fine || echo broken
        following = following[2:]
    echo = following[1] if len(following) > 1 else ""
    if not isinstance(echo, Command) or echo.program != "echo" or len(echo.words) < 2:
        return "", ""
    return following[0], " ".join(map(marks.template_of, echo.words[1:]))


def _last_lines(output: str) -> list[str]:
    return [line.strip() for line in output[-TAIL_CHARS:].split("\n")]


def does_work(words: list[str]) -> bool:
    """Return whether the command does more than look around."""
    return bool(words) and words[0] not in INCIDENTAL and _VIEWERS.isdisjoint(words[:4])


def _shows_text(command: Command) -> bool:
    if command.writes and command.writes != ["/dev/null"]:
        return False
    return (command.program in _FILE_READERS and not command.inputs) or not _VIEWERS.isdisjoint(command.words[:4])
