"""The error line from which an `e1` signature is made.

Approved recalls hold such signatures, so nothing here may change what it returns. `error_lines` builds on it.
"""

from __future__ import annotations

from sessionwatch.core.events import OWN_VOICE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

# Hosts cut long output in the middle, each at its own length. Every one of them keeps this much of each end.
END_CHARS = 4_000
MAX_LINE_CHARS = 1_000

# How much a line tells: nothing; that something failed; a symptom; a message that a program marked as its error.
SILENT, VAGUE, SYMPTOM, MARKED = range(4)

_WRAPPING = (
    *("Exit code", "Exit Code:", "Process exited with", "Wall time:", "Chunk ID:", "Original token count:"),
    *("Total output lines:", "<exited with", "<shellId:", "Process Group PGID:", "Signal:", "Background PIDs:"),
)
_LABELS = ("<tool_use_error>", "<error>", "Output:", "Stdout:", "Stderr:")
# Lines that may speak of errors without being one: remarks, echoed commands, stack frames and tests that passed.
_ASIDES = (
    *("warn", "hint:", "note:", "help:", "info", "debug", "npm warn", "npm notice", "$ ", "> ", "+ ", "at ", 'file "'),
    *("raise ", "throw ", "except ", "✓", "✔", "(pass)", "pass ", "ok ", "--- pass", "=== run"),
)
MARKS = (
    *("error:", "error[", "exception:", "fatal:", "panic:", "error ts", "error cs", "err!", "npm error", "err_pnpm"),
    *("[error]", "error -", "command not found", ": not found", "is not recognized as", "no such file"),
    *("permission denied", "no module named", "no rule to make", "[rejected]", "[remote rejected]"),
)
SYMPTOMS = (
    *("error", "cannot ", "can't ", "could not ", "couldn't ", "unable to ", "not found", "not exist", "no such "),
    *("invalid", "unknown ", "unrecognized", "undefined", "unexpected", "missing", "denied", "refused", "not allowed"),
    *("not permitted", "not installed", "not set", "timed out", "illegal ", "no matches", "already ", "must "),
    *("× ", "✗ ", "✘ ", "requires"),
)
# A task runner, passing on the failure of what it ran.
_PASSED_ON = (
    *("exited with code", "with exit code", "exit status", "task failed", "npm error code", "npm err! code", "*** ["),
    *("lifecycle script", "complete log of this run", "errors were emitted", "could not compile"),
    *("failed to push some", "exited (", "command failed", "could not read from remote"),
)
# A line of nothing but these words reports a failure and does not tell it from any other.
_GENERIC_WORDS = """
    a aborted aborting above all an and assert assertion assertionerror at be build call can check checked checks code
    collecting collection command compilation complete completed deselected did due during e elifecycle err error errors
    exception execution exit exited fail failed failing failure failures false fatal file files finished for found in
    info interrupted is issue issues job killed last lifecycle line log make more most ms no non none not npm occurred
    of ok one or out output pass passed passing previous problem problems process recent result returned run running s
    script see session short skipped some something source status suite suites summary task terminated test tests the
    denied directory does exist permission such
    this to total traceback true unknown warning warnings was went with wrong xfailed zero
"""
_GENERIC = frozenset(_GENERIC_WORDS.split())
_LETTERS_ONLY = bytes(code if code > 127 or chr(code).isalpha() else 32 for code in range(256))


def ranked_line(text: str) -> tuple[int, str]:
    """Return the first of the lines that say most about what went wrong, and how much it says."""
    ends = both_ends(text)
    lowered = ends.lower()
    vague = ""
    for level, phrases in ((MARKED, MARKS), (SYMPTOM, SYMPTOMS), (VAGUE, ("fail",))):
        for line in _lines_holding(phrases, ends, lowered):
            if not is_aside(line):
                if level > VAGUE and not is_generic(line):
                    return level, line
                vague = vague or line
    lines = [line for line in map(unwrapped, ends.split("\n")) if line]
    if 0 < len(lines) <= 2:  # a short output is all message, in whatever words or language
        for line in reversed(lines):
            if not is_generic(line):
                return SYMPTOM, line
        return VAGUE, lines[-1]
    if vague:
        return VAGUE, vague
    return SILENT, lines[-1] if lines else ""


def holds_any(text: str, phrases: Sequence[str]) -> bool:
    for phrase in phrases:  # noqa: SIM110, a generator would take twice as long
        if phrase in text:
            return True
    return False


def is_generic(line: str) -> bool:
    if line.startswith(("===", "___")) or holds_any(line.lower(), _PASSED_ON):
        return True
    words = line.lower().encode("utf-8", "replace").translate(_LETTERS_ONLY).decode().split()
    return all(word in _GENERIC or not any(map(str.isalpha, word)) for word in words)


def without_colours(text: str) -> str:
    first, *rest = text.split("\x1b[")
    return first + "".join(piece.lstrip("0123456789;?")[1:] for piece in rest)


def both_ends(text: str) -> str:
    """Return whole lines from both ends of the output, without colours and without what was added for the model."""
    if len(text) > 2 * END_CHARS:
        head, tail = text[:END_CHARS], text[-END_CHARS:]
        text = (head.rpartition("\n")[0] or head) + "\n" + (tail.partition("\n")[2] or tail.partition(" ")[2])
    text = text.partition(OWN_VOICE)[0].partition("<system-reminder>")[0].replace("</tool_use_error>", "")
    return without_colours(text).replace("\r", "\n")


def _lines_holding(phrases: Sequence[str], text: str, lowered: str) -> Iterator[str]:
    present = [phrase for phrase in phrases if phrase in lowered]
    if present:
        for raw, folded in zip(text.split("\n"), lowered.split("\n")):
            if holds_any(folded, present) and unwrapped(raw):
                yield unwrapped(raw)


def is_aside(line: str) -> bool:
    lowered = line.lower()
    is_source = line.endswith(("{", ");"))
    return is_source or lowered.startswith(_ASIDES) or "warning:" in lowered or " PASSED" in line


def unwrapped(line: str) -> str:
    """Return a line without what the host put round the output."""
    line = line.strip()
    if line.startswith(_LABELS):
        line = next(line[len(label) :].lstrip() for label in _LABELS if line.startswith(label))
    if line.startswith(_WRAPPING) or line in ("(empty)", "Error: (none)"):
        return ""
    return line[:MAX_LINE_CHARS]
